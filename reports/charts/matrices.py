"""Shaded cells with their figures. A large matrix is cut into tiles, each with its own names."""

import math
from collections import Counter

from reports.charts.drawing import SIZE, Drawing
from reports.charts.lettering import Ruler
from reports.charts.parts import even_parts
from reports.charts.style import INK, TALLEST, TONES, WIDTH, tint
from reports.document import Cell, Matrix

_LONGEST_NAME = 110.0
_SMALLEST_SIZE = 5.0
_NARROWEST, _WIDEST = 12.5, 56.0
_PADDING = 2.5


def fill_of(cell: Cell) -> str:
    return tint(TONES[cell.tone], 0.04 + 0.56 * min(max(cell.shade, 0), 1))


def matrix(chart: Matrix, ruler: Ruler) -> list[Drawing]:
    if not chart.rows or not chart.columns:
        return []
    cells = [cell for row in chart.cells for cell in row if cell]
    longest = max([0.1, *(ruler.width(text, 1) for text in {cell.text for cell in cells})])
    left = min(max(ruler.width(name, SIZE) for name in chart.rows) + 8, 0.3 * WIDTH)
    widest = max(ruler.width(name, SIZE) for name in chart.columns)
    narrowest = min(max(_NARROWEST, longest * _SMALLEST_SIZE + _PADDING), _WIDEST)
    width = min(_WIDEST, (WIDTH - left) / len(chart.columns))
    slanted = width < narrowest or widest > width - 3
    header = min(widest, _LONGEST_NAME) * math.sqrt(0.5) + 10 if slanted else 14.0
    room = WIDTH - left - (header - 10) * slanted
    across = even_parts(len(chart.columns), int(room / narrowest + 1e-9))
    width = min(_WIDEST, room / max(map(len, across)))
    height, size = min(17.0, width), max(_SMALLEST_SIZE, min(SIZE, (width - _PADDING) / longest))
    columns = ruler.fitted_apart(chart.columns, SIZE, _LONGEST_NAME)
    rows = ruler.fitted_apart(chart.rows, SIZE, left - 6)
    # Tints look alike in grey, so cells of any other tone than the usual one get an outline.
    tones = Counter(cell.tone for cell in cells)
    usual = "bad" if "bad" in tones else max(tones, key=tones.__getitem__, default=None)

    def tile(down: range, along: range) -> Drawing:
        top = height * len(down)
        drawing = Drawing(top + header, ruler)
        for place, column in enumerate(along):
            if slanted:
                drawing.slanted(left + width * (place + 0.5), top + 3, columns[column])
            else:
                drawing.text(left + width * (place + 0.5), top + 7, columns[column], colour=INK)
        for line, row in enumerate(down):
            floor = top - height * (line + 1)
            drawing.text(left - 5, floor + height / 2, rows[row], "end", INK)
            for place, column in enumerate(along):
                if cell := chart.cells[row][column]:
                    x, fill = left + width * place, fill_of(cell)
                    drawing.box(x + 0.5, floor + 0.5, width - 1, height - 1, fill, None if cell.tone == usual else INK)
                    drawing.text(x + width / 2, floor + height / 2, cell.text, "middle", INK, size, width - 1)
        return drawing

    tiles = [(down, along) for down in even_parts(len(rows), int((TALLEST - header) / height)) for along in across]
    filled = [(down, along) for down, along in tiles if any(chart.cells[i][j] for i in down for j in along)]
    return [tile(down, along) for down, along in filled or tiles[:1]]
