"""A text, or an axis, with each coder's spans under it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from reports.charts.axes import draw_ticks
from reports.charts.drawing import SIZE, SMALL, Drawing, Label
from reports.charts.lettering import Ruler, on_one_line, reads_leftward
from reports.charts.parts import filled_parts
from reports.charts.style import INK, QUIET, TALLEST, TONES, WIDTH, tint
from reports.document import Marking, Passage

_LEVEL = 13.0
_MOST_LEVELS = 6
_LONGEST_LABEL = 90.0
_LARGEST_SIZE, _SMALLEST_SIZE = 9.0, 7.5
# A span may lie in several pieces where its text changes direction.
Bars = list[tuple[float, float]]


@dataclass(frozen=True)
class _Placed:
    bars: Bars
    marked: bool
    label: str
    label_at: float
    level: int


def passage(chart: Passage, ruler: Ruler) -> list[Drawing]:
    """A drawing for each line of text and each pageful of lanes."""
    left = min(max((ruler.width(name, SIZE) for name, _ in chart.lanes), default=0) + 8, 0.2 * WIDTH)
    names = ruler.fitted_apart([name for name, _ in chart.lanes], SIZE, left - 6)

    def x(place: float) -> float:
        place = min(max(place, chart.start), chart.end)
        return left + (WIDTH - 14 - left) * (place - chart.start) / max(chart.end - chart.start, 1e-9)

    def under_axis(marking: Marking) -> Bars:
        return [(x(marking.start), x(marking.end))]

    drawings: list[Drawing] = []
    for words, bars in _lines(chart.text, left, ruler) if chart.text else [(None, under_axis)]:
        lanes = [_levelled(markings, bars, left, ruler) for _, markings in chart.lanes]
        heights = [_LEVEL * (1 + max((own.level for own in lane), default=0)) + 2 for lane in lanes]
        for part in filled_parts(heights, TALLEST - 30):
            top = sum(heights[index] for index in part)
            drawing = Drawing(top + (15 if drawings else 29), ruler)
            if not drawings:
                drawing.text(0, top + 22, chart.title, "start")
            if words:
                drawing.shapes.append(replace(words, y=top + 4))
            else:
                draw_ticks(drawing, chart.start, chart.end, chart.unit, x, top)
            for index in part:
                _lane(drawing, names[index], lanes[index], left, top)
                top -= heights[index]
            drawings.append(drawing)
    return drawings


def _lines(text: str, left: float, ruler: Ruler) -> Iterator[tuple[Label, Callable[[Marking], Bars]]]:
    """For each line, its text, and where a span lies under it."""
    text, room = on_one_line(text), WIDTH - left - 2
    size = min(_LARGEST_SIZE, room / max(ruler.width(text, 1), 1e-9))
    size, leftward, offset = size if size >= _SMALLEST_SIZE else _LARGEST_SIZE, reads_leftward(text), 0
    for whole in ruler.wrapped(text, size, room):
        shown = whole.rstrip(" ")
        line = ruler.line(shown, leftward=leftward)
        start = left + (room - size * line.width) * leftward
        extents = [(start + size * low, start + size * high) for low, high in line.extents]
        label = Label(start, 0, shown, size * line.width, size, INK, leftward, pinned=True)
        yield label, partial(_bars_under, extents, offset)
        offset += len(whole)


def _bars_under(extents: Bars, offset: int, marking: Marking) -> Bars:
    first = int(marking.start) - offset
    last = max(int(marking.end) - offset, first + 1)
    bars: Bars = []
    for low, high in sorted(extents[max(first, 0) : max(last, 0)]):
        if bars and low <= bars[-1][1] + 0.01:
            bars[-1] = (bars[-1][0], max(high, bars[-1][1]))
        else:
            bars.append((low, high))
    return bars


def _levelled(markings: Sequence[Marking], bars: Callable[[Marking], Bars], left: float, ruler: Ruler) -> list[_Placed]:
    """Each on the first level that has room for it and its label. Those past the last level are only counted."""
    taken: list[float] = []
    placed, hidden = [], 0
    found = [(pieces, own) for own in markings if (pieces := bars(own))]
    for pieces, own in sorted(found, key=lambda pair: (pair[0][0][0], -pair[0][-1][1])):
        label = ruler.fitted(own.label, SMALL, _LONGEST_LABEL)
        width = ruler.width(label, SMALL)
        label_at = min(pieces[0][0], WIDTH - width)
        level = next((index for index, end in enumerate(taken) if end <= label_at + 1e-6), len(taken))
        if level < _MOST_LEVELS:
            taken[level : level + 1] = [max(pieces[-1][1], label_at + width + 2)]
            placed.append(_Placed(pieces, own.marked, label, label_at, level))
        else:
            hidden += 1
    return [*placed, _Placed([], False, f"and {hidden:,} more", left, _MOST_LEVELS)] if hidden else placed


def _lane(drawing: Drawing, name: str, lane: Sequence[_Placed], left: float, top: float) -> None:
    drawing.line((0, top), (WIDTH, top))
    drawing.text(left - 5, top - 7, name, "end", INK)
    for own in lane:
        y = top - 3.5 - _LEVEL * own.level
        colour, thickness = (TONES["bad"], 2.8) if own.marked else (tint(QUIET, 0.7), 1.1)
        for start, end in own.bars:
            drawing.line((start + 0.3, y), (max(end, start + 1.5) - 0.3, y), colour, thickness)
        drawing.text(own.label_at, y - 5.5, own.label, "start", INK if own.marked else QUIET, SMALL)
