"""Each coder's spans on each document. A submission is one coder in one assignment.

Each document is scored whole, and each count is then credited to the stretch in which its span starts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from agree.core import limits
from agree.core.counts import Ints, Mask, edges_of, runs
from agree.tasks.common.document_sample import check_work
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
    submission: Ints
    start: Ints
    end: Ints
    label: Ints

    def trimmed(self, texts: Texts, assignment: Ints, characters: str) -> "Fragments":
        """One that consists of nothing else stays as it is."""
        kept, origin = np.flatnonzero(~texts.made_of(characters)), texts.offsets[assignment[self.submission]]
        first, stop = (np.searchsorted(kept, origin + edge) for edge in (self.start, self.end))
        kept, has_more = np.append(kept, 0), first < stop
        start, end = kept[first] - origin, kept[stop - 1] + 1 - origin
        return replace(self, start=np.where(has_more, start, self.start), end=np.where(has_more, end, self.end))


@dataclass(frozen=True, eq=False)
class Spans:
    """In order of submission, start and end. A submission's identical spans stand once."""

    fragments: Fragments
    submission: Ints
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
        submission, start, label = (own[first] for own in (fragments.submission, fragments.start, fragments.label))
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
        kept = np.unique(submission * len(first) + identity, return_index=True)[1]
        return Spans(fragments, *(own[kept] for own in (submission, start, end, label, extent, identity, first, parts)))

    def ranges(self, span: int) -> list[tuple[int, int]]:
        own = slice(self.first_part[span], self.first_part[span] + self.parts[span])
        return list(zip(self.fragments.start[own].tolist(), self.fragments.end[own].tolist(), strict=True))

    def overlap(self, ours: Ints, theirs: Ints) -> Mask:
        """For spans whose hulls overlap: whether any of their fragments do."""
        found = np.ones(len(ours), bool)
        for index in np.flatnonzero(self.parts[ours] * self.parts[theirs] > 1).tolist():
            pairs = ((a, b) for a in self.ranges(ours[index]) for b in self.ranges(theirs[index]))
            found[index] = any(max(a[0], b[0]) < min(max(a[1], a[0] + 1), max(b[1], b[0] + 1)) for a, b in pairs)
        return found

    def close(self, ours: Ints, theirs: Ints, tolerance: int) -> Mask:
        return np.asarray(np.maximum(*(np.abs(own[ours] - own[theirs]) for own in (self.start, self.end))) <= tolerance)


@dataclass(frozen=True, eq=False)
class SpanCorpus:
    texts: Texts
    labels: Sequence[str]
    coders: Sequence[str]
    spans: Spans
    # How far apart in time two edges may be and still be the same.
    tolerance: int
    seed: int
    # For each submission. Its document is cut into `stretches` units, numbered from `first_unit`, that cover `extent`.
    coder: Ints
    assignment: Ints
    first_unit: Ints
    stretches: Ints
    extent: Ints

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.spans.submission, minlength=len(self.coder))

    @cached_property
    def edges(self) -> Ints:
        return edges_of(self.sizes)

    @cached_property
    def unit(self) -> Ints:
        """For each span."""
        submission = self.spans.submission
        stretch = self.spans.start * self.stretches[submission] // np.maximum(self.extent[submission], 1)
        return np.asarray(self.first_unit[submission] + np.minimum(stretch, self.stretches[submission] - 1))

    def spans_of(self, submissions: Ints) -> Ints:
        return runs(self.edges[submissions], self.sizes[submissions])

    def units_of(self, submissions: Ints) -> Ints:
        first, one = np.unique(self.first_unit[submissions], return_index=True)
        return runs(first, self.stretches[submissions[one]])

    def trimmed(self, characters: str) -> "SpanCorpus":
        if characters not in self._trimmed:
            spans = Spans.of(self.spans.fragments.trimmed(self.texts, self.assignment, characters))
            self._trimmed[characters] = replace(self, spans=spans)
        return self._trimmed[characters]

    @cached_property
    def _trimmed(self) -> dict[str, "SpanCorpus"]:
        return {}


def check_spans(spans: int) -> None:
    check_work(spans, limits.COMPARED_SPANS, "about {} spans or overlaps")
