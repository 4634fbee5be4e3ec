"""WindowDiff and Pk. A window's contents change only at boundaries, so the windows are counted in runs."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from agree.counts import Counts, Floats, Ints, from_columns
from agree.measure import Evidence, Measure, divide
from agree.tasks.segments.tracks import MICROSECONDS
from agree.tasks.segments.views import Matchups, once

_SHORTEST = 2
_PEVZNER = "Pevzner and Hearst 2002"
_PESHKOV = "Peshkov and Prévot 2014"
_WINDOWS, _DIFFERING, _DIFFERENCE, _ONE_EMPTY = range(4)


@once
def window_sizes(view: Matchups) -> Ints:
    """For each matchup: half the first side's mean segment length, rounded half to even."""
    if view.board.axis.window:
        return np.full(len(view.firsts), view.board.axis.window)
    halves = view.line.sizes / (2 * view.board.tracks.segments[view.firsts])
    return np.maximum(np.round(halves).astype(np.intp), _SHORTEST)


@once
def _window_counts(view: Matchups) -> Counts:
    """Window `i` holds the gaps from `i + 1` to `i + k`. It is credited to the stretch at its middle."""
    line, sizes = view.line, window_sizes(view)
    first, last = line.offsets, line.offsets + np.maximum(line.lengths - sizes, 0)
    changes = []
    for keys, side in zip(view.boundaries, view.sides, strict=True):
        counts = side.distinct.segments - 1
        changes += [
            np.maximum(keys - np.repeat(sizes, counts), np.repeat(first, counts)),
            np.minimum(keys, np.repeat(last, counts)),
        ]
    track = line.track_of
    cuts = np.clip(line.cuts - sizes[track] // 2, first[track], last[track])
    places = np.concatenate([*changes, cuts, last[-1:]])
    order = np.argsort(places, kind="stable")
    steps = np.repeat(np.arange(6, dtype=np.int8), [*map(len, changes), len(cuts), len(last[-1:])])[order]
    run_lengths = np.diff(places[order])
    ours, theirs = (
        np.cumsum(np.array(signs, np.int32)[steps[:-1]], dtype=np.int32)
        for signs in ([1, -1, 0, 0, 0, 0], [0, 0, 1, -1, 0, 0])
    )
    cells = np.flatnonzero(steps >= 4)

    def by_unit(errors: Any) -> Floats:
        return line.by_unit(np.diff(np.append(0, np.cumsum(run_lengths * errors))[cells]))

    windows = np.minimum(np.append(cuts[1:], last[-1:]), last[track]) - cuts
    difference = np.abs(ours - theirs)
    columns = [by_unit(difference > 0), by_unit(difference), by_unit((ours == 0) != (theirs == 0))]
    return from_columns(line.units, line.by_unit(windows), *columns)


def _timed_counts(view: Matchups) -> Counts:
    return _window_counts(view.in_frames)


def _details(view: Matchups) -> Mapping[str, Any]:
    sizes, axis = window_sizes(view), view.board.axis
    shortest, longest = int(sizes.min()), int(sizes.max())
    window = {"window": shortest if shortest == longest else None, "window_range": [shortest, longest]}
    return window | {"window_unit": axis.noun} | ({"step": axis.step / MICROSECONDS} if axis.in_frames else {})


def _note(view: Matchups) -> str | None:
    short = np.unique(view.board.slot[view.firsts[view.line.lengths <= window_sizes(view)]])
    return f"documents no longer than the window have none, and are left out ({len(short):,})" if len(short) else None


def _measure(name: str, title: str, citation: str, column: int, timed: bool = False) -> Measure[Matchups]:
    def on_axis(work: Callable[[Matchups], Any]) -> Callable[[Matchups], Any]:
        return (lambda view: work(view.in_frames)) if timed else work

    def evidence(view: Matchups) -> Evidence:
        total, size = _window_counts(view).total, float(window_sizes(view).mean())
        # One boundary spoils a window's length of windows.
        trials, disputed = (total[index] / size / view.depth for index in (_WINDOWS, _DIFFERING))
        worst = size * sum(map(len, view.boundaries)) / max(total[_WINDOWS], 1) if column == _DIFFERENCE else 1
        return Evidence(
            round(trials), round(disputed), trials, scale=max(1.0, worst, total[column] / max(total[_WINDOWS], 1))
        )

    return Measure(
        name,
        title,
        citation,
        _timed_counts if timed else _window_counts,
        lambda sums, _: divide(sums[..., column], sums[..., _WINDOWS]),
        on_axis(evidence),
        "no document is longer than the window",
        chance_corrected=False,
        bounds=(0.0, np.inf if column == _DIFFERENCE else 1.0),
        higher_is_better=False,
        note=on_axis(_note),
        details=on_axis(_details),
    )


WINDOW_MEASURES = (
    _measure("windowdiff", "WindowDiff", _PEVZNER, _DIFFERING),
    _measure("windowdiff_weighted", "weighted WindowDiff", _PEVZNER, _DIFFERENCE),
    _measure("pk", "Pk", "Beeferman, Berger and Lafferty 1999", _ONE_EMPTY),
)
TIMED_WINDOW_MEASURES = (
    _measure("windowdiff_time", "WindowDiff in time", _PESHKOV, _DIFFERING, timed=True),
    _measure("windowdiff_time_weighted", "weighted WindowDiff in time", _PESHKOV, _DIFFERENCE, timed=True),
)
