"""WindowDiff and Pk. A window's contents change only at boundaries, so the windows are counted in runs."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from agree.core.counts import Counts, Ints, Mask, from_columns
from agree.core.measure import Evidence, Measure, divide, once
from agree.tasks.segments.segmentations import MICROSECONDS
from agree.tasks.segments.views import SegmentPairs

_SHORTEST = 2
_PEVZNER = "Pevzner and Hearst 2002"
_PESHKOV = "Peshkov and Prévot 2014"
_WINDOWS, _DIFFERING, _DIFFERENCE = range(3)


@once
def window_sizes(view: SegmentPairs) -> Ints:
    """For each pair: half the first side's mean segment length, rounded half to even."""
    if view.corpus.axis.window:
        return np.full(len(view.firsts), view.corpus.axis.window)
    halves = view.line.sizes / (2 * view.corpus.segmentations.counts[view.firsts])
    return np.maximum(np.round(halves).astype(np.intp), _SHORTEST)


def _counts(view: SegmentPairs, boundaries: tuple[Ints, Ints], *errors: Callable[[Ints, Ints], Ints | Mask]) -> Counts:
    """The windows, and each error's sum over them, given how many of these boundaries each side has in one.

    Window `i` holds the gaps from `i + 1` to `i + k`. It is credited to the stretch at its middle.
    """
    line, sizes = view.line, window_sizes(view)
    first, last = line.offsets, line.offsets + np.maximum(line.lengths - sizes, 0)
    submission = line.submission_of
    cuts = np.append(np.clip(line.cuts - sizes[submission] // 2, first[submission], last[submission]), last[-1:])
    # An event is a window's number with its kind in the low bits, so that one plain sort orders them all.
    # Kind 0 is a cut; 1 and 2 are a boundary of the first side entering and leaving; 3 and 4, of the second.
    events = [cuts << 3]
    for kind, keys in zip((1, 3), boundaries, strict=True):
        counts = np.diff(np.searchsorted(keys, first), append=len(keys))
        size, lowest, highest = (np.repeat(own, counts) for own in (sizes, first, last))
        events += [np.maximum(keys - size, lowest) << 3 | kind, np.minimum(keys, highest) << 3 | kind + 1]
    places = np.sort(np.concatenate(events))
    kinds, run_lengths = places[:-1].astype(np.int8) & 7, np.diff(places >> 3)
    ours, theirs = (np.cumsum((kinds == kind).view(np.int8) - (kinds == kind + 1), dtype=np.intp) for kind in (1, 3))
    cells = np.flatnonzero(kinds == 0)[: len(submission)]
    sums = [np.add.reduceat(run_lengths * error(ours, theirs), cells) for error in errors]
    return from_columns(line.units, *map(line.by_unit, (np.minimum(cuts[1:], last[submission]) - cuts[:-1], *sums)))


@once
def _difference_counts(view: SegmentPairs) -> Counts:
    """A boundary that both sides have changes no difference."""
    return _counts(view, view.unshared, np.not_equal, lambda ours, theirs: np.abs(ours - theirs))


@once
def _emptiness_counts(view: SegmentPairs) -> Counts:
    return _counts(view, view.boundaries, lambda ours, theirs: (ours == 0) != (theirs == 0))


def _timed_counts(view: SegmentPairs) -> Counts:
    return _difference_counts(view.in_frames)


def _details(view: SegmentPairs) -> Mapping[str, Any]:
    sizes, axis = window_sizes(view), view.corpus.axis
    shortest, longest = int(sizes.min()), int(sizes.max())
    window = {"window": shortest if shortest == longest else None, "window_range": [shortest, longest]}
    return window | {"window_unit": axis.noun} | ({"step": axis.step / MICROSECONDS} if axis.in_frames else {})


def _note(view: SegmentPairs) -> str | None:
    short = np.unique(view.corpus.assignment[view.firsts[view.line.lengths <= window_sizes(view)]])
    return f"documents no longer than the window have none, and are left out ({len(short):,})" if len(short) else None


def _measure(
    name: str, title: str, citation: str, counts: Callable[[SegmentPairs], Counts], column: int = _DIFFERING
) -> Measure[SegmentPairs]:
    timed = counts is _timed_counts

    def on_axis(work: Callable[[SegmentPairs], Any]) -> Callable[[SegmentPairs], Any]:
        return (lambda view: work(view.in_frames)) if timed else work

    def evidence(view: SegmentPairs) -> Evidence:
        total, size = _difference_counts(view).total, float(window_sizes(view).mean())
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
        counts,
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
    _measure("windowdiff", "WindowDiff", _PEVZNER, _difference_counts),
    _measure("windowdiff_weighted", "weighted WindowDiff", _PEVZNER, _difference_counts, _DIFFERENCE),
    _measure("pk", "Pk", "Beeferman, Berger and Lafferty 1999", _emptiness_counts),
)
TIMED_WINDOW_MEASURES = (
    _measure("windowdiff_time", "WindowDiff in time", _PESHKOV, _timed_counts),
    _measure("windowdiff_time_weighted", "weighted WindowDiff in time", _PESHKOV, _timed_counts, _DIFFERENCE),
)
