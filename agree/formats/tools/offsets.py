"""Check spans against their text, and turn a tool's offsets into code points."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from agree.core import limits
from agree.core.text import quote

_WIDE = "[\U00010000-\U0010ffff]"
_AMBIGUOUS = re.compile(f"{_WIDE}|\r\n")
# How tools may count: whether an emoji is two, and whether CR LF is one.
_COUNTINGS = {
    "UTF-16 units, where an emoji counts as two": (True, False),
    "a count in which CR LF is one character": (False, True),
    "UTF-16 units, with CR LF as one character": (True, True),
}


class Span(NamedTuple):
    """Half-open. A discontinuous span has several fragments, and a span without a value no label."""

    fragments: tuple[tuple[float, float], ...]
    label: str | None
    # The covered text, where the file repeats it.
    covered: str | None = None
    # Where it stands, if that is not where the whole annotation does.
    line: int | None = None


def converter(text: str, wide: bool = True, joined: bool = False) -> Callable[[float], int]:
    """To code points, from offsets in which an emoji counts as two (`wide`), or CR LF as one (`joined`)."""
    places, excess = [], [0]
    for found in _AMBIGUOUS.finditer(text):
        if joined if found[0] == "\r\n" else wide:
            places.append(found.start() + excess[-1])
            excess.append(excess[-1] + (-1 if found[0] == "\r\n" else 1))
    return lambda offset: int(offset) - excess[bisect_left(places, offset)]


def could_be_shifted(spans: Sequence[Span], text: str) -> bool:
    """Whether an emoji or CR LF comes before the end of a span that can't be checked."""
    ends = [span.fragments[-1][1] for span in spans if span.covered is None]
    return bool(ends and _AMBIGUOUS.search(text, 0, int(max(ends))))


def _slice(span: Span, text: str) -> str:
    return " ".join(text[int(start) : int(end)] for start, end in span.fragments)


def _likeness(span: Span, text: str) -> int:
    """2 for the very text, and 1 where only white space differs: tools trim it, and escape line breaks."""
    if span.fragments[-1][1] > len(text):
        return 0
    if span.covered is None or span.covered == (found := _slice(span, text)):
        return 2
    return int(
        "".join(found.split()) in ("".join(own.split()) for own in (span.covered, span.covered.replace("\\n", "")))
    )


def fitted(spans: Sequence[Span], text: str) -> tuple[Sequence[Span], str | None]:
    """The spans in the way of counting that fits the text best, and its name if that isn't code points."""

    def fit(own: Sequence[Span]) -> tuple[int, int]:
        likeness = [_likeness(span, text) for span in own]
        return sum(map(bool, likeness)), sum(likeness)

    best, name = spans, None
    if fit(spans) == (len(spans), 2 * len(spans)) or not _AMBIGUOUS.search(text):
        return best, name
    for counting, rules in _COUNTINGS.items():
        to_points = converter(text, *rules)
        moved = [own._replace(fragments=tuple((to_points(a), to_points(b)) for a, b in own.fragments)) for own in spans]
        if fit(moved) > fit(best):
            best, name = moved, counting
    return best, name


def edge_fault(span: Span, in_seconds: bool) -> str | None:
    longest = limits.SECONDS if in_seconds else limits.POSITIONS
    for start, end in span.fragments:
        if not (0 <= start <= longest and 0 <= end <= longest):
            return f"a span from {start} to {end} is outside the limits of 0 and {longest:,}"
        if end < start:
            return f"a span ends at {end:.10g}, before its start at {start:.10g}"
        if not in_seconds and (start % 1 or end % 1):
            return f"the offsets {start:.10g} and {end:.10g} are not whole numbers"
    return None if span.fragments else "a span has no offsets"


def text_fault(span: Span, text: str) -> str | None:
    if _likeness(span, text):
        return None
    start, end = span.fragments[0][0], span.fragments[-1][1]
    if end > len(text):
        return f"a span ends at {end:.0f}, and the text has {len(text):,} characters"
    return (
        f"the span {start:.0f}-{end:.0f} says {quote(span.covered or '')}, and the text has {quote(_slice(span, text))}"
    )
