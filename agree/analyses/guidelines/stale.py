"""The earlier annotations that a guideline change makes stale."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from agree.analyses.common.samples import sample_of
from agree.analyses.common.selection import with_role
from agree.core.columns import distinct
from agree.core.counts import Ints
from agree.core.results import JsonRows
from agree.core.settings import Settings
from agree.core.study import LabelNote, Question, Study
from agree.core.text import named
from agree.history import by_precedence, label_mapping
from agree.tasks.common.sample import Sample
from agree.tasks.common.units import UnitSet
from agree.tasks.common.votes import Votes


@dataclass(frozen=True, eq=False)
class _Found:
    """One round's stale votes: `coder`, `round`, `earlier_answer` and `reason`, and their points."""

    rows: pl.DataFrame
    votes: Votes
    points: Ints


@dataclass(frozen=True, eq=False)
class _Round:
    study: Study
    sample: Sample

    @cached_property
    def votes(self) -> Votes:
        return self.sample.votes(with_role(self.study, self.sample, "coder", "reference"))

    @cached_property
    def covered(self) -> Ints:
        if with_role(self.study, self.sample, "reference"):
            return self.sample.votes(with_role(self.study, self.sample, "coder")).covered
        return self.votes.covered


class GivenRounds(dict[str, _Round]):
    """One question's rounds as they were given. Every change of guideline searches them all, so they are kept."""

    def __init__(self, study: Study, question: Question, settings: Settings) -> None:
        self.study, self.question, self._settings = study, question, settings

    def __missing__(self, name: str) -> _Round:
        return self.setdefault(name, _Round(self.study, sample_of(self.study, self.question, [name], self._settings)))


def stale_reasons(touched: Collection[str], notes: Sequence[LabelNote]) -> dict[str, str]:
    """By label. What is only renamed or merged is mapped, and needs no second look."""
    stated = {own.label for own in notes if own.kind == "touches"}
    merged = {label for own in notes if own.kind == "merge" for label in (own.label, own.new_label)} - stated
    reasons = {label: f"the rules for {named(label)} changed" for label in touched if label not in merged}
    for own in (own for own in notes if own.kind == "split"):
        if own.new_label not in stated and own.new_label != own.label:
            reasons.pop(own.new_label or "", None)
        reasons[own.label] = f"{named(own.label)} was split"
    return reasons


class Stale:
    """All answers under older versions where anyone gave a label that has a reason, unless it was done again.

    Were only those with the label done again, one coder's new answer would stand alone against no other.
    """

    def __init__(self, given: GivenRounds, rounds: Sequence[str], version: str, reasons: Mapping[str, str]) -> None:
        study, question = given.study, given.question
        self._study, names = study, [own.name for own in study.guidelines]
        self._question = question.name
        self._older = names[: names.index(version)]
        rounds = by_precedence(study, [name for name in rounds if not study.rounds[name].training])
        until_then = [name for name in rounds if study.rounds[name].guideline in (*self._older, version)]
        self._forward = label_mapping(study, question.name, until_then, joins_splits=False)
        self._reasons = {name: why for label, why in reasons.items() for name in self._forward.every_name(label)}
        newest_first = ((name, given[name]) for name in reversed(rounds) if reasons)
        self._found = list(self._search(newest_first))[::-1]

    def counts(self) -> JsonRows:
        rows = [own.rows for own in self._found]
        return (
            pl.concat(rows).group_by("coder", "reason").len("count").sort("coder", "reason").to_dicts() if rows else []
        )

    def rows(self) -> JsonRows:
        rows = [own.rows.hstack(own.votes.points.described(own.points)) for own in self._found]
        return pl.concat(rows).sort("coder", maintain_order=True).to_dicts() if rows else []

    def _search(self, rounds: Iterator[tuple[str, _Round]]) -> Iterator[_Found]:
        """An ordinary round clears its items for everyone. A redo comes back, and clears them, coder by coder."""
        seen, returned = UnitSet(), dict[str, UnitSet]()
        for name, given in rounds:
            known, own = self._study.rounds[name], given.sample
            if known.guideline in self._older:
                yield self._in_round(name, given, seen, returned)
            if not known.redo:
                seen.add(own.units, given.covered)
            for coder in distinct(self._study.rows(name, self._question)["coder"]) if known.redo else ():
                returned.setdefault(coder, UnitSet()).add(own.units, own.votes([coder]).covered)

    def _in_round(self, name: str, given: _Round, seen: UnitSet, returned: Mapping[str, UnitSet]) -> _Found:
        own, votes = given.sample, given.votes
        renames, unit = self._forward.of_version(self._study.rounds[name].guideline), votes.unit[votes.point]
        why = pl.Series([self._reasons.get(renames.get(x, x)) for x in votes.answers.labels], dtype=pl.String)
        holders, label = votes.held.nonzero()
        stale = why.is_not_null().to_numpy()[label] & ~seen.among(own.units)[unit[holders]]
        points, first = np.unique(votes.point[holders[stale]], return_index=True)
        wanted = np.isin(votes.point, points)
        for coder in returned.keys() & set(own.coders):
            wanted &= (votes.coder != own.coders.index(coder)) | ~returned[coder].among(own.units)[unit]
        xx_votes = votes.among(wanted)
        columns = {
            "coder": pl.Series(own.coders).gather(xx_votes.coder),
            "reason": why.gather(label[stale][first][np.searchsorted(points, xx_votes.point)]),
            "earlier_answer": pl.Series(votes.answers.names, dtype=pl.String).gather(xx_votes.answer),
        }
        return _Found(pl.DataFrame(columns).with_columns(round=pl.lit(name)), votes, xx_votes.point)
