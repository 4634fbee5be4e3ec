"""From checked pieces to tracks: positions, times, types of boundary and labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from agree import limits
from agree.columns import codes, distinct
from agree.counts import Floats, Ints
from agree.errors import AgreeError
from agree.problems import Problem, at_rows
from agree.settings import QuestionSettings
from agree.study import MOST_CATEGORIES, PAUSE
from agree.tasks.segments.documents import Pieces
from agree.tasks.segments.tracks import MICROSECONDS, NO_LABEL, Axis, Tracks, edges_of
from agree.text import natural_key, quote, quoted

DEFAULT_STEP = 0.05
DEFAULT_NEAR_MISS = 2
# Tools disagree about a recording's length by less than this many seconds.
_NOTABLE_SHORTFALL = 1.0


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
    pieces: Pieces, question: str, own: QuestionSettings, declared: Sequence[str], seed: int, problems: list[Problem]
) -> Built:
    type_values, types = _types(pieces.rows["boundary"], question, own, declared, problems)
    ends_segment = types > 0
    ends_segment[pieces.edges[1:] - 1] = True
    rows = np.flatnonzero(ends_segment)
    labels, label = _labels(pieces.rows["label"].gather(rows), question, declared, problems)
    pause = (np.diff(rows, prepend=-1) == 1) & pieces.rows["text"].gather(rows).eq_missing(PAUSE).to_numpy()
    step = _micro(own.step or DEFAULT_STEP)
    tolerance = None if own.tolerance is None else _micro(own.tolerance)
    noun = "frame" if pieces.in_frames else "token" if (pieces.worded >= 0).any() else "position"
    near_miss = _near_miss(own, step, tolerance if pieces.in_frames else None)
    axis = Axis(noun, pieces.in_frames, step, tolerance, near_miss, own.window, type_values, labels, seed)
    tracks = Tracks(np.searchsorted(rows, pieces.edges), rows, types[rows], pause, label, None)
    built = (_in_time if pieces.in_frames else _in_tokens)(pieces, axis, tracks, rows)
    problems += _time_problems(pieces, built, question, own)
    return built


def _micro(seconds: float) -> int:
    return round(seconds * MICROSECONDS)


def _near_miss(own: QuestionSettings, step: int, tolerance: int | None) -> int:
    if own.near_miss or tolerance is None:
        return own.near_miss or DEFAULT_NEAR_MISS
    if tolerance // step >= limits.NEAR_MISS:
        raise AgreeError(
            f"--tolerance {own.tolerance:g} is {tolerance // step:,} steps, and a near miss may span at most "
            f"{limits.NEAR_MISS - 1:,}. Both are in seconds; give a longer --step."
        )
    return tolerance // step + 1


def _types(
    marks: pl.Series, question: str, own: QuestionSettings, declared: Sequence[str], problems: list[Problem]
) -> tuple[tuple[int, ...], Ints]:
    """The types' values, and each piece's as bits. Declared labels stand for 1, 2, 3…; 0 is no boundary."""
    written = distinct(marks)
    split = {
        mark: [mark] if mark in declared else mark.replace(own.separator or "+", "+").split("+") for mark in written
    }
    names = {name.strip() for parts in split.values() for name in parts}
    if all(name.isdecimal() and len(name) < 10 for name in names):
        value = {name: int(name) for name in names}
    else:
        value = {name: number for number, name in enumerate(declared, 1) if name in names}
    values = tuple(sorted(set(value.values()) - {0})) or (1,)
    if len(value) < len(names) or len(values) > limits.BOUNDARY_TYPES:
        if len(names) > 1:
            problems.append(
                Problem(
                    f"The boundaries of {quote(question)} are marked {quoted(written, 5)}, and all count as one type. "
                    f"Types are up to {limits.BOUNDARY_TYPES} whole numbers, or names listed with --labels, "
                    "weakest first."
                )
            )
        return (1,), marks.is_not_null().to_numpy().astype(np.intp)
    bits = [
        sum({1 << values.index(value[name.strip()]) for name in split[mark] if value[name.strip()]}) for mark in written
    ]
    return values, np.array(bits or [0], np.intp)[codes(marks, written)] * marks.is_not_null().to_numpy()


def _labels(
    given: pl.Series, question: str, declared: Sequence[str], problems: list[Problem]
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
        problems.append(Problem(f"{reason}. To score them as categories, list them with --labels."))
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
    """The earliest start and the latest end count. A coder's own are no boundaries."""
    starts, ends = (np.round(pieces.rows[edge].to_numpy() * MICROSECONDS).astype(np.intp) for edge in ("start", "end"))
    origins = np.minimum.reduceat(starts[pieces.edges[:-1]], pieces.first_of_slot)
    stops = np.maximum.reduceat(ends[pieces.edges[1:] - 1], pieces.first_of_slot) - origins
    # A list of points doesn't say where the recording ends, so it is taken to end just after the last.
    open_ended = tracks.types[tracks.edges[1:] - 1] > 0
    last_points = (ends[pieces.edges[1:] - 1] - origins[pieces.slot]) // axis.step * axis.step + axis.step
    np.maximum.at(stops, pieces.slot[open_ended], last_points[open_ended])
    copies = 1 + (~tracks.is_boundary & open_ended[tracks.track_of])
    tracks = tracks.rows(np.repeat(np.arange(len(rows)), copies), edges_of(tracks.segments + open_ended))
    rows, slot = np.repeat(rows, copies), pieces.slot[tracks.track_of]
    time = np.where(tracks.is_boundary, ends[rows] - origins[slot], stops[slot])
    return Built(axis, replace(tracks, time=time).in_frames(axis.step), rows, origins / MICROSECONDS, None)


def _time_problems(pieces: Pieces, built: Built, question: str, own: QuestionSettings) -> list[Problem]:
    tracks, axis, name = built.tracks, built.axis, quote(question)
    if tracks.time is None:
        idle = [f"--{option}" for option in ("step", "tolerance") if getattr(own, option) is not None]
        return [Problem(f"{name} has no times, so {' and '.join(idle)} had no effect.")] if idle else []
    if not axis.in_frames:
        return []
    merged = built.rows[tracks.end == tracks.starts_of(tracks.end)]
    problems = at_rows("Segments inside one frame, whose two boundaries count as one (see --step)", pieces.rows[merged])
    if own.tolerance is None and not own.near_miss:
        problems.append(
            Problem(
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
    return problems + [
        Problem(reason, last["file"][track], f"{pieces.whose(track)} by {short[track]:.1f} s")
        for track in np.flatnonzero(short > max(_NOTABLE_SHORTFALL, own.tolerance or 0)).tolist()
    ]
