"""A report's rows for one round. Of a crowd's many pairs it shows only the extremes, so only those get intervals."""

from collections.abc import Sequence
from dataclasses import replace

from agree.analyses.agreement.score import Choice, score_sample
from agree.analyses.common.findings import Findings
from agree.analyses.common.panel import CROWD, Panel
from agree.core.estimates import Estimate, Subject
from agree.core.settings import Settings
from agree.tasks.common.sample import Sample

MOST_WITH_INTERVALS = CROWD * (CROWD - 1) // 2
# At least as many as a report lists. It ranks them with and without the pairs that share very little.
LOWEST, FEW_SHARED = 30, 10


def report_rows(findings: Findings, sample: Sample, people: Panel, choice: Choice, subject: Subject) -> list[Estimate]:
    def scored(panel: Panel, kind: str, settings: Settings) -> list[Estimate]:
        scopes = (kind, "label" if kind == "all" else f"{kind}_label")
        return score_sample(
            sample, panel, lambda own, scope: choice(own, scope) if scope in scopes else (), subject, settings
        )

    def of_pairs(kind: str, pairs: Sequence[tuple[str, str]], settings: Settings) -> list[Estimate]:
        listed = replace(people, pairs=pairs, reference_pairs=pairs if kind == "reference" else ())
        return scored(listed, kind, settings)

    settings = findings.settings
    rows = scored(replace(people, reference_pairs=()), "all", settings)
    for kind, pairs in (("pair", people.pairs), ("reference", people.reference_pairs)):
        if len(pairs) <= MOST_WITH_INTERVALS or settings.resamples == 0:
            rows += of_pairs(kind, pairs, settings)
            continue
        values = of_pairs(kind, pairs, settings.overridden(resamples=0))
        full = {_key(row): row for row in of_pairs(kind, _extremes(values), settings)}
        rows += [full.get(_key(row), row) for row in values]
        many = f"of over {MOST_WITH_INTERVALS} pairs, only the extremes have an interval; `agree score` gives all"
        findings.note(subject.question, subject.round, many)
    return rows


def _key(row: Estimate) -> tuple[object, ...]:
    return row.coders, row.label, row.measure


def _extremes(rows: Sequence[Estimate]) -> list[tuple[str, str]]:
    """By the leading measure, and for each reference on its own."""
    rankings: dict[tuple[str | None, bool], list[Estimate]] = {}
    leading = (row for row in rows if row.measure == rows[0].measure and row.label is None and row.value is not None)
    for row in sorted(leading, key=lambda row: row.value or 0):
        for solid in {False, row.items >= FEW_SHARED}:
            rankings.setdefault((row.coders[0] if row.kind == "reference" else None, solid), []).append(row)
    return sorted({(row.coders[0], row.coders[1]) for own in rankings.values() for row in (*own[:LOWEST], own[-1])})
