"""The dependencies task's `Sample`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from agree.core import limits
from agree.core.columns import codes, distinct
from agree.core.counts import Floats, Ints, pairs_within
from agree.core.errors import AgreeError
from agree.core.measure import Measure, Scope
from agree.core.notices import Notice, at_rows
from agree.core.results import JsonRows
from agree.core.settings import Settings
from agree.core.study import Question, Study
from agree.core.text import natural_key, quote
from agree.tasks.common.documents import declared_labels, rows_of_rounds, scored_names, single_versions
from agree.tasks.common.pairing import Roster
from agree.tasks.common.sample import (
    CoderDisagreement,
    ErrorKind,
    Pairs,
    Units,
    by_part,
    disagreement_by_coder,
    number_units,
)
from agree.tasks.common.votes import Votes
from agree.tasks.dependencies import breakdowns, damage, passages as disputes
from agree.tasks.dependencies import measures as registry
from agree.tasks.dependencies.exclusion import exclusion
from agree.tasks.dependencies.frames import frame_confusions
from agree.tasks.dependencies.pairing import Tracks
from agree.tasks.dependencies.treebank import Treebank
from agree.tasks.dependencies.views import Corpus, Matchups, matchups
from agree.tasks.dependencies.votes import tree_votes


@dataclass(frozen=True, eq=False)
class TreeSample:
    units: Units
    notices: Sequence[Notice]
    corpus: Corpus
    tracks: Tracks
    names: Sequence[str]
    by_scope: Mapping[Scope, Sequence[Measure[Any]]]
    # For each tree of the round.
    unit_of: Ints
    # Those of this sample, in order of slot and then coder.
    trees: Ints
    rounds: Sequence[str]
    scored: frozenset[str]
    labelled: str = "word"

    @cached_property
    def _roster(self) -> Roster:
        return Roster(self.names, self.tracks.coder, self.tracks.slot, self.trees)

    @property
    def coders(self) -> Sequence[str]:
        return self._roster.coders

    @property
    def labels(self) -> Sequence[str]:
        bank = self.corpus.bank
        return [label for label, excluded in zip(bank.labels, self.corpus.excluded.labels, strict=True) if not excluded]

    @property
    def coverage(self) -> sparse.csr_array:
        return self._roster.coverage

    @property
    def assignment_sizes(self) -> Ints:
        return np.ones(self.coverage.shape[1], np.intp)

    def measures(self, scope: Scope) -> Sequence[Measure[Any]]:
        return self.by_scope[scope]

    def _chosen(self, coders: Sequence[str]) -> Ints:
        return self.trees[np.isin(self.names, coders)[self.tracks.coder[self.trees]]]

    def _comparable(self, firsts: Ints, seconds: Ints) -> tuple[Ints, Ints]:
        if self.corpus.own.align:
            return self.tracks.same_texts(firsts, seconds)
        same = self.tracks.words[firsts] == self.tracks.words[seconds]
        return firsts[same], seconds[same]

    def _compare(self, firsts: Ints, seconds: Ints) -> Matchups:
        _check_work(int(self.corpus.bank.lengths[firsts].sum()))
        firsts, seconds = self._comparable(firsts, seconds)
        return matchups(self.corpus, firsts, seconds, self.unit_of[firsts], self.corpus.own.align)

    def group(self, coders: Sequence[str], pairs: Pairs = ()) -> Matchups:
        trees, lengths = self._chosen(coders), self.corpus.bank.lengths
        _, slot, size = np.unique(self.tracks.slot[trees], return_inverse=True, return_counts=True)
        _check_work(int(lengths[trees] @ (size[slot] - 1)) // 2)
        ours, theirs = pairs_within(slot)
        too_long = np.bincount(slot, ~self.corpus.short_enough(trees)) > 0
        inside = ((size > 1) & ~too_long)[slot]
        members = trees[inside], slot[inside], self.unit_of[trees[inside]]
        return replace(self._compare(trees[ours], trees[theirs]), unordered=True, members=members)

    def pair(self, firsts: Sequence[str], second: str, alongside: str | None = None) -> Matchups:
        view = self.pooled([(first, second) for first in firsts])
        if alongside is None:
            return view
        theirs = self._comparable(*self._roster.pooled([(first, alongside) for first in firsts]))[0]
        return replace(view, active=view.active & np.isin(view.tree, theirs)[view.sentence])

    def pooled(self, pairs: Pairs) -> Matchups:
        return self._compare(*self._roster.pooled(pairs))

    def tables(
        self, coders: Sequence[str], references: Sequence[str], passages: bool = False
    ) -> Mapping[str, JsonRows]:
        views: dict[str | None, Matchups] = {None: self.group(coders)}
        views |= {
            name: self.pooled([(name, coder) for coder in self.coders if coder in self.scored]) for name in references
        }
        views = {name: view for name, view in views.items() if len(view.units)}
        tables: dict[str, JsonRows] = {
            "ill_formed": breakdowns.ill_formed(self.corpus.bank),
            "left_out": self.left_out(),
        }
        for name, view in views.items():
            for title, rows in (breakdowns.tables(view) | {"frames": frame_confusions(view)}).items():
                tables.setdefault(title, []).extend({"reference": name} | row for row in rows)
        if passages and views:
            tables["disputed_sentences"] = disputes.disputed_sentences(next(iter(views.values())))
        return tables

    def incomparable(self) -> tuple[Ints, Ints]:
        """The pairs of trees at one place that can't be compared."""
        pairs = self.tracks.counterparts[:, np.isin(self.tracks.counterparts, self.trees).all(axis=0)]
        if (self.tracks.words[self.trees] != self.tracks.words[self.tracks.slot[self.trees]]).any():
            slot = np.unique(self.tracks.slot[self.trees], return_inverse=True)[1]
            pairs = np.hstack([pairs, self.trees[np.array(pairs_within(slot))]])
        firsts, seconds = np.unique(pairs[:, self.tracks.words[pairs[0]] != self.tracks.words[pairs[1]]], axis=1)
        differ = np.ones(len(firsts), bool)
        for index in range(len(firsts)) if self.corpus.own.align else ():
            differ[index] = firsts[index] not in self._alignable(
                self.tracks.coder[firsts[index]], self.tracks.coder[seconds[index]]
            )
        return firsts[differ], seconds[differ]

    @cached_property
    def _alignable(self) -> Callable[[int, int], set[int]]:
        @cache
        def trees(first: int, second: int) -> set[int]:
            return set(self._comparable(*self._roster.pooled([(self.names[first], self.names[second])]))[0].tolist())

        return trees

    def left_out(self) -> JsonRows:
        bank, (firsts, seconds) = self.corpus.bank, self.incomparable()
        places = [bank.trees.select("coder", "file", "line")[side].rows() for side in (firsts, seconds)]
        return [
            {"sentence": name}
            | dict(zip(("coders", "files", "lines"), map(list, zip(*own, strict=True)), strict=True))
            | {"words": words}
            for name, words, *own in zip(
                bank.names(firsts), bank.lengths[np.array([firsts, seconds]).T].tolist(), *places, strict=True
            )
        ]

    def coder_disagreement(self, coders: Sequence[str]) -> CoderDisagreement:
        def against(others: Sequence[str], name: str) -> tuple[Ints, Floats, Floats]:
            view = replace(self.pair(others, name), unordered=True)
            right, words = np.array(view.hits(view.same_arc), float).reshape(2, 2, len(view.units)).sum(axis=1)
            return view.units, words - right, words

        return disagreement_by_coder(self, coders, against)

    def votes(self, coders: Sequence[str], prevailing: Sequence[str] = ()) -> Votes:
        round_of = codes(self.corpus.bank.trees["round"], self.rounds)
        return tree_votes(
            self.corpus, self.tracks, self._chosen(coders), self.unit_of, round_of, self._chosen(prevailing)
        )

    def repeated_answers(self) -> None:
        return None

    def trial(self, coders: Sequence[str], repeats: int, seed: int) -> damage.TreeTrial:
        closest = damage.closest_labels(self.group(self.coders))
        return damage.TreeTrial(self.corpus, self._chosen(coders), self.by_scope, closest, repeats)

    def error_kinds(self, pairs: Pairs, against_reference: bool) -> Sequence[ErrorKind]:
        return damage.error_kinds(self.pooled(pairs), damage.closest_labels(self.group(self.coders)))

    def split(self, part_of: Ints, parts: int) -> Iterator["TreeSample"]:
        for own in by_part(part_of[self.unit_of[self.trees]], parts):
            yield replace(self, trees=self.trees[own])


def _check_work(words: int) -> None:
    if words > limits.COMPARED_WORDS:
        raise AgreeError(
            f"Comparing each coder with each other means {words:,} words; the limit is {limits.COMPARED_WORDS:,}. "
            "Score fewer documents or coders at a time."
        )


def tree_sample(study: Study, question: Question, rounds: Sequence[str], settings: Settings) -> TreeSample:
    notices: list[Notice] = []
    own = settings.for_question(question.name)
    rows = single_versions(rows_of_rounds(study, question, rounds, notices), notices)
    tracks, names = _arranged(rows, own.ignore_subtypes, declared_labels(study, question, rounds))
    bank = tracks.bank
    corpus = Corpus(bank, own, exclusion(bank, own, notices), settings.seed)
    units, unit_of = _units(tracks, study)
    order, scored = np.argsort(tracks.slot, kind="stable"), scored_names(study)
    sample = TreeSample(units, notices, corpus, tracks, names, registry.measures(bank), unit_of, order, rounds, scored)
    notices += [*breakdowns.tree_notices(bank), *_misfiled(tracks)]
    firsts, seconds = sample.incomparable()
    remedy = (
        "whose texts differ"
        if own.align
        else "who tokenised them differently (--align scores them if the text is the same)"
    )
    odd = seconds[np.unique(tracks.slot[firsts], return_index=True)[1]]
    notices += at_rows(f"Sentences of {quote(question.name)} left out for pairs of coders {remedy}", bank.trees[odd])
    return sample


def _misfiled(tracks: Tracks) -> list[Notice]:
    """Tracks that mostly hold sentences which other coders have in another document. Repeated texts say nothing."""
    trees = tracks.bank.trees.with_columns(text=tracks.text, track=tracks.track_of)
    single = trees.filter(pl.len().over("round", "coder", "text") == 1)
    elsewhere = pl.col("document").n_unique().over("round", "text") > 1
    found = single.with_columns(elsewhere=elsewhere).filter("elsewhere", pl.col("elsewhere").mean().over("track") > 0.5)
    reason = (
        "Sentences that coders have under different documents, so they are not compared (give the documents the "
        "same names)"
    )
    return at_rows(reason, found)


def _arranged(rows: pl.DataFrame, ignore_subtypes: bool, declared: Sequence[str]) -> tuple[Tracks, list[str]]:
    places = [sorted(distinct(rows[column]), key=natural_key) for column in ("document", "round")]
    names = distinct(rows["coder"])
    document = codes(rows["document"], places[0]) * len(places[1]) + codes(rows["round"], places[1])
    coder = codes(rows["coder"], names)
    order = np.lexsort((rows["position"].to_numpy(), rows["sentence"].to_numpy(), coder, document))
    bank = Treebank(rows[order], ignore_subtypes, declared)
    return Tracks(bank, document[order[bank.edges[:-1]]], coder[order[bank.edges[:-1]]]), names


def _units(tracks: Tracks, study: Study) -> tuple[Units, Ints]:
    """A sentence is known in other rounds by its text, and by how often its document had that before."""
    slots, slot_of = np.unique(tracks.slot, return_inverse=True)
    rows = tracks.bank.trees.select("round", "document", "time", place="sentence")[slots]
    rows = rows.with_columns(text=tracks.texts.gather(slots).hash())
    item = pl.format("{} {}", "text", pl.int_range(pl.len()).over("round", "document", "text")).cast(pl.Categorical)
    units, unit_of = number_units("sentence", rows.with_columns(item=item), study)
    return units, unit_of[slot_of]
