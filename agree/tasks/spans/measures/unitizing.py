"""Krippendorff's unitizing α (1995, 2004), as each span's share of the observed and the expected disagreement."""

from dataclasses import dataclass

import numpy as np

from agree.core.counts import Floats, Ints, edges_of, runs
from agree.tasks.spans.corpus import starts_group
from agree.tasks.spans.measures.continua import Continua


@dataclass(frozen=True, eq=False)
class _Sections:
    """Spans that have a length and don't overlap in their coder layer, in order of layer, coder and start.

    A layer is one label on all documents with the same set of coders. A coder layer is one coder's part of a layer.
    """

    span: Ints
    layer: Ints
    coder_layer: Ints
    start: Ints
    end: Ints
    # For each layer.
    lengths: Ints
    coders: Ints


def disagreements(continua: Continua) -> tuple[Floats, Floats]:
    """Return each span's share of L² Do and of L² De. Then α = 1 − Σ observed / Σ expected, for all labels or one.

    Documents with the same coders lie end to end. A coder's overlapping spans of one label are merged into the first.
    """
    observed, expected = np.zeros((2, len(continua.start)))
    if (continua.end > continua.start).any():
        sections = _sections(continua)
        observed[sections.span], expected[sections.span] = _observed(sections), _expected(sections)
    return observed, expected


def _keyed(group: Ints, *values: Ints) -> list[Ints]:
    """Return integers that order values by group and then by size. They use ranks, as the values would overflow."""
    distinct, rank = np.unique(np.concatenate(values), return_inverse=True)
    return [group * len(distinct) + ranks for ranks in np.split(rank, len(values))]


def _sections(continua: Continua) -> _Sections:
    _, coder_set = np.unique(continua.coder_set, return_inverse=True)
    by_set = np.argsort(coder_set, kind="stable")
    edges = edges_of(continua.lengths[by_set])
    set_edges = edges[edges_of(np.bincount(coder_set))]
    offset = edges[np.argsort(by_set)] - set_edges[coder_set]
    # With `offset`, positions count from the start of the coder set's first document.
    span = np.flatnonzero(continua.end > continua.start)
    span = span[np.lexsort((continua.coder[span], continua.label[span], coder_set[continua.document[span]]))]
    document = continua.document[span]
    start, end = continua.start[span] + offset[document], continua.end[span] + offset[document]
    opens_layer = starts_group(coder_set[document], continua.label[span])
    layer = np.cumsum(opens_layer) - 1
    coder_layer = np.cumsum(starts_group(layer, continua.coder[span])) - 1
    # Merge overlapping spans: a section begins at each span that no earlier one in its coder layer overlaps.
    start_key, end_key = _keyed(coder_layer, start, end)
    first = np.flatnonzero(np.r_[True, start_key[1:] >= np.maximum.accumulate(end_key)[:-1]])
    lengths, coders = np.diff(set_edges)[coder_set[document[opens_layer]]], continua.coders[document[opens_layer]]
    merged_end = np.maximum.reduceat(end, first)
    return _Sections(span[first], layer[first], coder_layer[first], start[first], merged_end, lengths, coders)


def _observed(sections: _Sections) -> Floats:
    start, end, count = sections.start, sections.end, len(sections.span)
    start_key, end_key = _keyed(sections.layer, start, end)
    order = np.argsort(start_key, kind="stable")
    later_overlaps = np.searchsorted(start_key[order], end_key[order]) - np.arange(count) - 1
    one, other = np.repeat(order, later_overlaps), order[runs(np.arange(count) + 1, later_overlaps)]
    distance = (start[one] - start[other]).astype(float) ** 2 + (end[one] - end[other]).astype(float) ** 2
    shared = (np.bincount(one, distance, count) + np.bincount(other, distance, count)) / 2
    # A span also costs its squared length for each other coder who has nothing that overlaps it.
    overlaps = np.sort(np.r_[one * count + sections.coder_layer[other], other * count + sections.coder_layer[one]])
    coders_overlapping = np.bincount(overlaps[np.diff(overlaps, prepend=-1) > 0] // count, minlength=count)
    coders = sections.coders[sections.layer]
    missed = (coders - 1 - coders_overlapping) * (end - start).astype(float) ** 2
    return np.asarray(2 * (shared + missed) / (coders * (coders - 1)))


def _expected(sections: _Sections) -> Floats:
    layer, length = sections.layer, (sections.end - sections.start).astype(float)
    continuum = sections.lengths[layer].astype(float)
    among_spans = (np.bincount(layer)[layer] - 1) * length * (length - 1) * (2 * length - 1) / 3
    positions = sections.coders[layer] * continuum
    pairs = positions * (positions - 1) - np.bincount(layer, length * (length - 1))[layer]
    return np.asarray(2 * continuum * (among_spans + length**2 * _places_in_gaps(sections)) / pairs)


def _places_in_gaps(sections: _Sections) -> Floats:
    """Count, for each span, the places where it fits within a gap of its layer."""
    layer, length = sections.layer, sections.end - sections.start
    opens = starts_group(sections.coder_layer)
    closes = np.roll(opens, -1)
    before = sections.start - np.where(opens, 0, np.roll(sections.end, 1))
    gap = np.r_[before, (sections.lengths[layer] - sections.end)[closes]]
    gap_layer = np.r_[layer, layer[closes]]
    [keys] = _keyed(np.r_[gap_layer, layer], np.r_[gap, length])
    order = np.argsort(keys[: len(gap)])
    first = np.searchsorted(keys[order], keys[len(gap) :])
    stop = np.cumsum(np.bincount(gap_layer))[layer]
    # Integer sums keep their differences exact, even if they wrap around.
    summed = edges_of(gap[order])
    in_gaps = summed[stop] - summed[first] - (stop - first) * (length - 1)
    idle_coders = (sections.coders - np.bincount(layer[opens]))[layer]
    return np.asarray(in_gaps + idle_coders * (sections.lengths[layer] - length + 1.0))
