"""Lanes of segments under their words, or under an axis."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate

from reportlab.graphics.shapes import Drawing

from reports.document import Stretch, Strip
from reports.pdf.canvas import SIZE, Canvas, round_step
from reports.pdf.fonts import Lettering
from reports.pdf.style import ACCENT, INK, WIDTH, tint

_LANE = 11.0
_SMALL = 6.5
_WORD_GAP = 6.0
_LONGEST_SLANTED = 70.0


def strip(chart: Strip, lettering: Lettering) -> Drawing:
    names = [name for name, _ in chart.lanes]
    left = min(max(lettering.width(name, SIZE) for name in names) + 8, 0.2 * WIDTH)
    needs = [lettering.width(word, SIZE) + _WORD_GAP for word in chart.words]
    size = min(SIZE, SIZE * (WIDTH - left) / max(sum(needs), 1))
    slanted = size < _SMALL
    header = min(max(needs), _LONGEST_SLANTED) * math.sqrt(0.5) + 8 if slanted else 13.0
    top = _LANE * len(names)
    canvas = Canvas(top + header + 14, lettering)
    canvas.text(0, top + header + 7, lettering.fitted(chart.title, SIZE, WIDTH), "start")
    if chart.words:
        shares = [1.0] * len(needs) if slanted else needs
        room = WIDTH - left - (header - 8) * slanted
        edges = [left + room * edge / sum(shares) for edge in accumulate(shares, initial=0.0)]
        for word, start, end in zip(chart.words, edges, edges[1:], strict=False):
            if slanted:
                canvas.slanted(
                    (start + end) / 2, top + 3, lettering.fitted(word, SIZE, _LONGEST_SLANTED), 45, "start", INK
                )
            else:
                canvas.text((start + end) / 2, top + 7, word, colour=INK, size=size)

    def x(place: float) -> float:
        place = min(max(place, chart.start), chart.end) - chart.start
        return edges[round(place)] if chart.words else left + (WIDTH - 14 - left) * place / (chart.end - chart.start)

    if not chart.words:
        draw_axis(canvas, chart.start, chart.end, chart.unit, x, top)
    for index, (name, (_, stretches)) in enumerate(
        zip(lettering.fitted_apart(names, SIZE, left - 6), chart.lanes, strict=True)
    ):
        floor = top - _LANE * (index + 1)
        canvas.text(left - 5, floor + _LANE / 2, name, "end", INK)
        _lane(canvas, lettering, chart, stretches, x, floor)
    return canvas.drawing


def draw_axis(canvas: Canvas, start: float, end: float, unit: str, x: Callable[[float], float], y: float) -> None:
    step = max(round_step(end - start, 10), 0 if unit else 1)
    for index in range(math.ceil(start / step - 1e-9), math.floor(end / step + 1e-9) + 1):
        canvas.text(x(index * step), y + 8, f"{round(index * step, 6):,.10g}{unit}", size=7)
        canvas.line((x(index * step), y), (x(index * step), y + 3), INK)


def _lane(
    canvas: Canvas,
    lettering: Lettering,
    chart: Strip,
    stretches: Sequence[Stretch],
    x: Callable[[float], float],
    floor: float,
) -> None:
    start, middle = x(chart.start), floor + _LANE / 2
    canvas.box(start, floor + 1, x(chart.end) - start, _LANE - 2, tint(ACCENT, 0.13))
    for stretch in stretches:
        end = x(stretch.end)
        room = end - start - 6 - 2 * lettering.width(stretch.mark or "", _SMALL)
        if stretch.text and lettering.width(text := lettering.fitted(stretch.text, _SMALL, room), _SMALL) <= room:
            canvas.text((start + end) / 2, middle, text, size=_SMALL)
        if stretch.mark is not None and stretch.end <= chart.end:
            canvas.line((end, floor + 0.5), (end, floor + _LANE - 0.5), ACCENT, 1.8)
            if stretch.mark:
                canvas.text(
                    end - 2.5,
                    middle,
                    lettering.fitted(stretch.mark, _SMALL, max(end - start - 4, 10)),
                    "end",
                    INK,
                    _SMALL,
                )
        start = end
