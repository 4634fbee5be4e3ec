"""Histograms, and small plots of curves."""

import math
from collections.abc import Callable, Mapping

from reportlab.graphics.shapes import Circle, Drawing, Polygon, PolyLine
from reportlab.lib.colors import Color

from reports.document import Bars, Curves, Plot
from reports.pdf.canvas import SIZE, Canvas, round_step
from reports.pdf.fonts import Lettering
from reports.pdf.style import ACCENT, INK, QUIET, SERIES, WHITE, WIDTH, tint

_KEY_ROW = 13.0
_MOST_COLUMNS = 3
# Every few points carry a line's shape, which tells lines apart in grey.
_SHAPE_EVERY = 3


def bars(chart: Bars, lettering: Lettering) -> Drawing:
    canvas, left, bottom, top = Canvas(140, lettering), 50.0, 30.0, 132.0
    highest = max(count for _, count in chart.bars)
    step = max(1.0, round_step(highest, 5))
    steps = max(1, math.ceil(highest / step))
    for index in range(steps + 1):
        level = bottom + (top - bottom) * index / steps
        canvas.line((left, level), (WIDTH, level))
        canvas.text(left - 5, level, f"{index * step:,.0f}", "end")
    width = min(44.0, (WIDTH - left) / len(chart.bars))
    every = math.ceil((max(lettering.width(name, SIZE) for name, _ in chart.bars) + 4) / width)
    for index, (name, count) in enumerate(chart.bars):
        height = (top - bottom) * count / (steps * step)
        canvas.box(left + width * index + 1, bottom, width - 2, height, tint(ACCENT, 0.6))
        if index % every == 0:
            canvas.text(left + width * (index + 0.5), bottom - 8, name, colour=INK)
    canvas.text((left + WIDTH) / 2, 7, chart.x_title)
    canvas.slanted(8, (bottom + top) / 2, chart.y_title, 90, "middle", QUIET)
    return canvas.drawing


def curves(chart: Curves, lettering: Lettering) -> Drawing:
    names = list(dict.fromkeys(name for plot in chart.plots for name in plot.lines))
    marks = list(dict.fromkeys(mark.text for plot in chart.plots for mark in plot.marks))
    columns = 2 if len(chart.plots) in (1, 2, 4) else _MOST_COLUMNS
    width, height = WIDTH / min(columns, len(chart.plots)), 140.0 if columns == _MOST_COLUMNS else 160.0
    key_height = _KEY_ROW * math.ceil((len(names) + len(marks)) / _MOST_COLUMNS) + 6
    rows = math.ceil(len(chart.plots) / columns)
    canvas = Canvas(key_height + 12 + rows * height, lettering)
    styles = {name: index for index, name in enumerate(names)}
    longest = max((x for plot in chart.plots for line in plot.lines.values() for x, _ in line), default=0.5)
    for index, plot in enumerate(chart.plots):
        row, column = divmod(index, columns)
        floor = key_height + 12 + (rows - 1 - row) * height
        _plot(
            canvas,
            plot,
            (column * width + 28, floor + 16, (column + 1) * width - 12, floor + height - 20),
            longest,
            styles,
            marks,
        )
    canvas.text(WIDTH / 2, key_height + 7, chart.x_title)
    for index, name in enumerate([*names, *marks]):
        row, column = divmod(index, _MOST_COLUMNS)
        x, y = 28 + column * (WIDTH - 28) / _MOST_COLUMNS, key_height - _KEY_ROW * (row + 0.8)
        if index < len(names):
            _series(canvas, [(x, y), (x + 9, y), (x + 18, y)], index, shapes=[1])
        else:
            canvas.dashes((x, y), (x + 18, y), first=index == len(names))
        canvas.text(x + 23, y, lettering.fitted(name, SIZE, (WIDTH - 28) / _MOST_COLUMNS - 28), "start", INK)
    return canvas.drawing


def _plot(
    canvas: Canvas,
    plot: Plot,
    box: tuple[float, float, float, float],
    longest: float,
    styles: Mapping[str, int],
    marks: list[str],
) -> None:
    left, bottom, right, top = box
    values = [*(y for line in plot.lines.values() for _, y in line), *(mark.value for mark in plot.marks)] or [0.0, 1.0]
    y = _levels(canvas, min(values), max(values), box)
    last = 0.5 if longest <= 0.5 else 1.0
    for index in range(6):
        canvas.text(left + (right - left) * index / 5, bottom - 8, f"{last * index / 5:.0%}", size=7)
    canvas.text((left + right) / 2, top + 9, plot.title, colour=INK, size=8.5)
    for mark in plot.marks:
        canvas.dashes((left, y(mark.value)), (right, y(mark.value)), first=marks.index(mark.text) == 0)
    for name, line in plot.lines.items():
        points = [(left + (right - left) * x / last, y(value)) for x, value in line]
        every = max(_SHAPE_EVERY, len(points) // 5)
        _series(canvas, points, styles[name], list(range(1 + styles[name] % every, len(points), every)))


def _levels(
    canvas: Canvas, lowest: float, highest: float, box: tuple[float, float, float, float]
) -> Callable[[float], float]:
    """Draws the grid, and returns where a value lies on it."""
    left, bottom, right, top = box
    step = round_step(max(highest - lowest, 0.05), 5)
    first = math.floor(lowest / step + 1e-9)
    steps = max(1, math.ceil(highest / step - 1e-9) - first)
    for index in range(steps + 1):
        level = bottom + (top - bottom) * index / steps
        canvas.line((left, level), (right, level))
        canvas.text(left - 4, level, f"{(first + index) * step:.{1 + (step < 0.1)}f}".replace("-", "−"), "end", size=7)
    return lambda value: bottom + (top - bottom) * (value / step - first) / steps


def _series(canvas: Canvas, points: list[tuple[float, float]], style: int, shapes: list[int]) -> None:
    colour = SERIES[style % len(SERIES)]
    if len(points) > 1:
        canvas.drawing.add(PolyLine([c for point in points for c in point], strokeColor=colour, strokeWidth=1.1))
    for index in shapes:
        _shape(canvas, *points[index], style, colour)


def _shape(canvas: Canvas, x: float, y: float, style: int, colour: Color) -> None:
    """Circle, square and triangle: filled, and then hollow."""
    fill = colour if style // 3 % 2 == 0 else WHITE
    corners = [(-2, -2), (2, -2), (2, 2), (-2, 2)] if style % 3 == 1 else [(-2.4, -1.8), (2.4, -1.8), (0, 2.5)]
    if style % 3 == 0:
        canvas.drawing.add(Circle(x, y, 2.1, fillColor=fill, strokeColor=colour, strokeWidth=0.7))
    else:
        outline = [c for dx, dy in corners for c in (x + dx, y + dy)]
        canvas.drawing.add(Polygon(outline, fillColor=fill, strokeColor=colour, strokeWidth=0.7))
