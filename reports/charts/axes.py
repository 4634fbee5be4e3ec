"""Scales with round ticks."""

import math
from collections.abc import Callable, Sequence

from reports.charts.drawing import Drawing
from reports.charts.style import INK, WIDTH
from reports.document import Mark, Point


def round_step(span: float, most: int) -> float:
    """The smallest of 1, 2, 5, 10… times a power of ten that covers `span` in at most `most` steps."""
    power = 10.0 ** math.floor(math.log10(max(span, 1e-9) / most))
    return next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor * most >= span - 1e-12)


class Axis:
    """From 0, or the round number under the lowest value, to 1, or the one over the highest."""

    def __init__(self, points: Sequence[Point], marks: Sequence[Mark], start: float, end: float) -> None:
        values = [x for point in points for x in (point.value, point.low, point.high) if x is not None]
        values += [0.0, 1.0, *(mark.value for mark in marks)]
        lowest, highest = min(values), max(values)
        self._step = round_step(highest - lowest, 9)
        self._first, self._last = (math.floor(lowest / self._step + 1e-9), math.ceil(highest / self._step - 1e-9))
        self._start, self._end = start, end

    def __call__(self, value: float) -> float:
        share = (value / self._step - self._first) / (self._last - self._first)
        return self._start + share * (self._end - self._start)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        values = [index * self._step for index in range(self._first, self._last + 1)]
        return [(self(value), f"{value:,.{int(self._step < 1)}f}".replace("-", "−")) for value in values]


def draw_ticks(drawing: Drawing, start: float, end: float, unit: str, x: Callable[[float], float], y: float) -> None:
    """An axis above lanes."""
    step = max(round_step(end - start, 10), 0 if unit else 1)
    places = [index * step for index in range(math.ceil(start / step - 1e-9), math.floor(end / step + 1e-9) + 1)]
    taken = -math.inf
    for place in places:
        text = f"{round(place, 6):,.12g}{unit}"
        width = drawing.ruler.width(text, 7)
        if (left := min(x(place) - width / 2, WIDTH - width)) > taken:
            drawing.text(left, y + 8, text, "start", size=7)
            taken = left + width + 4
        drawing.line((x(place), y), (x(place), y + 3), INK)
