"""Blocks as reportlab flowables."""

from typing import Any

from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Flowable, Paragraph
from reportlab.platypus import Table as Grid

from reports.document import (
    Arcs,
    Bars,
    Block,
    Card,
    Curves,
    Heading,
    Intervals,
    Matrix,
    Passage,
    Strip,
    Table,
    Text,
    Trend,
)
from reports.pdf import arcs, charts, passages, plots, strips
from reports.pdf.fonts import BOLD, REGULAR, Lettering
from reports.pdf.style import ACCENT, INK, PANEL, QUIET, RULE, TONES, WHITE, WIDTH

_CELL_SIZE = 8.5
_PADDING = 6.0


def _style(size: float, bold: bool = False, **more: Any) -> ParagraphStyle:
    font = BOLD if bold else REGULAR
    defaults: dict[str, Any] = {
        "fontName": font,
        "bulletFontName": font,
        "fontSize": size,
        "leading": 1.35 * size,
        "textColor": INK,
    }
    return ParagraphStyle("text", **(defaults | more))


STYLES = {
    "title": _style(21, True, spaceAfter=2),
    "subtitle": _style(11, textColor=QUIET, spaceAfter=12),
    "heading1": _style(15, True, textColor=ACCENT, spaceBefore=18, spaceAfter=2),
    "heading2": _style(11, True, spaceBefore=12, spaceAfter=4),
    "body": _style(9.5, spaceAfter=6),
    "quiet": _style(8.5, textColor=QUIET, spaceAfter=6),
    "card_title": _style(11.5, True, textColor=WHITE),
    "card_verdict": _style(10, True, textColor=WHITE, alignment=TA_RIGHT),
    "card_question": _style(9.5, True),
    "card_answer": _style(9.5),
    "l": _style(_CELL_SIZE),
    "r": _style(_CELL_SIZE, alignment=TA_RIGHT),
    "header_l": _style(_CELL_SIZE, True),
    "header_r": _style(_CELL_SIZE, True, alignment=TA_RIGHT),
}


class Typesetter:
    def __init__(self) -> None:
        self.lettering = Lettering()

    def paragraph(self, text: str, style: str) -> Paragraph:
        return Paragraph(self.lettering.markup(text), STYLES[style])

    def flowables(self, block: Block) -> list[Flowable]:
        match block:
            case Heading():
                return [self.paragraph(block.text, f"heading{block.level}")]
            case Text():
                return [self.paragraph(block.text, "quiet" if block.quiet else "body")]
            case Card():
                return [self._card(block)]
            case Table():
                return [self._table(block)]
            case Trend():
                return [charts.trend(block, self.lettering)]
            case Intervals():
                return [*charts.intervals(block, self.lettering)]
            case Matrix():
                return [charts.matrix(block, self.lettering)]
            case Bars():
                return [plots.bars(block, self.lettering)]
            case Curves():
                return [plots.curves(block, self.lettering)]
            case Arcs():
                return [*arcs.arcs(block, self.lettering)]
            case Passage():
                return [passages.passage(block, self.lettering)]
            case Strip():
                return [strips.strip(block, self.lettering)]

    def _card(self, card: Card) -> Flowable:
        rows: list[list[Any]] = [
            [self.paragraph(card.title, "card_title"), "", self.paragraph(card.verdict, "card_verdict")]
        ]
        rows += [[self.paragraph(q, "card_question"), self.paragraph(a, "card_answer"), ""] for q, a in card.answers]
        commands: list[Any] = [
            ("SPAN", (0, 0), (1, 0)),
            *(("SPAN", (1, row), (2, row)) for row in range(1, len(rows))),
            ("FONTNAME", (0, 0), (-1, -1), REGULAR),
            ("BACKGROUND", (0, 0), (-1, 0), TONES[card.tone]),
            ("BACKGROUND", (0, 1), (-1, -1), PANEL),
            ("LINEBELOW", (0, 1), (-1, -1), 1, WHITE),
            ("VALIGN", (0, 0), (-1, 0), "MIDDLE"),
            ("VALIGN", (0, 1), (-1, -1), "TOP"),
            *((f"{side}PADDING", (0, 0), (-1, -1), 5) for side in ("TOP", "BOTTOM")),
            *((f"{side}PADDING", (0, 0), (-1, -1), 8) for side in ("LEFT", "RIGHT")),
        ]
        return Grid(rows, [100, WIDTH - 240, 140], style=commands, spaceBefore=4, spaceAfter=10)

    def _table(self, table: Table) -> Flowable:
        header = [
            self.paragraph(name, f"header_{align}") for name, align in zip(table.header, table.align, strict=True)
        ]
        rows = [[self.paragraph(*cell) for cell in zip(row, table.align, strict=True)] for row in table.rows]
        commands: list[Any] = [
            ("FONTNAME", (0, 0), (-1, -1), REGULAR),
            ("LINEBELOW", (0, 0), (-1, 0), 0.7, INK),
            ("LINEBELOW", (0, 1), (-1, -1), 0.3, RULE),
            ("VALIGN", (0, 0), (-1, -1), "TOP"),
            *((f"{side}PADDING", (0, 0), (-1, -1), 2) for side in ("TOP", "BOTTOM")),
            *((f"{side}PADDING", (0, 0), (-1, -1), _PADDING) for side in ("LEFT", "RIGHT")),
        ]
        widths = self._column_widths(table)
        return Grid([header, *rows], widths, style=commands, repeatRows=1, splitInRow=1, spaceAfter=8, hAlign="LEFT")

    def _column_widths(self, table: Table) -> list[float]:
        """Narrow columns get all they need, and the wide ones share the rest."""
        needs = [
            max(
                [
                    self.lettering.width(name, _CELL_SIZE, BOLD),
                    *(self.lettering.width(row[i], _CELL_SIZE) for row in table.rows),
                ]
            )
            + 2 * _PADDING
            + 1
            for i, name in enumerate(table.header)
        ]
        if sum(needs) <= WIDTH:
            return [need + (WIDTH - sum(needs)) / len(needs) for need in needs]
        widths, room = list(needs), WIDTH
        for served, index in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
            widths[index] = min(needs[index], room / (len(needs) - served))
            room -= widths[index]
        return widths
