"""Before and after a guideline change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from agree.analyses.agreement.score import Choice
from agree.analyses.common.analysis import Analysis, SideTables, results_of
from agree.analyses.common.differences import corrected, corrected_together, too_few_to_tell
from agree.analyses.common.findings import Findings
from agree.analyses.common.panel import panel
from agree.analyses.common.samples import sample_of
from agree.analyses.common.selection import sampled, with_role
from agree.analyses.guidelines.effect import EFFECT, GuidelineEffect, Period, guideline_effect
from agree.analyses.guidelines.moves import moves
from agree.analyses.guidelines.point_labels import POINT_AGREEMENT, point_labels
from agree.analyses.guidelines.revisions import touched, versions_between
from agree.analyses.guidelines.stale import GivenRounds, Stale, stale_reasons
from agree.analyses.guidelines.uptake import VersionVotes, confusion_changes, uptake
from agree.analyses.rounds.comparison import RoundChange, RoundDifference, RoundSample
from agree.core import progress
from agree.core.errors import AgreeError
from agree.core.estimates import Contrast, Subject
from agree.core.results import JsonRows, Results
from agree.core.settings import Settings
from agree.core.study import CHANGES, Guideline, Question, Study
from agree.core.text import named, quote, quoted
from agree.history import label_changes, label_mapping
from agree.tasks.common.sample import Sample
from agree.tasks.common.units import UnitSet


@dataclass(frozen=True)
class GuidelineReview:
    """One question before and after one change of guideline."""

    question: Question
    differences: Sequence[RoundDifference]
    effect: GuidelineEffect
    tables: dict[str, JsonRows]

    @property
    def rows(self) -> list[Contrast]:
        return [*self.differences, self.effect]

    def side_tables(self) -> SideTables:
        return [(None, self.tables)]


class GuidelineComparison(Analysis[GuidelineReview]):
    """The outcome of comparing two guideline versions."""


def corrected_reviews(reviews: Sequence[GuidelineReview]) -> list[GuidelineReview]:
    """Corrects the tests of one change across its questions."""
    differences = corrected_together([review.differences for review in reviews])
    effects = corrected([review.effect for review in reviews])
    return [
        replace(review, differences=rows, effect=effect)
        for review, rows, effect in zip(reviews, differences, effects, strict=True)
    ]


def compare_guidelines(study: Study, settings: Settings, first: str, second: str) -> Results:
    study = study if study.guidelines else _with_versions_from_rounds(study, first, second)
    if (versions := versions_between(study, first, second))[0].name != first:
        raise AgreeError(f"{quote(second)} is older than {quote(first)}. Name the older version first.")
    findings = Findings(study, settings)
    study = findings.study
    reviews = []
    for question in study.chosen_questions(settings.question):
        rounds = study.rounds_of(question.name)
        if absent := [name for name in (first, second) if not _rounds_under(study, rounds, name)]:
            findings.note(question.name, None, f"not compared, as it has no round under {quoted(absent)}")
            continue
        given = GivenRounds(findings.edited, question, settings)
        review = GuidelineChange(findings, question, rounds, versions).review(findings.choice, given, lists_stale=True)
        reviews.append(review)
        for note in (too_few_to_tell(review.rows), *review.tables["guideline_changes"][0]["caveats"]):
            findings.note(question.name, None, note)
    if not reviews:
        raise AgreeError(
            f"No question has rounds under both {quote(first)} and {quote(second)}. `agree guideline list` shows "
            "which rounds each has, and `agree round set --guideline` corrects that."
        )
    return results_of(findings.analysis(GuidelineComparison, corrected_reviews(reviews), also=[EFFECT]))


def _with_versions_from_rounds(study: Study, first: str, second: str) -> Study:
    """Files hold no guideline's text. An export names its versions, and otherwise each round stands for one."""
    rounds = study.rounds
    if not any(own.guideline for own in rounds.values()):
        if not {first, second} <= set(rounds):
            raise AgreeError(
                "There are no guideline versions. Add them with `agree guideline add`, or name two of the rounds "
                f"({quoted(study.round_order)})."
            )
        rounds = {name: replace(own, guideline=name) for name, own in rounds.items()}
    names = dict.fromkeys(filter(None, (rounds[name].guideline for name in study.round_order)))
    return replace(study, rounds=rounds, guidelines=tuple(Guideline(name, None, None, "") for name in names))


def _rounds_under(study: Study, rounds: Sequence[str], version: str) -> list[str]:
    """Training rounds count only if there are no others."""
    own = sampled(study, [name for name in rounds if study.rounds[name].guideline == version])
    return [name for name in own if not study.rounds[name].training] or own


def successive_versions(study: Study, rounds: Sequence[str]) -> list[Sequence[Guideline]]:
    """For each change that these rounds saw, the versions from the one before it to the one after."""
    used = [own.name for own in study.guidelines if _rounds_under(study, rounds, own.name)]
    return [versions_between(study, *pair) for pair in pairwise(used)]


class GuidelineChange:
    """One question under the first and the last of some versions."""

    def __init__(self, findings: Findings, question: Question, rounds: Sequence[str], versions: Sequence[Guideline]):
        self._study, self._settings = study, settings = findings.study, findings.settings
        self._edited = findings.edited
        self._question, self._versions = question, versions
        self._history = [name for name in study.rounds_of(question.name) if name in rounds or study.rounds[name].redo]
        self._choice = findings.choice
        self._between = [versions[0].name, versions[-1].name]
        self._rounds = [_rounds_under(study, rounds, name) for name in self._between]
        self._mapping = label_mapping(study, question.name, [*self._rounds[0], *self._rounds[1]])
        mapped = self._mapping.applied(study)
        samples = [findings.sample(question, own, mapped) for own in self._rounds]
        self._sides = [
            RoundSample(name, own, panel(study, own, settings))
            for name, own in zip(self._between, samples, strict=True)
        ]
        self._votes = [self._people(own) for own in samples]
        self._touched = touched(study, question.name, versions)
        self._notes = [own for version in versions[1:] for own in version.notes(question.name, *CHANGES, "touches")]

    def _people(self, own: Sample) -> VersionVotes:
        return VersionVotes(own, own.votes(with_role(self._study, own, "coder")))

    def _as_given(self, rounds: Sequence[str]) -> Sample:
        return sample_of(self._study, self._question, rounds, self._settings)

    def review(self, choice: Choice, given: GivenRounds, lists_stale: bool = False) -> GuidelineReview:
        progress.say(f"Testing the change to guideline {quote(self._between[1])}")
        change = RoundChange(self._question.name, self._sides, self._settings)
        caveats = [own for own in (self._mapping.caveat, *change.caveats("version"), *self._caveats()) if own]
        as_given = [self._people(self._as_given(own)) for own in self._rounds] if self._mapping else self._votes
        now = {name for label in self._touched.labels for name in self._mapping.every_name(label)}
        labels = {label for own in as_given for label in own.votes.answers.labels}
        concerned = {label for label in labels if self._mapping.every_name(label) & now}
        retired = {own.label for own in self._notes if own.kind != "touches"} - {own.new_label for own in self._notes}
        reasons = stale_reasons(self._touched.labels, self._notes)
        stale = Stale(given, self._history, self._between[1], reasons)
        facts = {
            "rounds": self._rounds,
            "note": self._versions[-1].note,
            "touched": list(self._touched.labels),
            "touched_from": self._touched.source,
            "label_changes": label_changes(self._versions[1:], self._question.name),
            "decides": self._votes[0].votes.noun,
        }
        tables = {
            "confusion_changes": confusion_changes(self._votes[0], self._votes[1], self._settings),
            "uptake": uptake(as_given[0], as_given[1], concerned, retired, self._settings),
            "moves": self._moves(caveats),
            "guideline_changes": [facts | {"caveats": caveats}],
            "stale_counts": stale.counts(),
        } | ({"stale": stale.rows()} if lists_stale else {})
        tables = {name: [{"between": self._between} | row for row in rows] for name, rows in tables.items()}
        differences = [*change.rows(choice), *self._unmeasured_labels(change)]
        return GuidelineReview(self._question, differences, self._effect(now), tables)

    def _unmeasured_labels(self, change: RoundChange) -> list[RoundDifference]:
        if any(own.sample.labels or len(own.votes.answers.labels) < 2 for own in self._votes):
            return []
        measures = self._choice.among([POINT_AGREEMENT])
        before, after = (point_labels(own.votes) for own in self._votes)
        return [
            row
            for label in before
            if label in after
            for row in change.compare(measures, [before[label], after[label]], label)
        ]

    def _caveats(self) -> list[str]:
        order, caveats = self._history.index, []
        if not self._study.rounds[self._rounds[1][0]].redo and max(map(order, self._rounds[0])) > min(
            map(order, self._rounds[1])
        ):
            caveats.append("a round under the older version is later than one under the newer")
        return caveats + [
            f"{named(name)} has only training rounds or redone annotations"
            for name, own in zip(self._between, self._rounds, strict=True)
            if self._study.rounds[own[0]].training or self._study.rounds[own[0]].redo
        ]

    def _effect(self, labels: set[str]) -> GuidelineEffect:
        baseline = self._rounds[0][:-1]
        row = GuidelineEffect(
            **vars(Subject(self._question.name, None, "test")),
            measure=EFFECT,
            unit=self._sides[0].sample.units.noun,
            between=(self._between[0], self._between[1]),
            baseline=baseline,
            touched=sorted(labels),
        )
        if all(len(own.votes.answers.labels) < 2 for own in self._votes):
            return replace(row, undefined="there are no labels to set against each other")
        if not labels:
            known = all(own.text for own in self._versions)
            why = "no section that names a label says anything new" if known else "the versions' texts are not stored"
            return replace(row, undefined=f"{why}. Name the touched labels with `agree guideline add --touches`")
        if not baseline:
            return replace(
                row,
                undefined=f"{named(self._between[0])} has only one round. The round that prompts a change can't be its "
                "baseline, since the labels that looked worst there recover by chance alone",
            )
        periods = [
            Period(own.sample.units, own.votes, len(rounds))
            for own, rounds in zip(self._votes, (baseline, self._rounds[1]), strict=True)
        ]
        return guideline_effect(periods, row, self._settings)

    def _moves(self, caveats: list[str]) -> JsonRows:
        seen, known = UnitSet(), self._study.rounds
        seen.add(self._sides[0].sample.units)
        redone = [name for name in self._history if known[name].redo and known[name].guideline == self._between[1]]
        if not redone and self._edited is self._study and not seen.among(self._sides[1].sample.units).any():
            return []
        try:
            rounds = list(dict.fromkeys([*self._rounds[0], *self._rounds[1], *redone]))
            both = sample_of(self._edited, self._question, rounds, self._settings)
        except AgreeError as refusal:
            caveats.append(f"what moved between labels can't be told. {str(refusal).split('. ')[0]}")
            return []
        found = moves(both.votes(with_role(self._study, both, "coder") or both.coders), len(self._rounds[0]))
        recorded = {(own.label, own.new_label) for own in self._notes}
        return [row | {"recorded": (row["from"], row["to"]) in recorded} for row in found]
