"""Pairs of tracks, in the form that the measures count. A pair of coders, a pool of pairs and a group are all this."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from agree.core.counts import Ints, Mask, edges_of
from agree.core.study import NOTHING_MARKED
from agree.tasks.common.pairing import TrackPairs
from agree.tasks.common.sample import by_part
from agree.tasks.spans.corpus import Board
from agree.tasks.spans.matching import ALONE, BOUNDARY, Pairing, Side, pair_up, same_spans


@dataclass(frozen=True, eq=False)
class Matchups(TrackPairs):
    board: Board
    firsts: Ints
    seconds: Ints
    found: dict[object, Any] = field(default_factory=dict, init=False)

    # There is no count of the spans that nobody marked.
    raw_agreement = None
    label = None

    @property
    def matchups(self) -> "Matchups":
        return self

    @cached_property
    def sides(self) -> tuple[Side, Side]:
        board = self.board
        origins = edges_of(board.texts.lengths[board.slot[self.firsts]] + board.tolerance + 2)
        owners = [np.repeat(np.arange(len(own)), board.sizes[own]) for own in (self.firsts, self.seconds)]
        return (
            Side(board.spans_of(self.firsts), owners[0], origins[owners[0]]),
            Side(board.spans_of(self.seconds), owners[1], origins[owners[1]]),
        )

    @cached_property
    def units(self) -> Ints:
        return self.board.units_of(self.firsts)

    @cached_property
    def rows(self) -> list[Ints]:
        """For each side's spans, their place among the units."""
        return [np.searchsorted(self.units, self.board.unit[side.span]) for side in self.sides]

    @cached_property
    def depth(self) -> float:
        """How many pairs the average span is in. More pairs are little more evidence."""
        slots, pairs = np.unique(self.board.slot[self.firsts], return_counts=True)
        weights = self.board.sizes[self.firsts] + self.board.sizes[self.seconds]
        once = weights / pairs[np.searchsorted(slots, self.board.slot[self.firsts])]
        return float(weights.sum() / once.sum()) if weights.any() else 1.0

    @cached_property
    def same(self) -> Ints:
        return same_spans(self.board, *self.sides)

    @cached_property
    def pairing(self) -> Pairing:
        return pair_up(self.board, self.sides, self.same)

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
        return [by_part(self.board.spans.label[side.span], len(self.board.labels)) for side in self.sides]

    def of_label(self, label: str) -> "LabelMatchups":
        return LabelMatchups(self, self.board.labels.index(label))

    def confusions(self) -> list[tuple[str, str, int]]:
        """Spans that overlap and have one label count as agreeing here, whatever their edges."""
        names, pairing = [*self.board.labels, NOTHING_MARKED], self.pairing
        labels = [self.board.spans.label[side.span] for side in self.sides]
        alone = [own[outcome == ALONE] for own, outcome in zip(labels, pairing.outcomes, strict=True)]
        nothing = [np.full(len(own), len(names) - 1) for own in alone]
        first = np.concatenate([labels[0][pairing.pairs[0]], alone[0], nothing[1]])
        second = np.concatenate([labels[1][pairing.pairs[1]], nothing[0], alone[1]])
        return self.tally(names, first, second)

    def label_counts(self) -> dict[str, int]:
        labels, names = self.board.spans.label[self.board.spans_of(self.labellers)], self.board.labels
        return dict(zip(names, np.bincount(labels, minlength=len(names)).tolist(), strict=True))


class Group(Matchups):
    """Every pair of some coders, with neither side a reference."""

    symmetric = True


@dataclass(frozen=True, eq=False)
class LabelMatchups:
    """The spans of one label."""

    matchups: Matchups
    label: int
    found: dict[object, Any] = field(default_factory=dict, init=False)

    raw_agreement = None

    @property
    def chosen(self) -> list[Ints | slice]:
        return [own[self.label] for own in self.matchups.by_label]


SpanView = Matchups | LabelMatchups
