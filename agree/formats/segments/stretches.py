"""What every reader of segments makes: a document cut into stretches, with no gap and no overlap."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from agree.core import limits
from agree.core.errors import AgreeError
from agree.core.notices import Notice, at_lines, locate
from agree.core.text import as_number, quote, tidy
from agree.formats.contents import FILE_COLUMNS, FileJudgments, file_judgments
from agree.tasks.segments.storage import EDGE, MARKED, PAUSE, SEGMENT_COLUMNS

UNNAMED = "segments"
_COLUMNS = {**FILE_COLUMNS, **SEGMENT_COLUMNS}
_CLOCK = re.compile(r"(?:([0-9]+):)?([0-9]+):([0-5]?[0-9](?:[.,][0-9]+)?)")
# What Excel and pandas put before a duration.
_DAY_ZERO = re.compile(r"^(1899-12-3[01]|0 days) ?")
_MOST_OVERLAPPING = 8


class Interval(NamedTuple):
    """As a file has it. A point ends where it starts."""

    start: float
    end: float
    text: str
    line: int


class Stretch(NamedTuple):
    """A segment, a pause or a token, with the type of the boundary that follows it."""

    start: float
    end: float
    label: str | None
    text: str | None
    boundary: str | None
    line: int


@dataclass
class Segmentations:
    """Frames with some of the columns of a judgment. Those that are absent come from the file's path."""

    frames: list[pl.DataFrame] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    def add(self, stretches: Sequence[Stretch], **constants: str | None) -> None:
        self.add_many([(tuple(constants.values()), stretches)], list(constants))

    def add_many(
        self, submissions: Iterable[tuple[Sequence[str | None], Sequence[Stretch]]], names: Sequence[str]
    ) -> None:
        """Adds each submission, given as its values of the columns `names` and its stretches. One frame is quicker."""
        if rows := [(*stretch, *values) for values, stretches in submissions for stretch in stretches]:
            kinds = {
                name: pl.String if _COLUMNS[name] == pl.Categorical else _COLUMNS[name]
                for name in (*Stretch._fields, *names)
            }
            self.frames.append(pl.DataFrame(dict(zip(kinds, zip(*rows, strict=True), strict=True)), kinds))

    def add_frame(self, frame: pl.DataFrame, **constants: str | None) -> None:
        self.frames.append(frame.with_columns(pl.lit(text, pl.String).alias(name) for name, text in constants.items()))


def as_table(segmentations: Segmentations, name: str, stem: str | None, fields: Mapping[str, str]) -> FileJudgments:
    rows = pl.concat([pl.DataFrame(schema={"line": pl.UInt32}), *segmentations.frames], how="diagonal_relaxed")
    # A stretch is no item, even if a table gives its tokens ids.
    rows = rows.select(
        (pl.col(column) if column in rows and column != "item" else pl.lit(None)).cast(kind).alias(column)
        for column, kind in _COLUMNS.items()
    )
    return file_judgments(rows, "segments", name, stem, fields, segmentations.notices)


def seconds(written: str, name: str, line: int) -> float:
    """A number with a decimal point or comma, or a time such as 1:02:03.5."""
    plain = _DAY_ZERO.sub("", written) or "0" * bool(written)
    if clock := _CLOCK.fullmatch(plain):
        return 3600 * float(clock[1] or 0) + 60 * float(clock[2]) + float(clock[3].replace(",", "."))
    number = as_number(plain.replace(",", "."))
    if number is None:
        raise AgreeError(f"{locate(name, line)}: {quote(written)} is not a time. Write it in seconds, like 12.5.")
    return number


def _checked(intervals: Sequence[Interval], name: str, longest: float) -> list[Interval]:
    """In order, and to the microsecond, which hides what adding a duration to a start leaves over."""
    for start, end, _, line in intervals:
        if not all(math.isfinite(edge) and abs(edge) <= longest for edge in (start, end)):
            raise AgreeError(f"{locate(name, line)}: this time is past the limit of {longest:,}. Times are in seconds.")
        if round(end, 6) < round(start, 6):
            raise AgreeError(f"{locate(name, line)}: this ends at {end:g}, before its start at {start:g}. Correct it.")
    return sorted(Interval(round(start, 6), round(end, 6), tidy(text), line) for start, end, text, line in intervals)


def from_intervals(
    intervals: Sequence[Interval],
    name: str,
    notices: list[Notice],
    start: float = 0.0,
    end: float | None = None,
    longest: float = limits.SECONDS,
) -> list[Stretch]:
    """Cut at every edge. What no interval covers is a pause, and so is an empty interval between labelled ones."""
    intervals = _checked(intervals, name, longest)
    notices += at_lines("Segments of no length, dropped", name, (i.line for i in intervals if i.start == i.end))
    intervals = [interval for interval in intervals if interval.start < interval.end]
    if not intervals:
        return []
    edges = {edge for interval in intervals for edge in interval[:2]}
    extent = [round(edge, 6) if edge is not None and abs(edge) <= longest else None for edge in (start, end)]
    edges |= {choose(edge, *edges) for choose, edge in zip((min, max), extent, strict=True) if edge is not None}
    # Two empty intervals in a row are units that the coder didn't label.
    unlabelled = {
        own for a, b in pairwise(intervals) if a.end == b.start and not a.text and not b.text for own in (a, b)
    }
    labelled = any(interval.text for interval in intervals)
    stretches: list[Stretch] = []
    overlapping: set[int] = set()
    covering: list[Interval] = []
    waiting, line = intervals[::-1], intervals[0].line
    for left, right in pairwise(sorted(edges)):
        covering = [interval for interval in covering if interval.end > left]
        while waiting and waiting[-1].start <= left:
            covering.append(waiting.pop())
            line = covering[-1].line
        if len(covering) > _MOST_OVERLAPPING:
            raise AgreeError(
                f"{locate(name, line)}: more than {_MOST_OVERLAPPING} segments overlap here. If they belong "
                "to different "
                "documents or coders, say so with --document-col or --coder-col, or put them in different files."
            )
        overlapping.update([line] * (len(covering) > 1))
        label = " + ".join(sorted({interval.text for interval in covering} - {""})) or None
        is_pause = not covering or (labelled and label is None and covering[0] not in unlabelled)
        stretches.append(Stretch(left, right, label, PAUSE if is_pause else None, EDGE, line))
    notices += at_lines(
        "Segments that overlap an earlier one; the overlap is a segment with both labels", name, overlapping
    )
    return stretches if end is None else [*stretches[:-1], stretches[-1]._replace(boundary=None)]


def from_points(
    points: Sequence[Interval], name: str, notices: list[Notice], start: float = 0.0, end: float | None = None
) -> list[Stretch]:
    """Each point is a boundary, and its text the boundary's type."""
    stretches: list[Stretch] = []
    dropped = []
    points = _checked(points, name, limits.SECONDS)
    extent = _checked(
        [Interval(edge, edge, "", 1) for edge in (start, start if end is None else end)], name, limits.SECONDS
    )
    left, last = extent[0].start, math.inf if end is None else extent[-1].end
    for point in points:
        if left < point.start < last:
            stretches.append(Stretch(left, point.start, None, None, point.text or MARKED, point.line))
            left = point.start
        else:
            dropped.append(point.line)
    notices += at_lines("Points at the start, at the end or on another point, dropped", name, dropped)
    if points and end is not None and left < last:
        stretches.append(Stretch(left, last, None, None, None, points[-1].line))
    return stretches
