"""What became of a guideline change: the confusions that came and went, and who has not taken it up."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.special import betainc, stdtr

from agree.analyses.coders.deviation import FEWEST_UNITS, LEAST_DEVIATION
from agree.analyses.coders.habits import independent_units
from agree.core.counts import cells, pairs_within
from agree.core.estimates import SIGNIFICANCE
from agree.core.results import JsonRows
from agree.core.settings import Settings
from agree.stats.corrections import holm
from agree.tasks.common.sample import Sample
from agree.tasks.common.votes import Votes

VANISHED, APPEARED = "vanished", "appeared"
# A confusion has vanished or appeared when its rate changed at least this many times.
LEAST_FACTOR = 2
_FEWEST_CASES = 5


@dataclass(frozen=True, eq=False)
class VersionVotes:
    """The people's ballots under one version."""

    sample: Sample
    votes: Votes


def confusion_changes(before: VersionVotes, after: VersionVotes, settings: Settings) -> JsonRows:
    """An exact test of how each confusion's cases divide between the periods, with clusters of cases counted as one."""
    (first, early), (second, late) = (_confusions(own, settings) for own in (before, after))
    if not (early and late):
        return []
    both = first.join(second, on=["first", "second"], how="full", coalesce=True, suffix="_after").fill_null(0)
    rows: JsonRows = []
    for a, b, cases, spread, cases_after, spread_after in both.sort("first", "second").rows():
        clustering = max((spread + spread_after) / (cases + cases_after), 1 / 3)
        x, y, share = cases / clustering, cases_after / clustering, late / (early + late)
        if x + y >= _FEWEST_CASES:
            tails = betainc(y, x + 1, share) if y else 1, betainc(x, y + 1, 1 - share) if x else 1
            rows.append(
                {
                    "first": a,
                    "second": b,
                    "before": cases / early,
                    "after": cases_after / late,
                    "p": min(2 * float(min(tails)), 1),
                }
            )
    for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True):
        clear = p < SIGNIFICANCE and max(row["before"], row["after"]) >= LEAST_FACTOR * min(row["before"], row["after"])
        row |= {"p_adjusted": p, "verdict": (VANISHED if row["after"] < row["before"] else APPEARED) if clear else None}
    return sorted(rows, key=lambda row: -abs(row["after"] - row["before"]))


def _confusions(xx_votes: VersionVotes, settings: Settings) -> tuple[pl.DataFrame, int]:
    """For each two kinds of answer: the points where they met, each weighted by its share of the pairs of coders, and
    the squares of the clusters' residuals. Then how many points there are."""
    votes, kinds = xx_votes.votes, pl.Series(xx_votes.votes.answers.kinds, dtype=pl.String)
    marked = np.bincount(votes.point, votes.answer != votes.answers.blank, len(votes.unit)) > 0
    counted = (votes.voters > 1) & marked & bool(votes.answers.labels)
    cluster = independent_units(xx_votes.sample, votes, settings)[0]
    sizes = np.bincount(cluster, counted)
    kept = counted[votes.point]
    tally = cells(votes.point[kept], votes.kind[kept], (len(votes.unit), len(kinds))).tocoo()
    ours, theirs = pairs_within(tally.row.astype(np.intp))
    point = tally.row[ours]
    cases = 2 * tally.data[ours] * tally.data[theirs] / (votes.voters[point] * (votes.voters[point] - 1))
    met = pl.DataFrame({"a": kinds.gather(tally.col[ours]), "b": kinds.gather(tally.col[theirs])})
    met = met.select(first=pl.min_horizontal("a", "b"), second=pl.max_horizontal("a", "b"))
    met = met.with_columns(cases=cases, cluster=cluster[point], size=sizes[cluster[point]])
    by_cluster = met.group_by("first", "second", "cluster", "size", maintain_order=True).sum()
    own, rate = pl.col("cases"), pl.col("cases").sum() / max(sizes.sum(), 1)
    squares = (own**2).sum() - 2 * rate * (own * pl.col("size")).sum() + rate**2 * float(sizes @ sizes)
    clusters = max(int(np.count_nonzero(sizes)), 2)
    return by_cluster.group_by("first", "second").agg(own.sum(), spread=squares * clusters / (clusters - 1)), int(
        sizes.sum()
    )


def uptake(
    before: VersionVotes, after: VersionVotes, touched: Collection[str], retired: Collection[str], settings: Settings
) -> JsonRows:
    """A coder is behind who still gives retired labels, or who began to differ from colleagues on the touched ones."""
    votes, coders = after.votes, after.sample.coders
    early, late = (_gaps(own, touched, settings) for own in (before, after))
    used = (cells(votes.coder, votes.kind, (len(coders), len(votes.answers.kinds))) @ votes.answers.members).tocsc()
    old = {
        label: used[:, [index]].toarray().ravel()
        for index, label in enumerate(votes.answers.labels)
        if label in retired
    }
    active, rows = np.unique(votes.coder).tolist(), []
    for number in active:
        name, kept = coders[number], {label: int(counts[number]) for label, counts in old.items() if counts[number]}
        row: dict[str, Any] = {"coder": name, "retired_labels": kept, "p": None}
        row |= {key: own[name][0] if name in own else None for key, own in (("before", early), ("after", late))}
        if name in early and name in late:
            row["p"] = _rose(early[name], late[name])
        drifted = row["p"] is not None and row["p"] < SIGNIFICANCE / len(active)
        drifted = drifted and min(row["after"], row["after"] - row["before"]) >= LEAST_DEVIATION
        rows.append(row | {"differs": drifted, "flagged": drifted or bool(kept)})
    return rows


def _gaps(xx_votes: VersionVotes, touched: Collection[str], settings: Settings) -> dict[str, tuple[float, float, int]]:
    """Each coder's deviation in raw agreement where anyone gave a touched label: its mean, variance and units."""
    votes = xx_votes.votes
    voters, concerned = (
        votes.voters[votes.point],
        np.bincount(votes.point, votes.holding(touched), len(votes.unit)) > 0,
    )
    kept = np.flatnonzero((voters > 2) & concerned[votes.point])
    differing = np.bincount(votes.point, voters - votes.equal_votes, len(votes.unit))[votes.point] / 2
    among = (differing - (voters - votes.equal_votes))[kept] / ((voters - 1) * (voters - 2) / 2)[kept]
    cluster = independent_units(xx_votes.sample, votes, settings)[0][votes.point[kept]]
    rows = pl.DataFrame({"coder": votes.coder[kept], "cluster": cluster, "gap": votes.dissent[kept] - among})
    means = rows.group_by("coder", "cluster", maintain_order=True).mean().group_by("coder")
    found = means.agg(pl.col("gap").mean(), variance=pl.col("gap").var() / pl.len(), n=pl.len())
    return {
        xx_votes.sample.coders[coder]: (mean, variance, n)
        for coder, mean, variance, n in found.rows()
        if n >= FEWEST_UNITS
    }


def _rose(before: Sequence[float], after: Sequence[float]) -> float:
    """Welch's one-sided p."""
    variance = before[1] + after[1]
    if variance < 1e-18:
        return float(3.0 ** -min(before[2], after[2])) if after[0] > before[0] else 1.0
    freedom = variance**2 / sum(own[1] ** 2 / (own[2] - 1) for own in (before, after))
    return float(stdtr(freedom, (before[0] - after[0]) / variance**0.5))
