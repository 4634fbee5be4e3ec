"""Check spans against their text, and turn a tool's offsets into code points."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from agree.core import limits
from agree.core.text import quote, tidy

_EMOJI_OR_CRLF = re.compile("[\U00010000-\U0010ffff]|\r\n")
# The units that tools may count offsets in: whether an emoji counts as two, and whether CR LF counts as one.
_OFFSET_UNITS = {
    "UTF-16 units, where an emoji counts as two": (True, False),
    "a count in which CR LF is one character": (False, True),
    "UTF-16 units, with CR LF as one character": (True, True),
}


class FileSpan(NamedTuple):
    """A span as a file gives it. Each fragment is half-open, and a discontinuous span has several."""

    fragments: tuple[tuple[float, float], ...]
    label: str | None
    # The covered text, where the file repeats it.
    covered: str | None = None
    # The span's line, if it differs from that of the annotation's `Origin`.
    line: int | None = None

    def tidied(self) -> "FileSpan":
        return self._replace(fragments=tuple(sorted(self.fragments)), label=tidy(self.label or ""))

    def converted(self, convert: Callable[[float], float]) -> "FileSpan":
        return self._replace(fragments=tuple((convert(start), convert(end)) for start, end in self.fragments))

    def cut_from(self, text: str) -> str:
        return " ".join(text[int(start) : int(end)] for start, end in self.fragments)


def converter(text: str, emoji_is_two: bool = True, crlf_is_one: bool = False) -> Callable[[float], int]:
    """Return a function that turns a tool's offset in this text into code points."""
    # The tool's offset of each emoji or CR LF, and how far the tool's count is ahead after none, one, two... of them.
    places, excess = [], [0]
    for match in _EMOJI_OR_CRLF.finditer(text):
        is_crlf = match[0] == "\r\n"
        if crlf_is_one if is_crlf else emoji_is_two:
            places.append(match.start() + excess[-1])
            excess.append(excess[-1] + (-1 if is_crlf else 1))
    return lambda offset: int(offset) - excess[bisect_left(places, offset)]


def could_be_shifted(spans: Sequence[FileSpan], text: str) -> bool:
    """Say whether an emoji or CR LF comes before the end of a span that has no covered text to check it by."""
    ends = [span.fragments[-1][1] for span in spans if span.covered is None]
    return bool(ends and _EMOJI_OR_CRLF.search(text, 0, int(max(ends))))


def _fit(span: FileSpan, text: str) -> int:
    """Return 2 if the span fits exactly, 1 if only white space differs (tools trim and escape it), and else 0."""
    if span.fragments[-1][1] > len(text):
        return 0
    if span.covered is None or span.covered == span.cut_from(text):
        return 2
    spellings = (span.covered, span.covered.replace("\\n", ""))
    return int("".join(span.cut_from(text).split()) in ("".join(spelling.split()) for spelling in spellings))


def fitted(spans: Sequence[FileSpan], text: str) -> tuple[Sequence[FileSpan], str | None]:
    """Return the spans converted from the unit that fits the text best, and its name, or None for code points."""

    def total_fit(candidates: Sequence[FileSpan]) -> tuple[int, int]:
        fits = [_fit(span, text) for span in candidates]
        return sum(map(bool, fits)), sum(fits)

    best, best_unit = spans, None
    if total_fit(spans) != (len(spans), 2 * len(spans)) and _EMOJI_OR_CRLF.search(text):
        for unit, rules in _OFFSET_UNITS.items():
            to_code_points = converter(text, *rules)
            converted = [span.converted(to_code_points) for span in spans]
            if total_fit(converted) > total_fit(best):
                best, best_unit = converted, unit
    return best, best_unit


def edge_fault(span: FileSpan, in_seconds: bool) -> str | None:
    longest = limits.SECONDS if in_seconds else limits.POSITIONS
    for start, end in span.fragments:
        if not (0 <= start <= longest and 0 <= end <= longest):
            return f"a span from {start} to {end} is outside the limits of 0 and {longest:,}"
        if end < start:
            return f"a span ends at {end:.10g}, before its start at {start:.10g}"
        if not in_seconds and (start % 1 or end % 1):
            return f"the offsets {start:.10g} and {end:.10g} are not whole numbers"
    return None if span.fragments else "a span has no offsets"


def text_fault(span: FileSpan, text: str) -> str | None:
    if _fit(span, text):
        return None
    start, end = span.fragments[0][0], span.fragments[-1][1]
    if end > len(text):
        return f"a span ends at {end:.0f}, and the text has {len(text):,} characters"
    claimed, actual = quote(span.covered or ""), quote(span.cut_from(text))
    return f"the span {start:.0f}-{end:.0f} says {claimed}, and the text has {actual}"
