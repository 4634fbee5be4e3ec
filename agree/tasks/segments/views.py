"""Pairs of submissions, in the form that the measures count. They serve a pair, a pool of pairs and a group."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from agree.core.counts import Floats, Ints
from agree.tasks.common.views import SubmissionPairs
from agree.tasks.segments.corpus import DocumentLine, SegmentCorpus
from agree.tasks.segments.edits import Edits, align, without_shared
from agree.tasks.segments.segmentations import NO_LABEL, Segmentations

UNLABELLED = "(no label)"


@dataclass(frozen=True, eq=False)
class Overlay:
    """Both sides' labels, on pieces cut wherever either changes."""

    keys: Ints
    lengths: Ints
    first: Ints
    second: Ints


@dataclass(frozen=True, eq=False)
class SegmentPairs(SubmissionPairs):
    corpus: SegmentCorpus
    # The gaps that a total is scaled to, when they are not those of the documents here.
    full_extent: int | None = None

    @cached_property
    def line(self) -> DocumentLine:
        return DocumentLine(self.corpus, self.firsts)

    @cached_property
    def sides(self) -> tuple[Segmentations, Segmentations]:
        return self.corpus.segmentations.take(self.firsts), self.corpus.segmentations.take(self.seconds)

    @cached_property
    def boundaries(self) -> tuple[Ints, Ints]:
        first, second = (self.line.boundaries(side.distinct) for side in self.sides)
        return first, second

    @cached_property
    def unshared(self) -> tuple[Ints, Ints]:
        """Each side's boundaries in gaps where the other has none."""
        return without_shared(*self.boundaries)[1:]

    @cached_property
    def assignment_gaps(self) -> int:
        """The gaps of the documents, each counted once."""
        return int((self.line.lengths - 1)[np.unique(self.corpus.assignment[self.firsts], return_index=True)[1]].sum())

    @cached_property
    def depth(self) -> float:
        """How many pairs the average gap has. More pairs are little more evidence."""
        return max(1.0, float(self.line.gaps.sum()) / max(self.assignment_gaps, 1))

    @cached_property
    def in_frames(self) -> "SegmentPairs":
        return replace(self, corpus=self.corpus.in_frames)

    @cached_property
    def edits(self) -> Edits:
        axis, types = self.corpus.axis, [side.distinct.types[side.distinct.is_boundary] for side in self.sides]
        return align(self.boundaries[0], types[0], self.boundaries[1], types[1], axis.near_miss, axis.type_values)

    @cached_property
    def types_used(self) -> Ints:
        """For each pair, 1 under each type that either side has."""
        used = np.zeros(len(self.firsts), np.intp)
        for side in self.sides if len(self.firsts) else ():
            used |= np.bitwise_or.reduceat(side.types * side.is_boundary, side.edges[:-1])
        return used[:, None] >> np.arange(len(self.corpus.axis.type_values)) & 1

    @cached_property
    def edit_costs(self) -> tuple[Ints, Floats]:
        """Where each edit lies, and what it costs."""
        edits, values = self.edits, np.array(self.corpus.axis.type_values)
        costs = [np.abs(edits.near[0] - edits.near[1]) / self.corpus.axis.near_miss]
        if len(edits.substituted):
            used = self.types_used[self.line.submission_at(edits.substituted)] > 0
            spread = np.where(used, values, values[0]).max(axis=1) - np.where(used, values, values[-1]).min(axis=1)
            costs.append(edits.type_gaps / (spread + 1))
        costs.append(np.ones(len(edits.only_first) + len(edits.only_second)))
        keys = [edits.near.min(axis=0), edits.substituted, edits.only_first, edits.only_second]
        return np.concatenate(keys), np.concatenate(costs)

    @property
    def raw_agreement(self) -> float | None:
        """Boundary similarity."""
        costs = self.edit_costs[1]
        pairs = len(costs) + len(self.edits.matched)
        return 1 - float(costs.sum()) / pairs if pairs else None

    @cached_property
    def overlay(self) -> Overlay:
        # A frame has the label of the segment that it ends in.
        ends = [self.line.keys(side, side.end - self.corpus.axis.in_frames) for side in self.sides]
        stops = self.line.offsets[self.line.submission_of] + self.line.stops
        keys = np.setdiff1d(np.concatenate([*ends, stops]), self.line.offsets)
        lengths = keys - np.maximum(np.append(0, keys[:-1]), self.line.offsets[self.line.submission_at(keys)])
        first, second = (side.label[np.searchsorted(own, keys)] for side, own in zip(self.sides, ends, strict=True))
        return Overlay(keys, lengths, first, second)

    def of_label(self, label: str) -> "SegmentLabelPairs":
        return SegmentLabelPairs(self, self.corpus.axis.labels.index(label))

    def confusions(self) -> list[tuple[str, str, int]]:
        names = [*self.corpus.axis.labels, UNLABELLED]
        if len(names) == 1:
            return []
        first, second = (side % len(names) for side in (self.overlay.first, self.overlay.second))
        return self.tally(names, first, second, self.overlay.lengths)

    def label_counts(self) -> dict[str, int]:
        labels, names = self.corpus.segmentations.take(self.labellers).label, self.corpus.axis.labels
        return dict(zip(names, np.bincount(labels[labels != NO_LABEL], minlength=len(names)).tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class SegmentLabelPairs:
    """One label against the rest."""

    pairs: SegmentPairs
    label: int

    @cached_property
    def covered(self) -> tuple[Floats, Floats, Floats]:
        """For each unit, the positions under the label on both sides, on the first and on the second."""
        overlay, line = self.pairs.overlay, self.pairs.line
        rows = np.flatnonzero((overlay.first == self.label) | (overlay.second == self.label))
        first, second = overlay.first[rows] == self.label, overlay.second[rows] == self.label
        both, ours, theirs = (
            line.credit(overlay.keys[rows], overlay.lengths[rows] * side) for side in (first & second, first, second)
        )
        return both, ours, theirs

    @property
    def raw_agreement(self) -> float | None:
        both, first, second = (float(column.sum()) for column in self.covered)
        return 2 * both / (first + second) if first + second else None
