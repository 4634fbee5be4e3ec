"""How a coder differs: labels that they give more or less often than colleagues, and their typical confusions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from agree.analyses.estimates import documents_of
from agree.counts import Floats, Ints, Mask, cells
from agree.results import Table
from agree.settings import Settings
from agree.stats.clusters import ENOUGH_DOCUMENTS
from agree.stats.corrections import holm
from agree.stats.matched import FEWEST_DISCORDANT, mcnemar_p, stuart_maxwell
from agree.stats.randomization import SIGNIFICANCE
from agree.tasks.ballots import NONE, Ballots
from agree.tasks.base import Sample

OVERUSED, UNDERUSED = "more than colleagues", "less than colleagues"
# In a large round, differences too small to act on are significant.
LEAST_RATIO = 1.1
_MOST_KINDS = 200
_CONFUSIONS, _EXAMPLES = 3, 2


@dataclass(frozen=True)
class Habits:
    """`mix` has a row for each coder, and `use` one for each of their labels."""

    mix: Table
    use: Table


def independent_units(sample: Sample, ballots: Ballots, settings: Settings) -> tuple[Ints, str]:
    """For each point, what it goes wrong together with: its document if there are enough, and else its unit."""
    documents = documents_of(sample.units, settings)
    if documents is not None and len(np.unique(documents[ballots.unit[ballots.voters > 1]])) >= ENOUGH_DOCUMENTS:
        return documents[ballots.unit], "document"
    return ballots.unit, sample.units.noun if sample.units.lengths is None else "stretch"


def label_habits(sample: Sample, ballots: Ballots, people: Sequence[str], settings: Settings) -> Habits:
    """Both tests need pairs, so each answer is set beside that of one person at its point, drawn at random."""
    if not ballots.answers.labels:
        return Habits([], [])
    by_person = np.isin(sample.coders, people)[ballots.coder]
    own, partner = _partners(ballots, by_person, settings.seed)
    cluster, unit = independent_units(sample, ballots, settings)
    coder, size = ballots.coder[own], len(sample.coders)
    given, theirs = _uses(ballots, own, by_person, size)
    differing = np.flatnonzero(ballots.kind[own] != ballots.kind[partner])
    members = ballots.answers.members
    excess = (members[ballots.kind[own[differing]]] - members[ballots.kind[partner[differing]]]).tocoo()
    votes = own[differing[excess.row]], partner[differing[excess.row]]
    discordant = pl.DataFrame(
        {"coder": ballots.coder[votes[0]], "partner": ballots.coder[votes[1]], "label": excess.col}
        | {"cluster": cluster[ballots.point[votes[0]]], "excess": excess.data}
    ).filter(pl.col("excess") != 0)
    compared, tests = np.bincount(coder, minlength=size), _mcnemar(discordant)
    use = []
    for number, label in zip(*np.nonzero(given + theirs), strict=True):
        counts, test = (int(given[number, label]), float(theirs[number, label])), tests.get((number, label), {})
        clear = test.get("p_adjusted", 1) < SIGNIFICANCE and max(counts) >= LEAST_RATIO * min(counts)
        use.append(
            {"coder": sample.coders[number], "label": ballots.answers.labels[label]}
            | {"given": counts[0], "by_colleagues": counts[1], "compared": int(compared[number]), "unit": unit}
            | {"p": test.get("p"), "p_adjusted": test.get("p_adjusted")}
            | {"verdict": (OVERUSED if counts[0] > counts[1] else UNDERUSED) if clear else None}
        )
    mixes = _mixes(ballots, own[differing], partner[differing], discordant, np.flatnonzero(compared))
    return Habits([{"coder": sample.coders[number]} | row for number, row in mixes.items()], use)


def _uses(ballots: Ballots, own: Ints, by_person: Mask, coders: int) -> tuple[Floats, Floats]:
    """How often each coder (row) gave each label in these votes, and how often the average colleague did there."""
    people, coder, point = ballots.among(by_person), ballots.coder[own], ballots.point[own]
    weight, shape = 1 / (people.voters[point] - by_person[own]), (coders, len(ballots.answers.kinds))
    given, own_part = (
        cells(coder, ballots.kind[own], shape, weights) @ ballots.answers.members
        for weights in (None, weight * by_person[own])
    )
    at_points = cells(coder, point, (coders, len(ballots.unit)), weight) @ people.by_point()
    return given.toarray(), np.round((at_points - own_part).toarray(), 6) + 0.0


def _partners(ballots: Ballots, by_person: Mask, seed: int) -> tuple[Ints, Ints]:
    """The votes that have another person's at their point, and one of those for each."""
    pool, size = np.flatnonzero(by_person), np.bincount(ballots.point[by_person], minlength=len(ballots.unit))
    own = np.flatnonzero(size[ballots.point] > by_person)
    point, inside = ballots.point[own], by_person[own]
    drawn = (np.cumsum(size) - size)[point] + np.random.default_rng(seed).integers(size[point] - inside)
    return own, pool[drawn + (inside & (pool[drawn] >= own))]


def _signs(discordant: pl.DataFrame) -> dict[tuple[int, int], tuple[int, int]]:
    """For each coder and label, the clusters in which they gave it more often, and less."""
    net = discordant.group_by("coder", "label", "cluster").agg(pl.col("excess").sum())
    counts = net.group_by("coder", "label").agg(more=(pl.col("excess") > 0).sum(), less=(pl.col("excess") < 0).sum())
    return {(coder, label): (more, less) for coder, label, more, less in counts.sort("coder", "label").rows()}


def _with_several_partners(discordant: pl.DataFrame) -> set[int]:
    return set(discordant.group_by("coder").agg(pl.col("partner").n_unique()).filter(pl.col("partner") > 1)["coder"])


def _mcnemar(discordant: pl.DataFrame) -> dict[tuple[int, int], dict[str, float]]:
    """Holm over all coders and labels.

    One who overuses a label makes all others seem to avoid it. So a finding must also hold without the colleague
    who adds most to it: uncorrected for the label's clearest case, and corrected for any other.
    """
    signs = {key: own for key, own in _signs(discordant).items() if sum(own) >= FEWEST_DISCORDANT}
    raw = {key: mcnemar_p(*own) for key, own in signs.items()}
    found = [key for key, p in zip(raw, holm(list(raw.values())), strict=True) if p < SIGNIFICANCE]
    clearest = {key[1]: key for key in sorted(found, key=raw.__getitem__, reverse=True)}
    several = _with_several_partners(discordant)
    for key in (key for key in found if key[0] in several):
        own, direction = discordant.filter(coder=key[0], label=key[1]), np.sign(np.subtract(*signs[key]))
        shares = own.group_by("partner").agg(pl.col("excess").sum() * direction).sort("excess", "partner")
        again = mcnemar_p(*_signs(own.filter(pl.col("partner") != shares["partner"][-1])).get(key, (0, 0)))
        if key != clearest[key[1]] or again >= SIGNIFICANCE:
            raw[key] = max(raw[key], again)
    return {key: {"p": raw[key], "p_adjusted": p} for key, p in zip(raw, holm(list(raw.values())), strict=True)}


def _mixes(
    ballots: Ballots, own: Ints, partner: Ints, discordant: pl.DataFrame, coders: Ints
) -> dict[int, dict[str, Any]]:
    """Stuart and Maxwell's test, divided by how much clustering inflates the differences (Rao and Scott).

    As with single labels, a finding must also hold without one colleague: the one whose own statistic is largest.
    """
    size, keys = len(ballots.answers.kinds), ("chi_squared", "df", "p", "p_adjusted")
    undefined = "an answer can hold several labels" if ballots.answers.members.sum(axis=1).max() > 1 else None
    if undefined := (f"there are over {_MOST_KINDS} different answers" if size > _MOST_KINDS else undefined):
        return {number: dict.fromkeys(keys) | {"undefined": undefined} for number in coders.tolist()}
    net = discordant.group_by("coder", "label", "cluster").agg(pl.col("excess").sum(), pl.len())
    effects = dict(net.group_by("coder").agg((pl.col("excess") ** 2).sum() / pl.col("len").sum()).rows())

    def tests(numbers: Sequence[int], kept: Mask | slice) -> dict[int, tuple[float, int, float]]:
        met = ballots.kind[own[kept]] * size + ballots.kind[partner[kept]]
        tables = cells(ballots.coder[own[kept]], met, (int(ballots.coder.max(initial=0)) + 1, size * size))
        return {
            n: stuart_maxwell(tables[[n]].toarray().reshape(size, size), max(effects.get(n, 1), 1)) for n in numbers
        }

    found = tests(coders.tolist(), slice(None))
    clear = [n for n, p in zip(found, holm([test[2] for test in found.values()]), strict=True) if p < SIGNIFICANCE]
    ranked, several = sorted(found, key=lambda number: -found[number][0]), _with_several_partners(discordant)
    for number in (number for number in clear if number in several):
        theirs = set(ballots.coder[partner[ballots.coder[own] == number]].tolist())
        again = tests([number], ballots.coder[partner] != next(other for other in ranked if other in theirs))[number]
        if again[2] > found[number][2] and (number != ranked[0] or again[2] >= SIGNIFICANCE):
            found[number] = again
    adjusted = holm([test[2] for test in found.values()])
    return {
        number: dict(zip(keys, (*test, p), strict=True)) | {"undefined": None}
        for (number, test), p in zip(found.items(), adjusted, strict=True)
    }


def typical_confusions(sample: Sample, ballots: Ballots, coders: Sequence[str]) -> Table:
    """Where over half of the others at a point gave one other answer, commonest first."""
    answers = ballots.answers
    votes = np.flatnonzero((ballots.overruled_by != NONE) & np.isin(sample.coders, coders)[ballots.coder])
    if not answers.labels or not len(votes):
        return []
    columns = {"coder": ballots.coder, "own": ballots.kind, "theirs": answers.kind[ballots.overruled_by]}
    # The clearest examples are those where most colleagues agree.
    columns |= {"point": ballots.point, "against": ballots.voters[ballots.point] - ballots.backing.astype(np.intp)}
    rows = pl.DataFrame({name: column[votes] for name, column in columns.items()})
    examples = pl.col("point").sort_by(-pl.col("against"), "point").head(_EXAMPLES)
    found = rows.group_by("coder", "own", "theirs").agg(examples, count=pl.len())
    found = found.with_columns(total=pl.col("count").sum().over("coder")).sort(
        "coder", -pl.col("count").cast(int), "own", "theirs"
    )
    found = found.filter(pl.int_range(pl.len()).over("coder") < _CONFUSIONS)
    shown = iter(ballots.points.described(np.concatenate(found["point"].to_list())).to_dicts())
    return [
        {"coder": sample.coders[coder], "given": answers.kinds[own], "by_colleagues": answers.kinds[theirs]}
        | {"difference": answers.detail if own == theirs else None, "count": count, "share": count / total}
        | {"examples": [next(shown) for _ in points]}
        for coder, own, theirs, points, count, total in found.rows()
    ]
