"""Light's κ: the mean of the pairs' Cohen κ, each on the items that both coders rated.

Columns: each pair's items, its agreements, then each side's totals of the answers that both gave.
"""

from dataclasses import replace

import numpy as np

from agree.core.counts import Counts, Floats, cells, from_rows, numbered, side_by_side
from agree.core.measure import Evidence, Measure, beyond_chance, divide
from agree.core.text import counted
from agree.tasks.labels.measures.alpha import ONE_ANSWER
from agree.tasks.labels.measures.group_kappas import summed_by
from agree.tasks.labels.views import Group, Pair

# Above this there is no interval, as each item's counts grow with the square of the number of coders.
_MOST_COMPARISONS = 2_000_000
# A pair with fewer items drops in and out of resamples, which biases them.
_FEWEST_SHARED = 10


def _why_no_interval(group: Group) -> str | None:
    items = group.pair_totals.items
    if items.sum() > _MOST_COMPARISONS:
        return f"no interval, as the pairs hold over {_MOST_COMPARISONS:,} comparisons"
    if ((items > 0) & (items < _FEWEST_SHARED)).any():
        return f"no interval, as some pairs share under {_FEWEST_SHARED} items, which also biases the mean"
    return None


def _total(group: Group) -> Floats:
    totals = group.pair_totals
    return np.concatenate([totals.items, totals.agreed, totals.first, totals.second])


def _counts(group: Group) -> Counts:
    paired_units = group.unit_of[group.paired[group.profiles.pattern_of]]
    totals = group.pair_totals
    if not totals.items.any():
        return Counts(side_by_side(np.zeros(0)), paired_units[:0], paired_units[:0])
    if _why_no_interval(group):
        # Nothing will be resampled, so every item can be given an equal share of the total.
        mean = _total(group) / len(paired_units)
        columns = np.arange(len(mean))
        return Counts(cells(0 * columns, columns, (1, len(mean)), mean), np.zeros_like(paired_units), paired_units)
    pairs, answer_columns = len(totals.items), len(totals.answer)
    # Units with the same answers have the same row, so only the first of them is laid out.
    alike = group.first_alike()
    units, columns_of = [], []
    for number, make in enumerate(group.pair_makers):
        pair = make()
        is_first = alike[pair.units] == pair.units
        pair = Pair(pair.scheme, pair.units[is_first], pair.first[is_first], pair.second[is_first])
        agreed = pair.units[pair.first == pair.second]
        units += [pair.units, agreed]
        columns_of += [np.full(len(pair.units), number), np.full(len(agreed), pairs + number)]
        start, stop = np.searchsorted(totals.pair, [number, number + 1])
        column_of = np.full(len(group.scheme), -1)
        column_of[totals.answer[start:stop]] = np.arange(start, stop)
        for side, answers in enumerate((pair.first, pair.second)):
            is_common = column_of[answers] >= 0
            units.append(pair.units[is_common])
            columns_of.append(2 * pairs + side * answer_columns + column_of[answers[is_common]])
    firsts, row = numbered(np.concatenate(units))
    rows = from_rows(cells(row, np.concatenate(columns_of), (len(firsts), 2 * (pairs + answer_columns))), firsts)
    rated = np.flatnonzero(np.isin(alike, firsts))
    return Counts(rows.patterns, rows.pattern_of[np.searchsorted(firsts, alike[rated])], rated)


def _kappas(sums: Floats, group: Group) -> Floats:
    totals = group.pair_totals
    pairs = len(totals.items)
    items, agreed, first, second = np.split(sums, [pairs, 2 * pairs, 2 * pairs + len(totals.answer)], axis=-1)
    return beyond_chance(divide(agreed, items), divide(summed_by(totals.pair, first * second, pairs), items**2))


def _value(sums: Floats, group: Group) -> Floats:
    kappas = _kappas(sums, group)
    return divide(np.nansum(kappas, axis=-1), np.isfinite(kappas).sum(axis=-1))


def _evidence(group: Group) -> Evidence:
    return replace(group.evidence(), resamplable=_why_no_interval(group) is None)


def _no_units(group: Group) -> str | None:
    reason = "no pair of coders is listed: the pairs are too many, or share too few items (see --min-overlap)"
    return reason if group.paired.any() else None


def _note(group: Group) -> str | None:
    coders = len(np.unique(group.coder_answers[0]))
    possible, defined = coders * (coders - 1) // 2, int(np.isfinite(_kappas(_total(group), group)).sum())
    some = f"the mean of {defined:,} of {counted(possible, 'pair')}, as the others have no κ or too little overlap"
    return "; ".join(filter(None, [some if defined < possible else None, _why_no_interval(group)])) or None


_NAMES = ("light_kappa", "Light's κ", "Light 1971")
LIGHT = Measure[Group](*_NAMES, _counts, _value, _evidence, undefined=ONE_ANSWER, no_units=_no_units, note=_note)
