"""A sentence with one side's arcs above its words, and the other's below."""

from collections.abc import Sequence
from itertools import accumulate

from reports.charts.drawing import SIZE, SMALL, Drawing, Path
from reports.charts.lettering import Ruler, reads_leftward
from reports.charts.style import INK, QUIET, TALLEST, TONES, WHITE, WIDTH, tint
from reports.document import Arc, Arcs

_LEVEL = 11.0
_GAP = 5.0
_WIDEST = 80.0
_MOST_PARTS = 3
_LEFT_OUT = "…"
_MARKED = TONES["bad"]


def arcs(chart: Arcs, ruler: Ruler) -> list[Drawing]:
    """A long sentence takes several drawings, each with some of the marked words."""
    needs = [ruler.width(word, SIZE) for word in chart.words]
    groups: dict[int, set[int]] = {}
    for arc in (arc for _, own in chart.sides for arc in own):
        needs[arc.word] = max(needs[arc.word], ruler.width(arc.label, SMALL))
        if arc.marked:
            groups.setdefault(arc.word, {arc.word}).update([] if arc.head is None else [arc.head])
    needs = [min(need, _WIDEST) + _GAP for need in needs]
    gap, waiting = ruler.width(_LEFT_OUT, SIZE) + _GAP, [groups[word] for word in sorted(groups)]
    title, drawings = f"{chart.title}: {chart.sides[0][0]} above, {chart.sides[1][0]} below", list[Drawing]()
    while not drawings or (waiting and len(drawings) < _MOST_PARTS):
        slots = _shown(waiting, needs, gap)
        waiting = [group for group in waiting if not group <= set(slots)]
        more = f" ({len(waiting)} more marked words don't fit)" if waiting and len(drawings) + 1 == _MOST_PARTS else ""
        drawings.append(_part(chart, f"Continued{more}" if drawings else title, slots, needs, gap, ruler))
    return drawings


def _part(
    chart: Arcs, title: str, slots: Sequence[int | None], needs: Sequence[float], gap: float, ruler: Ruler
) -> Drawing:
    leftward = reads_leftward(" ".join(chart.words))
    slots = slots[::-1] if leftward else slots
    widths = [gap if word is None else needs[word] for word in slots]
    stretch = min(WIDTH / max(sum(widths), 1), 1.6)
    edges = [(WIDTH - stretch * sum(widths)) * leftward + stretch * edge for edge in accumulate(widths, initial=0.0)]
    x = {word: (edges[index] + edges[index + 1]) / 2 for index, word in enumerate(slots) if word is not None}
    # A disputed word has both its arcs or neither.
    hidden = {
        arc.word
        for _, own in chart.sides
        for arc in own
        if arc.word not in x or not (arc.head is None or arc.head in x)
    }
    drawn = [_levelled([arc for arc in own if arc.word not in hidden]) for _, own in chart.sides]
    highest = [max((level for _, level in own), default=0) for own in drawn]
    rise = min(_LEVEL, (TALLEST - 70) / max(sum(highest), 1))
    above, below = (22 + rise * level for level in highest)
    drawing = Drawing(above + below + 26, ruler)
    middle = below + 10
    drawing.text(0, middle + above + 10, title, "start", INK)
    marked = {arc.word for own in drawn for arc, _ in own if arc.marked}
    for index, word in enumerate(slots):
        if word in marked:
            drawing.box(edges[index] + 1, middle - 6, edges[index + 1] - edges[index] - 2, 12, tint(_MARKED, 0.16))
        text = _LEFT_OUT if word is None else ruler.fitted(chart.words[word], SIZE, _WIDEST)
        drawing.text((edges[index] + edges[index + 1]) / 2, middle, text, colour=INK, leftward=leftward or None)
    for own, sign in zip(drawn, (1, -1), strict=True):
        for arc, level in own:
            _draw(drawing, arc, x, middle + sign * 17, sign * rise * level, sign)
        for arc, _ in own:
            text = ruler.fitted(arc.label, SMALL, _WIDEST)
            width = ruler.width(text, SMALL)
            drawing.box(x[arc.word] - width / 2, middle + sign * 11.5 - 3.5, width, 7, WHITE)
            drawing.text(x[arc.word], middle + sign * 11.5, text, colour=_MARKED if arc.marked else QUIET, size=SMALL)
    return drawing


def _shown(groups: Sequence[set[int]], needs: Sequence[float], gap: float) -> list[int | None]:
    """The words that fit, with None for each run left out. The disputed and their heads come first."""

    def slots(words: set[int]) -> list[int | None]:
        return [
            word if word in words else None
            for word in range(len(needs))
            if word in words or word == 0 or word - 1 in words
        ]

    def fits(words: set[int]) -> bool:
        return sum(gap if word is None else needs[word] for word in slots(words)) <= WIDTH

    chosen: set[int] = set()
    for group in groups:
        if not fits(chosen | group):
            break
        chosen |= group
    core = set(chosen)
    for word in sorted(range(len(needs)), key=lambda word: min((abs(word - other) for other in core), default=word)):
        if not fits(chosen | {word}):
            break
        chosen.add(word)
    return slots(chosen)


def _levelled(own: Sequence[Arc]) -> list[tuple[Arc, int]]:
    """Each arc stands above the shorter ones that it spans or crosses. A root's stands above all."""

    def span(arc: Arc) -> tuple[int, int]:
        head = arc.word if arc.head is None else arc.head
        return min(arc.word, head), max(arc.word, head)

    levels: list[tuple[Arc, int]] = []
    for arc in sorted((arc for arc in own if arc.head is not None), key=lambda arc: span(arc)[1] - span(arc)[0]):
        start, end = span(arc)
        levels.append(
            (
                arc,
                1
                + max((level for other, level in levels if span(other)[0] < end and start < span(other)[1]), default=0),
            )
        )
    top = 1 + max((level for _, level in levels), default=0)
    return sorted([*levels, *((arc, top) for arc in own if arc.head is None)], key=lambda pair: pair[0].marked)


def _draw(drawing: Drawing, arc: Arc, x: dict[int, float], floor: float, height: float, sign: int) -> None:
    """From the head to an arrow at the word. A root's comes from nowhere."""
    end, colour = x[arc.word], _MARKED if arc.marked else tint(QUIET, 0.6)
    path = [(end, floor + height)]
    if arc.head is not None:
        start = x[arc.head] + (3.5 if end > x[arc.head] else -3.5)
        bend, top = 2.5 if end > start else -2.5, floor + height
        shoulder = top - 2.5 * sign
        path = [(start, floor), (start, shoulder), (start + bend, top), (end - bend, top), (end, shoulder)]
    drawing.shapes.append(Path([*path, (end, floor + 2 * sign)], colour, 1.3 if arc.marked else 0.5))
    arrow = [(end, floor - sign), (end - 2, floor + 3.5 * sign), (end + 2, floor + 3.5 * sign)]
    drawing.shapes.append(Path(arrow, fill=colour))
