"""Agreement of all coders, of each pair, per label, and against the reference, round by round."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from agree.analyses.agreement import breakdowns
from agree.analyses.common.analysis import Analysis, SideTables, results_of
from agree.analyses.common.estimates import estimate
from agree.analyses.common.findings import Findings
from agree.analyses.common.panel import Panel, panel
from agree.analyses.common.selection import questions_and_rounds, sampled
from agree.core.errors import AgreeError
from agree.core.estimates import Estimate, Subject
from agree.core.measure import Measure, Scope
from agree.core.results import Results
from agree.core.settings import Settings
from agree.core.study import Question, Study
from agree.core.text import quote
from agree.tasks.common.sample import Sample
from agree.tasks.common.views import Comparison

Choice = Callable[[Sample, Scope], Sequence[Measure[Any]]]


@dataclass(frozen=True)
class Confusion:
    """How often two answers met, among all coders or in one pair."""

    kind: Scope
    coders: tuple[str, ...]
    first: str
    second: str
    count: int


@dataclass(frozen=True)
class Requirement:
    """Whether a question's latest headline clears the bar of `--require`."""

    round: str
    measure: str
    value: float | None
    low: float | None
    undefined: str | None
    required: float
    met: bool


@dataclass
class RoundTables:
    """One round's side tables, which fill as it is scored."""

    confusions: list[Confusion] = field(default_factory=list)
    # What `Measure.tables` returned, by the name of the function that made it.
    of_measures: dict[str, object] = field(default_factory=dict)
    # What `Sample.tables` returned. It is not asked for when `--measure` chooses the rows.
    of_task: Any = None


@dataclass(frozen=True)
class QuestionScores:
    question: Question
    rows: Sequence[Estimate]
    tables: Mapping[str, RoundTables]
    requirement: Requirement | None

    def side_tables(self) -> SideTables:
        for round_name, tables in self.tables.items():
            for group in ({"confusions": tables.confusions}, *tables.of_measures.values(), tables.of_task or {}):
                yield round_name, group
        if self.requirement:
            yield self.requirement.round, {"requirement": self.requirement}


class Scores(Analysis[QuestionScores]):
    """The outcome of `score`."""


def score(study: Study, settings: Settings, require: float | None = None) -> Results:
    """With `require`, the table `requirement` says whether each question's headline clears that bar."""
    if require is not None and settings.resamples == 0:
        raise AgreeError("--require tests the lower end of an interval, so it can't go with --resamples 0.")
    findings = Findings(study, settings)
    if settings.by:
        breakdowns.check_available(findings.study, settings.by)
    chosen = questions_and_rounds(findings.study, settings, with_redone=True)
    questions = [_score_question(findings, question, rounds, require) for question, rounds in chosen]
    return results_of(findings.analysis(Scores, questions))


def _score_question(findings: Findings, question: Question, rounds: list[str], bar: float | None) -> QuestionScores:
    study, settings = findings.study, findings.settings
    rows: list[Estimate] = []
    tables = {name: RoundTables() for name in rounds}
    requirement = None
    for name in rounds:
        subject = Subject(question.name, name)
        sample = findings.sample(question, [name])
        people = panel(study, sample, settings)
        estimates = score_sample(sample, people, findings.choice, subject, settings, tables[name])
        rows += estimates
        if not settings.measure:
            tables[name].of_task = sample.tables(people.coders, people.references)
        findings.note(question.name, name, people.unlisted)
        if estimates and estimates[0].items == 1 and not estimates[0].coders:
            findings.note(question.name, name, f"only one {sample.units.noun} has two annotations")
        if settings.by:
            rows += _score_parts(findings, sample, subject, settings.by)
        if bar is not None and name == sampled(study, rounds)[-1]:
            row = headline(sample, people, subject, settings)
            met = row.low is not None and row.low >= bar
            requirement = Requirement(name, row.measure, row.value, row.low, row.undefined, bar, met)
    return QuestionScores(question, rows, tables, requirement)


def unmet(results: Results) -> list[str]:
    """Says, for each question that failed `--require`, why it did."""
    failures = []
    for scores in cast(Scores, results._analysis).questions:
        row = scores.requirement
        if row is None or row.met:
            continue
        if row.low is None:
            why = f"{row.measure} has no lower bound: {row.undefined or 'there is only one item'}"
        else:
            why = f"the lower bound of {row.measure} is {row.low:.3f}, under the required {row.required}"
        failures.append(f"{quote(scores.question.name)}, round {quote(row.round)}: {why}.")
    return failures


def headline(sample: Sample, people: Panel, subject: Subject, settings: Settings) -> Estimate:
    lead = sample.measures("all")[:1]
    return estimate(lead, sample.group(people.coders), sample.units, subject, settings)[0]


def score_sample(
    sample: Sample,
    people: Panel,
    choice: Choice,
    subject: Subject,
    settings: Settings,
    tables: RoundTables | None = None,
) -> list[Estimate]:
    """Every chosen measure on one sample. The confusions, and the measures' own tables, are added to `tables`."""
    rows: list[Estimate] = []

    def add(view: Comparison, kind: Scope, coders: tuple[str, ...], per_label: Scope) -> None:
        compared = replace(subject, kind=kind, coders=coders)
        overall, by_label = choice(sample, kind), choice(sample, per_label)
        rows.extend(estimate(overall, view, sample.units, compared, settings))
        for label in sample.labels if by_label else ():
            rows.extend(
                estimate(by_label, view.of_label(label), sample.units, replace(compared, label=label), settings)
            )
        if tables is not None and (overall or by_label):
            tables.confusions += [Confusion(kind, coders, *met) for met in view.confusions()]
            for tables_of in dict.fromkeys(measure.tables for measure in overall if measure.tables):
                tables.of_measures[tables_of.__qualname__] = tables_of(view)

    if [*choice(sample, "all"), *choice(sample, "label")]:
        add(sample.group(people.coders, people.pairs), "all", (), "label")
    if choice(sample, "pair") or choice(sample, "pair_label"):
        for first, second in people.pairs:
            add(sample.pair([first], second), "pair", (first, second), "pair_label")
    for reference, coder in people.reference_pairs:
        add(sample.pair([reference], coder), "reference", (reference, coder), "reference_label")
    return rows


def _score_parts(findings: Findings, sample: Sample, subject: Subject, by: str) -> list[Estimate]:
    study, settings = findings.study, findings.settings
    findings.note(subject.question, subject.round, breakdowns.left_out(study, sample, by))
    if by in ("week", "month"):
        findings.note(
            subject.question,
            None,
            f"each {sample.units.assigned} counts in the {by} of its last answer, with all its answers",
        )
    rows = []
    for part in breakdowns.parts(study, sample, by):
        people = panel(study, part.sample, settings, part.coders)
        if people.coders or people.reference_pairs:
            of_part = replace(subject, part={by: part.name})
            rows += score_sample(part.sample, people, findings.choice, of_part, settings)
            unlisted = people.unlisted and f"{by} {quote(part.name)}, {people.unlisted}"
            findings.note(subject.question, subject.round, unlisted)
    return rows
