"""Agreement within and between teams. Each team can settle its own habits while the teams move apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from agree.analyses.agreement.calibration import both_ways
from agree.analyses.common.differences import corrected
from agree.analyses.common.estimates import estimate
from agree.analyses.common.findings import Findings
from agree.analyses.rounds.comparison import RoundChange, RoundDifference, RoundSample
from agree.core.counts import Counts, Floats, side_by_side
from agree.core.estimates import Estimate, Subject
from agree.core.measure import Evidence, Measure, divide
from agree.tasks.common.sample import Pairs
from agree.tasks.common.views import View

WITHIN, BETWEEN = "within", "between"
# Pairs of answers to one item in a round. Pooling them takes about 60 bytes each.
MOST_COMPARISONS = 5_000_000


@dataclass(frozen=True, kw_only=True)
class TeamEstimate(Estimate):
    """One round's agreement `WITHIN` or `BETWEEN` teams."""

    teams: str
    title: str


@dataclass(frozen=True, kw_only=True)
class TeamChange(RoundDifference):
    """How agreement `WITHIN` or `BETWEEN` teams changed from the first round to the last."""

    caveats: Sequence[str]
    teams: str


@dataclass(frozen=True)
class TeamAgreement:
    estimates: Sequence[TeamEstimate]
    changes: Sequence[TeamChange]

    @property
    def rows(self) -> list[TeamEstimate | TeamChange]:
        return [*self.estimates, *self.changes]


@dataclass(frozen=True, eq=False)
class _Pools:
    views: Sequence[View]

    @property
    def raw_agreement(self) -> float | None:
        return self.views[0].raw_agreement if len(self.views) == 1 else None


def _averaged(measure: Measure[Any]) -> Measure[_Pools]:
    """The mean of the pools' values, weighted by their rows. Each pool has columns of its own, the first for that."""

    def counts(pools: _Pools) -> Counts:
        parts = [measure.counts(view) for view in pools.views]
        patterns = sparse.block_diag(
            [side_by_side(np.ones(own.patterns.shape[0]), own.patterns) for own in parts], "csr"
        )
        starts = np.cumsum([0, *(own.patterns.shape[0] for own in parts)])
        rows = np.concatenate([own.pattern_of + start for own, start in zip(parts, starts, strict=False)])
        units = np.concatenate([own.units for own in parts])
        order = np.argsort(units, kind="stable")
        return Counts(sparse.csr_array(patterns), rows[order], units[order])

    def value(sums: Floats, pools: _Pools) -> Floats:
        parts = np.split(sums, len(pools.views), axis=-1)
        values = np.array([measure.value(own[..., 1:], view) for own, view in zip(parts, pools.views, strict=True)])
        weights = np.array([own[..., 0] for own in parts]) * np.isfinite(values)
        return divide((np.nan_to_num(values) * weights).sum(axis=0), weights.sum(axis=0))

    def evidence(pools: _Pools) -> Evidence:
        found = [measure.evidence(view) for view in pools.views if len(measure.counts(view))]
        support, disputed, trials = (
            sum(getattr(own, key) for own in found) for key in ("support", "disputed", "trials")
        )
        return Evidence(support, disputed, trials)

    return replace(measure, counts=counts, value=value, evidence=evidence, details=None, note=None, no_units=None)


class Teams:
    """Takes one question's rounds in order, and keeps only the first and the last."""

    def __init__(self, findings: Findings, question: str) -> None:
        self._findings, self._question = findings, question
        self._ends: list[RoundSample] = []
        self._estimates: list[TeamEstimate] = []

    def _pairs(self, side: RoundSample) -> dict[str, Pairs]:
        team = {name: self._findings.study.coders[name].team for name in side.people.coders}
        pairs = [(a, b) for a, b in side.people.pairs if team[a] and team[b]]
        return {
            kind: [(a, b) for a, b in pairs if (team[a] == team[b]) == (kind == WITHIN)] for kind in (WITHIN, BETWEEN)
        }

    def _view(self, side: RoundSample, kind: str) -> "_Pools":
        """Each team's pairs are a pool, so that a habit that it shares is chance to it, and no agreement."""
        pools: dict[str | None, list[tuple[str, str]]] = {}
        apart = kind == WITHIN and side.sample.measures("pair")[0].chance_corrected
        for pair in self._pairs(side)[kind]:
            pools.setdefault(self._findings.study.coders[pair[0]].team if apart else None, []).append(pair)
        return _Pools([side.sample.pooled(both_ways(pairs)) for pairs in pools.values()])

    def add(self, side: RoundSample) -> None:
        if not all(self._pairs(side).values()):
            return
        raters = np.isin(side.sample.coders, side.people.coders).astype(float) @ side.sample.coverage
        if raters @ (raters - 1) > 2 * MOST_COMPARISONS:
            self._findings.note(
                self._question, side.round, f"teams are not compared on over {MOST_COMPARISONS:,} pairs of answers"
            )
            return
        lead = [_averaged(side.sample.measures("pair")[0])]
        for kind in (WITHIN, BETWEEN):
            subject = Subject(self._question, side.round, "pair")
            [row] = estimate(lead, self._view(side, kind), side.sample.units, subject, self._findings.settings)
            if row.value is None and not row.items:
                row = replace(row, undefined=f"no two coders {kind} teams share a {side.sample.units.assigned}")
            self._estimates.append(TeamEstimate(**vars(row), teams=kind, title=lead[0].title))
        if not self._findings.study.rounds[side.round].training:
            self._ends = [*self._ends[:1], side]

    def agreement(self) -> TeamAgreement:
        return TeamAgreement(self._estimates, corrected(self._changes()))

    def _changes(self) -> list[TeamChange]:
        """From the first round to the last, without training rounds."""
        leads = {side.sample.measures("pair")[0].name for side in self._ends}
        if len(self._ends) < 2 or len(leads) > 1:
            return []
        change = RoundChange(self._question, self._ends, self._findings.settings)
        lead = [_averaged(self._ends[0].sample.measures("pair")[0])]
        caveats = change.caveats()
        return [
            TeamChange(**vars(row), caveats=caveats, teams=kind)
            for kind in (WITHIN, BETWEEN)
            for row in change.compare(lead, [self._view(side, kind) for side in self._ends])
        ]
