"""Put rounds under different guideline versions on one label set. What is stored never changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse

from agree.analyses.guidelines.revisions import label_changes
from agree.core.columns import parts, rename
from agree.core.counts import cells
from agree.core.study import CHANGES, Guideline, Question, Study
from agree.core.text import as_number, listing, set_members, set_name

Renames = Mapping[str, str]


@dataclass(frozen=True)
class Relabelling:
    """One question's labels from the oldest version of some rounds to the newest."""

    question: str
    versions: Sequence[Guideline]
    # One for each version.
    renames: Sequence[Renames]
    # Where the two sides of a split count as one label again.
    joins_splits: bool

    def __bool__(self) -> bool:
        return any(self.renames)

    def of_version(self, name: str | None) -> Renames:
        return next((own for known, own in zip(self.versions, self.renames, strict=True) if known.name == name), {})

    def every_name(self, label: str) -> set[str]:
        """What a label of any of the versions is called now."""
        return {own.get(label, label) for own in self.renames} or {label}

    def split_away(self, version: str | None) -> list[str]:
        """The labels of this version that a later one split, under their present names."""
        names = [own.name for own in self.versions]
        later = self.versions[names.index(version) + 1 :] if version in names else ()
        return [
            self.of_version(own.name).get(note.label, note.label)
            for own in later
            for note in own.notes(self.question, "split")
        ]

    @property
    def retired_by_splits(self) -> list[str]:
        notes = [note for own in self.versions[1:] for note in own.notes(self.question, *CHANGES)]
        return sorted({own.label for own in notes if own.kind == "split"} - {own.new_label for own in notes})

    @property
    def caveat(self) -> str | None:
        if not self:
            return None
        split = any(version.notes(self.question, "split") for version in self.versions[1:])
        handling = (
            "count as one again, which can raise these values above the rounds' own"
            if self.joins_splits
            else "stay as they were given"
        )
        changes = listing((f"({change})" for change in label_changes(self.versions[1:], self.question)), 4)
        return f"the labels changed {changes}, so earlier rounds are scored under the new names" + (
            f", and the parts of a split {handling}" * split
        )

    def applied(self, study: Study) -> Study:
        if not self:
            return study
        by_round: dict[str | None, Renames] = {
            name: self.of_version(own.guideline) for name, own in study.rounds.items()
        }
        pieces = []
        for (round_name, question), rows in parts(study.judgments, "round", "question").items():
            renames = by_round.get(round_name, {}) if question == self.question else {}
            pieces.append(
                rows.with_columns(rename(rows[name], renames) for name in ("label", "boundary") if name in rows)
            )
        sets = {
            (round_name, question): tuple(
                dict.fromkeys(by_round.get(round_name, {}).get(label, label) for label in labels)
            )
            for (round_name, question), labels in study.label_sets.items()
            if question == self.question
        }
        answers = [
            _decision(answer, by_round[round_name], study.questions[question]) if question == self.question else answer
            for round_name, question, answer in study.decisions.select("round", "question", "answer").rows()
        ]
        return replace(
            study,
            judgments=pl.concat(pieces),
            label_sets={**study.label_sets, **sets},
            decisions=study.decisions.with_columns(answer=pl.Series(answers, dtype=pl.String)),
            relabelled={(name or "", self.question): own for name, own in by_round.items()},
        )


def _decision(answer: str, renames: Renames, question: Question) -> str:
    """An answer with a scale is its label, or a set of them. Any other ends with its label."""
    if question.scale == "set":
        return set_name(dict.fromkeys(renames.get(own, own) for own in set_members(answer)))
    ending = [old for old in renames if answer == old or (not question.scale and answer.endswith(f" {old}"))]
    return answer.removesuffix(old := max(ending, key=len)) + renames[old] if ending else answer


def relabelling(
    study: Study, question: str, rounds: Sequence[str], joins_splits: bool = True, to_newest: bool = False
) -> Relabelling:
    """Nothing says which part of a split an earlier answer meant, so a comparison joins the parts again."""
    used = {study.rounds[name].guideline for name in rounds}
    places = [index for index, version in enumerate(study.guidelines) if version.name in used]
    versions = study.guidelines[places[0] : None if to_newest else places[-1] + 1] if places else ()
    steps = [version.notes(question, *CHANGES[: 2 + joins_splits]) for version in versions[1:]]
    notes = [own for step in steps for own in step]
    labels = list(dict.fromkeys([*(own.new_label or "" for own in notes), *(own.label for own in notes)]))
    # A node is a label in a version, and an edge leads to what it is in the next.
    size, edges = len(labels), list[tuple[int, int]]()
    for level, step in enumerate(steps):
        for index, label in enumerate(labels):
            targets = [labels.index(own.new_label or "") for own in step if own.label == label] or [index]
            edges += [(level * size + index, (level + 1) * size + target) for target in targets]
    if not edges:
        return Relabelling(question, versions, [{}] * len(versions), joins_splits)
    starts, ends = np.array(edges).T
    graph = cells(starts, ends, (size * len(versions),) * 2)
    family = sparse.csgraph.connected_components(graph, directed=False)[1].reshape(len(versions), size)
    names = {own: _joined([x for x, last in zip(labels, family[-1], strict=True) if last == own]) for own in family[-1]}
    renames = [{x: names[own] for x, own in zip(labels, level, strict=True) if names[own] != x} for level in family]
    return Relabelling(question, versions, renames, joins_splits)


def _joined(labels: Sequence[str]) -> str:
    """A step of a scale must stay a number."""
    return labels[0] if None not in map(as_number, labels) else "/".join(labels)
