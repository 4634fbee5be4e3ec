"""What a coder answered when they saw the same thing again."""

import numpy as np
import polars as pl

from agree.core.counts import Ints
from agree.core.results import JsonRows
from agree.stats.intervals import wilson
from agree.tasks.common.sample import Sample
from agree.tasks.common.votes import Votes


def successive_votes(votes: Votes) -> tuple[Ints, Ints]:
    """Each vote that its coder followed with another at the same spot in a later round, and that one."""
    location = votes.location[votes.point]
    recurs = np.flatnonzero((np.bincount(votes.location) > 1)[location])
    order = recurs[np.lexsort((votes.round[votes.point[recurs]], votes.coder[recurs], location[recurs]))]
    follows = (np.diff(location[order]) == 0) & (np.diff(votes.coder[order]) == 0)
    first, second = order[:-1][follows], order[1:][follows]
    # A place that only others ever marked says nothing about this coder.
    marked = (votes.answer[first] != votes.answers.blank) | (votes.answer[second] != votes.answers.blank)
    return first[marked], second[marked]


def self_agreement(sample: Sample, votes: Votes) -> JsonRows:
    """The share of repeats with the same answer. Its interval counts each unit once, however many points it has."""
    first, second = successive_votes(votes)
    looks = pl.DataFrame(
        {"coder": pl.Series(sample.coders, dtype=pl.String).gather(votes.coder[first])}
        | {"same": votes.answer[first] == votes.answer[second], "unit": votes.unit[votes.point[first]]}
    ).cast({"unit": pl.String})
    if (within := sample.repeated_answers()) is not None:
        looks = pl.concat([looks, within.cast({"coder": pl.String})])
    counts = looks.group_by("coder").agg(pl.col("same").mean(), pl.len(), pl.col("unit").n_unique()).sort("coder")
    return [
        {"coder": coder, "value": share}
        | dict(zip(("low", "high"), wilson(share, units), strict=True))
        | {"repeats": repeats}
        for coder, share, repeats, units in counts.rows()
    ]
