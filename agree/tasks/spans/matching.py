"""Pair two sides' spans one to one: the same, then wrong boundaries, then wrong labels."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from agree.core.counts import Ints, Mask, cells, runs
from agree.tasks.spans.corpus import SpanCorpus, check_spans

SAME, BOUNDARY, LABEL, ALONE = range(4)


@dataclass(frozen=True, eq=False)
class PairedSpans:
    """Spans of a corpus, each with the pair that it stands in, and where that starts on a line of all pairs."""

    span: Ints
    owner: Ints
    origin: Ints

    def take(self, rows: Ints) -> "PairedSpans":
        return PairedSpans(self.span[rows], self.owner[rows], self.origin[rows])


def _within(starts: Ints, lows: Ints, highs: Ints) -> Ints:
    """Each range from `lows` up to `highs`, beside each of the rising `starts` in it."""
    first = np.searchsorted(starts, lows)
    counts = np.searchsorted(starts, highs) - first
    check_spans(int(counts.sum()))
    return np.array([np.repeat(np.arange(len(lows)), counts), runs(first, counts)])


def overlapping(corpus: SpanCorpus, ours: PairedSpans, theirs: PairedSpans) -> Ints:
    """A row of indices for each side. A span of no length overlaps what it lies in."""
    spans = corpus.spans
    starts = [side.origin + spans.start[side.span] for side in (ours, theirs)]
    ends = [side.origin + np.maximum(spans.end[side.span], spans.start[side.span] + 1) for side in (ours, theirs)]
    pairs = np.hstack([_within(starts[1], starts[0], ends[0]), _within(starts[0], starts[1] + 1, ends[1])[::-1]])
    return pairs[:, spans.overlap(ours.span[pairs[0]], theirs.span[pairs[1]])]


def near(corpus: SpanCorpus, ours: PairedSpans, theirs: PairedSpans) -> Ints:
    """Those of one label whose edges are within the tolerance."""
    spans, starts = corpus.spans, [side.origin + corpus.spans.start[side.span] for side in (ours, theirs)]
    pairs = _within(starts[1], starts[0] - corpus.tolerance, starts[0] + corpus.tolerance + 1)
    first, second = ours.span[pairs[0]], theirs.span[pairs[1]]
    return pairs[:, spans.close(first, second, corpus.tolerance) & (spans.label[first] == spans.label[second])]


def _most_pairs(candidates: Ints) -> Ints:
    if not candidates.shape[1]:
        return candidates
    rows, columns = candidates.max(axis=1) + 1
    partner = sparse.csgraph.maximum_bipartite_matching(
        cells(candidates[0], candidates[1], (rows, columns)), perm_type="column"
    )
    return np.array([np.flatnonzero(partner >= 0), partner[partner >= 0]])


def same_spans(corpus: SpanCorpus, ours: PairedSpans, theirs: PairedSpans) -> Ints:
    if corpus.tolerance:
        return _most_pairs(near(corpus, ours, theirs))
    first, second = (
        side.owner * (corpus.spans.identity.max(initial=0) + 1) + corpus.spans.identity[side.span]
        for side in (ours, theirs)
    )
    place = np.searchsorted(second, first)
    same = np.append(second, -1)[place] == first
    return np.array([np.flatnonzero(same), place[same]])


@dataclass(frozen=True, eq=False)
class Pairing:
    """For each side's spans, how they fared; and the pairs, as a row of indices for each side."""

    outcomes: tuple[Ints, Ints]
    pairs: Ints


def pair_up(corpus: SpanCorpus, sides: tuple[PairedSpans, PairedSpans], same: Ints) -> Pairing:
    """Each step finds as many pairs as it can among the spans that the steps before it left."""
    spans, found = corpus.spans, [same]
    ours, theirs = (np.full(len(side.span), ALONE) for side in sides)
    ours[same[0]] = theirs[same[1]] = SAME
    left = [np.flatnonzero(own == ALONE) for own in (ours, theirs)]
    candidates = overlapping(corpus, sides[0].take(left[0]), sides[1].take(left[1]))
    candidates = np.array([left[0][candidates[0]], left[1][candidates[1]]])
    first, second = sides[0].span[candidates[0]], sides[1].span[candidates[1]]
    steps: list[tuple[int, Mask | bool]] = [
        (BOUNDARY, spans.label[first] == spans.label[second]),
        (LABEL, spans.close(first, second, corpus.tolerance)),
        (LABEL, True),
    ]
    for outcome, fitting in steps:
        pairs = _most_pairs(candidates[:, fitting & (ours[candidates[0]] == ALONE) & (theirs[candidates[1]] == ALONE)])
        ours[pairs[0]] = theirs[pairs[1]] = outcome
        found.append(pairs)
    return Pairing((ours, theirs), np.hstack(found))
