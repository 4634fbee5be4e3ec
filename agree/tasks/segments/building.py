"""From checked pieces to submissions: positions, times, types of boundary and labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from agree.core import limits
from agree.core.columns import codes, distinct
from agree.core.counts import Floats, Ints, edges_of
from agree.core.errors import AgreeError
from agree.core.notices import Notice, at_rows
from agree.core.settings import QuestionSettings
from agree.core.study import MOST_CATEGORIES
from agree.core.text import natural_key, quote, quoted
from agree.tasks.common.documents import DEFAULT_STEP
from agree.tasks.segments.gathering import SegmentJudgments
from agree.tasks.segments.segmentations import MICROSECONDS, NO_LABEL, Axis, Segmentations
from agree.tasks.segments.storage import EDGE, PAUSE, UNMARKED

DEFAULT_NEAR_MISS = 2
# Tools disagree about a recording's length by less than this many seconds.
_NOTABLE_SHORTFALL = 1.0
_NEARLY_ALL = 0.8


@dataclass(frozen=True, eq=False)
class PlacedSegments:
    axis: Axis
    segmentations: Segmentations
    # For each segment, the row of the pieces at which it ends.
    rows: Ints
    # When each assignment starts, in seconds, and for timed tokens when each token ends, assignment after assignment.
    origins: Floats
    token_times: Ints | None


def build(
    judgments: SegmentJudgments,
    question: str,
    own: QuestionSettings,
    declared: Sequence[str],
    seed: int,
    notices: list[Notice],
) -> PlacedSegments:
    type_values, types = _types(judgments.rows["boundary"], question, own, declared, notices)
    ends_segment = types > 0
    ends_segment[judgments.edges[1:] - 1] = True
    rows = np.flatnonzero(ends_segment)
    labels, label = _labels(judgments.rows["label"].gather(rows), question, declared, notices)
    pause = (np.diff(rows, prepend=-1) == 1) & judgments.rows["text"].gather(rows).eq_missing(PAUSE).to_numpy()
    step = _micro(own.step or DEFAULT_STEP)
    tolerance = None if own.tolerance is None else _micro(own.tolerance)
    noun = "frame" if judgments.in_frames else "token" if (judgments.worded >= 0).any() else "position"
    near_miss = _near_miss(own, step, tolerance if judgments.in_frames else None)
    axis = Axis(noun, judgments.in_frames, step, tolerance, near_miss, own.window, type_values, labels, seed)
    segmentations = Segmentations(np.searchsorted(rows, judgments.edges), rows, types[rows], pause, label, None)
    placed = (_in_time if judgments.in_frames else _in_tokens)(judgments, axis, segmentations, rows)
    notices += [*_time_problems(judgments, placed, question, own), *_mark_problems(judgments, placed, question)]
    return placed


def _micro(seconds: float) -> int:
    return round(seconds * MICROSECONDS)


def _near_miss(own: QuestionSettings, step: int, tolerance: int | None) -> int:
    if own.near_miss or tolerance is None:
        return own.near_miss or DEFAULT_NEAR_MISS
    # Two times this close can lie this many frames apart.
    frames = -(-tolerance // step)
    if frames >= limits.NEAR_MISS:
        raise AgreeError(
            f"--tolerance {own.tolerance:g} is {frames:,} steps, and a near miss may span at most "
            f"{limits.NEAR_MISS - 1:,}. Both are in seconds; give a longer --step."
        )
    return frames + 1


def _types(
    marks: pl.Series, question: str, own: QuestionSettings, declared: Sequence[str], notices: list[Notice]
) -> tuple[tuple[int, ...], Ints]:
    """The types' values, and each piece's as bits. Declared labels stand for 1, 2, 3…; 0 is no boundary."""
    written = distinct(marks)
    split = {
        mark: [mark] if mark in declared else mark.replace(own.separator or "+", "+").split("+") for mark in written
    }
    names = {name.strip() for parts in split.values() for name in parts}
    if all(name == EDGE or (name.isdecimal() and len(name) < 10) for name in names):
        value = {name: 1 if name == EDGE else int(name) for name in names}
    else:
        known = {EDGE: 1, UNMARKED: 0} | {name: number for number, name in enumerate(declared, 1)}
        value = {name: known[name] for name in names & set(known)}
    values = tuple(sorted(set(value.values()) - {0})) or (1,)
    if len(value) < len(names) or len(values) > limits.BOUNDARY_TYPES:
        if len(names) > 1:
            notices.append(
                Notice(
                    f"The boundaries of {quote(question)} are marked {quoted(written, 5)}, and all but 0 count "
                    "as one type. "
                    f"Types are up to {limits.BOUNDARY_TYPES} whole numbers, or names listed with --labels, "
                    "weakest first."
                )
            )
        return (1,), (marks != UNMARKED).fill_null(False).to_numpy().astype(np.intp)
    bits = [
        sum({1 << values.index(value[name.strip()]) for name in split[mark] if value[name.strip()]}) for mark in written
    ]
    return values, np.array(bits or [0], np.intp)[codes(marks, written)] * marks.is_not_null().to_numpy()


def _labels(
    given: pl.Series, question: str, declared: Sequence[str], notices: list[Notice]
) -> tuple[tuple[str, ...], Ints]:
    """None when all segments have one label, or when the labels are a transcript."""
    used = distinct(given)
    labels = (*declared, *sorted(set(used) - set(declared), key=natural_key))
    transcript = not declared and len(used) > MOST_CATEGORIES
    if transcript:
        reason = (
            f"The segments of {quote(question)} have over {MOST_CATEGORIES} different labels, which are read as "
            "a transcript"
        )
        notices.append(Notice(f"{reason}. To score them as categories, list them with --labels."))
    if transcript or len(used) + given.has_nulls() < 2:
        return (), np.full(len(given), NO_LABEL)
    return labels, np.where(given.is_null().to_numpy(), NO_LABEL, codes(given, labels))


def _in_tokens(judgments: SegmentJudgments, axis: Axis, segmentations: Segmentations, rows: Ints) -> PlacedSegments:
    segmentations = replace(segmentations, end=judgments.positions[rows])
    if (times := judgments.token_times()) is None:
        return PlacedSegments(axis, segmentations, rows, np.zeros(len(judgments.first_of_assignment)), None)
    origins, lengths = times[0], judgments.lengths[judgments.first_of_assignment]
    ends = np.round((times[1] - np.repeat(origins, lengths)) * MICROSECONDS).astype(np.intp)
    time = ends[edges_of(lengths)[judgments.assignment][segmentations.submission_of] + segmentations.end - 1]
    return PlacedSegments(axis, replace(segmentations, time=time), rows, origins, ends)


def _in_time(judgments: SegmentJudgments, axis: Axis, segmentations: Segmentations, rows: Ints) -> PlacedSegments:
    """The earliest start and the latest end count."""
    starts, ends = (
        np.round(judgments.rows[edge].to_numpy() * MICROSECONDS).astype(np.intp) for edge in ("start", "end")
    )
    origins = np.minimum.reduceat(starts[judgments.edges[:-1]], judgments.first_of_assignment)
    stops = np.maximum.reduceat(ends[judgments.edges[1:] - 1], judgments.first_of_assignment) - origins
    last_rows, is_open = judgments.edges[1:] - 1, segmentations.types[segmentations.edges[1:] - 1] > 0
    own_ends = ends[last_rows] - origins[judgments.assignment]
    # A list of points doesn't say where the recording ends, so it is taken to end just after the last.
    is_point = is_open & judgments.rows["boundary"].gather(last_rows).ne_missing(EDGE).to_numpy()
    np.maximum.at(stops, judgments.assignment[is_point], (own_ends[is_point] // axis.step + 1) * axis.step)
    # Nor does a list of intervals. Its last end is a boundary if another coder shows that the recording goes on.
    goes_on = is_point | (is_open & (stops[judgments.assignment] - own_ends > max(axis.step, axis.tolerance or 0)))
    copies = 1 + (~segmentations.is_boundary & goes_on[segmentations.submission_of])
    segmentations = segmentations.rows(
        np.repeat(np.arange(len(rows)), copies), edges_of(segmentations.counts + goes_on)
    )
    rest = ~segmentations.is_boundary & (goes_on & ~is_point)[segmentations.submission_of]
    rows, assignment = np.repeat(rows, copies), judgments.assignment[segmentations.submission_of]
    time = np.where(segmentations.is_boundary, ends[rows] - origins[assignment], stops[assignment])
    segmentations = replace(
        segmentations, time=time, pause=segmentations.pause | rest, label=np.where(rest, NO_LABEL, segmentations.label)
    )
    return PlacedSegments(axis, segmentations.in_frames(axis.step), rows, origins / MICROSECONDS, None)


def _mark_problems(judgments: SegmentJudgments, placed: PlacedSegments, question: str) -> list[Notice]:
    """Signs of a slip of the finger, or of a mark that was meant as no boundary."""
    segmentations, notices = placed.segmentations, []
    if len(placed.axis.type_values) < 2:
        return []
    coder = judgments.coder[segmentations.submission_of]
    for bit in range(len(placed.axis.type_values) if len(judgments.coders) > 1 else 0):
        used = segmentations.is_boundary & (segmentations.types >> bit & 1 == 1)
        if len(np.unique(coder[used])) == 1:
            rows = judgments.rows[placed.rows[used]]
            notices += at_rows(f"Boundaries of the type {quote(rows['boundary'][0])}, which only one coder uses", rows)
    if not placed.axis.in_frames and segmentations.is_boundary.sum() >= _NEARLY_ALL * (segmentations.lengths - 1).sum():
        remedy = "If a mark means no boundary, name it with --missing."
        notices.append(Notice(f"Nearly every gap of {quote(question)} has a boundary of some type. {remedy}"))
    return notices


def _time_problems(
    judgments: SegmentJudgments, placed: PlacedSegments, question: str, own: QuestionSettings
) -> list[Notice]:
    segmentations, axis, name = placed.segmentations, placed.axis, quote(question)
    if segmentations.time is None:
        idle = [f"--{option}" for option in ("step", "tolerance") if getattr(own, option) is not None]
        return [Notice(f"{name} has no times, so {' and '.join(idle)} had no effect.")] if idle else []
    if not axis.in_frames:
        return []
    merged = placed.rows[segmentations.end == segmentations.starts_of(segmentations.end)]
    notices = at_rows(
        "Segments inside one frame, whose two boundaries count as one (see --step)", judgments.rows[merged]
    )
    if own.tolerance is None and not own.near_miss:
        notices.append(
            Notice(
                f"{name} is in continuous time, so boundaries match only within one frame of "
                f"{axis.step / MICROSECONDS:g} s. "
                "Say how far apart they may be with --tolerance SECONDS, or snap them to words with --base-tier."
            )
        )
    first, last = judgments.rows[judgments.edges[:-1]], judgments.rows[judgments.edges[1:] - 1]
    origins = placed.origins[judgments.assignment]
    early = segmentations.time[segmentations.edges[1:] - 1] / MICROSECONDS + origins - last["end"].to_numpy()
    short = np.maximum(early * last["boundary"].is_null().to_numpy(), first["start"].to_numpy() - origins)
    reason = "Coders who cover less of a recording than a colleague; their first or last segment is stretched to match"
    return notices + [
        Notice(reason, last["file"][submission], f"{judgments.whose(submission)} by {short[submission]:.1f} s")
        for submission in np.flatnonzero(short > max(_NOTABLE_SHORTFALL, own.tolerance or 0)).tolist()
    ]


def snapped_boundaries(judgments: SegmentJudgments) -> pl.DataFrame:
    """The boundaries that were moved, with the distance."""
    moved = (pl.col("marked_at") - pl.col("end")).abs().round(6).alias("moved")
    return judgments.rows.select("file", "line", "marked_at", moved).filter(pl.col("moved") > 0)


def snapping_notices(judgments: SegmentJudgments, question: str) -> list[Notice]:
    if (
        judgments.rows["marked_at"].null_count() == judgments.rows.height
        or not (snapped := snapped_boundaries(judgments)).height
    ):
        return []
    farthest = snapped.sort("moved", pl.col("file").cast(pl.String), "marked_at", descending=[True, False, False]).row(
        0, named=True
    )
    place = (
        f"the farthest by {farthest['moved'] * 1000:.1f} ms, from {farthest['marked_at']:.3f} s in {farthest['file']}"
    )
    return [
        Notice(f"Boundaries of {quote(question)} snapped to the nearest token edge", place=place, count=snapped.height)
    ]
