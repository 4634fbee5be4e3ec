"""What became of a guideline change: the confusions that came and went, and who has not taken it up."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.special import betainc, stdtr

from agree.analyses.deviation import FEWEST_UNITS, LEAST_DEVIATION
from agree.analyses.habits import independent_units
from agree.counts import cells, pairs_within
from agree.results import Table
from agree.settings import Settings
from agree.stats.corrections import holm
from agree.stats.randomization import SIGNIFICANCE
from agree.tasks.ballots import Ballots
from agree.tasks.base import Sample

VANISHED, APPEARED = "vanished", "appeared"
# A confusion has vanished or appeared when its rate changed at least this many times.
LEAST_FACTOR = 2
_FEWEST_CASES = 5


@dataclass(frozen=True, eq=False)
class Votes:
    """The people's ballots under one version."""

    sample: Sample
    ballots: Ballots


def confusion_changes(before: Votes, after: Votes, settings: Settings) -> Table:
    """An exact test of how each confusion's cases divide between the periods, with clusters of cases counted as one."""
    (first, early), (second, late) = (_confusions(own, settings) for own in (before, after))
    if not (early and late):
        return []
    both = first.join(second, on=["first", "second"], how="full", coalesce=True, suffix="_after").fill_null(0)
    rows: Table = []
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


def _confusions(votes: Votes, settings: Settings) -> tuple[pl.DataFrame, int]:
    """For each two kinds of answer: the points where they met, each weighted by its share of the pairs of coders, and
    the squares of the clusters' residuals. Then how many points there are."""
    ballots, kinds = votes.ballots, pl.Series(votes.ballots.answers.kinds, dtype=pl.String)
    marked = np.bincount(ballots.point, ballots.answer != ballots.answers.blank, len(ballots.unit)) > 0
    counted = (ballots.voters > 1) & marked & bool(ballots.answers.labels)
    cluster = independent_units(votes.sample, ballots, settings)[0]
    sizes = np.bincount(cluster, counted)
    kept = counted[ballots.point]
    tally = cells(ballots.point[kept], ballots.kind[kept], (len(ballots.unit), len(kinds))).tocoo()
    ours, theirs = pairs_within(tally.row.astype(np.intp))
    point = tally.row[ours]
    cases = 2 * tally.data[ours] * tally.data[theirs] / (ballots.voters[point] * (ballots.voters[point] - 1))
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
    before: Votes, after: Votes, touched: Collection[str], retired: Collection[str], settings: Settings
) -> Table:
    """A coder is behind who still gives retired labels, or who began to differ from colleagues on the touched ones."""
    ballots, coders = after.ballots, after.sample.coders
    early, late = (_gaps(own, touched, settings) for own in (before, after))
    used = (
        cells(ballots.coder, ballots.kind, (len(coders), len(ballots.answers.kinds))) @ ballots.answers.members
    ).tocsc()
    old = {
        label: used[:, [index]].toarray().ravel()
        for index, label in enumerate(ballots.answers.labels)
        if label in retired
    }
    active, rows = np.unique(ballots.coder).tolist(), []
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


def _gaps(votes: Votes, touched: Collection[str], settings: Settings) -> dict[str, tuple[float, float, int]]:
    """Each coder's deviation in raw agreement where anyone gave a touched label: its mean, variance and units."""
    ballots = votes.ballots
    voters, concerned = (
        ballots.voters[ballots.point],
        np.bincount(ballots.point, ballots.holding(touched), len(ballots.unit)) > 0,
    )
    kept = np.flatnonzero((voters > 2) & concerned[ballots.point])
    differing = np.bincount(ballots.point, voters - ballots.backing, len(ballots.unit))[ballots.point] / 2
    among = (differing - (voters - ballots.backing))[kept] / ((voters - 1) * (voters - 2) / 2)[kept]
    cluster = independent_units(votes.sample, ballots, settings)[0][ballots.point[kept]]
    rows = pl.DataFrame({"coder": ballots.coder[kept], "cluster": cluster, "gap": ballots.dissent[kept] - among})
    means = rows.group_by("coder", "cluster", maintain_order=True).mean().group_by("coder")
    found = means.agg(pl.col("gap").mean(), variance=pl.col("gap").var() / pl.len(), n=pl.len())
    return {
        votes.sample.coders[coder]: (mean, variance, n)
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
