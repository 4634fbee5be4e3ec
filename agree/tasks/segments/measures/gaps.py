"""Measures that look at each gap: Cohen's κ, and the generalised Hamming distance."""

from dataclasses import dataclass
from functools import cache
from itertools import accumulate, product

import numpy as np

from agree.core.counts import Counts, Floats, Ints, from_columns
from agree.core.measure import Evidence, Measure, beyond_chance, divide, once
from agree.tasks.segments.views import SegmentPairs

# A missing or extra boundary costs this, and moving one costs 1 a gap.
_MISS_COST = 2
_LEVELS = 2 * _MISS_COST + 1
# A move this far costs as much as a missing and an extra boundary. A symbol is a side and a distance up to this.
_FAR = 2 * _MISS_COST
_SYMBOLS = 2 * _FAR


@dataclass(frozen=True)
class KappaDetails:
    # The share of gaps on which the sides agree.
    agreement: float | None


@once
def _table_counts(view: SegmentPairs) -> Counts:
    """Columns: gaps, gaps on which the sides differ, and each side's boundaries."""
    joined = view.joined
    boundaries = map(joined.count_by_unit, [np.concatenate(view.unshared), *view.boundaries])
    return from_columns(joined.units, joined.sum_by_unit(joined.gaps), *boundaries)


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


def _kappa_details(view: SegmentPairs) -> KappaDetails:
    total = _table_counts(view).total
    return KappaDetails(float(_observed(total)) if total[0] else None)


@cache
def _automaton() -> tuple[list[int], Ints]:
    """Build the automaton that prices the cheapest edit in one pass over the boundaries that only one side has.

    By duality its cost is the largest sum of side × level, where levels lie between -2 and 2 and change by at
    most 1 a gap. The best sums that end on each level, less their maximum, take few different forms: those are
    the states. For each state and symbol (side, distance), this gives the next state and the gain in cost.
    """
    states: list[tuple[int, ...]] = [(0,) * _LEVELS]
    following, gains = [], []
    # The list grows as new states are found.
    for state in states:
        for side, distance in product((0, 1), range(1, _FAR + 1)):
            best = [
                max(state[max(level - distance, 0) : level + distance + 1]) + (level - _MISS_COST) * (1 - 2 * side)
                for level in range(_LEVELS)
            ]
            successor = tuple(total - max(best) for total in best)
            if successor not in states:
                states.append(successor)
            following.append(states.index(successor) * _SYMBOLS)
            gains.append(max(best))
    return following, np.array(gains)


def _distance_counts(view: SegmentPairs) -> Counts:
    """Columns: gaps, and the cost of the edits. A boundary that both sides have is never worth moving."""
    first, second = view.unshared
    keys = np.concatenate([first, second])
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    symbols = np.where(order < len(first), 0, _FAR) + np.minimum(np.diff(keys, prepend=-_FAR), _FAR) - 1
    following, gains = _automaton()
    steps = np.fromiter(accumulate(symbols.tolist(), lambda step, symbol: following[step] + symbol), np.intp, len(keys))
    joined = view.joined
    return from_columns(joined.units, joined.sum_by_unit(joined.gaps), joined.count_by_unit(keys, gains[steps]))


def _distance_evidence(view: SegmentPairs) -> Evidence:
    boundaries = max(sum(map(len, view.boundaries)), 1) / view.depth
    disputed = round(sum(map(len, view.unshared)) / view.depth)
    return Evidence(round(boundaries), disputed, boundaries, scale=_MISS_COST * boundaries)


COHEN = Measure(
    name="cohen_kappa",
    title="Cohen's κ",
    citation="Cohen 1960",
    counts=_table_counts,
    value=lambda sums, _: beyond_chance(_observed(sums), _chance(sums)),
    evidence=_kappa_evidence,
    undefined="both sides have a boundary in no gap, or in every gap",
    details=_kappa_details,
)
GHD = Measure(
    name="ghd",
    title="generalised Hamming distance",
    citation="Bookstein, Kulyukin and Raita 2002",
    counts=_distance_counts,
    # As a rate times the documents' length, it stays a total for one pair when resampled or pooled.
    value=lambda sums, view: divide(sums[..., 1] * (view.scaled_to_gaps or view.total_gaps), sums[..., 0]),
    evidence=_distance_evidence,
    undefined="the documents have no gap to put a boundary in",
    chance_corrected=False,
    bounds=(0.0, np.inf),
    higher_is_better=False,
)
