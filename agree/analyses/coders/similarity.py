"""Coders who annotate alike: groups with habits of their own, and pairs so alike that one may have copied."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import bdtr, stdtr

from agree.analyses.common.estimates import documents_of
from agree.analyses.common.panel import CROWD
from agree.core.counts import Floats, Ints, Mask, cells, overlaps
from agree.core.estimates import SIGNIFICANCE
from agree.core.results import JsonRows
from agree.core.settings import Settings
from agree.tasks.common.sample import Sample
from agree.tasks.common.votes import Votes

FEWEST_FOR_GROUPS = 4
LEAST_GROUP_GAP = 0.05
# A pair is suspect when it differs at most this often, as a share of how often each differs from the others.
COPY_RATIO = 0.2
_MOST_GROUPS = 6
_FOLDS = 10
_FEWEST_SHARED = 10
_ENOUGH_FOR_A_RATE = 30
# A colleague who is closer than this may be a third copier, and so can't vouch for a pair.
_BEST_HONEST_RATE = 0.05
_LOWEST_AGREEMENT = 0.05
_COPY_LEVEL = 0.001
_IDENTICAL_ALONE = 50
_SHARED_MISTAKES = 5


def alike_groups(sample: Sample, people: Sequence[str], settings: Settings) -> JsonRows:
    """Clustering always finds groups. So they are found on half the data, and must hold on the other half."""
    if not FEWEST_FOR_GROUPS <= len(people) <= CROWD:
        return []
    pairs = np.array(list(combinations(range(len(people)), 2)))
    values, weights = _pair_values(sample, [(people[a], people[b]) for a, b in pairs], settings)
    usable = np.isfinite(values).all(axis=0) & (weights >= _FEWEST_SHARED)
    if usable.sum() <= len(people):
        return []
    pairs, values, weights = pairs[usable], values[:, usable], weights[usable]
    whole, finding, checking, *without_fold = _affinities(values, pairs, weights, len(people))
    # No grouping can show a gap wider than the range, and finding that out spares importing scikit-learn.
    if min(np.ptp(checking), np.ptp(values[0])) < LEAST_GROUP_GAP:
        return []

    def gap(figures: Floats, group: Ints) -> Floats:
        within = group[pairs[:, 0]] == group[pairs[:, 1]]
        return np.array([figures[side] @ weights[side] / (weights[side].sum() or np.nan) for side in (within, ~within)])

    group = _clustered(finding, pairs, len(people))
    held, *spread = (-np.diff(gap(own, group))[0] for own in (checking, *without_fold))
    error = float(np.std(spread)) * np.sqrt(_FOLDS - 1)
    p = float(stdtr(_FOLDS - 1, -held / max(error, 1e-9)))
    group = _clustered(whole, pairs, len(people))
    within, between = gap(values[0], group).tolist()
    if not (p < SIGNIFICANCE and min(held, within - between) >= LEAST_GROUP_GAP):
        return []
    members = sorted([name for name, own in zip(people, group, strict=True) if own == number] for number in set(group))
    members = [own for own in members if len(own) > 1]
    return [
        {"groups": members, "title": sample.measures("pair")[0].title, "within": within, "between": between, "p": p}
    ]


def _pair_values(sample: Sample, pairs: Sequence[tuple[str, str]], settings: Settings) -> tuple[Floats, Floats]:
    """A column for each pair: its value on all the data, on each half, and on the second half without each fold."""
    documents = documents_of(sample.units, settings)
    cluster = documents if documents is not None and documents.max() + 1 >= 2 * _FOLDS else np.arange(len(sample.units))
    fold = (np.random.default_rng(settings.seed).permutation(cluster.max() + 1) % (2 * _FOLDS))[cluster]
    second = (np.arange(2 * _FOLDS) >= _FOLDS).astype(float)
    parts = np.vstack([np.ones(2 * _FOLDS), 1 - second, second, second - np.eye(2 * _FOLDS)[_FOLDS:]])
    lead, values, weights = sample.measures("pair")[0], [], []
    for first, other in pairs:
        view = sample.pair([first], other)
        counts = lead.counts(view)
        by_fold = cells(fold[counts.units], counts.pattern_of, (2 * _FOLDS, counts.patterns.shape[0])) @ counts.patterns
        values.append(lead.value(parts @ by_fold, view) if len(counts) else np.full(len(parts), np.nan))
        weights.append(len(counts))
    return np.array(values).T, np.array(weights, float)


def _affinities(values: Floats, pairs: Ints, weights: Floats, coders: int) -> Floats:
    """What is left of each pair's agreement once each coder's own care is allowed for.

    With independent errors, agreement is about the product of the two coders' accuracies. Without this, careful
    coders would always form a group.
    """
    logs, design = np.log(np.maximum(values, _LOWEST_AGREEMENT)), np.eye(coders)[pairs].sum(axis=1)
    roots = np.sqrt(weights)[:, None]
    care = np.linalg.lstsq(design * roots, logs.T * roots)[0]
    return np.asarray(values - np.exp(design @ care).T)


def _clustered(affinities: Floats, pairs: Ints, coders: int) -> Ints:
    """Average linkage, cut where the silhouette is best. A pair that shares nothing is neither close nor far."""
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.metrics import silhouette_score

    top = max(affinities.max(), 0) + LEAST_GROUP_GAP
    distances = np.full((coders, coders), top)
    distances[pairs[:, 0], pairs[:, 1]] = distances[pairs[:, 1], pairs[:, 0]] = top - affinities
    np.fill_diagonal(distances, 0)
    cuts = [
        AgglomerativeClustering(count, metric="precomputed", linkage="average").fit_predict(distances)
        for count in range(2, min(_MOST_GROUPS, coders // 2) + 1)
    ]
    return np.asarray(max(cuts, key=lambda cut: silhouette_score(distances, cut, metric="precomputed")))


def may_be_careful(pair: Mapping[str, Any], people: int) -> bool:
    """Beside one careless coder, two careful ones look just like copies."""
    return people == 3 and bool(pair["differing"]) and not pair["shared_mistakes"]


def possible_copies(
    sample: Sample, votes: Votes, people: Sequence[str], references: Sequence[str], rounds: int = 1
) -> JsonRows:
    """Pairs of people, or a person and a model, who hardly ever differ although each differs from the others.

    The tests are corrected for the pairs, and for the `rounds` that are searched.
    """
    is_person, is_reference = np.isin(sample.coders, people), np.isin(sample.coders, references)
    work = votes.among(~is_reference[votes.coder])
    seen, gave = (
        cells(work.coder, own, (len(is_person), own.max(initial=0) + 1)) for own in (work.point, work.answer_group)
    )
    (first, second, points, differing, usual), compared = _close_pairs(seen, gave, is_person)
    pairs, compared = np.array([first, second], np.intp), compared * rounds
    closer = _with_closer_colleagues(seen, gave, is_person, pairs)
    closer = np.maximum(closer, _BEST_HONEST_RATE)
    unlikely = bdtr(differing, points.astype(np.intp), np.nan_to_num(usual)) * compared < _COPY_LEVEL
    unlikely &= differing <= COPY_RATIO * closer * points
    # Where several never differ, each of them had their own chances to slip.
    twins = np.bincount(pairs[:, differing == 0].ravel(), minlength=len(is_person))[pairs].min(axis=0)
    chances = points * np.where(differing == 0, (twins + 1) / 2, 1)
    unlikely &= bdtr(differing, chances.astype(np.intp), closer) * compared < SIGNIFICANCE
    rows: JsonRows = []
    for index in np.flatnonzero(np.isnan(usual) | unlikely).tolist():
        pair, alone = (int(first[index]), int(second[index])), np.isnan(usual[index])
        checked, mistakes, varied = _common_answers(votes, pair, is_reference)
        cleared = checked * (usual[index] if not alone else 0.1) >= 2 * _SHARED_MISTAKES and mistakes < _SHARED_MISTAKES
        if not cleared and (not alone or varied >= _IDENTICAL_ALONE):
            rows.append(
                {"coders": [sample.coders[own] for own in pair], "shared": int(points[index])}
                | {"differing": int(differing[index]), "usual": None if alone else float(usual[index])}
                | {"shared_mistakes": mistakes if checked else None}
            )
    return rows


def _with_closer_colleagues(seen: sparse.csr_array, gave: sparse.csr_array, is_person: Mask, pairs: Ints) -> Floats:
    """For each pair, the lower of their two lower quartiles of rates with the others, or 1.

    One careless coder raises the mean rate so far that any two careful ones would look like copies.
    """
    suspects, lowest = np.unique(pairs), np.ones(pairs.shape[1])
    for (start, shared), (_, same) in zip(overlaps(seen[suspects], seen), overlaps(gave[suspects], gave), strict=True):
        for coder, points, agreed in zip(suspects[start:], shared, same, strict=False):
            others = np.setdiff1d(np.flatnonzero(is_person & (points >= _ENOUGH_FOR_A_RATE)), coder)
            for index in np.flatnonzero((pairs == coder).any(axis=0)):
                if len(thirds := others[others != pairs[:, index].sum() - coder]):
                    rate = np.quantile(1 - agreed[thirds] / points[thirds], 0.25, method="lower")
                    lowest[index] = min(lowest[index], rate)
    return lowest


def _close_pairs(seen: sparse.csr_array, gave: sparse.csr_array, is_person: Mask) -> tuple[Floats, int]:
    """The pairs that differ seldom enough to be suspect, and how many pairs were compared.

    The rows are both coders, their shared points, those that differ, and the lower of their rates with the others.
    """
    all_points, all_same = (own @ (is_person @ own) - own.sum(axis=1) * is_person for own in (seen, gave))
    close, compared = [np.zeros((5, 0))], 0
    for (start, shared), (_, same) in zip(overlaps(seen, seen), overlaps(gave, gave), strict=True):
        with_person = is_person[start : start + len(shared), None] | is_person
        kept = np.triu((shared >= _FEWEST_SHARED) & with_person, start + 1)
        (first, second), points, agreed = np.nonzero(kept), shared[kept], same[kept]
        first, rates = first + start, []
        for own, other in ((first, second), (second, first)):
            total = all_points[own] - points * is_person[other]
            count = total - (all_same[own] - agreed * is_person[other])
            rates.append(np.where(total >= _FEWEST_SHARED, count / np.maximum(total, 1), np.nan))
        differing, usual = points - agreed, np.fmin(*rates)
        seldom = differing <= COPY_RATIO * np.nan_to_num(usual) * points
        close.append(np.array([own[seldom] for own in (first, second, points, differing, usual)]))
        compared += len(points)
    return np.hstack(close), compared


def _common_answers(votes: Votes, pair: tuple[int, int], is_reference: Mask) -> tuple[int, int, int]:
    """Of the pair's equal answers: those that a reference checks, those it rejects, and those off their commonest."""
    given = np.full((3, len(votes.unit)), -1)
    for row, xx_votes in zip(given, (*(votes.coder == own for own in pair), is_reference[votes.coder]), strict=True):
        row[votes.point[xx_votes]] = votes.answer[xx_votes]
    equal, truth = given[::2, (given[0] == given[1]) & (given[0] >= 0)]
    varied = len(equal) - np.bincount(equal).max(initial=0)
    return int((truth >= 0).sum()), int(((truth >= 0) & (truth != equal)).sum()), int(varied)
