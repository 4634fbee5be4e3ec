"""A sentence with one tree's arcs above its words, and another's below."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from reports.charts.drawing import FONT_SIZE, SMALL_FONT, Drawing, Polyline
from reports.charts.style import INK, QUIET, TALLEST, TONES, WHITE, WIDTH, tint
from reports.document import Arc, Arcs
from reports.typesetting import TextRuler, is_rtl

_LEVEL_HEIGHT = 11.0
_GAP = 5.0
_WIDEST_WORD = 80.0
_MOST_DRAWINGS = 3
_ELLIPSIS = "…"
_MARKED = TONES["bad"]
# The words of one drawing by their index, with None for each run of words that is left out.
Excerpt = Sequence[int | None]


def arcs(chart: Arcs, ruler: TextRuler) -> list[Drawing]:
    """Draw the sentence. A long one takes several drawings, each with some of the marked words."""
    text_widths = [ruler.width(word, FONT_SIZE) for word in chart.words]
    marked_with_heads: dict[int, set[int]] = {}
    for arc in (arc for _, tree in chart.sides for arc in tree):
        text_widths[arc.word] = max(text_widths[arc.word], ruler.width(arc.label, SMALL_FONT))
        if arc.marked:
            marked_with_heads.setdefault(arc.word, {arc.word}).update([] if arc.head is None else [arc.head])
    widths: dict[int | None, float] = {word: min(width, _WIDEST_WORD) + _GAP for word, width in enumerate(text_widths)}
    widths[None] = ruler.width(_ELLIPSIS, FONT_SIZE) + _GAP
    undrawn = [marked_with_heads[word] for word in sorted(marked_with_heads)]
    drawings: list[Drawing] = []
    while not drawings or (undrawn and len(drawings) < _MOST_DRAWINGS):
        excerpt = _choose_words(undrawn, len(chart.words), widths)
        undrawn = [group for group in undrawn if not group <= set(excerpt)]
        if not drawings:
            title = f"{chart.title}: {chart.sides[0][0]} above, {chart.sides[1][0]} below"
        elif undrawn and len(drawings) + 1 == _MOST_DRAWINGS:
            title = f"Continued ({len(undrawn)} more marked words don't fit)"
        else:
            title = "Continued"
        drawings.append(_draw_excerpt(chart, title, excerpt, widths, ruler))
    return drawings


def _draw_excerpt(
    chart: Arcs, title: str, excerpt: Excerpt, widths: Mapping[int | None, float], ruler: TextRuler
) -> Drawing:
    rtl = is_rtl(" ".join(chart.words))
    excerpt = excerpt[::-1] if rtl else excerpt
    total = sum(widths[word] for word in excerpt)
    stretch = min(WIDTH / max(total, 1), 1.6)
    left = WIDTH - stretch * total if rtl else 0.0
    edges = [left + stretch * edge for edge in accumulate((widths[word] for word in excerpt), initial=0.0)]
    x = {word: (edges[index] + edges[index + 1]) / 2 for index, word in enumerate(excerpt) if word is not None}
    # If either of a word's arcs has an end outside the excerpt, hide both. None is the head of a root.
    drawn_ends = {*x, None}
    hidden = {arc.word for _, tree in chart.sides for arc in tree if not {arc.word, arc.head} <= drawn_ends}
    trees = [_with_levels([arc for arc in tree if arc.word not in hidden]) for _, tree in chart.sides]
    highest = [max((level for _, level in tree), default=0) for tree in trees]
    level_height = min(_LEVEL_HEIGHT, (TALLEST - 70) / max(sum(highest), 1))
    above, below = (22 + level_height * level for level in highest)
    drawing = Drawing(above + below + 26, ruler)
    middle = below + 10
    drawing.text(0, middle + above + 10, title, "start", INK)
    marked = {arc.word for tree in trees for arc, _ in tree if arc.marked}
    for index, word in enumerate(excerpt):
        if word in marked:
            drawing.box(edges[index] + 1, middle - 6, edges[index + 1] - edges[index] - 2, 12, tint(_MARKED, 0.16))
        text = _ELLIPSIS if word is None else ruler.shorten(chart.words[word], FONT_SIZE, _WIDEST_WORD)
        drawing.text((edges[index] + edges[index + 1]) / 2, middle, text, colour=INK, rtl=rtl or None)
    for tree, sign in zip(trees, (1, -1), strict=True):
        for arc, level in tree:
            _draw_arc(drawing, arc, x, floor=middle + sign * 17, height=sign * level_height * level, sign=sign)
        for arc, _ in tree:
            _draw_label(drawing, arc, x[arc.word], middle + sign * 11.5)
    return drawing


def _draw_label(drawing: Drawing, arc: Arc, x: float, y: float) -> None:
    text = drawing.ruler.shorten(arc.label, SMALL_FONT, _WIDEST_WORD)
    width = drawing.ruler.width(text, SMALL_FONT)
    drawing.box(x - width / 2, y - 3.5, width, 7, WHITE)
    drawing.text(x, y, text, colour=_MARKED if arc.marked else QUIET, size=SMALL_FONT)


def _choose_words(groups: Sequence[set[int]], length: int, widths: Mapping[int | None, float]) -> Excerpt:
    """Choose the words that fit on a line: first `groups` of a marked word and its heads, then their neighbours."""

    def excerpt(words: set[int]) -> Excerpt:
        # Of each run of words that is left out, only the first keeps a position, which becomes None.
        positions = (word for word in range(length) if word in words or word == 0 or word - 1 in words)
        return [word if word in words else None for word in positions]

    def fits(words: set[int]) -> bool:
        return sum(widths[word] for word in excerpt(words)) <= WIDTH

    chosen: set[int] = set()
    for group in groups:
        if not fits(chosen | group):
            break
        chosen |= group
    nearest_first = sorted(range(length), key=lambda word: min((abs(word - other) for other in chosen), default=word))
    for word in nearest_first:
        if not fits(chosen | {word}):
            break
        chosen.add(word)
    return excerpt(chosen)


def _with_levels(tree: Sequence[Arc]) -> list[tuple[Arc, int]]:
    """Give each arc a level above the shorter ones that it spans or crosses. A root's arc gets the highest."""

    def span(arc: Arc) -> tuple[int, int]:
        head = arc.word if arc.head is None else arc.head
        return min(arc.word, head), max(arc.word, head)

    levels: list[tuple[Arc, int]] = []
    for arc in sorted((arc for arc in tree if arc.head is not None), key=lambda arc: span(arc)[1] - span(arc)[0]):
        start, end = span(arc)
        beneath = [level for other, level in levels if span(other)[0] < end and start < span(other)[1]]
        levels.append((arc, 1 + max(beneath, default=0)))
    top = 1 + max((level for _, level in levels), default=0)
    return sorted([*levels, *((arc, top) for arc in tree if arc.head is None)], key=lambda pair: pair[0].marked)


def _draw_arc(drawing: Drawing, arc: Arc, x: dict[int, float], floor: float, height: float, sign: int) -> None:
    """Draw from the head to an arrow at the word; a root's arc is an upright line. `sign` is -1 below the words."""
    colour = _MARKED if arc.marked else tint(QUIET, 0.6)
    end, top = x[arc.word], floor + height
    path = [(end, top)]
    if arc.head is not None:
        start = x[arc.head] + (3.5 if end > x[arc.head] else -3.5)
        bend = 2.5 if end > start else -2.5
        shoulder = top - 2.5 * sign
        path = [(start, floor), (start, shoulder), (start + bend, top), (end - bend, top), (end, shoulder)]
    drawing.shapes.append(Polyline([*path, (end, floor + 2 * sign)], colour, 1.3 if arc.marked else 0.5))
    arrow = [(end, floor - sign), (end - 2, floor + 3.5 * sign), (end + 2, floor + 3.5 * sign)]
    drawing.shapes.append(Polyline(arrow, fill=colour))
