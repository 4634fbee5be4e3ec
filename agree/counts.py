"""Additive counts per unit: the common currency of measures and statistics."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]
Transform = Literal["atanh", "logit", "none"]

_DENSE_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class Counts:
    """Row `i` belongs to unit `units[i]` and equals `patterns[pattern_of[i]]`.

    Most units repeat one another's counts, so each distinct row is kept once. Units are numbered in
    reading order and ascend; one unit may have several rows until `per_unit` pools them.
    """

    patterns: sparse.csr_array
    pattern_of: Ints
    units: Ints
    # Patterns that are evidence of agreement; the others only feed a chance term. None means all.
    scored: Mask | None = None

    def __len__(self) -> int:
        return len(self.units)

    @property
    def width(self) -> int:
        return int(self.patterns.shape[1])

    @cached_property
    def frequencies(self) -> Ints:
        return np.bincount(self.pattern_of, minlength=self.patterns.shape[0])

    @cached_property
    def total(self) -> Floats:
        return self.weighted(self.frequencies[None]).ravel()

    @cached_property
    def scored_rows(self) -> Mask:
        return np.ones(len(self), bool) if self.scored is None else self.scored[self.pattern_of]

    @cached_property
    def _matrix(self) -> Floats | sparse.csr_array:
        small = self.patterns.shape[0] * self.width <= _DENSE_CELLS
        return self.patterns.toarray() if small else self.patterns

    def weighted(self, weights: Ints | Floats) -> Floats:
        """Sums of the patterns, one for each row of `weights`."""
        return np.asarray(weights.astype(np.float64) @ self._matrix)

    def dense(self, start: int, stop: int) -> Floats:
        rows = self._matrix[start:stop]
        return rows if isinstance(rows, np.ndarray) else rows.toarray()

    def grouped(self, group_of: Ints) -> "Counts":
        """Pool rows by group; the groups become the units."""
        groups, index = np.unique(group_of, return_inverse=True)
        members = cells(index, self.pattern_of, (len(groups), self.patterns.shape[0]))
        scored = None if self.scored is None else np.bincount(index, self.scored_rows) > 0
        return from_rows(members @ self.patterns, groups, scored)

    def per_unit(self) -> "Counts":
        return self if (self.units[1:] > self.units[:-1]).all() else self.grouped(self.units)

    def beside(self, other: "Counts") -> "Counts":
        """Each unit's counts followed by its counts in `other`, which has the same units."""
        first, pattern_of = distinct_codes(self.pattern_of * other.patterns.shape[0] + other.pattern_of)
        halves = [side.patterns[side.pattern_of[first]] for side in (self, other)]
        return Counts(sparse.hstack(halves, format="csr"), pattern_of, self.units)


def cells(rows: Ints, columns: Ints, shape: tuple[int, int], values: Floats | None = None) -> sparse.csr_array:
    """A sparse matrix that sums `values` (ones by default) in their cells."""
    return sparse.csr_array((np.ones(len(rows)) if values is None else values, (rows, columns)), shape=shape)


def side_by_side(*parts: Floats | Ints | Mask | sparse.csr_array) -> sparse.csr_array:
    """Single columns, and after them any sparse blocks."""
    columns = np.column_stack(
        [part for part in parts if isinstance(part, np.ndarray)] or [np.zeros((parts[0].shape[0], 0))]
    )
    blocks = [sparse.csr_array(columns.astype(np.float64)), *(p for p in parts if not isinstance(p, np.ndarray))]
    return sparse.hstack(blocks, format="csr") if len(blocks) > 1 else blocks[0]


def from_columns(units: Ints, *columns: Floats | Ints | sparse.csr_array) -> Counts:
    """Counts for units that seldom repeat one another."""
    return Counts(side_by_side(*columns), np.arange(len(units)), units)


def distinct_codes(codes: Ints | NDArray[np.uint64]) -> tuple[Ints, Ints]:
    """Where each distinct code first stands, and each code's number among those.

    Numbering by first appearance keeps seeded resamples the same whatever the labels are called.
    """
    if len(codes) and codes.max() < 4 * len(codes):
        index = codes.astype(np.intp, copy=False)
        first = np.full(index.max() + 1, len(codes))
        np.minimum.at(first, index, np.arange(len(codes)))
    else:
        _, first, index = np.unique(codes, return_index=True, return_inverse=True)
    order = np.argsort(first)
    number = np.empty_like(order)
    number[order] = np.arange(len(order))
    return first[order[first[order] < len(codes)]], number.take(index)


def from_rows(rows: sparse.csr_array, units: Ints, scored: Mask | None = None) -> Counts:
    """Counts from one row per unit, with identical rows merged by a 64-bit hash."""
    rows.sum_duplicates()
    rows.eliminate_zeros()
    mixed = _mix(_mix(rows.data.view(np.uint64)) + rows.indices.astype(np.uint64))
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed)])
    first, pattern_of = distinct_codes(np.diff(running[rows.indptr]))
    return Counts(rows[first], pattern_of, units, None if scored is None else scored[first])


def _mix(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(multiplier)
    return bits ^ (bits >> np.uint64(29))


def runs(starts: Ints, counts: Ints) -> Ints:
    """The ranges of these lengths from these starts, one after another."""
    return np.asarray(np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts))


def edges_of(counts: Ints) -> Ints:
    return np.concatenate([np.zeros(1, np.intp), np.cumsum(counts)])


def pairs_within(group: Ints) -> tuple[Ints, Ints]:
    """Each two indices of one group, the earlier first. The groups ascend."""
    index = np.arange(len(group))
    later = np.searchsorted(group, group, "right") - index - 1
    return np.repeat(index, later), runs(index + 1, later)
