"""Agreement of all coders, of each pair, per label, and against the reference, round by round."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from agree.analyses.agreement import breakdowns
from agree.analyses.common.estimates import estimate, with_extra
from agree.analyses.common.findings import Findings
from agree.analyses.common.panel import Panel, panel
from agree.analyses.common.selection import questions_and_rounds, sampled
from agree.core.errors import AgreeError
from agree.core.measure import Measure, Scope
from agree.core.results import JsonRows, Result, Results
from agree.core.settings import Settings
from agree.core.study import Study
from agree.core.text import quote
from agree.tasks.common.sample import Comparison, Sample

Choice = Callable[[Sample, Scope], Sequence[Measure[Any]]]


def score(study: Study, settings: Settings, require: float | None = None) -> Results:
    """With `require`, the table `requirement` says whether each question's headline clears that bar."""
    if require is not None and settings.resamples == 0:
        raise AgreeError("--require tests the lower end of an interval, so it can't go with --resamples 0.")
    findings = Findings(study, settings)
    study, choice = findings.study, findings.choice
    findings.tables["confusions"] = []
    if settings.by:
        breakdowns.check_available(study, settings.by)
    for question, rounds in questions_and_rounds(study, settings, with_redone=True):
        for name in rounds:
            sample = findings.sample(question, [name])
            blank, people = Result("", "", question.name, name), panel(study, sample, settings)
            tables: dict[str, JsonRows] = {}
            rows = score_sample(sample, people, choice, blank, settings, tables)
            findings.add_tables(tables, question.name, name)
            findings.rows += rows
            if not settings.measure:
                findings.add_tables(sample.tables(people.coders, people.references), question.name, name)
            findings.note(question.name, name, people.unlisted)
            if rows and rows[0].extra["items"] == 1 and not rows[0].coders:
                findings.note(question.name, name, f"only one {sample.units.noun} has two annotations")
            if settings.by:
                _break_down(findings, sample, choice, blank, settings.by)
            if require is not None and name == sampled(study, rounds)[-1]:
                latest = headline(sample, people, blank, settings)
                findings.tables.setdefault("requirement", []).append(_against_bar(latest, require))
    return findings.results()


def _against_bar(row: Result, bar: float) -> dict[str, Any]:
    keys = {key: row[key] for key in ("question", "round", "measure", "value", "low", "undefined")}
    return keys | {"required": bar, "met": row.low is not None and row.low >= bar}


def unmet(results: Results) -> list[str]:
    """Why each question that failed `--require` did."""
    return [
        f"{quote(row['question'])}, round {quote(row['round'])}: "
        + (
            f"the lower bound of {row['measure']} is {row['low']:.3f}, under the required {row['required']}."
            if row["low"] is not None
            else f"{row['measure']} has no lower bound: {row['undefined'] or 'there is only one item'}."
        )
        for row in results.tables.get("requirement", [])
        if not row["met"]
    ]


def headline(sample: Sample, people: Panel, blank: Result, settings: Settings) -> Result:
    lead = sample.measures("all")[:1]
    return estimate(lead, sample.group(people.coders), sample.units, replace(blank, kind="all"), settings)[0]


def score_sample(
    sample: Sample,
    people: Panel,
    choice: Choice,
    blank: Result,
    settings: Settings,
    tables: dict[str, JsonRows] | None = None,
) -> list[Result]:
    """Every chosen measure on one sample. The confusions, and the measures' own tables, are added to `tables`."""
    rows: list[Result] = []

    def add(view: Comparison, kind: Scope, coders: tuple[str, ...], per_label: Scope) -> None:
        own = replace(blank, kind=kind, coders=coders)
        overall, by_label = choice(sample, kind), choice(sample, per_label)
        rows.extend(estimate(overall, view, sample.units, own, settings))
        for label in sample.labels if by_label else ():
            rows.extend(estimate(by_label, view.of_label(label), sample.units, replace(own, label=label), settings))
        if tables is not None and (overall or by_label):
            keys = {key: own[key] for key in ("kind", "coders")}
            met = (keys | {"first": a, "second": b, "count": n} for a, b, n in view.confusions())
            tables.setdefault("confusions", []).extend(met)
            for tables_of in dict.fromkeys(measure.tables for measure in overall if measure.tables):
                tables.update(tables_of(view))

    if [*choice(sample, "all"), *choice(sample, "label")]:
        add(sample.group(people.coders, people.pairs), "all", (), "label")
    if choice(sample, "pair") or choice(sample, "pair_label"):
        for first, second in people.pairs:
            add(sample.pair([first], second), "pair", (first, second), "pair_label")
    for reference, coder in people.reference_pairs:
        add(sample.pair([reference], coder), "reference", (reference, coder), "reference_label")
    return rows


def _break_down(findings: Findings, sample: Sample, choice: Choice, blank: Result, by: str) -> None:
    study, settings = findings.study, findings.settings
    findings.note(blank.question, blank.round, breakdowns.left_out(study, sample, by))
    if by in ("week", "month"):
        findings.note(
            blank.question,
            None,
            f"each {sample.units.assigned} counts in the {by} of its last answer, with all its answers",
        )
    for part in breakdowns.parts(study, sample, by):
        people = panel(study, part.sample, settings, part.coders)
        if people.coders or people.reference_pairs:
            findings.rows += score_sample(part.sample, people, choice, with_extra(blank, **{by: part.name}), settings)
            findings.note(
                blank.question, blank.round, people.unlisted and f"{by} {quote(part.name)}, {people.unlisted}"
            )
