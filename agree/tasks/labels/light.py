"""Light's κ: the mean of the pairs' Cohen κ, each on the items that both coders rated."""

import numpy as np

from agree.counts import Counts, Floats, cells, from_rows
from agree.measure import Measure, beyond_chance, divide
from agree.tasks.labels.alpha import ONE_ANSWER
from agree.tasks.labels.group_kappas import summed_by
from agree.tasks.labels.views import MOST_PAIR_COMPARISONS, Group
from agree.text import counted


def _counts(group: Group) -> Counts:
    """Columns: each pair's items, its agreements, then each side's totals of `answers_in_common`."""
    pairs, common = len(group.pairs), group.answers_in_common
    units, columns = [np.zeros(0, np.intp)], [np.zeros(0, np.intp)]
    for number, pair in enumerate(group.pairs):
        agreed = pair.units[pair.first == pair.second]
        units += [pair.units, agreed]
        columns += [np.full(len(pair.units), number), np.full(len(agreed), pairs + number)]
        start, stop = np.searchsorted(common, np.array([number, number + 1]) * len(group.scheme))
        column_of = np.full(len(group.scheme), -1)
        column_of[common[start:stop] % len(group.scheme)] = np.arange(start, stop)
        for side, answers in enumerate((pair.first, pair.second)):
            kept = column_of[answers] >= 0
            units.append(pair.units[kept])
            columns.append(2 * pairs + side * len(common) + column_of[answers[kept]])
    shape = (int(group.unit_of.max(initial=0)) + 1, 2 * (pairs + len(common)))
    rows = cells(np.concatenate(units), np.concatenate(columns), shape)
    rated = np.flatnonzero(np.diff(rows.indptr))
    return from_rows(rows[rated], rated)


def _kappas(sums: Floats, group: Group) -> Floats:
    pairs, common = len(group.pairs), group.answers_in_common
    items, agreed, first, second = np.split(sums, [pairs, 2 * pairs, 2 * pairs + len(common)], axis=-1)
    chance = summed_by(common // len(group.scheme), first * second, pairs)
    return beyond_chance(divide(agreed, items), divide(chance, items**2))


def _value(sums: Floats, group: Group) -> Floats:
    kappas = _kappas(sums, group)
    return divide(np.nansum(kappas, axis=-1), np.isfinite(kappas).sum(axis=-1))


def _no_units(group: Group) -> str | None:
    if not group.paired.any():
        return None
    if group.pair_makers:
        return f"the pairs hold more than {MOST_PAIR_COMPARISONS:,} comparisons; use conger_kappa"
    return "no pair of coders shares enough items; lower --min-overlap"


def _note(group: Group) -> str | None:
    coders = len(np.unique(group.coder_answers[0]))
    possible = coders * (coders - 1) // 2
    defined = sum(len(pair.units) > 0 and (pair.disputed > 0 or np.ptp(pair.first) > 0) for pair in group.pairs)
    if defined == possible:
        return None
    return f"the mean of {defined:,} of {counted(possible, 'pair')}; the others have no κ or too little overlap"


LIGHT = Measure[Group](
    "light_kappa",
    "Light's κ",
    "Light 1971",
    _counts,
    _value,
    Group.evidence,
    ONE_ANSWER,
    no_units=_no_units,
    note=_note,
)
