"""How much to annotate twice in the next round, if it is like the latest."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtri, stdtrit

from agree.analyses.agreement.score import headline
from agree.analyses.common.analysis import Analysis, SideTables, results_of
from agree.analyses.common.estimates import SMALL_SUPPORT
from agree.analyses.common.findings import Findings
from agree.analyses.common.panel import CROWD, CROWD_OVERLAP, panel
from agree.analyses.common.selection import questions_and_rounds, until_last_by_people
from agree.core.counts import cells
from agree.core.estimates import Estimate, Subject
from agree.core.measure import Measure
from agree.core.results import JsonRows, Results
from agree.core.settings import Settings
from agree.core.study import Question, Study
from agree.stats.clusters import ENOUGH_DOCUMENTS
from agree.stats.transforms import scaled
from agree.tasks.common.sample import Sample

DEFAULT_WIDTH = 0.10
DEFAULT_CHANGE = 0.10
POWER = 0.8
_FEWEST_TO_PLAN = 10


@dataclass(frozen=True)
class Plan:
    question: Question
    # That of the round from which the next is planned.
    headline: Estimate
    labelled: str
    tables: Mapping[str, JsonRows]

    @property
    def rows(self) -> list[Estimate]:
        return [self.headline]

    def side_tables(self) -> SideTables:
        return [(self.headline.round, self.tables)]


class Plans(Analysis[Plan]):
    """The outcome of `plan`."""


def plan(study: Study, settings: Settings) -> Results:
    findings = Findings(study, settings.overridden(measure=()))
    study = findings.study
    plans = []
    for question, rounds in questions_and_rounds(study, settings):
        rounds = until_last_by_people(study, question, rounds)
        sample = findings.sample(question, rounds[-1:])
        people = panel(study, sample, settings)
        row = headline(sample, people, Subject(question.name, rounds[-1]), settings.overridden(resamples=None))
        findings.choice(sample, "all")
        plans.append(plan_from(study, sample, people.coders, row, settings))
    return results_of(findings.analysis(Plans, plans))


def plan_from(study: Study, sample: Sample, coders: Sequence[str], row: Estimate, settings: Settings) -> Plan:
    """Plans the next round from the sample of the latest, whose headline is `row`."""
    width, change = settings.width or DEFAULT_WIDTH, settings.change or DEFAULT_CHANGE
    least = CROWD_OVERLAP if settings.min_overlap is None else settings.min_overlap
    lead, items = sample.measures("all")[0], row.items
    facts = {"measure": lead.name, "title": lead.title, "counted": sample.units.noun, "items": items}
    facts["seconds_each"] = sample.units.seconds
    facts |= {"width": width, "change": change, "power": POWER, "min_overlap": least}
    # A number of tokens or frames says little, so segments overlap by the places that anyone marked.
    coverage, facts["overlap_in"] = sample.coverage, sample.units.noun
    if sample.units.lengths is not None:
        votes = sample.votes(coders)
        coverage = cells(votes.coder, votes.point, (len(sample.coders), len(votes.unit)))
        facts["overlap_in"] = f"marked {votes.noun}"
    tables = {
        "plan": [facts | _sizes(row, lead, width, change)],
        "thin_pairs": _thin_pairs(coverage[np.flatnonzero(np.isin(sample.coders, coders))], coders, least),
        "thin_labels": _thin_labels(sample, coders, items, study.label_sets.get((row.round, row.question), ())),
    }
    return Plan(study.questions[row.question], row, sample.labelled, tables)


def _sizes(row: Estimate, lead: Measure[Any], width: float, change: float) -> dict[str, Any]:
    sizes = dict.fromkeys(("for_width", "for_change", "documents_for_width", "documents_for_change"))
    if row.value is None or row.low is None or row.high is None or row.items < _FEWEST_TO_PLAN:
        few = row.value is not None and (row.items < _FEWEST_TO_PLAN or row.n < 2)
        return sizes | {
            "undefined": row.undefined or ("too little was annotated twice" if few else "there is no interval")
        }
    if row.value == 1:
        return sizes | {"undefined": "perfect agreement has no spread to plan from"}
    clustered = row.unit == "document"
    quantile = float(stdtrit(row.n - 1, 0.975) if row.unit in ("document", "block") else ndtri(0.975))
    low, centre, high = (_on_scale(own, lead) for own in (row.low, row.value, row.high))
    # An interval that reaches perfect agreement shows its spread only below the value.
    spread = ((high - low) / 2 if row.high < 1 else centre - low) / quantile * math.sqrt(row.n)
    inside = max(row.value - change, (lead.bounds[0] + row.value) / 2)
    slope = scaled(row.value, lead.transform).slope
    needed = {
        "width": _units(2 * spread / slope / width, 0.0, clustered),
        "change": _units(math.sqrt(2) * spread / (centre - _on_scale(inside, lead)), float(ndtri(POWER)), clustered),
    }
    for goal, units in needed.items():
        sizes[f"for_{goal}"] = math.ceil(units * row.items / row.n)
        sizes[f"documents_for_{goal}"] = math.ceil(units) if clustered else None
    return sizes | {"undefined": None}


def _on_scale(value: float, lead: Measure[Any]) -> float:
    return scaled(min(max(value, lead.bounds[0] + 1e-3), 1 - 1e-9), lead.transform).z


def _units(ratio: float, margin: float, clustered: bool) -> float:
    """The n at which √n = ratio × (the 95% quantile + margin). With few documents that quantile is Student's."""
    units = (ratio * (float(ndtri(0.975)) + margin)) ** 2
    if not clustered:
        return units
    units = max(math.ceil(units), ENOUGH_DOCUMENTS)
    while units < (ratio * (float(stdtrit(units - 1, 0.975)) + margin)) ** 2:
        units += 1
    return units


def _thin_pairs(rows: sparse.csr_array, coders: Sequence[str], least: int) -> JsonRows:
    """In a crowd most pairs never meet, so each coder is set against all the others."""
    if len(coders) > CROWD:
        shared = rows @ (rows.sum(axis=0) > 1)
        found = [([name], count) for name, count in zip(coders, shared.tolist(), strict=True)]
    else:
        table = (rows @ rows.T).toarray()
        found = [([coders[a], coders[b]], table[a, b]) for a, b in combinations(range(len(coders)), 2)]
    thin = sorted((round(count), names) for names, count in found if count < least)
    return [{"coders": names, "shared": count, "lacking": least - count} for count, names in thin]


def _thin_labels(sample: Sample, coders: Sequence[str], items: int, declared: Sequence[str]) -> JsonRows:
    """With how much would bring each to a support of 30, at its present rate."""
    group, leads = sample.group(coders), sample.measures("label")[:1]
    uses = group.label_counts() if leads and items else {}
    rare = [label for label, count in uses.items() if 2 * count <= sum(uses.values()) and (count or label in declared)]
    supports = [(lead.evidence(group.of_label(label)).support, label) for lead in leads for label in rare]
    return [
        {"label": label, "support": support, "needed": math.ceil(items * SMALL_SUPPORT / support) if support else None}
        for support, label in sorted(supports, key=lambda own: own[0])
        if support < SMALL_SUPPORT
    ]
