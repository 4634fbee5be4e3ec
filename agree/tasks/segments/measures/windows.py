"""WindowDiff and Pk. A window's contents change only at boundaries, so the windows are counted in runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from agree.core.counts import Counts, Ints, Mask, from_columns
from agree.core.measure import Evidence, Measure, divide, once
from agree.core.records import OMIT_NONE
from agree.tasks.segments.segmentations import MICROSECONDS
from agree.tasks.segments.views import SegmentPairs

_SHORTEST_WINDOW = 2
_PEVZNER = "Pevzner and Hearst 2002"
# The columns: all windows, those in which the sides differ, and by how many boundaries they do.
_WINDOWS, _DIFFERING, _DIFFERENCE = range(3)


@dataclass(frozen=True)
class WindowDetails:
    # None if it differs between pairs or documents.
    window: int | None
    window_range: tuple[int, int]
    window_unit: str
    step: float | None = field(metadata=OMIT_NONE)


@once
def _window_sizes(view: SegmentPairs) -> Ints:
    """Return each pair's window: by default half the first side's mean segment length, rounded half to even."""
    if view.corpus.axis.window:
        return np.full(len(view.firsts), view.corpus.axis.window)
    halves = view.joined.sizes / (2 * view.corpus.segmentations.counts[view.firsts])
    return np.maximum(np.round(halves).astype(np.intp), _SHORTEST_WINDOW)


def _counts(view: SegmentPairs, boundaries: Sequence[Ints], *errors: Callable[[Ints, Ints], Ints | Mask]) -> Counts:
    """Count the windows, and sum each error over them, given how many of these boundaries each side has in one.

    Window `i` holds the gaps from `i + 1` to `i + k`. It counts for the stretch at its middle.
    """
    joined, sizes, document = view.joined, _window_sizes(view), view.joined.document_of
    # A document has the windows numbered from `starts` to `stops`, and `cuts` has each stretch's first window.
    starts, stops = joined.offsets, joined.offsets + np.maximum(joined.lengths - sizes, 0)
    cuts = np.append(np.clip(joined.start_keys - sizes[document] // 2, starts[document], stops[document]), stops[-1:])
    # An event is a window's number with its kind in the low bits, so that one plain sort orders them all.
    # Kind 0 is a cut; 1 and 2 are a boundary of the first side entering and leaving; 3 and 4, of the second.
    unsorted = [cuts << 3]
    for kind, keys in zip((1, 3), boundaries, strict=True):
        per_document = np.diff(np.searchsorted(keys, starts), append=len(keys))
        size, start, stop = (np.repeat(column, per_document) for column in (sizes, starts, stops))
        unsorted += [np.maximum(keys - size, start) << 3 | kind, np.minimum(keys, stop) << 3 | kind + 1]
    events = np.sort(np.concatenate(unsorted))
    kinds, run_lengths = events[:-1].astype(np.int8) & 7, np.diff(events >> 3)
    in_window = [np.cumsum((kinds == kind).view(np.int8) - (kinds == kind + 1), dtype=np.intp) for kind in (1, 3)]
    first_runs = np.flatnonzero(kinds == 0)[: len(document)]
    sums = [np.add.reduceat(run_lengths * error(*in_window), first_runs) for error in errors]
    windows = np.minimum(cuts[1:], stops[document]) - cuts[:-1]
    return from_columns(joined.units, *map(joined.sum_by_unit, (windows, *sums)))


@once
def _difference_counts(view: SegmentPairs) -> Counts:
    # A boundary that both sides have changes no difference.
    return _counts(view, view.unshared, np.not_equal, lambda first, second: np.abs(first - second))


@once
def _pk_counts(view: SegmentPairs) -> Counts:
    return _counts(view, view.boundaries, lambda first, second: (first == 0) != (second == 0))


def _details(view: SegmentPairs) -> WindowDetails:
    sizes, axis = _window_sizes(view), view.corpus.axis
    shortest, longest = int(sizes.min()), int(sizes.max())
    step = axis.step / MICROSECONDS if axis.in_frames else None
    return WindowDetails(shortest if shortest == longest else None, (shortest, longest), axis.noun, step)


def _note(view: SegmentPairs) -> str | None:
    short = np.unique(view.corpus.assignment[view.firsts[view.joined.lengths <= _window_sizes(view)]])
    return f"documents no longer than the window have none, and are left out ({len(short):,})" if len(short) else None


def _evidence(view: SegmentPairs, column: int) -> Evidence:
    total, size = _difference_counts(view).total, float(_window_sizes(view).mean())
    # One wrong boundary spoils `size` windows, so that many count as one trial.
    trials, disputed = total[[_WINDOWS, _DIFFERING]] / size / view.depth
    windows = max(total[_WINDOWS], 1)
    worst = size * sum(map(len, view.boundaries)) / windows if column == _DIFFERENCE else 1
    return Evidence(round(trials), round(disputed), trials, scale=max(1.0, worst, total[column] / windows))


def _measure(
    name: str, title: str, citation: str, counts: Callable[[SegmentPairs], Counts], column: int
) -> Measure[SegmentPairs]:
    return Measure(
        name=name,
        title=title,
        citation=citation,
        counts=counts,
        value=lambda sums, _: divide(sums[..., column], sums[..., _WINDOWS]),
        evidence=lambda view: _evidence(view, column),
        undefined="no document is longer than the window",
        chance_corrected=False,
        bounds=(0.0, np.inf if column == _DIFFERENCE else 1.0),
        higher_is_better=False,
        note=_note,
        details=_details,
    )


def _in_time(measure: Measure[SegmentPairs], name: str) -> Measure[SegmentPairs]:
    """Return the measure with a window that slides over frames where the annotations count timed tokens."""
    return replace(
        measure,
        name=name,
        title=f"{measure.title} in time",
        citation="Peshkov and Prévot 2014",
        counts=lambda view: measure.counts(view.in_frames),
        evidence=lambda view: measure.evidence(view.in_frames),
        note=lambda view: _note(view.in_frames),
        details=lambda view: _details(view.in_frames),
    )


_WINDOWDIFF = _measure("windowdiff", "WindowDiff", _PEVZNER, _difference_counts, _DIFFERING)
_WEIGHTED = _measure("windowdiff_weighted", "weighted WindowDiff", _PEVZNER, _difference_counts, _DIFFERENCE)
_PK = _measure("pk", "Pk", "Beeferman, Berger and Lafferty 1999", _pk_counts, _DIFFERING)
WINDOW_MEASURES = (_WINDOWDIFF, _WEIGHTED, _PK)
TIMED_WINDOW_MEASURES = (_in_time(_WINDOWDIFF, "windowdiff_time"), _in_time(_WEIGHTED, "windowdiff_time_weighted"))
