"""Labels as votes: a point is an item in a round."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from agree.core.counts import Floats, Ints
from agree.core.study import NOTHING_MARKED, ORDERED_SCALES
from agree.core.text import as_number, number_text, quoted, set_members, set_name, spelled
from agree.tasks.common.units import Units
from agree.tasks.common.votes import Answers, Points, Votes
from agree.tasks.labels.sample import LabelSample
from agree.tasks.labels.scheme import Scheme

_MEASURED = ("interval", "ratio")


def label_votes(sample: LabelSample, coders: Sequence[str], prevailing: Sequence[str]) -> Votes:
    ratings = np.flatnonzero(np.isin(sample.coders, coders)[sample.coder])
    ratings = ratings[np.argsort(sample.assignment[ratings], kind="stable")]
    rounds = pl.Series(sample.rounds, dtype=pl.Categorical).gather(sample.round_of)
    return Votes(
        "item",
        _answers_of(sample.scheme, sample.answer[ratings]),
        Items(sample.scheme, sample.units, sample.unit_of, rounds, sample.rows),
        unit=sample.unit_of,
        location=sample.unit_of,
        round=sample.round_of,
        point=sample.assignment[ratings],
        coder=sample.coder[ratings],
        answer=sample.answer[ratings],
    )


def _answers_of(scheme: Scheme, given: Ints) -> Answers:
    """Ordinal distances depend on the answers that were `given`."""
    form = f"one of {quoted(scheme.labels or scheme.answers, 20)}"
    if scheme.scale == "set":
        form = f"some of {quoted(scheme.labels, 20)}, joined by ' + ', or {NOTHING_MARKED}"
    elif _takes_any_number(scheme):
        form = f"a number from {scheme.answers[0]} to {scheme.answers[-1]}"
    kinds = np.arange(len(scheme))
    return Answers(
        scheme.answers,
        kinds,
        scheme.answers,
        scheme.labels,
        scheme.members.tocsr(),
        form,
        distances=_distances(scheme, given),
    )


def _distances(scheme: Scheme, given: Ints) -> Floats | None:
    if scheme.scale not in ORDERED_SCALES or not scheme.labels:
        return None
    labels, totals = scheme.members.indices, np.bincount(given, minlength=len(scheme))
    positions = (totals.cumsum() - totals / 2 if scheme.scale == "ordinal" else scheme.positions)[labels]
    apart = (
        scheme.distances[np.ix_(labels, labels)]
        if scheme.scale == "ratio"
        else np.subtract.outer(positions, positions) ** 2
    )
    # The smallest step counts 1, as any difference does between categories.
    return np.asarray(apart / apart[apart > 0].min(initial=np.inf) if apart.any() else apart)


def _takes_any_number(scheme: Scheme) -> bool:
    return scheme.scale in _MEASURED and len(scheme) > 0 and as_number(scheme.answers[0]) is not None


@dataclass(frozen=True, eq=False)
class Items(Points):
    scheme: Scheme
    units: Units
    unit: Ints
    # For each point, its round's name.
    rounds: pl.Series
    # The judgments, which have the texts.
    rows: pl.DataFrame

    def described(self, points: Ints) -> pl.DataFrame:
        item = ["round", "document", "item"]
        wanted = self.units.table.select("document", "item")[self.unit[points]]
        wanted = wanted.with_columns(round=self.rounds.gather(points))
        texts = self.rows.select(*item, "text").drop_nulls("text").join(wanted, on=item, how="semi")
        texts = texts.group_by(item).agg(pl.col("text").min())
        found = wanted.join(texts, on=item, how="left", maintain_order="left")
        return found.select("document", "item", place=pl.lit(""), text="text").cast(pl.String)

    def understood(self, point: int, written: str, labels: Sequence[str]) -> str | None:
        scheme = self.scheme
        if scheme.scale == "set":
            return _as_set(written, list(dict.fromkeys([*scheme.labels, *labels])))
        if scheme.scale == "nominal" or (number := as_number(written)) is None:
            return spelled(written, labels)
        listed = next((answer for answer in (*scheme.answers, *scheme.labels) if as_number(answer) == number), None)
        between = _takes_any_number(scheme) and scheme.values.min() <= number <= scheme.values.max()
        return listed or (number_text(number) if between else spelled(written, labels))

    def settled(self, answers: pl.Series, doubts: Ints) -> pl.DataFrame:
        return super().settled(answers, doubts).drop("place")


def _as_set(written: str, labels: Sequence[str]) -> str | None:
    if written in (NOTHING_MARKED, "[]"):
        return NOTHING_MARKED
    for parts in (set_members(written), re.split("[+;|]", written), re.split("[+;|,]", written)):
        members = {spelled(part.strip(), labels) for part in parts}
        if None not in members:
            return set_name(label for label in labels if label in members)
    return None
