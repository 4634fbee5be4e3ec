"""Did the labels that a guideline change touched gain more than the others, which had only practice?"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse
from scipy.special import stdtr, stdtrit

from agree.analyses.common.estimates import TOO_FEW, TOO_FEW_SUPPORT, documents_of
from agree.core.counts import Floats, Ints, cells, from_rows, side_by_side
from agree.core.estimates import Contrast
from agree.core.measure import divide
from agree.core.notices import Note
from agree.core.records import OMIT_NONE
from agree.core.settings import Settings
from agree.stats.clusters import BLOCKS, ENOUGH_DOCUMENTS, Clusters, aligned_blocks
from agree.stats.resampling import jackknife
from agree.tasks.common.units import Units
from agree.tasks.common.votes import Votes

EFFECT = "guideline_effect"
# No disagreement at all has no logarithm.
_LEAST_OBSERVED = 0.5
_ZERO = 1e-12


@dataclass(frozen=True)
class Levels:
    """Agreement on some labels before and after a guideline change."""

    before: float
    after: float


@dataclass(frozen=True, kw_only=True)
class GuidelineEffect(Contrast):
    """The gain of the `touched` labels since the `baseline` rounds, less the gain of the other labels."""

    baseline: Sequence[str]
    touched: Sequence[str]
    touched_labels: Levels | None = field(default=None, metadata=OMIT_NONE)
    other_labels: Levels | None = field(default=None, metadata=OMIT_NONE)


@dataclass(frozen=True, eq=False)
class Period:
    """The ballots under one version, of which the first `rounds` count."""

    units: Units
    votes: Votes
    rounds: int


class _Rates:
    """Observed over expected disagreement in one period, for the touched labels and for the others.

    Each round has columns of its own, and so its own chance: observed for both, votes, and each label's uses.
    """

    def __init__(self, period: Period, touched: Collection[str], numbers: Ints, units: int) -> None:
        votes = period.votes.among(
            ((period.votes.voters > 1) & (period.votes.round < period.rounds))[period.votes.point]
        )
        is_touched = np.array([label in touched for label in votes.answers.labels], bool)
        self._sides, self._rounds = np.column_stack([is_touched, ~is_touched]).astype(float), period.rounds
        self._by_chance, self._distances = not votes.answers.detail, votes.answers.distances
        used = votes.by_point()
        own = side_by_side(*(votes.contested() @ self._sides).T, votes.voters, used).tocoo()
        self.width = period.rounds * own.shape[1]
        columns = votes.round[own.row] * own.shape[1] + own.col
        self.rows = cells(numbers[votes.unit[own.row]], columns, (units, self.width), own.data)
        self.units = np.flatnonzero(np.diff(self.rows.indptr))
        self.support: list[int] = np.count_nonzero(used @ self._sides, axis=0).tolist()

    def __call__(self, sums: Floats, least: float = 0.0) -> Floats:
        sums = sums.reshape(*sums.shape[:-1], self._rounds, -1)
        xx_votes, expected = sums[..., 2:3], sums[..., 3:]
        if self._by_chance:
            apart = xx_votes - expected if self._distances is None else expected @ self._distances
            expected = expected * apart / np.maximum(xx_votes - 1, 1)
        return divide(np.maximum(sums[..., :2].sum(axis=-2), least), expected.sum(axis=-2) @ self._sides)


def guideline_effect(periods: Sequence[Period], row: GuidelineEffect, settings: Settings) -> GuidelineEffect:
    """A difference in differences. Practice may take a share or an amount off each rate, so it must hold both ways."""
    units, numbers = periods[0].units.united(periods[1].units)
    before, after = (_Rates(own, row.touched, number, len(units)) for own, number in zip(periods, numbers, strict=True))
    if not (len(before.units) and len(after.units)):
        return replace(row, undefined=f"it needs {units.assigned}s with two coders both before and after")
    present = np.union1d(before.units, after.units)
    counts = from_rows(sparse.hstack([before.rows, after.rows], format="csr")[present], present)

    def rates(sums: Floats, least: float = 0.0) -> tuple[Floats, Floats]:
        return before(sums[..., : before.width], least), after(sums[..., before.width :], least)

    def in_points(sums: Floats) -> Floats:
        return np.asarray(np.subtract(*rates(sums)) @ (1, -1))

    def in_shares(sums: Floats) -> Floats:
        return np.asarray(np.log(np.divide(*rates(sums, _LEAST_OBSERVED))) @ (1, -1))

    levels = 1 - np.array(rates(counts.total))
    for side, name in enumerate(("touched", "untouched")):
        if not np.isfinite(levels[:, side]).all():
            return replace(row, undefined=f"no {name} label is in use both before and after")
    touched_labels, other_labels = (Levels(*side) for side in levels.T.tolist())
    unit, group_of, freedom = _clusters(units, (before.units, after.units), settings)
    value = round(float(in_points(counts.total)), 12) + 0.0
    row = replace(row, value=value, unit=unit, n=len(np.unique(group_of[present])))
    row = replace(row, touched_labels=touched_labels, other_labels=other_labels, items=units.amount(present))
    if (support := min(*before.support, *after.support)) < TOO_FEW_SUPPORT:
        note = f"the touched or the other labels are on only {support} {periods[0].votes.noun}s before or after"
        return replace(row, verdict=TOO_FEW, note=Note(note))
    statistics = (in_points, in_shares)
    pooled = [] if unit == units.noun else [counts.grouped(group_of[present])]
    spreads = [jackknife(own, statistics, settings.seed) for own in (counts, *pooled)]
    errors = [math.sqrt(max(own.variance for own in found)) for found in zip(*spreads, strict=True)]
    effects = value, float(in_shares(counts.total))
    p = max(
        2 * float(stdtr(freedom, -abs(own) / error)) if error > _ZERO else 1.0
        for own, error in zip(effects, errors, strict=True)
    )
    if errors[0] > _ZERO and settings.resamples != 0:
        reach = float(stdtrit(freedom, 0.975)) * errors[0]
        row = replace(row, low=value - reach, high=value + reach, interval="jackknife")
    return replace(row, p=p if effects[0] * effects[1] > 0 else 1.0, test="jackknife")


def _clusters(units: Units, sides: tuple[Ints, Ints], settings: Settings) -> tuple[str, Ints, float]:
    """What is left out in turn, each unit's cluster, and the degrees of freedom of the smaller period."""
    documents = documents_of(units, settings)
    if documents is None:
        return units.noun, np.arange(len(units)), max(min(map(len, sides)) - 1, 1)
    unit, group_of = "document", documents
    if min(len(np.unique(documents[own])) for own in sides) < ENOUGH_DOCUMENTS:
        unit, group_of = "block", aligned_blocks(*sides, BLOCKS)
    weights = np.ones(len(units)) if units.lengths is None else units.lengths
    sizes = [np.bincount(group_of[own], weights[own]).astype(np.intp) for own in sides]
    return unit, group_of, min(Clusters("document", group_of, own[own > 0]).degrees_of_freedom for own in sizes)
