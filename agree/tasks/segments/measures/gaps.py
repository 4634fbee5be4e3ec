"""Measures that look at each gap: Cohen's κ, and the generalised Hamming distance."""

from collections.abc import Mapping
from functools import cache
from itertools import accumulate, product
from typing import Any

import numpy as np

from agree.core.counts import Counts, Floats, Ints, from_columns
from agree.core.measure import Evidence, Measure, beyond_chance, divide, once
from agree.tasks.segments.views import SegmentPairs

# A missing or extra boundary costs this, and moving one costs 1 a gap.
_MISS = 2
_LEVELS = 2 * _MISS + 1
# A move this far costs as much as a missing and an extra boundary.
_FAR = 2 * _MISS
_SYMBOLS = 2 * _FAR


@once
def _table_counts(view: SegmentPairs) -> Counts:
    """Columns: gaps, gaps on which the sides differ, and each side's boundaries."""
    line = view.line
    differing = line.credit(np.concatenate(view.unshared))
    return from_columns(line.units, line.by_unit(line.gaps), differing, *map(line.credit, view.boundaries))


def _chance(sums: Floats) -> Floats:
    first, second = (divide(sums[..., column], sums[..., 0]) for column in (2, 3))
    return first * second + (1 - first) * (1 - second)


def _observed(sums: Floats) -> Floats:
    return 1 - divide(sums[..., 1], sums[..., 0])


def _kappa_evidence(view: SegmentPairs) -> Evidence:
    total = _table_counts(view).total
    gaps, differing, first, second = (total / view.depth).tolist()
    marked = (first + second + differing) / 2
    return Evidence(round(min(marked, gaps - marked + differing)), round(differing), gaps * (1 - float(_chance(total))))


def _kappa_details(view: SegmentPairs) -> Mapping[str, Any]:
    total = _table_counts(view).total
    return {"agreement": float(_observed(total)) if total[0] else None}


@cache
def _automaton() -> tuple[list[int], Ints]:
    """The cheapest edit, worked out in one pass over the boundaries that only one side has.

    By duality its cost is the largest sum of side × level, where levels lie between -2 and 2 and change by at
    most 1 a gap. The best sums that end on each level, less their maximum, take few different forms: those are
    the states. For each state and symbol (side, distance), this gives the next state and the gain in cost.
    """
    states: list[tuple[int, ...]] = [(0,) * _LEVELS]
    following, gains = [], []
    for state in states:
        for side, distance in product((0, 1), range(1, _FAR + 1)):
            best = [
                max(state[max(level - distance, 0) : level + distance + 1]) + (level - _MISS) * (1 - 2 * side)
                for level in range(_LEVELS)
            ]
            if (form := tuple(total - max(best) for total in best)) not in states:
                states.append(form)
            following.append(states.index(form) * _SYMBOLS)
            gains.append(max(best))
    return following, np.array(gains)


def _distance_counts(view: SegmentPairs) -> Counts:
    """A boundary that both sides have is never worth moving, so only the others are edited."""
    first, second = view.unshared
    keys = np.concatenate([first, second])
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    symbols = (order >= len(first)) * _FAR + np.minimum(np.diff(keys, prepend=-_FAR), _FAR) - 1
    following, gains = _automaton()
    steps = np.fromiter(accumulate(symbols.tolist(), lambda step, symbol: following[step] + symbol), np.intp, len(keys))
    return from_columns(view.line.units, view.line.by_unit(view.line.gaps), view.line.credit(keys, gains[steps]))


def _extent(view: SegmentPairs) -> int:
    return view.full_extent or view.assignment_gaps


def _distance_evidence(view: SegmentPairs) -> Evidence:
    boundaries = max(sum(map(len, view.boundaries)), 1) / view.depth
    disputed = round(sum(map(len, view.unshared)) / view.depth)
    return Evidence(round(boundaries), disputed, boundaries, scale=_MISS * boundaries)


COHEN = Measure(
    "cohen_kappa",
    "Cohen's κ",
    "Cohen 1960",
    _table_counts,
    lambda sums, _: beyond_chance(_observed(sums), _chance(sums)),
    _kappa_evidence,
    "both sides have a boundary in no gap, or in every gap",
    details=_kappa_details,
)
GHD = Measure(
    "ghd",
    "generalised Hamming distance",
    "Bookstein, Kulyukin and Raita 2002",
    _distance_counts,
    # As a rate times the documents' length, it stays a total for one pair when resampled or pooled.
    lambda sums, view: divide(sums[..., 1] * _extent(view), sums[..., 0]),
    _distance_evidence,
    "the documents have no gap to put a boundary in",
    chance_corrected=False,
    bounds=(0.0, np.inf),
    higher_is_better=False,
)
