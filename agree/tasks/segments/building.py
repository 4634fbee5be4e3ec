"""From checked pieces to tracks: positions, times, types of boundary and labels."""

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
from agree.core.study import EDGE, MOST_CATEGORIES, PAUSE, UNMARKED
from agree.core.text import natural_key, quote, quoted
from agree.tasks.common.documents import DEFAULT_STEP
from agree.tasks.segments.gathering import Pieces
from agree.tasks.segments.segmentations import MICROSECONDS, NO_LABEL, Axis, Tracks

DEFAULT_NEAR_MISS = 2
# Tools disagree about a recording's length by less than this many seconds.
_NOTABLE_SHORTFALL = 1.0
_NEARLY_ALL = 0.8


@dataclass(frozen=True, eq=False)
class Built:
    axis: Axis
    tracks: Tracks
    # For each segment, the row of the pieces at which it ends.
    rows: Ints
    # When each slot starts, in seconds, and for timed tokens when each token ends, slot after slot.
    origins: Floats
    token_times: Ints | None


def build(
    pieces: Pieces, question: str, own: QuestionSettings, declared: Sequence[str], seed: int, notices: list[Notice]
) -> Built:
    type_values, types = _types(pieces.rows["boundary"], question, own, declared, notices)
    ends_segment = types > 0
    ends_segment[pieces.edges[1:] - 1] = True
    rows = np.flatnonzero(ends_segment)
    labels, label = _labels(pieces.rows["label"].gather(rows), question, declared, notices)
    pause = (np.diff(rows, prepend=-1) == 1) & pieces.rows["text"].gather(rows).eq_missing(PAUSE).to_numpy()
    step = _micro(own.step or DEFAULT_STEP)
    tolerance = None if own.tolerance is None else _micro(own.tolerance)
    noun = "frame" if pieces.in_frames else "token" if (pieces.worded >= 0).any() else "position"
    near_miss = _near_miss(own, step, tolerance if pieces.in_frames else None)
    axis = Axis(noun, pieces.in_frames, step, tolerance, near_miss, own.window, type_values, labels, seed)
    tracks = Tracks(np.searchsorted(rows, pieces.edges), rows, types[rows], pause, label, None)
    built = (_in_time if pieces.in_frames else _in_tokens)(pieces, axis, tracks, rows)
    notices += [*_time_problems(pieces, built, question, own), *_mark_problems(pieces, built, question)]
    return built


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


def _in_tokens(pieces: Pieces, axis: Axis, tracks: Tracks, rows: Ints) -> Built:
    tracks = replace(tracks, end=pieces.positions[rows])
    if (times := pieces.token_times()) is None:
        return Built(axis, tracks, rows, np.zeros(len(pieces.first_of_slot)), None)
    origins, lengths = times[0], pieces.lengths[pieces.first_of_slot]
    ends = np.round((times[1] - np.repeat(origins, lengths)) * MICROSECONDS).astype(np.intp)
    time = ends[edges_of(lengths)[pieces.slot][tracks.track_of] + tracks.end - 1]
    return Built(axis, replace(tracks, time=time), rows, origins, ends)


def _in_time(pieces: Pieces, axis: Axis, tracks: Tracks, rows: Ints) -> Built:
    """The earliest start and the latest end count."""
    starts, ends = (np.round(pieces.rows[edge].to_numpy() * MICROSECONDS).astype(np.intp) for edge in ("start", "end"))
    origins = np.minimum.reduceat(starts[pieces.edges[:-1]], pieces.first_of_slot)
    stops = np.maximum.reduceat(ends[pieces.edges[1:] - 1], pieces.first_of_slot) - origins
    last_rows, is_open = pieces.edges[1:] - 1, tracks.types[tracks.edges[1:] - 1] > 0
    own_ends = ends[last_rows] - origins[pieces.slot]
    # A list of points doesn't say where the recording ends, so it is taken to end just after the last.
    is_point = is_open & pieces.rows["boundary"].gather(last_rows).ne_missing(EDGE).to_numpy()
    np.maximum.at(stops, pieces.slot[is_point], (own_ends[is_point] // axis.step + 1) * axis.step)
    # Nor does a list of intervals. Its last end is a boundary if another coder shows that the recording goes on.
    goes_on = is_point | (is_open & (stops[pieces.slot] - own_ends > max(axis.step, axis.tolerance or 0)))
    copies = 1 + (~tracks.is_boundary & goes_on[tracks.track_of])
    tracks = tracks.rows(np.repeat(np.arange(len(rows)), copies), edges_of(tracks.segments + goes_on))
    rest = ~tracks.is_boundary & (goes_on & ~is_point)[tracks.track_of]
    rows, slot = np.repeat(rows, copies), pieces.slot[tracks.track_of]
    time = np.where(tracks.is_boundary, ends[rows] - origins[slot], stops[slot])
    tracks = replace(tracks, time=time, pause=tracks.pause | rest, label=np.where(rest, NO_LABEL, tracks.label))
    return Built(axis, tracks.in_frames(axis.step), rows, origins / MICROSECONDS, None)


def _mark_problems(pieces: Pieces, built: Built, question: str) -> list[Notice]:
    """Signs of a slip of the finger, or of a mark that was meant as no boundary."""
    tracks, notices = built.tracks, []
    if len(built.axis.type_values) < 2:
        return []
    coder = pieces.coder[tracks.track_of]
    for bit in range(len(built.axis.type_values) if len(pieces.coders) > 1 else 0):
        used = tracks.is_boundary & (tracks.types >> bit & 1 == 1)
        if len(np.unique(coder[used])) == 1:
            rows = pieces.rows[built.rows[used]]
            notices += at_rows(f"Boundaries of the type {quote(rows['boundary'][0])}, which only one coder uses", rows)
    if not built.axis.in_frames and tracks.is_boundary.sum() >= _NEARLY_ALL * (tracks.lengths - 1).sum():
        remedy = "If a mark means no boundary, name it with --missing."
        notices.append(Notice(f"Nearly every gap of {quote(question)} has a boundary of some type. {remedy}"))
    return notices


def _time_problems(pieces: Pieces, built: Built, question: str, own: QuestionSettings) -> list[Notice]:
    tracks, axis, name = built.tracks, built.axis, quote(question)
    if tracks.time is None:
        idle = [f"--{option}" for option in ("step", "tolerance") if getattr(own, option) is not None]
        return [Notice(f"{name} has no times, so {' and '.join(idle)} had no effect.")] if idle else []
    if not axis.in_frames:
        return []
    merged = built.rows[tracks.end == tracks.starts_of(tracks.end)]
    notices = at_rows("Segments inside one frame, whose two boundaries count as one (see --step)", pieces.rows[merged])
    if own.tolerance is None and not own.near_miss:
        notices.append(
            Notice(
                f"{name} is in continuous time, so boundaries match only within one frame of "
                f"{axis.step / MICROSECONDS:g} s. "
                "Say how far apart they may be with --tolerance SECONDS, or snap them to words with --base-tier."
            )
        )
    first, last = pieces.rows[pieces.edges[:-1]], pieces.rows[pieces.edges[1:] - 1]
    origins = built.origins[pieces.slot]
    early = tracks.time[tracks.edges[1:] - 1] / MICROSECONDS + origins - last["end"].to_numpy()
    short = np.maximum(early * last["boundary"].is_null().to_numpy(), first["start"].to_numpy() - origins)
    reason = "Coders who cover less of a recording than a colleague; their first or last segment is stretched to match"
    return notices + [
        Notice(reason, last["file"][track], f"{pieces.whose(track)} by {short[track]:.1f} s")
        for track in np.flatnonzero(short > max(_NOTABLE_SHORTFALL, own.tolerance or 0)).tolist()
    ]
