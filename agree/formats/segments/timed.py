"""Lists of times: RTTM, Audacity's labels, and a start time a line."""

from collections.abc import Iterator
from itertools import pairwise

from agree.core.errors import AgreeError
from agree.core.notices import at_lines, locate
from agree.core.text import quote, tidy
from agree.formats.segments.stretches import Interval, Segmentations, from_intervals, from_points, seconds

_RTTM_NAME = 7


def _lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _under_header(text: str, name: str, segmentations: Segmentations) -> list[tuple[int, str]]:
    lines = list(_lines(text))
    if lines and lines[0][1][0].isalpha() and not any(map(str.isdecimal, lines[0][1])):
        segmentations.notices += at_lines("Header lines, passed over", name, [lines.pop(0)[0]])
    return lines


def read_rttm(text: str, name: str) -> Segmentations:
    """Speaker turns. The second field names the document."""
    segmentations = Segmentations()
    turns: dict[str, list[Interval]] = {}
    others = []
    for number, line in _lines(text):
        fields = line.split()
        if line.startswith((";;", "#")):
            continue
        if len(fields) <= _RTTM_NAME:
            raise AgreeError(
                f"{locate(name, number)} has {len(fields)} fields. An RTTM line has at least 8: SPEAKER, "
                "the recording, "
                "a channel, the start, the duration, two unused ones and the speaker."
            )
        if fields[0].upper() != "SPEAKER":
            others.append(number)
            continue
        start, duration = (seconds(field, name, number) for field in fields[3:5])
        speaker = "" if fields[_RTTM_NAME] == "<NA>" else fields[_RTTM_NAME]
        turns.setdefault(tidy(fields[1]), []).append(Interval(start, start + duration, speaker, number))
    segmentations.notices += at_lines("RTTM lines other than SPEAKER, passed over", name, others)
    segmentations.add_many(
        [((document,), from_intervals(own, name, segmentations.notices)) for document, own in turns.items()],
        ["document"],
    )
    return segmentations


def read_audacity(text: str, name: str) -> Segmentations:
    """Regions, or else nothing but points."""
    segmentations, intervals = Segmentations(), []
    for number, line in _under_header(text, name, segmentations):
        # Such a line gives the frequencies of the label above it.
        if line.startswith("\\"):
            continue
        fields = line.split(None, 2)
        if len(fields) < 2:
            raise AgreeError(
                f"{locate(name, number)}: {quote(line)} lacks a time. A line has a start, an end and a label."
            )
        start, end = (seconds(field, name, number) for field in fields[:2])
        intervals.append(Interval(start, end, "".join(fields[2:]), number))
    reader = from_points if all(interval.start == interval.end for interval in intervals) else from_intervals
    segmentations.add(reader(intervals, name, segmentations.notices))
    return segmentations


def read_times(text: str, name: str) -> Segmentations:
    segmentations, starts = Segmentations(), []
    for number, line in _under_header(text, name, segmentations):
        time, *label = line.split(None, 1)
        starts.append((seconds(time, name, number), "".join(label), number))
    if len(starts) < 2:
        raise AgreeError(f"{name} needs a line for the start of each segment, and a last line for the end.")
    for (earlier, _, _), (later, _, number) in pairwise(starts):
        if later < earlier:
            raise AgreeError(f"{locate(name, number)}: {later:g} comes after {earlier:g}. Put the times in order.")
    intervals = [Interval(start, end, label, number) for (start, label, number), (end, _, _) in pairwise(starts)]
    segmentations.add(from_intervals(intervals, name, segmentations.notices, starts[0][0], starts[-1][0]))
    return segmentations
