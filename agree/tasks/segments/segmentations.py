"""Segmentations as arrays. A submission is one coder's segments of one document.

A document of N positions has N - 1 gaps, and the boundary at p lies in the gap after its p-th position.
In continuous time each frame is a gap, so a boundary at t is at floor(t / step) + 1.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from agree.core.counts import Ints, Mask, edges_of, runs

MICROSECONDS = 1_000_000
NO_LABEL = -1


@dataclass(frozen=True)
class Axis:
    """What a question's positions are, and how its boundaries are compared."""

    noun: str
    in_frames: bool
    # Both in microseconds.
    step: int
    tolerance: int | None
    near_miss: int
    window: int | None
    # The value of the type that each bit of `Segmentations.types` stands for, ascending.
    type_values: tuple[int, ...]
    labels: tuple[str, ...]
    seed: int

    def sizes(self, lengths: Ints) -> Ints:
        """Documents' lengths in tokens or frames."""
        return lengths - self.in_frames


@dataclass(frozen=True, eq=False)
class Segmentations:
    """A row for each segment. Submission `i` has the rows from `edges[i]` to `edges[i + 1]`.

    A submission's last segment ends with the document, at no boundary.
    """

    edges: Ints
    end: Ints
    # One bit for each type of the boundary at the segment's end.
    types: Ints
    pause: Mask
    label: Ints
    # When the segment ends, in microseconds from the document's start, if that is known.
    time: Ints | None

    def __len__(self) -> int:
        return len(self.edges) - 1

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.edges)

    @cached_property
    def lengths(self) -> Ints:
        return self.end[self.edges[1:] - 1]

    @cached_property
    def submission_of(self) -> Ints:
        return np.repeat(np.arange(len(self)), self.counts)

    @cached_property
    def is_boundary(self) -> Mask:
        inner = np.ones(len(self.end), bool)
        inner[self.edges[1:] - 1] = False
        return inner

    def starts_of(self, ends: Ints) -> Ints:
        starts = np.roll(ends, 1)
        starts[self.edges[:-1]] = 0
        return starts

    def rows(self, rows: Ints | slice, edges: Ints) -> "Segmentations":
        time = None if self.time is None else self.time[rows]
        return Segmentations(edges, self.end[rows], self.types[rows], self.pause[rows], self.label[rows], time)

    def take(self, submissions: Ints) -> "Segmentations":
        counts = self.counts[submissions]
        if len(submissions) and (np.diff(submissions) == 1).all():
            return self.rows(slice(self.edges[submissions[0]], self.edges[submissions[-1] + 1]), edges_of(counts))
        return self.rows(runs(self.edges[submissions], counts), edges_of(counts))

    def only(self, kept: Mask) -> "Segmentations":
        """Each segment that goes joins the next."""
        rows = np.flatnonzero(kept)
        return self.rows(rows, np.searchsorted(rows, self.edges))

    def followed_by(self, other: "Segmentations") -> "Segmentations":
        time = None if self.time is None or other.time is None else np.concatenate([self.time, other.time])
        return Segmentations(
            np.concatenate([self.edges, other.edges[1:] + self.edges[-1]]),
            np.concatenate([self.end, other.end]),
            np.concatenate([self.types, other.types]),
            np.concatenate([self.pause, other.pause]),
            np.concatenate([self.label, other.label]),
            time,
        )

    @cached_property
    def distinct(self) -> "Segmentations":
        """Without segments that start and end in one frame."""
        kept = self.end > self.starts_of(self.end)
        if kept.all():
            return self
        return replace(self.only(kept), types=np.bitwise_or.reduceat(self.types, np.flatnonzero(kept)))

    def in_frames(self, step: int) -> "Segmentations":
        """The same segments by their times."""
        assert self.time is not None
        end = np.where(self.is_boundary, self.time // step + 1, -(-self.time // step) + 1)
        return replace(self, end=np.maximum(end, 1) + ~self.is_boundary * (self.time == 0))
