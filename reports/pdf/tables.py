"""Tables that fit the page: by wrapping text, then by smaller type, and as a last resort in several parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from reports.charts.parts import parts_that_fit
from reports.charts.style import INK, RULE, WIDTH
from reports.document import Table
from reports.pdf.flowables import Flowable, TextStyle, keep_together, row_of, with_spacing, wrap_column
from reports.typesetting import TextRuler

# The size of type, and the padding on each side of a cell.
_SIZES_AND_PADDINGS = ((8.5, 6.0), (8.0, 4.0), (7.0, 3.0))
# In ems. Anything longer may be broken.
_LONGEST_FIGURE, _LONGEST_WORD = 14.0, 10.0
_NARROWEST_PROSE = 8.0


@dataclass(frozen=True)
class _ColumnNeeds:
    """A column's widths in ems: the least possible, enough for unwrapped cells, and enough for the header too."""

    least: float
    cells: float
    with_header: float


def table(block: Table, ruler: TextRuler) -> list[Flowable]:
    needs = [_column_needs(block, index, ruler) for index in range(len(block.header))]
    if not needs:
        return []
    for size, padding in _SIZES_AND_PADDINGS:
        least = [size * need.least + 2 * padding for need in needs]
        if sum(least) <= WIDTH:
            break
    flowables = []
    # Every part repeats the first column, which names the rows.
    for part in parts_that_fit(least[1:], WIDTH - least[0]):
        columns = [0, *(index + 1 for index in part)]
        ems = _column_widths([needs[index] for index in columns], (WIDTH - 2 * padding * len(columns)) / size)
        widths = [size * width for width in ems]
        flowables += _lay_out_columns(block, columns, widths, size=size, padding=padding, ruler=ruler)
    return flowables


def _column_needs(block: Table, index: int, ruler: TextRuler) -> _ColumnNeeds:
    lines = {line for cells in block.rows for line in cells[index].split("\n")}
    cells = max((ruler.width(line, 1) for line in lines), default=0.0)
    widest_word = max((ruler.widest_word(line, 1) for line in lines), default=0.0)
    if block.align[index] == "r":
        least = max(min(cells, _LONGEST_FIGURE), min(widest_word, 2 * _LONGEST_FIGURE))
    else:
        least = max(min(cells, _NARROWEST_PROSE), min(widest_word, _LONGEST_WORD))
    name = block.header[index]
    header = max(ruler.width(line, 1, bold=True) for line in name.split("\n"))
    # A header should not be much more than four lines tall.
    least = max(1.0, least, min(max(ruler.widest_word(name, 1, bold=True), header / 4), _LONGEST_WORD))
    return _ColumnNeeds(least, max(least, cells), max(least, cells, header))


def _column_widths(needs: Sequence[_ColumnNeeds], room: float) -> list[float]:
    """Share out the room, to cells before headers. Narrow columns get all they need, and wide ones split the rest."""
    widths = [need.least for need in needs]
    for wanted in ([need.cells for need in needs], [need.with_header for need in needs]):
        shortfalls = sorted((wanted[index] - width, index) for index, width in enumerate(widths))
        for columns_done, (shortfall, index) in enumerate(shortfalls):
            widths[index] += min(shortfall, (room - sum(widths)) / (len(needs) - columns_done))
    spare = (room - sum(widths)) / len(needs)
    return [width + spare for width in widths]


def _lay_out_columns(
    block: Table, columns: Sequence[int], widths: Sequence[float], size: float, padding: float, ruler: TextRuler
) -> list[Flowable]:
    lefts = list(accumulate((width + 2 * padding for width in widths), initial=padding))

    def lay_out_row(cells: Sequence[str], bold: bool) -> list[Flowable]:
        texts = []
        for index, left, width in zip(columns, lefts, widths, strict=False):
            style = TextStyle(size, bold=bold, anchor="end" if block.align[index] == "r" else "start")
            texts += wrap_column(cells[index], left, width, style, ruler)
        flowables = row_of(texts, ruler, padding=2)
        flowables[-1].drawing.line((0, 0), (WIDTH, 0), INK if bold else RULE, 0.7 if bold else 0.3)
        return flowables

    header = lay_out_row(block.header, bold=True)
    body = [flowable for cells in block.rows for flowable in lay_out_row(cells, bold=False)]
    if len(header) == 1:
        for flowable in body:
            flowable.header = header[0]
    return with_spacing(keep_together(header + body), 0, 8)
