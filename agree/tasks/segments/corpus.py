"""Every submission's segments with its coder and document, and documents joined so as to compare them all at once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from agree.core.counts import Floats, Ints, edges_of
from agree.tasks.common.stretches import cut
from agree.tasks.segments.segmentations import PositionAxis, Segmentations

# The extra positions between joined documents: more than any move that the generalised Hamming distance would make.
_DOCUMENT_SPACING = 5


@dataclass(frozen=True, eq=False)
class SegmentCorpus:
    """One entry for each submission, in order of assignment and then coder."""

    axis: PositionAxis
    segmentations: Segmentations
    coder: Ints
    assignment: Ints
    # The submission's document is cut into `stretches` units, numbered from `first_unit`.
    first_unit: Ints
    stretches: Ints

    def take(self, submissions: Ints) -> "SegmentCorpus":
        columns = (column[submissions] for column in (self.coder, self.assignment, self.first_unit, self.stretches))
        return SegmentCorpus(self.axis, self.segmentations.take(submissions), *columns)

    def total_gaps(self, submissions: Ints) -> int:
        """Count the gaps in these submissions' documents, taking each assignment once."""
        one_each = submissions[np.unique(self.assignment[submissions], return_index=True)[1]]
        return int((self.segmentations.lengths[one_each] - 1).sum())

    @cached_property
    def in_frames(self) -> "SegmentCorpus":
        """Timed tokens as continuous time. The window then has its default length."""
        axis = replace(self.axis, noun="frame", window=None)
        return replace(self, axis=axis, segmentations=self.segmentations.in_frames(axis.step))


class JoinedDocuments:
    """Some submissions' documents laid end to end, too far apart for anything in one to reach the next.

    A key is a position in the joined documents: the position in one document plus that document's offset.
    """

    def __init__(self, corpus: SegmentCorpus, submissions: Ints) -> None:
        # For each document.
        self.lengths = corpus.segmentations.lengths[submissions]
        self.sizes = corpus.axis.sizes(self.lengths)
        self.offsets = edges_of(self.lengths + corpus.axis.near_miss + _DOCUMENT_SPACING)[:-1]
        # For each stretch of a document. `units` has the distinct units, and `unit_row` each stretch's index in them.
        self.document_of, number, self.starts, self.stops = cut(self.sizes, corpus.stretches[submissions])
        self.gaps = np.minimum(self.stops, self.lengths[self.document_of] - 1) - self.starts
        self.start_keys = self.offsets[self.document_of] + self.starts
        unit = corpus.first_unit[submissions][self.document_of] + number
        self.units, self.unit_row = np.unique(unit, return_inverse=True)

    def keys(self, segmentations: Segmentations, positions: Ints) -> Ints:
        """Turn a position for each segment into a key. `segmentations` has one submission, by anyone, per document."""
        return positions + np.repeat(self.offsets, segmentations.counts) if len(self.offsets) != 1 else positions

    def boundaries(self, segmentations: Segmentations) -> Ints:
        return self.keys(segmentations, segmentations.end)[segmentations.is_boundary]

    def document_at(self, keys: Ints) -> Ints:
        return np.searchsorted(self.offsets, keys, "right") - 1

    def stretch_at(self, keys: Ints) -> Ints:
        return np.searchsorted(self.start_keys, keys) - 1

    def sum_by_unit(self, by_stretch: Floats | Ints) -> Floats:
        return np.bincount(self.unit_row, by_stretch, len(self.units)).astype(np.float64)

    def count_by_unit(self, keys: Ints, weights: Floats | Ints | None = None) -> Floats:
        return np.bincount(self.unit_row[self.stretch_at(keys)], weights, len(self.units)).astype(np.float64)
