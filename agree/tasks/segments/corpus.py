"""Every submission's segments with its coder and document, and the line on which documents are compared."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from agree.core.counts import Floats, Ints, Mask, edges_of
from agree.tasks.common.stretches import cut
from agree.tasks.segments.segmentations import Axis, Segmentations

# Farther than any move that the generalised Hamming distance would make.
_APART = 5


@dataclass(frozen=True, eq=False)
class SegmentCorpus:
    """One entry for each submission, in order of assignment and then coder."""

    axis: Axis
    segmentations: Segmentations
    coder: Ints
    assignment: Ints
    # The submission's document is cut into `stretches` units, numbered from `first_unit`.
    first_unit: Ints
    stretches: Ints

    def take(self, submissions: Ints) -> "SegmentCorpus":
        columns = (column[submissions] for column in (self.coder, self.assignment, self.first_unit, self.stretches))
        return SegmentCorpus(self.axis, self.segmentations.take(submissions), *columns)

    @cached_property
    def in_frames(self) -> "SegmentCorpus":
        """Timed tokens as continuous time. The window then has its default length."""
        axis = replace(self.axis, noun="frame", in_frames=True, window=None)
        return replace(self, axis=axis, segmentations=self.segmentations.in_frames(axis.step))


class DocumentLine:
    """Some submissions' documents laid end to end, too far apart for anything in one to reach the next.

    A key is a position on this line.
    """

    def __init__(self, corpus: SegmentCorpus, submissions: Ints) -> None:
        self.lengths = corpus.segmentations.lengths[submissions]
        self.sizes = corpus.axis.sizes(self.lengths)
        self.offsets = edges_of(self.lengths + corpus.axis.near_miss + _APART)[:-1]
        # A cell is a stretch of one of the documents.
        self.submission_of, index, self.starts, self.stops = cut(self.sizes, corpus.stretches[submissions])
        self.gaps = np.minimum(self.stops, self.lengths[self.submission_of] - 1) - self.starts
        self.cuts = self.offsets[self.submission_of] + self.starts
        self.units, self.row_of = np.unique(
            corpus.first_unit[submissions][self.submission_of] + index, return_inverse=True
        )

    def keys(self, segmentations: Segmentations, positions: Ints) -> Ints:
        """`segmentations` are those that the line was laid out for, or others of the same documents."""
        return positions + np.repeat(self.offsets, segmentations.counts) if len(self.offsets) != 1 else positions

    def boundaries(self, segmentations: Segmentations) -> Ints:
        return self.keys(segmentations, segmentations.end)[segmentations.is_boundary]

    def submission_at(self, keys: Ints) -> Ints:
        return np.searchsorted(self.offsets, keys, "right") - 1

    def cell_at(self, keys: Ints) -> Ints:
        return np.searchsorted(self.cuts, keys) - 1

    def by_unit(self, cells: Floats | Ints) -> Floats:
        return np.bincount(self.row_of, cells, len(self.units)).astype(np.float64)

    def credit(self, keys: Ints, weights: Floats | Ints | Mask | None = None) -> Floats:
        """For each unit, the sum of the weights of the boundaries in it."""
        return np.bincount(self.row_of[self.cell_at(keys)], weights, len(self.units)).astype(np.float64)
