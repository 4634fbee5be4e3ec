"""Krippendorff's unitizing α (1995, 2004), as each unit's share of the observed and the expected disagreement."""

from dataclasses import dataclass

import numpy as np

from agree.core.counts import Floats, Ints, Mask, edges_of, runs
from agree.tasks.spans.measures.continua import Continua


@dataclass(frozen=True, eq=False)
class _Sections:
    """Units that have a length and don't overlap in their coder layer, in order of layer, coder and start.

    A layer is one label on one team's continuum, and a coder layer is one coder's part of a layer.
    """

    unit: Ints
    layer: Ints
    coder_layer: Ints
    start: Ints
    end: Ints
    # For each layer.
    lengths: Ints
    coders: Ints


def disagreements(continua: Continua) -> tuple[Floats, Floats]:
    """Each unit's share of L² Do and of L² De, so that α = 1 − Σ observed / Σ expected, overall or for one label.

    A team's documents lie end to end. One coder's overlapping units of one label count as one, credited to the first.
    """
    observed, expected = np.zeros((2, len(continua.start)))
    if (continua.end > continua.start).any():
        sections = _sections(continua)
        observed[sections.unit], expected[sections.unit] = _observed(sections), _expected(sections)
    return observed, expected


def _opens(*keys: Ints) -> Mask:
    return np.concatenate([[True], np.any([np.diff(key) != 0 for key in keys], axis=0)])


def _keyed(group: Ints, *values: Ints) -> list[Ints]:
    """Integers that order values by group and then by size. Ranks stand in for the values, which would overflow."""
    distinct, rank = np.unique(np.concatenate(values), return_inverse=True)
    return [group * len(distinct) + own for own in np.split(rank, len(values))]


def _sections(continua: Continua) -> _Sections:
    _, team = np.unique(continua.team, return_inverse=True)
    by_team = np.argsort(team, kind="stable")
    edges = edges_of(continua.lengths[by_team])
    team_edges = edges[edges_of(np.bincount(team))]
    offset = edges[np.argsort(by_team)] - team_edges[team]

    unit = np.flatnonzero(continua.end > continua.start)
    unit = unit[np.lexsort((continua.coder[unit], continua.label[unit], team[continua.document[unit]]))]
    document = continua.document[unit]
    start, end = continua.start[unit] + offset[document], continua.end[unit] + offset[document]
    opens_layer = _opens(team[document], continua.label[unit])
    layer = np.cumsum(opens_layer) - 1
    coder_layer = np.cumsum(_opens(layer, continua.coder[unit])) - 1

    start_key, end_key = _keyed(coder_layer, start, end)
    first = np.flatnonzero(np.r_[True, start_key[1:] >= np.maximum.accumulate(end_key)[:-1]])
    lengths, coders = np.diff(team_edges)[team[document[opens_layer]]], continua.coders[document[opens_layer]]
    merged_end = np.maximum.reduceat(end, first)
    return _Sections(unit[first], layer[first], coder_layer[first], start[first], merged_end, lengths, coders)


def _observed(sections: _Sections) -> Floats:
    start, end, count = sections.start, sections.end, len(sections.unit)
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
    among_units = (np.bincount(layer)[layer] - 1) * length * (length - 1) * (2 * length - 1) / 3
    positions = sections.coders[layer] * continuum
    pairs = positions * (positions - 1) - np.bincount(layer, length * (length - 1))[layer]
    return np.asarray(2 * continuum * (among_units + length**2 * _places_in_gaps(sections)) / pairs)


def _places_in_gaps(sections: _Sections) -> Floats:
    """For each unit, the number of places where it fits within a gap of its layer."""
    layer, length = sections.layer, sections.end - sections.start
    opens = _opens(sections.coder_layer)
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
