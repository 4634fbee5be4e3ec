"""Additive counts per unit: the common currency of measures and statistics."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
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
        groups, index = numbered(group_of)
        members = bags(index, self.pattern_of, groups, self.patterns.shape[0])
        scored = None if self.scored is None else members.patterns @ self.scored > 0
        sums = from_rows(members.patterns @ self.patterns, np.arange(members.patterns.shape[0]), scored)
        return Counts(sums.patterns, sums.pattern_of[members.pattern_of], groups, sums.scored)

    def per_unit(self) -> "Counts":
        return self if (self.units[1:] > self.units[:-1]).all() else self.grouped(self.units)

    def beside(self, other: "Counts") -> "Counts":
        """Each unit's counts followed by its counts in `other`, which has the same units."""
        first, pattern_of = distinct_codes(self.pattern_of * other.patterns.shape[0] + other.pattern_of)
        halves = [side.patterns[side.pattern_of[first]] for side in (self, other)]
        return Counts(sparse.hstack(halves, format="csr"), pattern_of, self.units)


def cells(rows: Ints, columns: Ints, shape: tuple[int, int], values: Floats | None = None) -> sparse.csr_array:
    """A sparse matrix that sums `values` (ones by default) in their cells."""
    if values is None and 0 < 4 * shape[0] * shape[1] < len(rows):
        # With few cells, counting beats the sort that summing duplicates takes.
        counted = np.bincount(np.ravel_multi_index((rows, columns), shape), minlength=shape[0] * shape[1])
        return sparse.csr_array(counted.reshape(shape).astype(np.float64))
    return sparse.csr_array((np.ones(len(rows)) if values is None else values, (rows, columns)), shape=shape)


def overlaps(rows: sparse.csr_array, others: sparse.csr_array) -> Iterator[tuple[int, Floats]]:
    """`rows @ others.T` a few rows at a time, each with its first row's number. A crowd's would not fit in memory."""
    step, columns = max(1, _DENSE_CELLS // max(others.shape[0], 1)), sparse.csr_array(others.T)
    for start in range(0, rows.shape[0], step):
        yield start, (rows[start : start + step] @ columns).toarray()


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


def _is_dense(codes: Ints | Hashes) -> bool:
    """Whether a table with a place for every code beats sorting."""
    return bool(len(codes) and codes.min() >= 0 and codes.max() < 4 * len(codes))


def _table_places(codes: Ints | Hashes) -> Ints:
    """Small numbers that are equal where the codes are. Only the codes that lose their place to another are sorted."""
    size = len(codes) | 1
    place, table = (codes % size).astype(np.intp), np.empty(size, codes.dtype)
    table[place] = codes
    ousted = np.flatnonzero(table.take(place) != codes)
    place[ousted] = size + np.unique(codes[ousted], return_inverse=True)[1]
    return place


def numbered(codes: Ints) -> tuple[Ints, Ints]:
    """The distinct codes in order, and each code's place among them."""
    if not _is_dense(codes):
        return np.unique(codes, return_inverse=True)
    seen = np.zeros(int(codes.max()) + 1, bool)
    seen[codes] = True
    present, place = np.flatnonzero(seen), np.empty(len(seen), np.intp)
    place[present] = np.arange(len(present))
    return present, place.take(codes)


def distinct_codes(codes: Ints | Hashes) -> tuple[Ints, Ints]:
    """Where each distinct code first stands, and each code's number among those.

    Numbering by first appearance keeps seeded resamples the same whatever the labels are called.
    """
    index = codes.astype(np.intp, copy=False) if _is_dense(codes) else _table_places(codes)
    first = np.full(index.max(initial=-1) + 1, len(codes))
    np.minimum.at(first, index, np.arange(len(codes)))
    present = np.flatnonzero(first < len(codes))
    order, number = present[np.argsort(first[present])], np.empty_like(first)
    number[order] = np.arange(len(order))
    return first[order], number.take(index)


def bag_hashes(owner: Ints, member: Ints, owners: int) -> Hashes:
    """64 bits for each owner, which depend on its members and not on their order."""
    # Random bits, since mixing small numbers leaves some that are multiples of others.
    bits, hashes = np.random.PCG64(0).random_raw(int(member.max(initial=0)) + 1), np.zeros(owners, np.uint64)
    np.add.at(hashes, owner, bits.take(member))
    return hashes


def bags(owner: Ints, member: Ints, units: Ints, width: int) -> Counts:
    """How often each owner has each member. `units` are the owners'. Only the distinct rows are ever built."""
    first, pattern_of = distinct_codes(bag_hashes(owner, member, len(units)))
    is_first = np.zeros(len(units), bool)
    is_first[first] = True
    kept = np.flatnonzero(is_first.take(owner))
    return Counts(cells(pattern_of[owner[kept]], member[kept], (len(first), width)), pattern_of, units)


def from_rows(rows: sparse.csr_array, units: Ints, scored: Mask | None = None) -> Counts:
    """Counts from one row per unit, with identical rows merged by a 64-bit hash."""
    rows.sum_duplicates()
    rows.eliminate_zeros()
    mixed = _mix(_mix(rows.data.view(np.uint64)) + rows.indices.astype(np.uint64))
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed)])
    first, pattern_of = distinct_codes(np.diff(running[rows.indptr]))
    return Counts(rows[first], pattern_of, units, None if scored is None else scored[first])


def _mix(bits: Hashes) -> Hashes:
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
