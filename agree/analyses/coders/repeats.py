"""What a coder answered when they saw the same thing again."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from agree.core.counts import Ints
from agree.stats.intervals import wilson
from agree.tasks.common.sample import Sample
from agree.tasks.common.votes import Votes


@dataclass(frozen=True)
class SelfAgreement:
    """The share of a coder's repeats that got the same answer, with its 95% interval."""

    coder: str
    value: float
    low: float
    high: float
    repeats: int


def successive_votes(votes: Votes) -> tuple[Ints, Ints]:
    """Return the indices of the earlier and the later vote, wherever a coder answered the same location again."""
    location = votes.location[votes.point]
    recurs = np.flatnonzero((np.bincount(votes.location) > 1)[location])
    order = recurs[np.lexsort((votes.round[votes.point[recurs]], votes.coder[recurs], location[recurs]))]
    follows = (np.diff(location[order]) == 0) & (np.diff(votes.coder[order]) == 0)
    first, second = order[:-1][follows], order[1:][follows]
    # A place that only others ever marked says nothing about this coder.
    marked = (votes.answer[first] != votes.answers.unmarked) | (votes.answer[second] != votes.answers.unmarked)
    return first[marked], second[marked]


def self_agreement(sample: Sample, votes: Votes) -> list[SelfAgreement]:
    """Return a row for each coder with repeats. The interval counts each unit once, however many points it has."""
    first, second = successive_votes(votes)
    coders = pl.Series(sample.coders, dtype=pl.String).gather(votes.coder[first])
    same = votes.answer[first] == votes.answer[second]
    units = votes.unit[votes.point[first]]
    rows = pl.DataFrame({"coder": coders, "same": same, "unit": units}).cast({"unit": pl.String})
    if (within_rounds := sample.repeated_answers()) is not None:
        rows = pl.concat([rows, within_rounds.cast({"coder": pl.String})])
    counts = rows.group_by("coder").agg(pl.col("same").mean(), pl.len(), pl.col("unit").n_unique()).sort("coder")
    return [SelfAgreement(coder, share, *wilson(share, n), count) for coder, share, count, n in counts.rows()]
