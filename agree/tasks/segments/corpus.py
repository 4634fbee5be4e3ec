"""Tracks with their coders and documents, and the comparisons between them.

A slot is a document in a round. Each document is scored whole, and each count is then credited to the
stretch that holds its position, so that cutting it into blocks for an interval never changes a value.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from agree.core import limits
from agree.core.counts import Floats, Ints, Mask, edges_of, pairs_within
from agree.core.errors import AgreeError
from agree.tasks.common.pairing import cut
from agree.tasks.segments.segmentations import Axis, Tracks

# Twice the blocks of an interval, so that a few documents of unlike length still give even blocks.
STRETCHES = 20
# Farther than any move that the generalised Hamming distance would make.
_APART = 5


@dataclass(frozen=True, eq=False)
class Board:
    """One entry for each track, in order of slot and then coder."""

    axis: Axis
    tracks: Tracks
    coder: Ints
    slot: Ints
    # The track's document is cut into `stretches` units, numbered from `first_unit`.
    first_unit: Ints
    stretches: Ints

    def take(self, tracks: Ints) -> "Board":
        columns = (column[tracks] for column in (self.coder, self.slot, self.first_unit, self.stretches))
        return Board(self.axis, self.tracks.take(tracks), *columns)

    @cached_property
    def in_frames(self) -> "Board":
        """Timed tokens as continuous time. The window then has its default length."""
        axis = replace(self.axis, noun="frame", in_frames=True, window=None)
        return replace(self, axis=axis, tracks=self.tracks.in_frames(axis.step))

    def all_pairs(self, chosen: Mask) -> tuple[Ints, Ints]:
        """Each two of the chosen tracks that share a slot."""
        tracks = np.flatnonzero(chosen)
        later = np.searchsorted(self.slot[tracks], self.slot[tracks], "right") - np.arange(len(tracks)) - 1
        check_work(2 * int(later @ self.tracks.segments[tracks]))
        firsts, seconds = pairs_within(self.slot[tracks])
        return tracks[firsts], tracks[seconds]


def check_work(segments: int) -> None:
    if segments > limits.COMPARED_SEGMENTS:
        raise AgreeError(
            f"Comparing each coder with each other means about {segments:,} segments; the limit is "
            f"{limits.COMPARED_SEGMENTS:,}. Score fewer documents or coders at a time."
        )


class Line:
    """Some tracks' documents laid end to end, too far apart for anything in one to reach the next.

    A key is a position on this line.
    """

    def __init__(self, board: Board, tracks: Ints) -> None:
        self.lengths = board.tracks.lengths[tracks]
        self.sizes = board.axis.sizes(self.lengths)
        self.offsets = edges_of(self.lengths + board.axis.near_miss + _APART)[:-1]
        # A cell is a stretch of one of the documents.
        self.track_of, index, self.starts, self.stops = cut(self.sizes, board.stretches[tracks])
        self.gaps = np.minimum(self.stops, self.lengths[self.track_of] - 1) - self.starts
        self.cuts = self.offsets[self.track_of] + self.starts
        self.units, self.row_of = np.unique(board.first_unit[tracks][self.track_of] + index, return_inverse=True)

    def keys(self, tracks: Tracks, positions: Ints) -> Ints:
        """`tracks` are those that the line was laid out for, or others of the same documents."""
        return positions + np.repeat(self.offsets, tracks.segments) if len(self.offsets) != 1 else positions

    def boundaries(self, tracks: Tracks) -> Ints:
        return self.keys(tracks, tracks.end)[tracks.is_boundary]

    def track_at(self, keys: Ints) -> Ints:
        return np.searchsorted(self.offsets, keys, "right") - 1

    def cell_at(self, keys: Ints) -> Ints:
        return np.searchsorted(self.cuts, keys) - 1

    def by_unit(self, cells: Floats | Ints) -> Floats:
        return np.bincount(self.row_of, cells, len(self.units)).astype(np.float64)

    def credit(self, keys: Ints, weights: Floats | Ints | Mask | None = None) -> Floats:
        """For each unit, the sum of the weights of the boundaries in it."""
        return np.bincount(self.row_of[self.cell_at(keys)], weights, len(self.units)).astype(np.float64)
