"""Agreement of all coders, of each pair, per label, and against the reference, round by round."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from agree.analyses.agreement import breakdowns
from agree.analyses.common.analysis import Analysis, SideTables
from agree.analyses.common.estimates import estimate
from agree.analyses.common.findings import Findings
from agree.analyses.common.samples import RoundSample
from agree.analyses.common.selection import Choice, questions_and_rounds, sampled
from agree.core.errors import AgreeError
from agree.core.estimates import Estimate
from agree.core.measure import Scope
from agree.core.settings import Settings
from agree.core.study import Question, Study
from agree.core.text import quote
from agree.tasks.common.views import Comparison, Confusion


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

    # How often two answers met, by the kind of row and its coders.
    confusions: dict[tuple[Scope, tuple[str, ...]], list[Confusion]] = field(default_factory=dict)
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
            # The pairs of a crowd have too many rows to make a record of each.
            confusions = [
                {"kind": kind, "coders": list(coders), "first": first, "second": second, "count": count}
                for (kind, coders), counts in tables.confusions.items()
                for first, second, count in counts
            ]
            for group in ({"confusions": confusions}, *tables.of_measures.values(), tables.of_task or {}):
                yield round_name, group
        if self.requirement:
            yield self.requirement.round, {"requirement": self.requirement}


class Scores(Analysis[QuestionScores]):
    """The outcome of `score`."""


def score(study: Study, settings: Settings, require: float | None = None) -> Scores:
    """Scores each question. With `require`, the table `requirement` says whether each headline clears that bar."""
    if require is not None and settings.resamples == 0:
        raise AgreeError("--require tests the lower end of an interval, so it can't go with --resamples 0.")
    findings = Findings(study, settings)
    if settings.by:
        breakdowns.check_available(findings.study, settings.by)
    chosen = questions_and_rounds(findings.study, settings, with_redone=True)
    questions = [_score_question(findings, question, rounds, require) for question, rounds in chosen]
    return findings.analysis(Scores, questions)


def _score_question(findings: Findings, question: Question, rounds: list[str], bar: float | None) -> QuestionScores:
    settings = findings.settings
    rows: list[Estimate] = []
    tables = {name: RoundTables() for name in rounds}
    requirement = None
    for name in rounds:
        current = RoundSample.of(findings.sample(question, [name]), settings)
        sample, people = current.sample, current.people
        estimates = score_round(current, findings.choice, settings, tables[name])
        rows += estimates
        if not settings.measure:
            tables[name].of_task = sample.tables(people.coders, people.references)
        findings.note(question.name, name, people.unlisted)
        if estimates and estimates[0].items == 1 and not estimates[0].coders:
            findings.note(question.name, name, f"only one {sample.units.noun} has two annotations")
        if settings.by:
            rows += _score_parts(findings, current, settings.by)
        if bar is not None and name == sampled(findings.study, rounds)[-1]:
            row = current.headline(settings)
            met = row.low is not None and row.low >= bar
            requirement = Requirement(name, row.measure, row.value, row.low, row.undefined, bar, met)
    return QuestionScores(question, rows, tables, requirement)


def unmet(analysis: Scores) -> list[str]:
    """Says, for each question that failed `--require`, why it did."""
    failures = []
    for scores in analysis.questions:
        row = scores.requirement
        if row is None or row.met:
            continue
        if row.low is None:
            why = f"{row.measure} has no lower bound: {row.undefined or 'there is only one item'}"
        else:
            why = f"the lower bound of {row.measure} is {row.low:.3f}, under the required {row.required}"
        failures.append(f"{quote(scores.question.name)}, round {quote(row.round)}: {why}.")
    return failures


def score_round(
    current: RoundSample, choice: Choice, settings: Settings, tables: RoundTables | None = None
) -> list[Estimate]:
    """Estimates every chosen measure. The confusions and the measures' tables are added to `tables`."""
    sample, people = current.sample, current.people
    rows: list[Estimate] = []

    def add(view: Comparison, kind: Scope, coders: tuple[str, ...], per_label: Scope) -> None:
        subject = replace(current.subject, kind=kind, coders=coders)
        overall, by_label = choice(sample, kind), choice(sample, per_label)
        rows.extend(estimate(overall, view, sample.units, subject, settings))
        for label in sample.labels if by_label else ():
            rows.extend(estimate(by_label, view.of_label(label), sample.units, replace(subject, label=label), settings))
        if tables is not None and (overall or by_label):
            tables.confusions[kind, coders] = view.confusions()
            for tables_of in dict.fromkeys(measure.tables for measure in overall if measure.tables):
                tables.of_measures[tables_of.__qualname__] = tables_of(view)

    # Both scopes are asked for, since the choice accepts only those names in `--measure` that it has seen.
    if [*choice(sample, "all"), *choice(sample, "label")]:
        add(sample.group(people.coders, people.pairs), "all", (), "label")
    if choice(sample, "pair") or choice(sample, "pair_label"):
        for first, second in people.pairs:
            add(sample.pair([first], second), "pair", (first, second), "pair_label")
    for reference, coder in people.reference_pairs:
        add(sample.pair([reference], coder), "reference", (reference, coder), "reference_label")
    return rows


def _score_parts(findings: Findings, whole: RoundSample, by: str) -> list[Estimate]:
    question, assigned = whole.sample.question.name, whole.sample.units.assigned
    findings.note(question, whole.round, breakdowns.left_out(whole.sample, by))
    if by in ("week", "month"):
        findings.note(question, None, f"each {assigned} counts in the {by} of its last answer, with all its answers")
    rows = []
    for name, part in breakdowns.parts(whole, by, findings.settings):
        if part.people.coders or part.people.reference_pairs:
            rows += [replace(row, part={by: name}) for row in score_round(part, findings.choice, findings.settings)]
            if part.people.unlisted:
                findings.note(question, whole.round, f"{by} {quote(name)}, {part.people.unlisted}")
    return rows
