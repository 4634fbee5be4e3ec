"""Intraclass correlations, from the mean squares of an analysis of variance.

The one-way forms use every item with two or more ratings. The two-way forms need each coder's effect,
so they use the items that every coder rated.
"""

from functools import partial

import numpy as np

from agree.core.counts import Counts, Floats, Mask, cells, from_rows, side_by_side
from agree.core.measure import Evidence, Measure, divide
from agree.tasks.labels.views import Group


def _one_way_counts(group: Group) -> Counts:
    profiles, positions, raters = group.profiles.patterns, group.scheme.positions, group.raters
    total = profiles @ positions
    columns = (group.paired, raters, raters**2, total, profiles @ positions**2, total**2 / raters)
    return group.by_profile(side_by_side(*columns))


def _one_way(sums: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the mean squares between and within items, and the effective number of ratings per item."""
    items, ratings, squared_sizes, total, squares, by_item = np.moveaxis(sums, -1, 0)
    between = divide(by_item - divide(total**2, ratings), items - 1)
    within = divide(np.maximum(squares - by_item, 0), ratings - items)
    return between, within, divide(ratings - divide(squared_sizes, ratings), items - 1)


def _one_way_single(sums: Floats, _: Group) -> Floats:
    between, within, size = _one_way(sums)
    return divide(between - within, between + (size - 1) * within)


def _one_way_mean(sums: Floats, _: Group) -> Floats:
    between, within, _size = _one_way(sums)
    return divide(between - within, between)


def _complete(group: Group) -> Mask:
    """Say for each profile whether every coder rated its items."""
    return np.asarray(group.paired & (group.raters == len(np.unique(group.coder_answers[0]))))


def _two_way_counts(group: Group) -> Counts:
    coders = np.unique(group.coder_answers[0])
    shape = (len(group.unit_of), len(coders))
    ratings = cells(group.assignment, np.searchsorted(coders, group.coder), shape, group.scheme.positions[group.answer])
    assignments = np.flatnonzero(_complete(group)[group.profiles.pattern_of])
    ratings = ratings[assignments]
    rows = side_by_side(np.ones(len(assignments)), ratings.power(2).sum(axis=1), ratings.sum(axis=1) ** 2, ratings)
    return from_rows(rows, group.unit_of[assignments])


def _two_way(sums: Floats, _: Group, absolute: bool, single: bool) -> Floats:
    """Return absolute agreement or else consistency, of a single rating or else of the mean of all."""
    items, by_coder = sums[..., 0], sums[..., 3:]
    coders = by_coder.shape[-1]
    correction = divide(by_coder.sum(axis=-1) ** 2, items * coders)
    of_items = sums[..., 2] / coders - correction
    of_coders = divide((by_coder**2).sum(axis=-1), items) - correction
    of_error = np.maximum(sums[..., 1] - correction - of_items - of_coders, 0)
    between, error = divide(of_items, items - 1), divide(of_error, (items - 1) * (coders - 1))
    bias = divide(of_coders / (coders - 1) - error, items) if absolute else 0
    spread = between + ((coders - 1) * error + coders * bias if single else bias)
    return divide(between - error, spread)


def _two_way_evidence(group: Group) -> Evidence:
    frequencies = group.profiles.frequencies * _complete(group)
    items = int(frequencies.sum())
    trials = group.evidence().trials * items / int(group.paired_frequencies.sum())
    return Evidence(items, int(frequencies @ (group.agreeing < 1)), trials)


def _none_complete(group: Group) -> str | None:
    return "no item was rated by every coder; icc_1_1 allows gaps" if group.paired.any() else None


def _left_out(group: Group) -> str | None:
    incomplete = int(group.paired_frequencies @ ~_complete(group))
    return f"only items that every coder rated; {incomplete:,} left out" if incomplete else None


_NO_VARIANCE = "the items' mean ratings vary too little, or there is only one item"
_ICC = partial(Measure[Group], undefined=_NO_VARIANCE, bounds=(-np.inf, 1.0))
_ONE_WAY = partial(_ICC, citation="Shrout and Fleiss 1979", counts=_one_way_counts, evidence=Group.evidence)


def _two_way_icc(kind: str, size: str) -> Measure[Group]:
    names = f"icc_{kind}_{size}", f"ICC({kind.upper()},{size})", "McGraw and Wong 1996"
    value = partial(_two_way, absolute=kind == "a", single=size == "1")
    return _ICC(*names, _two_way_counts, value, evidence=_two_way_evidence, no_units=_none_complete, note=_left_out)


ICCS = (
    _ONE_WAY("icc_1_1", "ICC(1,1)", value=_one_way_single),
    _two_way_icc("a", "1"),
    _two_way_icc("c", "1"),
    _ONE_WAY("icc_1_k", "ICC(1,k)", value=_one_way_mean),
    _two_way_icc("a", "k"),
    _two_way_icc("c", "k"),
)
