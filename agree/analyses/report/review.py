"""Everything that the campaign report shows: the latest round in full, and its history in brief."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from agree.analyses.adjudication.disputes import Adjudication
from agree.analyses.agreement.calibration import both_ways, calibration
from agree.analyses.agreement.score import headline
from agree.analyses.coders.profiles import Profiler, Profiles
from agree.analyses.common.differences import corrected
from agree.analyses.common.estimates import estimate
from agree.analyses.common.findings import Findings
from agree.analyses.common.panel import Panel, panel
from agree.analyses.common.selection import MeasureChoice, current_rounds, questions_and_rounds, until_last_by_people
from agree.analyses.guidelines.comparison import GuidelineChange, GuidelineReview, successive_versions
from agree.analyses.guidelines.stale import GivenRounds
from agree.analyses.planning import plan_tables
from agree.analyses.report.crowds import report_rows
from agree.analyses.rounds.comparison import RoundChange, RoundSample, headline_only, sides_of
from agree.analyses.rounds.drift import RECENT, Drift, drift
from agree.core import progress
from agree.core.measure import Measure, Scope
from agree.core.notices import Notice
from agree.core.results import JsonRows, Result, Results
from agree.core.settings import QuestionSettings, Settings
from agree.core.study import Question, Study
from agree.history.across_rounds import joined_until
from agree.history.relabelling import relabelling
from agree.tasks.common.sample import Pairs, Sample

Confusions = Sequence[tuple[str, str, int]]
_TO_DISCUSS = 6
# Each costs a bootstrap for each coder, and a report draws the trends without them.
_TREND_INTERVALS = 12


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
    profiles: Profiles
    # Each change of guideline up to this round.
    guidelines: Sequence[GuidelineReview]
    # How earlier rounds were put on today's labels, if they were.
    relabelled: str | None
    # Each measure over all pairs of coders (under None), and over all coders against each reference.
    pooled: Mapping[str | None, Sequence[Result]]
    curves: Sequence[Result]
    curve_titles: Mapping[str, str]
    # The task's own tables, and those of the calibration, the disagreements and the plan.
    tables: Mapping[str, JsonRows]
    # All the disagreements, where they were asked for.
    disputes: JsonRows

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
    notices: Sequence[Notice]
    results: Results


def review(study: Study, settings: Settings, every_dispute: bool = False) -> Review:
    # Page one reports changes in either direction, so a one-sided test would hide half of them.
    settings = settings.overridden(alternative="two-sided", by=None)
    findings = Findings(study, settings)
    study, choice = findings.study, findings.choice
    reviews = []
    for question, rounds in questions_and_rounds(study, settings):
        rounds = until_last_by_people(study, question, rounds)
        history = [name for name in study.rounds_of(question.name) if name in rounds or not study.rounds[name].redo]
        reviews.append(
            _review_question(findings, question, history[: history.index(rounds[-1]) + 1], choice, every_dispute)
        )
    changes = iter(corrected([own.change for own in reviews if own.change]))
    reviews = [replace(own, change=next(changes)) if own.change else own for own in reviews]
    tests = _corrected_by_change([own for review in reviews for own in review.guidelines])
    reviews = [replace(own, guidelines=[next(tests) for _ in own.guidelines]) for own in reviews]
    for own in reviews:
        findings.rows += [*(past.headline for past in own.history[:-1]), *own.rows]
        findings.rows += [own.change] if own.change else []
        for change in own.guidelines:
            findings.add_tables(
                {"guideline_tests": [row.to_dict() for row in change.rows]} | change.tables, own.question.name, None
            )
    latest = max((str(own.headline.round) for own in reviews), key=study.round_order.index)
    return Review(study, settings, latest, reviews, findings.notices, findings.results())


def _corrected_by_change(reviews: Sequence[GuidelineReview]) -> Iterator[GuidelineReview]:
    """Each change is a family of its own, so that its verdict doesn't depend on how many came after it."""
    families: dict[tuple[str, ...], list[Result]] = {}
    for own in reviews:
        families.setdefault(tuple(own.rows[0].extra["between"]), []).extend(own.rows)
    judged = {between: iter(corrected(rows)) for between, rows in families.items()}
    for own in reviews:
        yield replace(own, rows=[next(judged[tuple(row.extra["between"])]) for row in own.rows])


def _leading(sample: Sample, scope: Scope) -> Sequence[Measure[Any]]:
    return sample.measures(scope)[:1]


def _since_last_round(
    findings: Findings, question: Question, sides: Sequence[RoundSample]
) -> tuple[Result | None, list[str]]:
    if len(sides) < 2:
        return None, []
    mapping = relabelling(findings.study, question.name, [side.round for side in sides])
    if mapping:
        sides = sides_of(mapping.applied(findings.study), question, [side.round for side in sides], findings.settings)
    change = RoundChange(question.name, sides, findings.settings)
    return change.rows(headline_only)[0], [*filter(None, [mapping.caveat]), *change.caveats()]


def _review_question(
    findings: Findings, question: Question, rounds: list[str], chosen: MeasureChoice, every_dispute: bool
) -> QuestionReview:
    study, settings = findings.study, findings.settings
    history: list[RoundReview] = []
    sides: list[RoundSample] = []
    regular: list[RoundSample] = []
    current = rounds[-1:] if study.rounds[rounds[-1]].training else current_rounds(study, rounds)
    profiler, mapping = Profiler(findings, question, current), relabelling(study, question.name, rounds, False)
    mapped = mapping.applied(study)
    for name in rounds:
        sample = findings.sample(question, [name], mapped)
        people, blank = panel(study, sample, settings), Result("", "", question.name, name)
        sides = [*sides[-1:], RoundSample(name, sample, people)]
        if not study.rounds[name].training:
            regular = [*regular, sides[-1]][-RECENT:]
        profiler.add(sides[-1], with_intervals=name in rounds[-_TREND_INTERVALS:])
        by_coders = np.isin(sample.coders, people.coders) @ sample.coverage
        history.append(
            RoundReview(
                headline(sample, people, blank, settings),
                len(people.coders),
                int(sample.assignment_sizes[by_coders > 0].sum()),
            )
        )

    def shown(sample: Sample, scope: Scope) -> Sequence[Measure[Any]]:
        leading = sample.measures(scope)[: {"reference": 2, "pair_label": 0, "pooled": None}.get(scope, 1)]
        others = chosen(sample, scope)
        return [*leading, *(m for m in others if scope == "all" and m not in leading)]

    sample, people = sides[-1].sample, sides[-1].people
    blank = Result("", "", question.name, rounds[-1])
    change, caveats = _since_last_round(findings, question, sides)
    group = sample.group(people.coders)
    findings.note(question.name, rounds[-1], people.unlisted)
    calibrated = calibration(sample, people, None, replace(blank, kind="all"), settings)
    pooled = _pooled(sample, people, blank, settings)
    tables = {**sample.tables(people.coders, people.references, passages=True), **calibrated.tables}
    progress.say("Ranking the disagreements")
    joined = joined_until(findings.edited, question.name, rounds[-1])
    adjudication = Adjudication(
        joined, sample if joined is study else findings.sample(question, rounds[-1:], joined), question.name, rounds[-1]
    )
    disputed = adjudication.ranked()
    tables |= {
        "disputed": [adjudication.summary(disputed)],
        "disagreements": adjudication.first_to_discuss(disputed, _TO_DISCUSS),
    }
    tables |= plan_tables(study, sample, people.coders, history[-1].headline, settings)
    drifted = drift(study, question, [past.headline for past in history], regular, settings)
    profiles = profiler.profiles()
    figures = {
        "drift": [drifted.to_dict()] if drifted else [],
        "coder_deviations": [row.to_dict() for row in profiles.deviations],
        "calibration": [row.to_dict() for row in calibrated.rows],
        "pooled_pairs": [row.to_dict() | {"reference": name} for name, rows in pooled.items() for row in rows],
    }
    findings.add_tables(tables | figures, question.name, rounds[-1])
    findings.add_tables(profiles.tables, question.name, current[0] if len(current) == 1 else None)
    progress.say("Scoring each label and pair")
    rows, given = report_rows(findings, sample, people, shown, blank), GivenRounds(findings.edited, question, settings)
    return QuestionReview(
        question=question,
        settings=settings.for_question(question.name),
        noun=sample.units.noun,
        labelled=sample.labelled,
        history=history,
        rows=rows,
        measures={scope: shown(sample, scope) for scope in get_args(Scope)},
        people=people,
        volumes=dict(zip(sample.coders, (sample.coverage @ sample.assignment_sizes).astype(int).tolist(), strict=True)),
        label_counts=group.label_counts(),
        confusions=group.confusions(),
        reference_confusions={name: _against(sample, name, people) for name in people.references},
        change=change,
        caveats=caveats,
        drift=drifted,
        profiles=profiles,
        guidelines=[
            GuidelineChange(findings, question, rounds, own).review(_leading, given)
            for own in successive_versions(study, rounds)
        ],
        relabelled=mapping.caveat,
        pooled=pooled,
        curves=calibrated.rows,
        curve_titles={own.name: own.title for own in (*sample.measures("reference"), *sample.measures("all"))},
        tables=tables,
        disputes=adjudication.rows(disputed) if every_dispute else [],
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
