"""Krippendorff's unitizing α (1995, 2004), as each span's share of the observed and the expected disagreement."""

from dataclasses import dataclass

import numpy as np

from agree.core.counts import Floats, Ints, edges_of, runs
from agree.tasks.spans.corpus import starts_group
from agree.tasks.spans.measures.continua import Continua


@dataclass(frozen=True, eq=False)
class _Sections:
    """Spans that have a length and don't overlap in their coder layer, in order of layer, coder and start.

    A layer is one label on one team's continuum, and a coder layer is one coder's part of a layer.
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

    A team's documents lie end to end. One coder's overlapping spans of one label count as one, credited to the first.
    """
    observed, expected = np.zeros((2, len(continua.start)))
    if (continua.end > continua.start).any():
        sections = _sections(continua)
        observed[sections.span], expected[sections.span] = _observed(sections), _expected(sections)
    return observed, expected


def _keyed(group: Ints, *values: Ints) -> list[Ints]:
    """Return integers that order values by group and then by size. Ranks stand in for values, which would overflow."""
    distinct, rank = np.unique(np.concatenate(values), return_inverse=True)
    return [group * len(distinct) + ranks for ranks in np.split(rank, len(values))]


def _sections(continua: Continua) -> _Sections:
    _, team = np.unique(continua.team, return_inverse=True)
    by_team = np.argsort(team, kind="stable")
    edges = edges_of(continua.lengths[by_team])
    team_edges = edges[edges_of(np.bincount(team))]
    offset = edges[np.argsort(by_team)] - team_edges[team]

    span = np.flatnonzero(continua.end > continua.start)
    span = span[np.lexsort((continua.coder[span], continua.label[span], team[continua.document[span]]))]
    document = continua.document[span]
    start, end = continua.start[span] + offset[document], continua.end[span] + offset[document]
    opens_layer = starts_group(team[document], continua.label[span])
    layer = np.cumsum(opens_layer) - 1
    coder_layer = np.cumsum(starts_group(layer, continua.coder[span])) - 1

    start_key, end_key = _keyed(coder_layer, start, end)
    first = np.flatnonzero(np.r_[True, start_key[1:] >= np.maximum.accumulate(end_key)[:-1]])
    lengths, coders = np.diff(team_edges)[team[document[opens_layer]]], continua.coders[document[opens_layer]]
    merged_end = np.maximum.reduceat(end, first)
    return _Sections(span[first], layer[first], coder_layer[first], start[first], merged_end, lengths, coders)


def _observed(sections: _Sections) -> Floats:
    start, end, count = sections.start, sections.end, len(sections.span)
    start_key, end_key = _keyed(sections.layer, start, end)
    order = np.argsort(start_key, kind="stable")
    later = np.searchsorted(start_key[order], end_key[order]) - np.arange(count) - 1
    one, other = np.repeat(order, later), order[runs(np.arange(count) + 1, later)]
    distance = (start[one] - start[other]).astype(float) ** 2 + (end[one] - end[other]).astype(float) ** 2
    shared = (np.bincount(one, distance, count) + np.bincount(other, distance, count)) / 2

    meetings = np.sort(np.r_[one * count + sections.coder_layer[other], other * count + sections.coder_layer[one]])
    coders_met = np.bincount(meetings[np.diff(meetings, prepend=-1) > 0] // count, minlength=count)
    coders = sections.coders[sections.layer]
    missed = (coders - 1 - coders_met) * (end - start).astype(float) ** 2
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
