"""Intraclass correlations, from the mean squares of an analysis of variance.

The one-way forms use every item with two or more ratings. The two-way forms need each coder's effect,
so they use the items that every coder rated.
"""

from collections.abc import Callable

import numpy as np

from agree.core.counts import Counts, Floats, Mask, cells, from_rows, side_by_side
from agree.core.measure import Evidence, Measure, divide
from agree.tasks.labels.views import Group

_NO_VARIANCE = "the items' mean ratings vary too little, or there is only one item"


def _one_way_counts(group: Group) -> Counts:
    profiles, positions, raters = group.profiles.patterns, group.scheme.positions, group.raters
    total = profiles @ positions
    columns = (group.paired, raters, raters**2, total, profiles @ positions**2, total**2 / raters)
    return group.by_profile(side_by_side(*columns))


def _one_way(sums: Floats) -> tuple[Floats, Floats, Floats]:
    """Mean squares between and within items, and the effective number of ratings an item."""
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
    """The profiles of items that every coder rated."""
    return np.asarray(group.paired & (group.raters == len(np.unique(group.coder_answers[0]))))


def _two_way_counts(group: Group) -> Counts:
    coders = np.unique(group.coder_answers[0])
    shape = (len(group.unit_of), len(coders))
    ratings = cells(group.assignment, np.searchsorted(coders, group.coder), shape, group.scheme.positions[group.answer])
    assignments = np.flatnonzero(_complete(group)[group.profiles.pattern_of])
    ratings = ratings[assignments]
    rows = side_by_side(np.ones(len(assignments)), ratings.power(2).sum(axis=1), ratings.sum(axis=1) ** 2, ratings)
    return from_rows(rows, group.unit_of[assignments])


def _two_way(absolute: bool, single: bool) -> Callable[[Floats, Group], Floats]:
    def value(sums: Floats, _: Group) -> Floats:
        items, by_coder = sums[..., 0], sums[..., 3:]
        coders = by_coder.shape[-1]
        correction = divide(by_coder.sum(axis=-1) ** 2, items * coders)
        of_items = sums[..., 2] / coders - correction
        of_coders = divide((by_coder**2).sum(axis=-1), items) - correction
        residue = np.maximum(sums[..., 1] - correction - of_items - of_coders, 0)
        between, error = divide(of_items, items - 1), divide(residue, (items - 1) * (coders - 1))
        bias = divide(of_coders / (coders - 1) - error, items) if absolute else 0
        spread = between + ((coders - 1) * error + coders * bias if single else bias)
        return divide(between - error, spread)

    return value


def _two_way_evidence(group: Group) -> Evidence:
    overall, frequencies = group.evidence(), group.profiles.frequencies * _complete(group)
    items = int(frequencies.sum())
    return Evidence(
        items, int(frequencies @ (group.agreeing < 1)), overall.trials * items / int(group.paired_frequencies.sum())
    )


def _none_complete(group: Group) -> str | None:
    return "no item was rated by every coder; icc_1_1 allows gaps" if group.paired.any() else None


def _left_out(group: Group) -> str | None:
    incomplete = int(group.paired_frequencies @ ~_complete(group))
    return f"only items that every coder rated; {incomplete:,} left out" if incomplete else None


def _one_way_measure(form: str, value: Callable[[Floats, Group], Floats]) -> Measure[Group]:
    return Measure(
        f"icc_1_{form}",
        f"ICC(1,{form})",
        "Shrout and Fleiss 1979",
        _one_way_counts,
        value,
        Group.evidence,
        _NO_VARIANCE,
        bounds=(-np.inf, 1.0),
    )


def _two_way_measure(kind: str, form: str) -> Measure[Group]:
    return Measure(
        f"icc_{kind}_{form}",
        f"ICC({kind.upper()},{form})",
        "McGraw and Wong 1996",
        _two_way_counts,
        _two_way(absolute=kind == "a", single=form == "1"),
        _two_way_evidence,
        _NO_VARIANCE,
        bounds=(-np.inf, 1.0),
        no_units=_none_complete,
        note=_left_out,
    )


ICCS = (
    _one_way_measure("1", _one_way_single),
    _two_way_measure("a", "1"),
    _two_way_measure("c", "1"),
    _one_way_measure("k", _one_way_mean),
    _two_way_measure("a", "k"),
    _two_way_measure("c", "k"),
)
