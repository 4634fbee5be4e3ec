"""Each coder's profile, and who is out of line."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from agree.analyses.deviation import deviations, gaps
from agree.analyses.estimates import estimate, with_extra
from agree.analyses.findings import Findings
from agree.analyses.panel import CROWD
from agree.analyses.selection import current_rounds, questions_and_rounds
from agree.errors import AgreeError
from agree.measure import Scope
from agree.results import Result, Results, Table
from agree.settings import Settings
from agree.study import Study
from agree.tasks import sample as sample_of
from agree.tasks.base import Sample, View
from agree.text import quote


def profile_coders(study: Study, settings: Settings) -> Results:
    findings = Findings(study, settings.overridden(measure=()))
    for question, rounds in questions_and_rounds(study, settings):
        rounds = rounds if settings.round else current_rounds(study, rounds)
        sample = findings.sample(question, rounds)
        each = (sample_of(study, question, [name], settings) for name in rounds) if len(rounds) > 1 else [sample]
        found = [gaps(own, _having(study, own, "coder"), settings) for own in each]
        blank = with_extra(Result("", "coder", question.name, rounds[0] if len(rounds) == 1 else None), rounds=rounds)
        people = _having(study, sample, "coder")
        if not people and not _having(study, sample, "model"):
            raise AgreeError(f"Only a reference answered {quote(question.name)}, so there is no coder to profile.")
        rows = deviations(found, people, sample.units.assigned, blank)
        findings.rows += rows
        detailed = people
        if len(people) > CROWD:
            detailed = [row.coders[0] for row in rows if row.extra["flagged"]][:CROWD]
            findings.note(question.name, blank.round, f"with over {CROWD} coders, only flagged ones get all figures")
        findings.add_tables({"coders": _profiles(study, sample, detailed, blank, settings)}, question.name, blank.round)
    return findings.results()


def _having(study: Study, sample: Sample, role: str) -> list[str]:
    return [name for name in sample.coders if study.coders[name].role == role]


def _profiles(study: Study, sample: Sample, detailed: Sequence[str], blank: Result, settings: Settings) -> Table:
    """A model is compared with the people, and is nobody's colleague."""
    people, models, references = (_having(study, sample, role) for role in ("coder", "model", "reference"))
    is_person = np.isin(sample.coders, people)
    raters = is_person.astype(float) @ sample.coverage
    annotated = sample.coverage @ sample.slot_sizes
    shared = np.where(is_person, *(sample.coverage @ (sample.slot_sizes * (raters > own)) for own in (1, 0)))

    def figure(scope: Scope, view: View) -> dict[str, Any]:
        lead = sample.measures(scope)[0]
        [row] = estimate(
            [lead], view, sample.units, replace(blank, kind=scope, coders=("",) * (scope != "all")), settings
        )
        return {"title": lead.title} | {
            key: row[key] for key in ("measure", "value", "low", "high", "items", "undefined")
        }

    rows = []
    for name in (*people, *models):
        place, others = sample.coders.index(name), [other for other in people if other != name]
        known, full = study.coders[name], name in (*detailed, *models)
        rows.append(
            {
                "coder": name,
                "role": known.role,
                "team": known.team,
                "annotated": int(annotated[place]),
                "shared": int(shared[place]),
                "with_colleagues": figure("pair", sample.pair(others, name)) if full and others else None,
                "team_without": figure("all", sample.group(others)) if name in detailed and len(others) > 1 else None,
                "against": {own: figure("reference", sample.pair([own], name)) for own in references if full},
            }
        )
    return rows
