"""What a coder answered when they saw the same thing again."""

import numpy as np
import polars as pl

from agree.counts import Ints
from agree.results import Table
from agree.stats.intervals import wilson
from agree.tasks.ballots import Ballots
from agree.tasks.base import Sample


def successive_votes(ballots: Ballots) -> tuple[Ints, Ints]:
    """Each vote that its coder followed with another at the same spot in a later round, and that one."""
    spot = ballots.spot[ballots.point]
    recurs = np.flatnonzero((np.bincount(ballots.spot) > 1)[spot])
    order = recurs[np.lexsort((ballots.round[ballots.point[recurs]], ballots.coder[recurs], spot[recurs]))]
    follows = (np.diff(spot[order]) == 0) & (np.diff(ballots.coder[order]) == 0)
    first, second = order[:-1][follows], order[1:][follows]
    # A place that only others ever marked says nothing about this coder.
    marked = (ballots.answer[first] != ballots.answers.blank) | (ballots.answer[second] != ballots.answers.blank)
    return first[marked], second[marked]


def self_agreement(sample: Sample, ballots: Ballots) -> Table:
    """The share of repeats with the same answer. Its interval counts each unit once, however many points it has."""
    first, second = successive_votes(ballots)
    looks = pl.DataFrame(
        {"coder": pl.Series(sample.coders, dtype=pl.String).gather(ballots.coder[first])}
        | {"same": ballots.answer[first] == ballots.answer[second], "unit": ballots.unit[ballots.point[first]]}
    ).cast({"unit": pl.String})
    if (within := sample.second_looks()) is not None:
        looks = pl.concat([looks, within.cast({"coder": pl.String})])
    counts = looks.group_by("coder").agg(pl.col("same").mean(), pl.len(), pl.col("unit").n_unique()).sort("coder")
    return [
        {"coder": coder, "value": share}
        | dict(zip(("low", "high"), wilson(share, units), strict=True))
        | {"repeats": repeats}
        for coder, share, repeats, units in counts.rows()
    ]
