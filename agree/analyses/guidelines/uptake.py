"""What became of a guideline change: the confusions that came and went, and who has not taken it up."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import betainc, stdtr

from agree.analyses.coders.deviation import FEWEST_UNITS, LEAST_DEVIATION
from agree.analyses.coders.habits import independent_units
from agree.core.counts import cells, pairs_within
from agree.core.estimates import SIGNIFICANCE
from agree.core.settings import Settings
from agree.stats.corrections import holm
from agree.tasks.common.sample import Sample
from agree.tasks.common.votes import Votes

VANISHED, APPEARED = "vanished", "appeared"
# A confusion has vanished or appeared when its rate changed by at least this factor.
LEAST_FACTOR = 2
_FEWEST_CASES = 5


class VersionVotes(NamedTuple):
    """The sample under one guideline version, and the people's votes in it."""

    sample: Sample
    votes: Votes


@dataclass(frozen=True)
class ConfusionChange:
    """The share of pairs of answers in which two kinds of answer were confused, before and after."""

    first: str
    second: str
    before: float
    after: float
    p: float
    p_adjusted: float
    verdict: str | None


@dataclass(frozen=True)
class Uptake:
    """Whether a coder follows the new version."""

    coder: str
    # How often they still gave each retired label.
    retired_labels: Mapping[str, int]
    # The test that their deviation on the touched labels rose from `before` to `after`. If it did, the coder `differs`.
    p: float | None
    before: float | None
    after: float | None
    differs: bool
    flagged: bool


class _Deviation(NamedTuple):
    mean: float
    variance_of_mean: float
    units: int


def confusion_changes(before: VersionVotes, after: VersionVotes, settings: Settings) -> list[ConfusionChange]:
    """Test exactly how each confusion's cases divide between the periods, with a cluster of cases counted as one."""
    confusions_before, points_before = _confusions(before, settings)
    confusions_after, points_after = _confusions(after, settings)
    if not (points_before and points_after):
        return []
    both = confusions_before.join(confusions_after, on=["first", "second"], how="full", coalesce=True).fill_null(0)
    share = points_after / (points_before + points_after)
    tested = []
    for first, second, cases_before, spread_before, cases_after, spread_after in both.sort("first", "second").rows():
        # Divide by the design effect to get the number of independent cases, for a two-sided binomial test.
        clustering = max((spread_before + spread_after) / (cases_before + cases_after), 1 / 3)
        early, late = cases_before / clustering, cases_after / clustering
        if early + late >= _FEWEST_CASES:
            upper_tail = betainc(late, early + 1, share) if late else 1
            lower_tail = betainc(early, late + 1, 1 - share) if early else 1
            p = min(2 * float(min(upper_tail, lower_tail)), 1)
            tested.append((first, second, cases_before / points_before, cases_after / points_after, p))
    changes = []
    for (first, second, old_rate, new_rate, p), p_adjusted in zip(tested, holm([p for *_, p in tested]), strict=True):
        verdict = None
        if p_adjusted < SIGNIFICANCE and max(old_rate, new_rate) >= LEAST_FACTOR * min(old_rate, new_rate):
            verdict = VANISHED if new_rate < old_rate else APPEARED
        changes.append(ConfusionChange(first, second, old_rate, new_rate, p, p_adjusted, verdict))
    return sorted(changes, key=lambda change: -abs(change.after - change.before))


def _confusions(version: VersionVotes, settings: Settings) -> tuple[pl.DataFrame, int]:
    """Return the `cases` and `spread` of each two kinds of answer, and the number of points that were compared.

    A point counts by its share of the pairs of coders. The spread sums the squares of the clusters' residuals.
    """
    sample, votes = version
    kinds = pl.Series(votes.answers.kinds, dtype=pl.String)
    marked = np.bincount(votes.point, votes.answer != votes.answers.unmarked, len(votes.unit)) > 0
    compared = (votes.voters > 1) & marked & bool(votes.answers.labels)
    cluster = independent_units(sample, votes, settings)[0]
    sizes = np.bincount(cluster, compared)
    is_counted = compared[votes.point]
    tally = cells(votes.point[is_counted], votes.kind[is_counted], (len(votes.unit), len(kinds))).tocoo()
    one, other = pairs_within(tally.row.astype(np.intp))
    point = tally.row[one]
    shares = 2 * tally.data[one] * tally.data[other] / (votes.voters[point] * (votes.voters[point] - 1))
    pairs = pl.DataFrame({"one": kinds.gather(tally.col[one]), "other": kinds.gather(tally.col[other])})
    pairs = pairs.select(first=pl.min_horizontal("one", "other"), second=pl.max_horizontal("one", "other"))
    pairs = pairs.with_columns(cases=shares, cluster=cluster[point], size=sizes[cluster[point]])
    by_cluster = pairs.group_by("first", "second", "cluster", "size", maintain_order=True).sum()
    cases = pl.col("cases")
    rate = cases.sum() / max(sizes.sum(), 1)
    squares = (cases**2).sum() - 2 * rate * (cases * pl.col("size")).sum() + rate**2 * float(sizes @ sizes)
    clusters = max(int(np.count_nonzero(sizes)), 2)
    confusions = by_cluster.group_by("first", "second").agg(cases.sum(), spread=squares * clusters / (clusters - 1))
    return confusions, int(sizes.sum())


def uptake(
    before: VersionVotes, after: VersionVotes, touched: Collection[str], retired: Collection[str], settings: Settings
) -> list[Uptake]:
    """Flag the coders who still give retired labels, or who began to differ from colleagues on the touched ones."""
    votes, coders = after.votes, after.sample.coders
    old_deviations, new_deviations = (_deviations(version, touched, settings) for version in (before, after))
    uses = (cells(votes.coder, votes.kind, (len(coders), len(votes.answers.kinds))) @ votes.answers.members).tocsc()
    columns = {label: index for index, label in enumerate(votes.answers.labels) if label in retired}
    retired_uses = {label: uses[:, [index]].toarray().ravel() for label, index in columns.items()}
    active = np.unique(votes.coder).tolist()
    rows = []
    for coder in active:
        still_given = {label: int(counts[coder]) for label, counts in retired_uses.items() if counts[coder]}
        old, new = old_deviations.get(coders[coder]), new_deviations.get(coders[coder])
        p, differs = None, False
        if old and new:
            p = _p_of_rise(old, new)
            differs = p < SIGNIFICANCE / len(active) and min(new.mean, new.mean - old.mean) >= LEAST_DEVIATION
        old_mean, new_mean = (deviation.mean if deviation else None for deviation in (old, new))
        rows.append(Uptake(coders[coder], still_given, p, old_mean, new_mean, differs, differs or bool(still_given)))
    return rows


def _deviations(version: VersionVotes, touched: Collection[str], settings: Settings) -> dict[str, _Deviation]:
    """Return each coder's deviation in raw agreement, on the points where anyone gave a touched label."""
    sample, votes = version
    voters = votes.voters[votes.point]
    is_touched = np.bincount(votes.point, votes.holding(touched), len(votes.unit)) > 0
    chosen = np.flatnonzero((voters > 2) & is_touched[votes.point])
    dissenters = voters - votes.equal_votes
    differing_pairs = np.bincount(votes.point, dissenters, len(votes.unit))[votes.point] / 2
    among_colleagues = (differing_pairs - dissenters)[chosen] / ((voters - 1) * (voters - 2) / 2)[chosen]
    cluster = independent_units(sample, votes, settings)[0][votes.point[chosen]]
    excess = {"coder": votes.coder[chosen], "cluster": cluster, "excess": votes.dissent[chosen] - among_colleagues}
    by_cluster = pl.DataFrame(excess).group_by("coder", "cluster", maintain_order=True).mean()
    by_coder = by_cluster.group_by("coder").agg(pl.mean("excess"), variance=pl.var("excess") / pl.len(), units=pl.len())
    by_coder = by_coder.filter(pl.col("units") >= FEWEST_UNITS)
    return {sample.coders[coder]: _Deviation(*figures) for coder, *figures in by_coder.rows()}


def _p_of_rise(before: _Deviation, after: _Deviation) -> float:
    """Return Welch's one-sided p. With no spread, assume that a coder is the odd one out on a third of the units."""
    variance = before.variance_of_mean + after.variance_of_mean
    if variance < 1e-18:
        return float(3.0 ** -min(before.units, after.units)) if after.mean > before.mean else 1.0
    freedom = variance**2 / sum(side.variance_of_mean**2 / (side.units - 1) for side in (before, after))
    return float(stdtr(freedom, (before.mean - after.mean) / variance**0.5))
