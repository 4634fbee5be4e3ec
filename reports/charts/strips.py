"""Lanes of segments under their words, or under an axis. Words that read leftward turn the lanes round."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate

from reports.charts.axes import draw_ticks
from reports.charts.drawing import SIZE, SMALL, Drawing
from reports.charts.lettering import Ruler, reads_leftward
from reports.charts.parts import even_parts, filled_parts
from reports.charts.style import ACCENT, INK, WIDTH, tint
from reports.document import Stretch, Strip

_LANE = 11.0
_MOST_LANES = 48
_WORD_GAP = 6.0
_WIDEST_WORD = 300.0
Scale = Callable[[float], float]


def strip(chart: Strip, ruler: Ruler) -> list[Drawing]:
    """A drawing for each line of words and each pageful of lanes."""
    left = min(max((ruler.width(name, SIZE) for name, _ in chart.lanes), default=0) + 8, 0.2 * WIDTH)
    names = ruler.fitted_apart([name for name, _ in chart.lanes], SIZE, left - 6)
    room, leftward = WIDTH - left - 1, reads_leftward(" ".join(chart.words))
    needs = [min(ruler.width(word, SIZE), _WIDEST_WORD) + _WORD_GAP for word in chart.words]
    size = min(SIZE, SIZE * room / max(sum(needs), 1))
    size = size if size >= SMALL else SIZE
    drawings: list[Drawing] = []
    for line in filled_parts(needs, room * SIZE / size):
        start, end = (chart.start + line.start, chart.start + line.stop) if line else (chart.start, chart.end)
        # The last of several lines is not stretched.
        scale = min(room / max(sum(needs[line.start : line.stop]), 1), 1 if line.start else math.inf)
        offsets = [scale * edge for edge in accumulate(needs[line.start : line.stop], initial=0.0)]
        edges = [left + (room - offset if leftward else offset) for offset in offsets]
        x = _scale(start, end, edges if line else [left, WIDTH - 14])
        for lanes in even_parts(len(names), _MOST_LANES):
            top = _LANE * len(lanes)
            drawing = Drawing(top + (14 if drawings else 27), ruler)
            if not drawings:
                drawing.text(0, top + 20, chart.title, "start")
            for index, word in enumerate(chart.words[line.start : line.stop]):
                middle, widest = x(start + index + 0.5), _WIDEST_WORD * size / SIZE
                drawing.text(middle, top + 7, word, "middle", INK, size, widest, leftward=leftward or None)
            if not line:
                draw_ticks(drawing, start, end, chart.unit, x, top)
            for row, lane in enumerate(lanes, 1):
                drawing.text(left - 5, top - _LANE * (row - 0.5), names[lane], "end", INK)
                _lane(drawing, chart.lanes[lane][1], start, end, x, top - _LANE * row)
            drawings.append(drawing)
    return drawings


def _scale(start: float, end: float, edges: Sequence[float]) -> Scale:
    """Equal steps from `start` to `end` lie at the edges."""

    def x(place: float) -> float:
        steps = (len(edges) - 1) * (min(max(place, start), end) - start) / max(end - start, 1e-9)
        index = min(int(steps), len(edges) - 2)
        return edges[index] + (steps - index) * (edges[index + 1] - edges[index])

    return x


def _lane(drawing: Drawing, stretches: Sequence[Stretch], start: float, end: float, x: Scale, floor: float) -> None:
    behind, middle = x(start), floor + _LANE / 2
    drawing.box(behind, floor + 1, x(end) - behind, _LANE - 2, tint(ACCENT, 0.13))
    for stretch in (stretch for stretch in stretches if stretch.end >= start):
        edge = x(stretch.end)
        room, sign = abs(edge - behind) - 4, 1 if edge > behind else -1
        mark = drawing.ruler.fitted(stretch.mark or "", SMALL, room) if stretch.end <= end else ""
        if stretch.mark is not None and start < stretch.end <= end:
            drawing.line((edge, floor + 0.5), (edge, floor + _LANE - 0.5), ACCENT, 1.8)
            drawing.text(edge - 2.5 * sign, middle, mark, "end" if sign > 0 else "start", INK, SMALL)
        room -= 2 + 2 * drawing.ruler.width(mark, SMALL)
        drawing.text((behind + edge) / 2, middle, stretch.text, size=SMALL, room=room)
        behind = edge
