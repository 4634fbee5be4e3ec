"""Pairs of submissions, in the form that the measures count. They serve a pair, a pool of pairs and a group."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from agree.core.counts import Ints, Mask, edges_of
from agree.core.study import NOTHING_MARKED
from agree.tasks.common.units import by_part
from agree.tasks.common.views import SubmissionPairs
from agree.tasks.spans.corpus import SpanCorpus
from agree.tasks.spans.matching import ALONE, BOUNDARY, PairedSpans, Pairing, pair_up, same_spans


@dataclass(frozen=True, eq=False)
class SpanPairs(SubmissionPairs):
    """There is no raw agreement, as nothing counts the spans that nobody marked."""

    corpus: SpanCorpus

    label = None

    @property
    def pairs(self) -> "SpanPairs":
        return self

    @cached_property
    def sides(self) -> tuple[PairedSpans, PairedSpans]:
        corpus = self.corpus
        origins = edges_of(corpus.texts.lengths[corpus.assignment[self.firsts]] + corpus.tolerance + 2)
        owners = [np.repeat(np.arange(len(own)), corpus.sizes[own]) for own in (self.firsts, self.seconds)]
        return (
            PairedSpans(corpus.spans_of(self.firsts), owners[0], origins[owners[0]]),
            PairedSpans(corpus.spans_of(self.seconds), owners[1], origins[owners[1]]),
        )

    @cached_property
    def units(self) -> Ints:
        return self.corpus.units_of(self.firsts)

    @cached_property
    def rows(self) -> list[Ints]:
        """For each side's spans, their place among the units."""
        return [np.searchsorted(self.units, self.corpus.unit[side.span]) for side in self.sides]

    @cached_property
    def depth(self) -> float:
        """How many pairs the average span is in. More pairs are little more evidence."""
        assignments, pairs = np.unique(self.corpus.assignment[self.firsts], return_counts=True)
        weights = self.corpus.sizes[self.firsts] + self.corpus.sizes[self.seconds]
        once = weights / pairs[np.searchsorted(assignments, self.corpus.assignment[self.firsts])]
        return float(weights.sum() / once.sum()) if weights.any() else 1.0

    @cached_property
    def same(self) -> Ints:
        return same_spans(self.corpus, *self.sides)

    @cached_property
    def pairing(self) -> Pairing:
        return pair_up(self.corpus, self.sides, self.same)

    @cached_property
    def exact(self) -> list[Mask]:
        return [np.bincount(own, minlength=len(side.span)) > 0 for own, side in zip(self.same, self.sides, strict=True)]

    @cached_property
    def overlapped(self) -> list[Mask]:
        return [own <= BOUNDARY for own in self.pairing.outcomes]

    @property
    def chosen(self) -> list[Ints | slice]:
        return [slice(None)] * 2

    @cached_property
    def by_label(self) -> list[list[Ints]]:
        return [by_part(self.corpus.spans.label[side.span], len(self.corpus.labels)) for side in self.sides]

    def of_label(self, label: str) -> "SpanLabelPairs":
        return SpanLabelPairs(self, self.corpus.labels.index(label))

    def confusions(self) -> list[tuple[str, str, int]]:
        """Spans that overlap and have one label count as agreeing here, whatever their edges."""
        names, pairing = [*self.corpus.labels, NOTHING_MARKED], self.pairing
        labels = [self.corpus.spans.label[side.span] for side in self.sides]
        alone = [own[outcome == ALONE] for own, outcome in zip(labels, pairing.outcomes, strict=True)]
        nothing = [np.full(len(own), len(names) - 1) for own in alone]
        first = np.concatenate([labels[0][pairing.pairs[0]], alone[0], nothing[1]])
        second = np.concatenate([labels[1][pairing.pairs[1]], nothing[0], alone[1]])
        return self.tally(names, first, second)

    def label_counts(self) -> dict[str, int]:
        labels, names = self.corpus.spans.label[self.corpus.spans_of(self.labellers)], self.corpus.labels
        return dict(zip(names, np.bincount(labels, minlength=len(names)).tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class SpanLabelPairs:
    """The spans of one label."""

    pairs: SpanPairs
    label: int
    found: dict[object, Any] = field(default_factory=dict, init=False)

    raw_agreement = None

    @property
    def chosen(self) -> list[Ints | slice]:
        return [own[self.label] for own in self.pairs.by_label]


SpanView = SpanPairs | SpanLabelPairs
