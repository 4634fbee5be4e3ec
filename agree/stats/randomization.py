"""What every randomization test shares, and the paired test of two coders."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from agree.core.counts import Counts, Floats, Ints
from agree.stats.clusters import LARGE
from agree.stats.resampling import DRAW_COST, Statistic, chunks, jackknife

DEFAULT_PERMUTATIONS = 10_000
SIGNIFICANCE = 0.05
_TIE = 1e-10
# With fewer units that differ, the normal limit is poor however many agree.
_MANY_DIFFERING = 200


@dataclass(frozen=True)
class Design:
    permutations: int | None = None
    alternative: str = "two-sided"
    seed: int = 0

    @property
    def draws(self) -> int:
        return self.permutations or DEFAULT_PERMUTATIONS

    def uses_normal_limit(self, units: int) -> bool:
        return self.permutations is None and units > LARGE


@dataclass(frozen=True)
class Outcome:
    p: float
    # `exact`, `sampled` or `normal`.
    method: str
    reassignments: int | None = None


def tail_share(observed: float, reassigned: Iterable[Floats], design: Design, exact: bool) -> Outcome:
    """Ties count, and so does a reassignment on which the statistic is undefined."""
    hits = total = 0
    for values in reassigned:
        if design.alternative == "two-sided":
            milder = np.abs(values) < abs(observed) - _TIE
        elif design.alternative == "greater":
            milder = values < observed - _TIE
        else:
            milder = values > observed + _TIE
        hits += len(values) - int(milder.sum())
        total += len(values)
    return Outcome(hits / total, "exact", total) if exact else Outcome((hits + 1) / (total + 1), "sampled", total)


def normal_tail(z: float, alternative: str) -> Outcome:
    p = {"two-sided": 2 * ndtr(-abs(z)), "greater": ndtr(-z), "less": ndtr(z)}[alternative]
    return Outcome(max(float(p), np.finfo(float).tiny), "normal")


def all_swaps(start: int, stop: int, units: int) -> Ints:
    """Rows `start` to `stop` of the table of every way to swap or keep each unit."""
    return (np.arange(start, stop)[:, None] >> np.arange(units)) & 1


def random_swaps(frequencies: Ints, draws: int, rng: np.random.Generator) -> Ints:
    """How many units of each pattern are swapped, in each of `draws` reassignments."""
    units = int(frequencies.sum())
    if DRAW_COST * len(frequencies) <= units:
        return rng.binomial(frequencies, 0.5, size=(draws, len(frequencies)))
    flips = rng.integers(2, size=(draws, units), dtype=np.uint8)
    return np.add.reduceat(flips, np.cumsum(frequencies) - frequencies, axis=1, dtype=np.intp)


def gap(value: Statistic) -> Statistic:
    """Second minus first, on two sides' sums laid side by side."""

    def second_minus_first(sums: Floats) -> Floats:
        half = sums.shape[-1] // 2
        return value(sums[..., half:]) - value(sums[..., :half])

    return second_minus_first


def differing(both: Counts) -> Ints:
    """The patterns whose two sides differ."""
    half = both.width // 2
    return np.flatnonzero(abs(both.patterns[:, half:] - both.patterns[:, :half]).sum(axis=1) > _TIE)


def swap_test(both: Counts, value: Statistic, design: Design) -> Outcome:
    """Swap two sides' counts unit by unit. `both` holds them side by side, one row a unit."""
    statistic = gap(value)
    observed = float(statistic(both.total))
    moving = differing(both)
    frequencies = both.frequencies[moving]
    units, half = int(frequencies.sum()), both.width // 2
    if design.uses_normal_limit(len(both)) and units >= _MANY_DIFFERING:
        error = math.sqrt(jackknife(both, [statistic], design.seed)[0].variance)
        return normal_tail(observed / max(error, _TIE), design.alternative)
    shift = both.patterns[moving][:, half:] - both.patterns[moving][:, :half]
    # Swapping a unit whose sides are equal changes nothing, so only the others are enumerated.
    exact = units <= math.log2(design.draws)
    if exact:
        shift = shift[np.repeat(np.arange(len(moving)), frequencies)]

    def reassigned() -> Iterator[Floats]:
        rng = np.random.default_rng(design.seed)
        width = max(both.width, min(units, DRAW_COST * len(moving)))
        for start, stop in chunks(2**units if exact else design.draws, width):
            swaps = all_swaps(start, stop, units) if exact else random_swaps(frequencies, stop - start, rng)
            moved = swaps.astype(np.float64) @ shift
            yield statistic(both.total + np.hstack([moved, -moved]))

    return tail_share(observed, reassigned(), design, exact)
