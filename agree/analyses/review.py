"""Everything that the campaign report shows: the latest round in full, and its history in brief."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from agree.analyses.agreement import headline, score_sample
from agree.analyses.calibration import both_ways, calibration
from agree.analyses.deviation import deviations, gaps
from agree.analyses.differences import corrected
from agree.analyses.drift import RECENT, Drift, drift
from agree.analyses.estimates import estimate, with_extra
from agree.analyses.findings import Findings
from agree.analyses.panel import Panel, panel
from agree.analyses.selection import MeasureChoice, current_rounds, questions_and_rounds
from agree.analyses.teams import Teams
from agree.analyses.two_rounds import RoundChange, Side, headline_only
from agree.measure import Measure, Scope
from agree.problems import Problem
from agree.results import Result, Results, Table
from agree.settings import QuestionSettings, Settings
from agree.study import Question, Study
from agree.tasks.base import Pairs, Sample

Confusions = Sequence[tuple[str, str, int]]


@dataclass(frozen=True)
class RoundReview:
    headline: Result
    coders: int
    units: int


@dataclass(frozen=True)
class QuestionReview:
    question: Question
    settings: QuestionSettings
    noun: str
    labelled: str
    history: Sequence[RoundReview]
    # The latest round.
    rows: Sequence[Result]
    measures: Mapping[Scope, Sequence[Measure[Any]]]
    people: Panel
    volumes: Mapping[str, int]
    label_counts: Mapping[str, int]
    confusions: Confusions
    reference_confusions: Mapping[str, Confusions]
    # Since the round before, if there is one.
    change: Result | None
    caveats: Sequence[str]
    drift: Drift | None
    # Over the rounds under the current guideline.
    deviations: Sequence[Result]
    # Within and between teams in each round, and then from the first round to the last.
    teams: Sequence[Result]
    # Each measure over all pairs of coders (under None), and over all coders against each reference.
    pooled: Mapping[str | None, Sequence[Result]]
    curves: Sequence[Result]
    curve_titles: Mapping[str, str]
    # The task's own tables, and those of the calibration.
    tables: Mapping[str, Table]

    @property
    def headline(self) -> Result:
        return self.history[-1].headline

    def lead(self, scope: Scope) -> Measure[Any]:
        return self.measures[scope][0]

    def select(self, kind: str, per_label: bool = False, measure: str | None = None) -> list[Result]:
        return [
            row
            for row in self.rows
            if row.kind == kind and (row.label is not None) == per_label and measure in (None, row.measure)
        ]


@dataclass(frozen=True)
class Review:
    study: Study
    settings: Settings
    round: str
    questions: Sequence[QuestionReview]
    problems: Sequence[Problem]
    results: Results


def review(study: Study, settings: Settings) -> Review:
    # Page one reports changes in either direction, so a one-sided test would hide half of them.
    settings = settings.overridden(alternative="two-sided", by=None)
    findings = Findings(study, settings)
    choice = findings.choice
    reviews = []
    for question, rounds in questions_and_rounds(study, settings):
        history = study.rounds_of(question.name)
        reviews.append(_review_question(findings, question, history[: history.index(rounds[-1]) + 1], choice))
    changes = iter(corrected([own.change for own in reviews if own.change]))
    reviews = [replace(own, change=next(changes)) if own.change else own for own in reviews]
    for own in reviews:
        findings.rows += [*(past.headline for past in own.history[:-1]), *own.rows]
        findings.rows += [own.change] if own.change else []
    latest = max((str(own.headline.round) for own in reviews), key=study.round_order.index)
    return Review(study, settings, latest, reviews, findings.problems, findings.results())


def _review_question(
    findings: Findings, question: Question, rounds: list[str], chosen: MeasureChoice
) -> QuestionReview:
    study, settings = findings.study, findings.settings
    history: list[RoundReview] = []
    sides: list[Side] = []
    regular: list[Side] = []
    current = rounds[-1:] if study.rounds[rounds[-1]].training else current_rounds(study, rounds)
    found, coders, teams = [], set[str](), Teams(findings, question.name)
    for name in rounds:
        sample = findings.sample(question, [name])
        people, blank = panel(study, sample, settings), Result("", "", question.name, name)
        sides = [*sides[-1:], Side(name, sample, people)]
        if not study.rounds[name].training:
            regular = [*regular, sides[-1]][-RECENT:]
        teams.add(sides[-1])
        if name in current:
            found.append(gaps(sample, people.coders, settings))
            coders.update(people.coders)
        by_coders = np.isin(sample.coders, people.coders) @ sample.coverage
        history.append(
            RoundReview(
                headline(sample, people, blank, settings),
                len(people.coders),
                int(sample.slot_sizes[by_coders > 0].sum()),
            )
        )

    def shown(sample: Sample, scope: Scope) -> Sequence[Measure[Any]]:
        leading = sample.measures(scope)[: {"reference": 2, "pair_label": 0, "pooled": None}.get(scope, 1)]
        others = chosen(sample, scope)
        return [*leading, *(m for m in others if scope == "all" and m not in leading)]

    sample, people = sides[-1].sample, sides[-1].people
    blank = Result("", "", question.name, rounds[-1])
    change = RoundChange(question.name, sides, settings) if len(sides) > 1 else None
    group = sample.group(people.coders)
    findings.note(question.name, rounds[-1], people.unlisted)
    calibrated = calibration(sample, people, None, replace(blank, kind="all"), settings)
    pooled = _pooled(sample, people, blank, settings)
    tables = {**sample.tables(people.coders, people.references, passages=True), **calibrated.tables}
    drifted = drift(study, question, [past.headline for past in history], regular, settings)
    standing = deviations(found, sorted(coders), sample.units.assigned, with_extra(blank, rounds=current))
    by_team = [*teams.rows, *teams.changes()]
    figures = {
        "teams": [row.to_dict() for row in by_team],
        "drift": [drifted.to_dict()] if drifted else [],
        "coder_deviations": [row.to_dict() for row in standing],
        "calibration": [row.to_dict() for row in calibrated.rows],
        "pooled_pairs": [row.to_dict() | {"reference": name} for name, rows in pooled.items() for row in rows],
    }
    findings.add_tables(tables | figures, question.name, rounds[-1])
    return QuestionReview(
        question=question,
        settings=settings.for_question(question.name),
        noun=sample.units.noun,
        labelled=sample.labelled,
        history=history,
        rows=score_sample(sample, people, shown, blank, settings),
        measures={scope: shown(sample, scope) for scope in get_args(Scope)},
        people=people,
        volumes=dict(zip(sample.coders, (sample.coverage @ sample.slot_sizes).astype(int).tolist(), strict=True)),
        label_counts=group.label_counts(),
        confusions=group.confusions(),
        reference_confusions={name: _against(sample, name, people) for name in people.references},
        change=change.rows(headline_only)[0] if change else None,
        caveats=change.caveats() if change else [],
        drift=drifted,
        deviations=standing,
        teams=by_team,
        pooled=pooled,
        curves=calibrated.rows,
        curve_titles={own.name: own.title for own in (*sample.measures("reference"), *sample.measures("all"))},
        tables=tables,
    )


def _pooled(sample: Sample, people: Panel, blank: Result, settings: Settings) -> dict[str | None, Sequence[Result]]:
    """A single pair keeps its order, so that its figures are those of `agree score`."""
    pools: dict[str | None, Pairs] = {None: both_ways(people.pairs) if len(people.pairs) > 1 else people.pairs}
    pools |= {name: [pair for pair in people.reference_pairs if pair[0] == name] for name in people.references}
    measures = sample.measures("pooled")
    return {
        name: estimate(
            measures, sample.pooled(pairs), sample.units, replace(blank, kind="reference" if name else "pair"), settings
        )
        for name, pairs in pools.items()
        if pairs and measures
    }


def _against(sample: Sample, reference: str, people: Panel) -> Confusions:
    """The reference's answer against the coders', pooled."""
    return [(theirs, own, count) for own, theirs, count in sample.pair(people.coders, reference).confusions()]
