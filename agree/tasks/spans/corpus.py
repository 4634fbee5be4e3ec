"""Each coder's spans on each document. A track is one coder in one slot.

Each document is scored whole, and each count is then credited to the stretch in which its span starts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from agree.core import limits
from agree.core.counts import Ints, Mask, edges_of, pairs_within, runs
from agree.core.errors import AgreeError
from agree.tasks.spans.texts import Texts

NO_VALUE = "(no value)"


def _ranks(*keys: Ints) -> Ints:
    """Equal for equal rows, and rising with the first key, then the next."""
    order = np.lexsort(keys[::-1])
    ranks = np.zeros(len(order), np.intp)
    ranks[order[1:]] = np.cumsum(np.any([np.diff(key[order]) != 0 for key in keys], axis=0))
    return ranks


@dataclass(frozen=True, eq=False)
class Fragments:
    """The parts of spans, each span's together and in order. `span` rises."""

    span: Ints
    track: Ints
    start: Ints
    end: Ints
    label: Ints

    def trimmed(self, texts: Texts, slot: Ints, characters: str) -> "Fragments":
        """One that consists of nothing else stays as it is."""
        kept, origin = np.flatnonzero(~texts.made_of(characters)), texts.offsets[slot[self.track]]
        first, stop = (np.searchsorted(kept, origin + edge) for edge in (self.start, self.end))
        kept, has_more = np.append(kept, 0), first < stop
        start, end = kept[first] - origin, kept[stop - 1] + 1 - origin
        return replace(self, start=np.where(has_more, start, self.start), end=np.where(has_more, end, self.end))


@dataclass(frozen=True, eq=False)
class Spans:
    """In order of track, start and end. A track's identical spans stand once."""

    fragments: Fragments
    track: Ints
    start: Ints
    end: Ints
    label: Ints
    # Equal for the same fragments; and for the same fragments and label.
    extent: Ints
    identity: Ints
    first_part: Ints
    parts: Ints

    @staticmethod
    def of(fragments: Fragments) -> "Spans":
        first = np.flatnonzero(np.diff(fragments.span, prepend=-1))
        parts = np.diff(first, append=len(fragments.span))
        track, start, label = (own[first] for own in (fragments.track, fragments.start, fragments.label))
        end = np.maximum.reduceat(fragments.end, first) if len(first) else first
        shapes: dict[bytes, int] = {}
        shape = np.zeros(len(first), np.intp)
        for index in np.flatnonzero(parts > 1).tolist():
            own = slice(first[index], first[index] + parts[index])
            shape[index] = shapes.setdefault(
                fragments.start[own].tobytes() + fragments.end[own].tobytes(), len(shapes) + 1
            )
        shape = np.append(0, np.argsort(np.argsort(np.array(list(shapes), object))) + 1)[shape]
        extent = _ranks(start, end, shape)
        identity = np.unique(extent * (label.max(initial=0) + 1) + label, return_inverse=True)[1]
        kept = np.unique(track * len(first) + identity, return_index=True)[1]
        return Spans(fragments, *(own[kept] for own in (track, start, end, label, extent, identity, first, parts)))

    def pieces(self, span: int) -> list[tuple[int, int]]:
        own = slice(self.first_part[span], self.first_part[span] + self.parts[span])
        return list(zip(self.fragments.start[own].tolist(), self.fragments.end[own].tolist(), strict=True))

    def overlap(self, ours: Ints, theirs: Ints) -> Mask:
        """For spans whose hulls overlap: whether any of their fragments do."""
        found = np.ones(len(ours), bool)
        for index in np.flatnonzero(self.parts[ours] * self.parts[theirs] > 1).tolist():
            pairs = ((a, b) for a in self.pieces(ours[index]) for b in self.pieces(theirs[index]))
            found[index] = any(max(a[0], b[0]) < min(max(a[1], a[0] + 1), max(b[1], b[0] + 1)) for a, b in pairs)
        return found

    def close(self, ours: Ints, theirs: Ints, tolerance: int) -> Mask:
        return np.asarray(np.maximum(*(np.abs(own[ours] - own[theirs]) for own in (self.start, self.end))) <= tolerance)


@dataclass(frozen=True, eq=False)
class Board:
    texts: Texts
    labels: Sequence[str]
    coders: Sequence[str]
    spans: Spans
    # How far apart in time two edges may be and still be the same.
    tolerance: int
    seed: int
    # For each track. Its document is cut into `stretches` units, numbered from `first_unit`, that cover `extent`.
    coder: Ints
    slot: Ints
    first_unit: Ints
    stretches: Ints
    extent: Ints

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.spans.track, minlength=len(self.coder))

    @cached_property
    def edges(self) -> Ints:
        return edges_of(self.sizes)

    @cached_property
    def unit(self) -> Ints:
        """For each span."""
        track = self.spans.track
        stretch = self.spans.start * self.stretches[track] // np.maximum(self.extent[track], 1)
        return np.asarray(self.first_unit[track] + np.minimum(stretch, self.stretches[track] - 1))

    def spans_of(self, tracks: Ints) -> Ints:
        return runs(self.edges[tracks], self.sizes[tracks])

    def units_of(self, tracks: Ints) -> Ints:
        first, one = np.unique(self.first_unit[tracks], return_index=True)
        return runs(first, self.stretches[tracks[one]])

    def trimmed(self, characters: str) -> "Board":
        if characters not in self._trimmed:
            spans = Spans.of(self.spans.fragments.trimmed(self.texts, self.slot, characters))
            self._trimmed[characters] = replace(self, spans=spans)
        return self._trimmed[characters]

    @cached_property
    def _trimmed(self) -> dict[str, "Board"]:
        return {}

    def all_pairs(self, tracks: Ints) -> tuple[Ints, Ints]:
        """Each two of these tracks that share a slot."""
        colleagues = np.bincount(self.slot[tracks])[self.slot[tracks]] - 1
        check_work(int(colleagues @ (self.sizes[tracks] + 1)))
        firsts, seconds = pairs_within(self.slot[tracks])
        return tracks[firsts], tracks[seconds]


def check_work(spans: int) -> None:
    if spans > limits.COMPARED_SPANS:
        raise AgreeError(
            f"Comparing each coder with each other means about {spans:,} spans or overlaps; the limit is "
            f"{limits.COMPARED_SPANS:,}. Score fewer documents or coders at a time."
        )
