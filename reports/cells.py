"""Text in a workbook's cell."""

from typing import Any

CELL_CHARACTERS = 32_767


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    """Write text as text, never as a formula or a link."""
    text = text if len(text) <= CELL_CHARACTERS else text[: CELL_CHARACTERS - 1] + "…"
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this as markup, unless it comes in parts.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *([style] if style else []))
    else:
        sheet.write_string(row, column, text, style)
