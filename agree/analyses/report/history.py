"""A question's rounds in brief: each one's headline, the change since the round before, and drift."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agree.analyses.agreement.score import headline
from agree.analyses.coders.profiles import Profiler
from agree.analyses.common.analysis import SideTables
from agree.analyses.common.findings import Findings
from agree.analyses.common.panel import panel
from agree.analyses.rounds.comparison import RoundChange, RoundDifference, RoundSample, headline_only, sides_of
from agree.analyses.rounds.drift import RECENT, Drift, drift
from agree.core.estimates import Estimate, Subject
from agree.core.study import Question
from agree.history import label_mapping

# Each costs a bootstrap for each coder, and a report draws the trends without them.
_TREND_INTERVALS = 12


@dataclass(frozen=True)
class RoundReview:
    headline: Estimate
    coders: int
    units: int


@dataclass(frozen=True)
class History:
    rounds: Sequence[RoundReview]
    # Since the round before, if there is one, and what else changed then.
    change: RoundDifference | None
    caveats: Sequence[str]
    drift: Drift | None
    # How earlier rounds were put on today's labels, if they were.
    relabelled: str | None

    def side_tables(self) -> SideTables:
        return [(self.rounds[-1].headline.round, {"drift": [self.drift] if self.drift else []})]


def review_history(
    findings: Findings, question: Question, rounds: Sequence[str], profiler: Profiler
) -> tuple[History, RoundSample]:
    """Returns the history and the latest round's sample. Samples are large, so `profiler` sees each in passing."""
    study, settings = findings.study, findings.settings
    mapping = label_mapping(study, question.name, rounds, False)
    mapped = mapping.applied(study)
    reviews = []
    last_two: list[RoundSample] = []
    recent: list[RoundSample] = []
    for name in rounds:
        sample = findings.sample(question, [name], mapped)
        people = panel(study, sample, settings)
        current = RoundSample(name, sample, people)
        last_two = [*last_two[-1:], current]
        if not study.rounds[name].training:
            recent = [*recent, current][-RECENT:]
        profiler.add(current, with_intervals=name in rounds[-_TREND_INTERVALS:])
        by_coders = np.isin(sample.coders, people.coders) @ sample.coverage
        units = int(sample.assignment_sizes[by_coders > 0].sum())
        row = headline(sample, people, Subject(question.name, name), settings)
        reviews.append(RoundReview(row, len(people.coders), units))
    change, caveats = _since_last_round(findings, question, last_two)
    drifted = drift(study, question, [review.headline for review in reviews], recent, settings)
    return History(reviews, change, caveats, drifted, mapping.caveat), last_two[-1]


def _since_last_round(
    findings: Findings, question: Question, sides: Sequence[RoundSample]
) -> tuple[RoundDifference | None, list[str]]:
    if len(sides) < 2:
        return None, []
    mapping = label_mapping(findings.study, question.name, [side.round for side in sides])
    if mapping:
        sides = sides_of(mapping.applied(findings.study), question, [side.round for side in sides], findings.settings)
    change = RoundChange(question.name, sides, findings.settings)
    return change.rows(headline_only)[0], [*filter(None, [mapping.caveat]), *change.caveats()]
