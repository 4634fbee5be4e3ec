"""How far each rating lies from the others on its item, by α's distance for the scale."""

import numpy as np

from agree.core.counts import Floats, cells, numbered
from agree.tasks.common.sample import CoderDisagreement
from agree.tasks.labels.views import Group


def coder_disagreement(group: Group) -> CoderDisagreement:
    others = np.bincount(group.assignment)[group.assignment].astype(np.float64) - 1
    totals = np.bincount(group.answer, others > 0, len(group.scheme))
    shares = totals / max(totals.sum(), 1)
    if group.scheme.scale == "nominal":
        cell = numbered(group.assignment * len(totals) + group.answer)[1]
        observed, expected = others + 1 - np.bincount(cell)[cell], 1 - shares @ shares
    elif group.scheme.scale in ("ordinal", "interval"):
        positions = shares.cumsum() - shares / 2 if group.scheme.scale == "ordinal" else group.scheme.positions
        observed = _squared_gaps(group, positions[group.answer], others + 1)
        expected = 2 * shares @ (positions - shares @ positions) ** 2
    else:
        observed, expected = _summed_distances(group), shares @ group.scheme.distances @ shares
    return CoderDisagreement(group.unit_of[group.assignment], group.coder, observed, others, float(expected))


def _squared_gaps(group: Group, positions: Floats, raters: Floats) -> Floats:
    from_mean = (positions - np.bincount(group.assignment, positions)[group.assignment] / raters) ** 2
    return np.asarray(raters * from_mean + np.bincount(group.assignment, from_mean)[group.assignment])


def _summed_distances(group: Group) -> Floats:
    profile, first, second, pairs = group.answer_pairs
    patterns, apart = group.profiles.patterns, pairs * group.scheme.distances[first, second]
    by_answer = cells(profile, first, patterns.shape, apart) + cells(profile, second, patterns.shape, apart)
    own = group.profiles.pattern_of[group.assignment], group.answer
    return np.asarray(by_answer[own] / patterns[own])
