"""A line of text, or an axis, with each coder's spans under it."""

from collections.abc import Callable, Sequence

from reportlab.graphics.shapes import Drawing

from reports.document import Marking, Passage
from reports.pdf.canvas import SIZE, Canvas
from reports.pdf.fonts import Lettering
from reports.pdf.strips import draw_axis
from reports.pdf.style import INK, QUIET, TONES, WIDTH, tint

_LEVEL = 13.0
_SMALL = 6.5
_MOST_LEVELS = 4
_LONGEST_LABEL = 90.0
Placed = tuple[Marking, str, float, int]


def passage(chart: Passage, lettering: Lettering) -> Drawing:
    names = [name for name, _ in chart.lanes]
    left = min(max(lettering.width(name, SIZE) for name in names) + 8, 0.2 * WIDTH)
    size = min(9.0, (WIDTH - left - 2) / max(lettering.width(chart.text, 1), 1e-9))

    def x(place: float) -> float:
        place = min(max(place, chart.start), chart.end)
        if chart.text:
            return left + lettering.width(chart.text[: int(place)].replace(" ", "\xa0"), size)
        return left + (WIDTH - 14 - left) * (place - chart.start) / max(chart.end - chart.start, 1e-9)

    lanes = [_levelled(markings, x, lettering) for _, markings in chart.lanes]
    heights = [_LEVEL * (1 + max((level for *_, level in own), default=0)) + 2 for own in lanes]
    top = sum(heights)
    canvas = Canvas(top + 28, lettering)
    canvas.text(0, top + 21, lettering.fitted(chart.title, SIZE, WIDTH), "start")
    if chart.text:
        canvas.text(left, top + 7, chart.text.replace(" ", "\xa0"), "start", INK, size)
    else:
        draw_axis(canvas, chart.start, chart.end, chart.unit, x, top)
    for name, placed, height in zip(lettering.fitted_apart(names, SIZE, left - 6), lanes, heights, strict=True):
        canvas.line((0, top), (WIDTH, top))
        canvas.text(left - 5, top - 7, name, "end", INK)
        for marking, label, label_at, level in placed:
            y, colour = top - 3.5 - _LEVEL * level, TONES["bad"] if marking.marked else tint(QUIET, 0.7)
            start, end = x(marking.start), max(x(marking.end), x(marking.start) + 1.5)
            canvas.line((start + 0.3, y), (end - 0.3, y), colour, 2.8 if marking.marked else 1.1)
            canvas.text(label_at, y - 5.5, label, "start", INK if marking.marked else QUIET, _SMALL)
        top -= height
    return canvas.drawing


def _levelled(markings: Sequence[Marking], x: Callable[[float], float], lettering: Lettering) -> list[Placed]:
    """Each with its label, where that starts, and the first level on which both have room."""
    taken: list[float] = []
    placed = []
    for own in sorted(markings, key=lambda own: (own.start, -own.end)):
        label = lettering.fitted(own.label, _SMALL, _LONGEST_LABEL)
        width = lettering.width(label, _SMALL)
        label_at = min(x(own.start), WIDTH - width)
        level = next((index for index, end in enumerate(taken) if end <= label_at), len(taken))
        if level < _MOST_LEVELS:
            taken[level : level + 1] = [max(x(own.end), label_at + width + 2)]
            placed.append((own, label, label_at, level))
    return placed
