"""Did agreement change between two rounds?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from agree.analyses.common.differences import (
    comparison_results,
    design_of,
    difference_of,
    tested,
    too_few_to_tell,
)
from agree.analyses.common.estimates import (
    TOO_FEW,
    TOO_FEW_SUPPORT,
    bare,
    documents_of,
    estimate,
    statistic_of,
)
from agree.analyses.common.findings import Findings
from agree.analyses.common.panel import Panel, panel
from agree.analyses.common.samples import sample_of
from agree.analyses.common.selection import Choice
from agree.core import progress
from agree.core.counts import Counts
from agree.core.errors import AgreeError
from agree.core.estimates import SIGNIFICANCE, Difference, Estimate, Subject
from agree.core.measure import Measure, Scope
from agree.core.notices import Note
from agree.core.records import OMIT_NONE
from agree.core.results import Results
from agree.core.settings import Settings
from agree.core.study import Question, Study, require
from agree.core.text import listing, named, quote, quoted
from agree.history import label_mapping
from agree.stats.clusters import BLOCKS, aligned_blocks, clusters
from agree.stats.intervals import Interval, difference
from agree.stats.resampling import RANDOM_GROUPS, too_wide
from agree.stats.transforms import scaled
from agree.stats.two_samples import TwoSamples, mix_change, pseudo_values
from agree.tasks.common.sample import Sample
from agree.tasks.common.views import Comparison, View

_NOTABLE_MIX_CHANGE = 0.10


@dataclass(frozen=True)
class RoundSample:
    """A round's sample, or a pool of rounds under one name, with those who take part in it."""

    round: str
    sample: Sample
    people: Panel

    @classmethod
    def of(cls, sample: Sample, settings: Settings, name: str | None = None) -> "RoundSample":
        return cls(name or sample.rounds[0], sample, panel(sample.study, sample, settings))

    def group(self, coders: Sequence[str] | None = None) -> Comparison:
        members = set(self.people.coders if coders is None else coders)
        return self.sample.group(sorted(members), [pair for pair in self.people.pairs if members.issuperset(pair)])

    def headline(self, settings: Settings) -> Estimate:
        """Estimates the leading measure among all coders."""
        sample, subject = self.sample, Subject(self.sample.question.name, self.round)
        return estimate(sample.measures("all")[:1], sample.group(self.people.coders), sample.units, subject, settings)[
            0
        ]


@dataclass(frozen=True)
class CommonCoders:
    """The same difference among only those coders who worked in both rounds."""

    coders: Sequence[str]
    value: float | None
    low: float | None
    high: float | None
    p: float | None


@dataclass(frozen=True, kw_only=True)
class RoundDifference(Difference):
    # How many of `unit` are in both rounds.
    shared: int | None = field(default=None, metadata=OMIT_NONE)
    common_coders: CommonCoders | None = field(default=None, metadata=OMIT_NONE)


def compare_rounds(study: Study, settings: Settings, first: str, second: str) -> Results:
    if settings.round:
        require("round", settings.round, study.rounds)
    between = [require("round", name, study.rounds) for name in (first, second)]
    findings = Findings(study, settings)
    study, choice = findings.study, findings.choice
    differences = {}
    for question in study.chosen_questions(settings.question):
        if absent := [name for name in between if name not in study.rounds_of(question.name)]:
            findings.note(question.name, None, f"not compared, as it has no answers in round {quoted(absent)}")
            continue
        mapping = label_mapping(study, question.name, between)
        mapped = mapping.applied(study)
        samples = [findings.sample(question, [name], mapped) for name in between]
        sides = [RoundSample(name, s, panel(study, s, settings)) for name, s in zip(between, samples, strict=True)]
        change = RoundChange(question.name, sides, settings)
        differences[question] = change.rows(choice)
        findings.note(question.name, None, too_few_to_tell(differences[question]))
        for caveat in (mapping.caveat, *change.caveats()):
            findings.note(question.name, None, caveat)
    if not differences:
        raise AgreeError(f"No question has answers in both round {quote(first)} and round {quote(second)}.")
    return comparison_results(findings, differences)


def sides_of(study: Study, question: Question, rounds: Sequence[str], settings: Settings) -> list[RoundSample]:
    samples = [sample_of(study, question, [name], settings) for name in rounds]
    return [RoundSample(name, own, panel(study, own, settings)) for name, own in zip(rounds, samples, strict=True)]


def headline_only(sample: Sample, scope: Scope) -> Sequence[Measure[Any]]:
    return sample.measures(scope)[:1] if scope == "all" else []


class RoundChange:
    """One question in two rounds."""

    def __init__(self, question: str, sides: Sequence[RoundSample], settings: Settings) -> None:
        self._sides, self._settings = sides, settings
        self._question = question
        self._units, self._numbers = sides[0].sample.units.united(sides[1].sample.units)
        self._groups = [side.group() for side in sides]
        before, after = (set(side.people.coders) for side in sides)
        self._left, self._joined, self._stayed = (
            sorted(before - after),
            sorted(after - before),
            sorted(before & after),
        )

    def rows(self, choice: Choice) -> list[RoundDifference]:
        first, second = (side.sample for side in self._sides)
        in_second = {measure.name for measure in second.measures("all")}
        measures = [measure for measure in choice(first, "all") if measure.name in in_second]
        rows = self.compare(measures, self._groups)
        if (self._left or self._joined) and len(self._stayed) > 1:
            common = self.compare(measures, [side.group(self._stayed) for side in self._sides])
            rows = [
                replace(row, common_coders=CommonCoders(self._stayed, stayed.value, stayed.low, stayed.high, stayed.p))
                for row, stayed in zip(rows, common, strict=True)
            ]
        by_label = choice(first, "label")
        for label in first.labels if by_label else ():
            if label in second.labels:
                views = [group.of_label(label) for group in self._groups]
                rows += self.compare(by_label, views, label)
        return rows

    def caveats(self, noun: str = "round") -> list[str]:
        """What else changed between the rounds, and could explain a difference."""
        caveats = []
        moves = [
            f"{listing(map(named, names), 5)} {verb}"
            for names, verb in ((self._left, "left"), (self._joined, "joined"))
            if names
        ]
        if moves:
            caveats.append(f"the coders changed too: {'; '.join(moves)}")
        if len(set(nouns := [own.sample.units.noun for own in self._sides])) > 1:
            caveats.append(f"the first {noun} counts {nouns[0]}s and the second {nouns[1]}s")
        before, after = (group.label_counts() for group in self._groups)
        labels = list(before | after)
        if in_one := [label for label in labels if before and after and (label in before) != (label in after)]:
            caveats.append(
                f"only one of the {noun}s has the label{'s' * (len(in_one) > 1)} {listing(map(named, in_one), 2)}"
            )
        mixes = [np.array([counts.get(label, 0) for label in labels], float) for counts in (before, after)]
        if all(mix.sum() for mix in mixes):
            sizes = [
                len(side.sample.units)
                if side.sample.units.lengths is None
                else math.ceil(mix.sum() / len(side.people.coders))
                for side, mix in zip(self._sides, mixes, strict=True)
            ]
            moved, p = mix_change(mixes[0], sizes[0], mixes[1], sizes[1])
            if moved >= _NOTABLE_MIX_CHANGE and p < SIGNIFICANCE:
                caveats.append(
                    f"the label mix changed too: {moved:.0%} of the {self._sides[1].sample.labelled}s shifted to "
                    "other labels"
                )
        return caveats

    def compare(
        self, measures: Sequence[Measure[Any]], views: Sequence[View], label: str | None = None
    ) -> list[RoundDifference]:
        """Tests each measure for a change. `views` has one for each round."""
        subject = Subject(self._question, None, "test", label=label)
        progress.say(f"Testing {quoted([side.round for side in self._sides])} for a change")
        estimates = [
            estimate(bare(measures), view, side.sample.units, subject, self._settings)
            for view, side in zip(views, self._sides, strict=True)
        ]
        rows = []
        for measure, first, second in zip(measures, *estimates, strict=True):
            row = difference_of(subject, (self._sides[0].round, self._sides[1].round), first, second)
            rows.append(self._tested(RoundDifference(**vars(row)), measure, views, first, second))
        return rows

    def _tested(
        self, row: RoundDifference, measure: Measure[Any], views: Sequence[View], first: Estimate, second: Estimate
    ) -> RoundDifference:
        if first.value is None or second.value is None:
            return replace(row, items=0)
        counts = [measure.counts(view).per_unit() for view in views]
        counts = [replace(own, units=numbers[own.units]) for own, numbers in zip(counts, self._numbers, strict=True)]
        items = self._units.amount(np.union1d(*(own.units[own.scored_rows] for own in counts)))
        unit, counts = self._exchangeable(counts)
        scored = [own.units[own.scored_rows] for own in counts]
        row = replace(row, n=len(np.union1d(*scored)), unit=unit)
        row = replace(row, items=items, shared=len(np.intersect1d(scored[0], scored[1])))
        if not all(measure.evidence(view).resamplable for view in views):
            return replace(row, note=Note("no test or interval, as a round's pairs can't be resampled"))
        on_scale = all(scaled(v, measure.transform).transform == measure.transform for v in (first.value, second.value))
        before, after = (
            pseudo_values(own, statistic_of(measure, view), measure.transform if on_scale else "none")
            for own, view in zip(counts, views, strict=True)
        )
        samples = TwoSamples(before, after) if before and after else None
        bounds = ((side.low, side.high) for side in (first, second))
        around = [Interval(low, high, "") for low, high in bounds if low is not None and high is not None]
        if len(around) == 2:
            gap = difference(first.value, around[0], second.value, around[1], samples.correlation if samples else 0)
            row = replace(row, low=gap.low, high=gap.high, interval=gap.method)
        if any(side.support is not None and side.support < TOO_FEW_SUPPORT for side in (first, second)):
            note = Note(f"no test of a label with a support under {TOO_FEW_SUPPORT} on either side")
            return replace(row, verdict=TOO_FEW, note=note)
        if 1 in (first.value, second.value):
            return replace(row, note=Note("no test, as a round with perfect agreement has no spread to test against"))
        if samples is None:
            return replace(row, note=Note(f"no test, as a round's value hangs on a single {unit}"))
        outcome = samples.test(design_of(self._settings))
        return tested(row, outcome, outcome.reassignments if outcome.method == "exact" else None, self._settings)

    def _exchangeable(self, counts: list[Counts]) -> tuple[str, list[Counts]]:
        """Pool units into what the test may swap, in the same way in both rounds."""
        unit, documents = self._units.noun, documents_of(self._units, self._settings)
        if documents is not None and all(clusters(own, documents).kind == "document" for own in counts):
            unit, counts = "document", [own.grouped(documents[own.units]) for own in counts]
        elif documents is not None:
            block_of = aligned_blocks(counts[0].units, counts[1].units, BLOCKS)
            return "block", [own.grouped(block_of[own.units]) for own in counts]
        if any(too_wide(own) for own in counts):
            rng = np.random.default_rng(self._settings.seed)
            group_of = aligned_blocks(counts[0].units, counts[1].units, RANDOM_GROUPS, rng)
            return "group", [own.grouped(group_of[own.units]) for own in counts]
        return unit, counts
