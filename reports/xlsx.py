"""A document as a workbook: its blocks on the first sheet, with each chart as its figures, and then its own sheets."""

import datetime as dt
import io
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import xlsxwriter

from reports.cells import write_text
from reports.charts.logo import read_logo
from reports.charts.matrices import fill_of
from reports.charts.style import ACCENT, QUIET
from reports.document import Block, Card, Contents, Document, Heading, Links, Matrix, PageBreak, Sheet, Text, Trend
from reports.tabular import as_table

_SHEET_ROWS = 1_048_574
_FIRST_WIDTH, _WIDTH, _COLUMNS, _LINE = 34, 17, 8, 15.0
_PANEL = "#e8edf3"
_PAPERS = {"a4": 9, "letter": 1}
_FIGURE = re.compile(r"([+−]?)((?:0|[1-9][0-9]{0,2}(?:,[0-9]{3}){0,3})(?:\.([0-9]+))?)(%?)")
_CHART_ROWS, _HIGHEST_ROW = 14, 409


def render_xlsx(document: Document) -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        # A fixed date, so that equal documents give equal bytes.
        book.set_properties({"title": document.title, "subject": document.subtitle, "created": dt.datetime(2000, 1, 1)})
        _Pages(book, document).write()
        for sheet in document.sheets:
            for number, start in enumerate(range(0, max(len(sheet.rows), 1), _SHEET_ROWS), 1):
                _long_table(
                    book, sheet, sheet.title + f" {number}" * (number > 1), sheet.rows[start : start + _SHEET_ROWS]
                )
    return buffer.getvalue()


def _long_table(book: Any, sheet: Sheet, title: str, rows: Sequence[Sequence[str | float | None]]) -> None:
    page, decimals = book.add_worksheet(title), book.add_format({"num_format": "0.000"})
    write_text(page, 0, 0, sheet.reading, book.add_format({"font_color": QUIET}))
    page.freeze_panes(2, 0)
    page.autofilter(1, 0, len(rows) + 1, len(sheet.header) - 1)
    for column, name in enumerate(sheet.header):
        write_text(page, 1, column, name, book.add_format({"bold": True, "bottom": 1}))
        longest = max((len(own) for row in rows[:1_000] if isinstance(own := row[column], str)), default=0)
        page.set_column(column, column, min(max(longest + 2, len(name) + 4, 9), 60))
    for number, row in enumerate(rows, 2):
        for column, value in enumerate(row):
            if isinstance(value, str):
                write_text(page, number, column, value)
            elif value is not None:
                page.write_number(number, column, value, decimals if isinstance(value, float) else None)


def _lines(text: str, width: float) -> int:
    return sum(len(textwrap.wrap(line, int(width) - 1)) or 1 for line in text.split("\n"))


class _Pages:
    def __init__(self, book: Any, document: Document) -> None:
        self._book, self._document, self._page = book, document, book.add_worksheet("Report")
        self._row, self._formats = 0, dict[str, Any]()
        self._anchors: dict[str, int] = {}
        self._links: list[tuple[int, str]] = []

    def write(self) -> None:
        page, document = self._page, self._document
        page.hide_gridlines(2)
        page.set_column(0, 0, _FIRST_WIDTH)
        page.set_column(1, 40, _WIDTH)
        page.set_paper(_PAPERS[document.paper])
        page.fit_to_pages(1, 0)
        self._line(document.title, bold=True, font_size=18)
        self._line(document.subtitle, font_color=QUIET)
        if document.logo:
            page.embed_image(0, _COLUMNS, "logo", {"image_data": io.BytesIO(read_logo(document.logo).png)})
        for block in document.blocks:
            self._block(block)
        self._line(document.footer, font_color=QUIET)
        for row, key in self._links:
            if key in self._anchors:
                page.write_url(
                    row, _COLUMNS, f"internal:Report!A{self._anchors[key] + 1}", string=f"Row {self._anchors[key] + 1}"
                )

    def _format(self, **style: Any) -> Any:
        if (key := repr(style)) not in self._formats:
            self._formats[key] = self._book.add_format({"valign": "top", "text_wrap": True} | style)
        return self._formats[key]

    def _fit(self, row: int, lines: float) -> None:
        self._page.set_row(row, min(_LINE * lines + 3, _HIGHEST_ROW))

    def _line(self, text: str, lead: str | None = None, **style: Any) -> None:
        """Across the columns. Merged cells don't grow by themselves."""
        first, size = int(lead is not None), style.get("font_size", 11) / 11
        room = (_FIRST_WIDTH * (1 - first) + _WIDTH * (_COLUMNS - 1)) / size
        self._fit(self._row, size * max(_lines(text, room), _lines(lead or "", _FIRST_WIDTH)))
        self._page.merge_range(self._row, first, self._row, _COLUMNS - 1, "", self._format(**style))
        write_text(self._page, self._row, first, text, self._format(**style))
        if lead is not None:
            write_text(self._page, self._row, 0, lead, self._format(**style | {"bold": True}))
        self._row += 1

    def _block(self, block: Block) -> None:
        match block:
            case Heading():
                self._row += 1
                self._anchors[block.key or ""] = self._row
                self._line(
                    block.text,
                    bold=True,
                    **({"font_size": 15, "font_color": ACCENT} if block.level == 1 else {"font_size": 12}),
                )
            case Text():
                self._line(block.text, **{"font_color": QUIET} if block.quiet else {})
            case Card():
                self._row += 1
                self._line(block.verdict, block.title, bold=True, bg_color=_PANEL)
                for asked, said in block.answers:
                    self._line(said, asked)
            case Links():
                for number, link in enumerate(block.links, 1):
                    self._links += [(self._row, link.key)] if link.key else []
                    self._line(link.text, f"{number}. " * block.numbered + link.lead)
            case Contents() | PageBreak():
                pass
            case _:
                self._table(block)

    def _table(self, block: Any) -> None:
        title, table = as_table(block)
        if title:
            self._line(title, font_color=QUIET)
        top = self._row
        self._table_row(top, table.header, table.align, {}, bold=True, bottom=1)
        for number, cells in enumerate(table.rows):
            shaded = enumerate(block.cells[number], 1) if isinstance(block, Matrix) else ()
            fills = {column: {"bg_color": fill_of(cell)} for column, cell in shaded if cell}
            self._table_row(top + 1 + number, cells, table.align, fills)
        self._row += len(table.rows) + 2
        if isinstance(block, Trend):
            self._trend(block, top)

    def _table_row(
        self, row: int, cells: Sequence[str], aligns: str, fills: Mapping[int, dict[str, str]], **style: Any
    ) -> None:
        """A last column of text takes the room that is left. Not every program grows a row to fit its text."""
        widths, last = [_FIRST_WIDTH, *[_WIDTH] * (len(cells) - 1)], len(cells) - 1
        if aligns.endswith("l") and last < _COLUMNS - 1:
            widths[-1] += _WIDTH * (_COLUMNS - 1 - last)
            self._page.merge_range(row, last, row, _COLUMNS - 1, "", self._format(**style))
        self._fit(row, max(map(_lines, cells, widths)))
        for column, (text, align) in enumerate(zip(cells, aligns, strict=True)):
            placing = {"align": "right"} if align == "r" else {"align": "left", "indent": min(column, 1)}
            if align == "r" and not style and (figure := _FIGURE.fullmatch(text)):
                self._figure(row, column, figure, **fills.get(column, {}))
            else:
                write_text(self._page, row, column, text, self._format(**style, **placing, **fills.get(column, {})))

    def _figure(self, row: int, column: int, found: re.Match[str], **style: Any) -> None:
        """A plain figure becomes a number that looks the same."""
        sign, digits, decimals, percent = found.groups()
        value = float(digits.replace(",", "")) * (-1 if sign == "−" else 1) / (100 if percent else 1)
        layout = f"{'+' * (sign == '+')}#,##0{'.' + '0' * len(decimals) if decimals else ''}{percent}"
        self._page.write_number(row, column, value, self._format(num_format=layout, **style))

    def _trend(self, block: Trend, top: int) -> None:
        chart, last = self._book.add_chart({"type": "line"}), top + len(block.points)
        for column, dashes in enumerate(("solid", "dash", "dash"), 1):
            line = {"color": ACCENT, "dash_type": dashes, "width": 2.25 if column == 1 else 0.75}
            ranges = {
                "categories": ["Report", top + 1, 0, last, 0],
                "values": ["Report", top + 1, column, last, column],
            }
            chart.add_series({"name": ["Report", top, column], "line": line} | ranges)
        chart.set_size({"width": 720, "height": 20 * (_CHART_ROWS - 1)})
        self._page.insert_chart(self._row, 0, chart)
        self._row += _CHART_ROWS
