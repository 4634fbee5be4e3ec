"""Charts as vector drawings, with their text as text."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from reportlab.graphics.shapes import Drawing, Polygon, PolyLine, Rect

from reports.document import Intervals, Mark, Matrix, Point, Trend
from reports.pdf.canvas import SIZE, Canvas
from reports.pdf.fonts import Lettering
from reports.pdf.style import ACCENT, INK, QUIET, TONES, WHITE, WIDTH, tint

_ROW = 15.0
_ROWS_A_DRAWING = 36


class Axis:
    """From 0, or the round number under the lowest value, to 1, or the one over the highest."""

    def __init__(self, points: Sequence[Point], start: float, end: float) -> None:
        values = [x for point in points for x in (point.value, point.low, point.high) if x is not None]
        lowest, highest = min([0.0, *values]), max([1.0, *values])
        self._step: float = 0.2 * 2 ** max(0, math.ceil(math.log2((highest - lowest) / 2)))
        self._first, self._last = (math.floor(lowest / self._step + 1e-9), math.ceil(highest / self._step - 1e-9))
        self._start, self._end = start, end

    def __call__(self, value: float) -> float:
        share = (value / self._step - self._first) / (self._last - self._first)
        return float(self._start + share * (self._end - self._start))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        values = [index * self._step for index in range(self._first, self._last + 1)]
        return [(self(value), f"{value:.1f}".replace("-", "−")) for value in values]


def trend(chart: Trend, lettering: Lettering) -> Drawing:
    canvas, left, right, bottom, top = Canvas(170 + 10 * bool(chart.events), lettering), 40.0, WIDTH - 72, 32.0, 160.0
    y = Axis(chart.points, bottom, top)
    step = (right - left) / len(chart.points)
    xs = [left + step * (index + 0.5) for index in range(len(chart.points))]
    placed = list(zip(xs, chart.points, strict=True))
    for level, text in y.ticks:
        canvas.line((left, level), (right, level))
        canvas.text(left - 5, level, text, "end")
    for has_band, run in itertools.groupby(placed, lambda pair: pair[1].low is not None):
        if has_band:
            edges = [(x, y(point.low or 0), y(point.high or 0)) for x, point in run]
            edges = edges if len(edges) > 1 else [(edges[0][0] + side, *edges[0][1:]) for side in (-4, 4)]
            outline = [*((x, low) for x, low, _ in edges), *((x, high) for x, _, high in reversed(edges))]
            canvas.drawing.add(
                Polygon([c for corner in outline for c in corner], fillColor=tint(ACCENT, 0.2), strokeColor=None)
            )
    _level_marks(canvas, chart.marks, y, left, right)
    edges_at = [left + step * event.value for event in chart.events]
    for event, x, room in zip(chart.events, edges_at, [*edges_at[1:], WIDTH], strict=False):
        canvas.line((x, bottom), (x, top + 14), INK, 0.6)
        canvas.text(x + 2, top + 10, lettering.fitted_apart([event.text], 7.5, room - x - 4)[0], "start", INK, 7.5)
    for has_value, run in itertools.groupby(placed, lambda pair: pair[1].value is not None):
        if has_value and len(path := [c for x, point in run for c in (x, y(point.value or 0))]) > 2:
            canvas.drawing.add(PolyLine(path, strokeColor=ACCENT, strokeWidth=1.4))
    every = math.ceil(min(max(lettering.width(point.name, SIZE) for point in chart.points) + 6, 70) / step)
    names = lettering.fitted_apart([point.name for point in chart.points], SIZE, every * step - 4)
    for index, (x, point) in enumerate(placed):
        if point.value is not None:
            canvas.dot(x, y(point.value), point.hollow)
        # Counted from the end, so that the latest point always has its name.
        if (len(placed) - 1 - index) % every == 0:
            canvas.text(x, bottom - 9, names[index], colour=INK)
    canvas.text((left + right) / 2, 8, chart.x_title)
    canvas.slanted(8, (bottom + top) / 2, chart.y_title, 90, "middle", QUIET)
    return canvas.drawing


def _level_marks(canvas: Canvas, marks: Sequence[Mark], y: Axis, left: float, right: float) -> None:
    for index, mark in enumerate(marks):
        canvas.dashes((left, y(mark.value)), (right, y(mark.value)), first=index == 0)
        canvas.text(right + 4, y(mark.value), mark.text, "start", INK, 7.5)


def intervals(chart: Intervals, lettering: Lettering) -> list[Drawing]:
    """One drawing for each pageful, all on the same axis."""
    names = min(max(lettering.width(point.name, SIZE) for point in chart.points) + 10, 0.36 * WIDTH)
    figures = max(lettering.width(point.text, SIZE) for point in chart.points) + 14
    x = Axis(chart.points, names + 4, WIDTH - figures)
    shown = lettering.fitted_apart([point.name for point in chart.points], SIZE, names - 8)
    drawings: list[Drawing] = []
    for start in range(0, len(chart.points), _ROWS_A_DRAWING):
        points = chart.points[start : start + _ROWS_A_DRAWING]
        bottom, top = 28.0, 28.0 + _ROW * len(points)
        canvas = Canvas(top + 14, lettering)
        for place, text in x.ticks:
            canvas.line((place, bottom), (place, top))
            canvas.text(place, bottom - 8, text)
        for index, mark in enumerate(chart.marks):
            canvas.dashes((x(mark.value), bottom), (x(mark.value), top + 2), first=index == 0)
            canvas.text(x(mark.value), top + 8, mark.text, colour=INK, size=7.5)
        for index, point in enumerate(points):
            middle = top - _ROW * (index + 0.5)
            canvas.text(names - 6, middle, shown[start + index], "end", INK)
            canvas.text(WIDTH - figures + 12, middle, point.text, "start", QUIET if point.hollow else INK)
            if point.low is not None and point.high is not None:
                canvas.line(
                    (x(point.low), middle), (x(point.high), middle), tint(ACCENT, 0.3 if point.hollow else 0.55), 2.6
                )
            if point.value is not None:
                canvas.dot(x(point.value), middle, point.hollow)
        canvas.text((names + WIDTH - figures) / 2, 6, chart.axis_title)
        drawings.append(canvas.drawing)
    return drawings


def matrix(chart: Matrix, lettering: Lettering) -> Drawing:
    names = min(max(lettering.width(name, SIZE) for name in chart.rows) + 8, 0.3 * WIDTH)
    widest = max(lettering.width(name, SIZE) for name in chart.columns)
    width = min(56.0, (WIDTH - names) / len(chart.columns))
    slanted = widest > width - 3
    header = min(widest, 100) * math.sqrt(0.5) + 10 if slanted else 14.0
    if slanted:
        width = min(44.0, (WIDTH - names - header) / (len(chart.columns) - 0.5), width)
    height = min(17.0, max(width, 12))
    top = height * len(chart.rows)
    longest = max((lettering.width(cell.text, 1) for row in chart.cells for cell in row if cell), default=1.0)
    size = min(SIZE, (width - 2.5) / max(longest, 0.1))
    canvas = Canvas(top + header, lettering)
    for column, name in enumerate(lettering.fitted_apart(chart.columns, SIZE, 100)):
        middle = names + width * (column + 0.5)
        if slanted:
            canvas.slanted(middle, top + 3, name, 45, "start", INK)
        else:
            canvas.text(middle, top + 7, name, colour=INK)
    row_names = lettering.fitted_apart(chart.rows, SIZE, names - 6)
    for row, (name, cells) in enumerate(zip(row_names, chart.cells, strict=True)):
        floor = top - height * (row + 1)
        canvas.text(names - 5, floor + height / 2, name, "end", INK)
        for column, cell in enumerate(cells):
            if cell:
                strength = 0.04 + 0.56 * min(max(cell.shade, 0), 1)
                paint: dict[str, Any] = {"fillColor": tint(TONES[cell.tone], strength), "strokeColor": WHITE}
                canvas.drawing.add(Rect(names + width * column, floor, width, height, **paint))
                canvas.text(names + width * (column + 0.5), floor + height / 2, cell.text, colour=INK, size=size)
    return canvas.drawing
