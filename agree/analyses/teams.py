"""Agreement within and between teams. Each team can settle its own habits while the teams move apart."""

from dataclasses import replace

import numpy as np

from agree.analyses.calibration import both_ways
from agree.analyses.differences import corrected
from agree.analyses.estimates import estimate, with_extra
from agree.analyses.findings import Findings
from agree.analyses.two_rounds import RoundChange, Side
from agree.results import Result
from agree.tasks.base import Pairs, View

WITHIN, BETWEEN = "within", "between"
# Pairs of answers to one item in a round. Pooling them takes about 60 bytes each.
MOST_COMPARISONS = 5_000_000


class Teams:
    """Takes one question's rounds in order, and keeps only the first and the last."""

    def __init__(self, findings: Findings, question: str) -> None:
        self._findings, self._question = findings, question
        self._ends: list[Side] = []
        self.rows: list[Result] = []

    def _pairs(self, side: Side) -> dict[str, Pairs]:
        team = {name: self._findings.study.coders[name].team for name in side.people.coders}
        pairs = [(a, b) for a, b in side.people.pairs if team[a] and team[b]]
        return {
            kind: [(a, b) for a, b in pairs if (team[a] == team[b]) == (kind == WITHIN)] for kind in (WITHIN, BETWEEN)
        }

    def _view(self, side: Side, kind: str) -> View:
        return side.sample.pooled(both_ways(self._pairs(side)[kind]))

    def add(self, side: Side) -> None:
        if not all(self._pairs(side).values()):
            return
        raters = np.isin(side.sample.coders, side.people.coders).astype(float) @ side.sample.coverage
        if raters @ (raters - 1) > 2 * MOST_COMPARISONS:
            self._findings.note(
                self._question, side.round, f"teams are not compared on over {MOST_COMPARISONS:,} pairs of answers"
            )
            return
        lead = side.sample.measures("pair")[:1]
        for kind in (WITHIN, BETWEEN):
            blank = with_extra(Result("", "pair", self._question, side.round), teams=kind, title=lead[0].title)
            [row] = estimate(lead, self._view(side, kind), side.sample.units, blank, self._findings.settings)
            if row.value is None and not row.extra["items"]:
                row = replace(row, undefined=f"no two coders {kind} teams share a {side.sample.units.assigned}")
            self.rows.append(row)
        if not self._findings.study.rounds[side.round].training:
            self._ends = [*self._ends[:1], side]

    def changes(self) -> list[Result]:
        """From the first round to the last, without training rounds."""
        leads = {side.sample.measures("pair")[0].name for side in self._ends}
        if len(self._ends) < 2 or len(leads) > 1:
            return []
        change, lead = (
            RoundChange(self._question, self._ends, self._findings.settings),
            self._ends[0].sample.measures("pair")[:1],
        )
        blank = with_extra(Result("", "test", self._question, None), caveats=change.caveats())
        return corrected(
            [
                row
                for kind in (WITHIN, BETWEEN)
                for row in change.compare(
                    lead, [self._view(side, kind) for side in self._ends], with_extra(blank, teams=kind)
                )
            ]
        )
