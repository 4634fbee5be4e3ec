"""Tables that fit the page: by wrapping text, then by smaller type, and at last in several parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from reports.charts.lettering import Ruler
from reports.charts.parts import filled_parts
from reports.charts.style import INK, RULE, WIDTH
from reports.document import Table
from reports.pdf.bands import Band, Style, column, held_together, row, spaced

# The size of type, and the padding on each side of a cell.
_SETTINGS = ((8.5, 6.0), (8.0, 4.0), (7.0, 3.0))
# In ems. Anything longer may be broken.
_LONGEST_FIGURE, _LONGEST_WORD = 14.0, 10.0
_NARROWEST_PROSE = 8.0


@dataclass(frozen=True)
class _Needs:
    """A column's width in ems: at the least, for its cells on one line, and for its header too."""

    least: float
    cells: float
    whole: float


def table(block: Table, ruler: Ruler) -> list[Band]:
    needs = [_needs(block, index, ruler) for index in range(len(block.header))]
    if not needs:
        return []
    for size, padding in _SETTINGS:
        least = [size * need.least + 2 * padding for need in needs]
        if sum(least) <= WIDTH:
            break
    bands = []
    # Every part repeats the first column, which names the rows.
    for part in filled_parts(least[1:], WIDTH - least[0]):
        columns = [0, *(index + 1 for index in part)]
        ems = _shared([needs[index] for index in columns], (WIDTH - 2 * padding * len(columns)) / size)
        bands += _part(block, columns, [size * own for own in ems], size, padding, ruler)
    return bands


def _needs(block: Table, index: int, ruler: Ruler) -> _Needs:
    lines = {line for cells in block.rows for line in cells[index].split("\n")}
    cells = max((ruler.width(line, 1) for line in lines), default=0.0)
    word = max((ruler.widest_word(line, 1) for line in lines), default=0.0)
    if block.align[index] == "r":
        least = max(min(cells, _LONGEST_FIGURE), min(word, 2 * _LONGEST_FIGURE))
    else:
        least = max(min(cells, _NARROWEST_PROSE), min(word, _LONGEST_WORD))
    name = block.header[index]
    header = max(ruler.width(line, 1, bold=True) for line in name.split("\n"))
    # A header should not be much more than four lines tall.
    least = max(1.0, least, min(max(ruler.widest_word(name, 1, bold=True), header / 4), _LONGEST_WORD))
    return _Needs(least, max(least, cells), max(least, cells, header))


def _shared(needs: Sequence[_Needs], room: float) -> list[float]:
    """Cells are served before headers. Narrow columns get all they need, and the wide ones share the rest."""
    widths = [need.least for need in needs]
    for wanted in ([need.cells for need in needs], [need.whole for need in needs]):
        lacks = sorted((want - width, index) for index, (want, width) in enumerate(zip(wanted, widths, strict=True)))
        for served, (lack, index) in enumerate(lacks):
            widths[index] += min(lack, (room - sum(widths)) / (len(needs) - served))
    spare = (room - sum(widths)) / len(needs)
    return [width + spare for width in widths]


def _part(
    block: Table, columns: Sequence[int], widths: Sequence[float], size: float, padding: float, ruler: Ruler
) -> list[Band]:
    lefts = list(accumulate((width + 2 * padding for width in widths), initial=padding))

    def ruled(cells: Sequence[str], bold: bool) -> list[Band]:
        pieces = []
        for index, left, width in zip(columns, lefts, widths, strict=False):
            style = Style(size, bold, anchor="end" if block.align[index] == "r" else "start")
            pieces += column(cells[index], left, width, style, ruler)
        bands = row(pieces, ruler, padding=2)
        bands[-1].drawing.line((0, 0), (WIDTH, 0), *((INK, 0.7) if bold else (RULE, 0.3)))
        return bands

    header = ruled(block.header, bold=True)
    body = [band for cells in block.rows for band in ruled(cells, bold=False)]
    if len(header) == 1:
        for band in body:
            band.header = header[0]
    return spaced(held_together(header + body), 0, 8)
