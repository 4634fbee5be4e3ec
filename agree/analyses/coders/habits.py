"""How a coder differs: labels that they give more or less often than colleagues, and their typical confusions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from agree.analyses.common.estimates import documents_of
from agree.core.counts import Floats, Ints, Mask, cells, numbered, runs
from agree.core.estimates import SIGNIFICANCE
from agree.core.results import JsonRows
from agree.core.settings import Settings
from agree.stats.clusters import ENOUGH_DOCUMENTS
from agree.stats.corrections import holm
from agree.stats.matched import FEWEST_DISCORDANT, clustered_p, mcnemar_p, stuart_maxwell
from agree.tasks.common.sample import Sample
from agree.tasks.common.votes import NONE, Votes

OVERUSED, UNDERUSED = "more than colleagues", "less than colleagues"
# In a large round, differences too small to act on are significant.
LEAST_RATIO = 1.1
_MOST_KINDS = 200
_MOST_PARTNERS = 12
_CONFUSIONS, _EXAMPLES = 3, 2
_RESIDUE = 5e-10


@dataclass(frozen=True)
class Habits:
    """`mix` has a row for each coder, and `use` one for each of their labels."""

    mix: JsonRows
    use: JsonRows


def independent_units(sample: Sample, votes: Votes, settings: Settings) -> tuple[Ints, str]:
    """For each point, what it goes wrong together with: its document if there are enough, and else its unit."""
    documents = documents_of(sample.units, settings)
    if documents is not None and len(np.unique(documents[votes.unit[votes.voters > 1]])) >= ENOUGH_DOCUMENTS:
        return documents[votes.unit], "document"
    return votes.unit, sample.units.noun if sample.units.lengths is None else "stretch"


def label_habits(sample: Sample, votes: Votes, people: Sequence[str], settings: Settings) -> Habits:
    """Both tests need pairs, so each answer is set beside each other person's at its point, and shared among them."""
    if not votes.answers.labels:
        return Habits([], [])
    by_person = np.isin(sample.coders, people)[votes.coder]
    own = np.flatnonzero(votes.among(by_person).voters[votes.point] > by_person)
    cluster, unit = independent_units(sample, votes, settings)
    coder, size = votes.coder[own], len(sample.coders)
    given, theirs = _uses(votes, own, by_person, size)
    pairs = _differing_pairs(votes, own, by_person, settings.seed)
    discordant = _discordant(votes, pairs, cluster)
    # `spanned` is how many clusters each coder was compared in, unless each is a single point.
    compared, spanned = np.bincount(coder, minlength=size), None
    if unit != votes.noun:
        spanned = np.diff(cells(coder, cluster[votes.point[own]], (size, int(cluster.max(initial=0)) + 1)).indptr)
    tests = _mcnemar(discordant, spanned if unit == "document" else None)
    use = []
    for number, label in zip(*np.nonzero(given + theirs), strict=True):
        counts, test = (int(given[number, label]), float(theirs[number, label])), tests.get((number, label), {})
        clear = test.get("p_adjusted", 1) < SIGNIFICANCE and max(counts) >= LEAST_RATIO * min(counts)
        use.append(
            {"coder": sample.coders[number], "label": votes.answers.labels[label]}
            | {"given": counts[0], "by_colleagues": counts[1], "compared": int(compared[number]), "unit": unit}
            | {"p": test.get("p"), "p_adjusted": test.get("p_adjusted")}
            | {"verdict": (OVERUSED if counts[0] > counts[1] else UNDERUSED) if clear else None}
        )
    mixes = _mixes(votes, pairs, discordant, np.flatnonzero(compared), spanned)
    return Habits([{"coder": sample.coders[number]} | row for number, row in mixes.items()], use)


def _uses(votes: Votes, own: Ints, by_person: Mask, coders: int) -> tuple[Floats, Floats]:
    """How often each coder (row) gave each label in these votes, and how often the average colleague did there."""
    people, coder, point = votes.among(by_person), votes.coder[own], votes.point[own]
    weight, shape = 1 / (people.voters[point] - by_person[own]), (coders, len(votes.answers.kinds))
    given, own_part = (
        cells(coder, votes.kind[own], shape, weights) @ votes.answers.members
        for weights in (None, weight * by_person[own])
    )
    at_points = cells(coder, point, (coders, len(votes.unit)), weight) @ people.by_point()
    return given.toarray(), np.round((at_points - own_part).toarray(), 6) + 0.0


def _differing_pairs(votes: Votes, own: Ints, by_person: Mask, seed: int) -> pl.DataFrame:
    """Each of these votes beside the other people's that are of another kind. Of a large crowd, a seeded few."""
    pool, size = np.flatnonzero(by_person), np.bincount(votes.point[by_person], minlength=len(votes.unit))
    own = own[votes.dissent[own] > 0]
    others = size[votes.point[own]] - by_person[own]
    taken = np.minimum(others, _MOST_PARTNERS)
    turn = runs(np.random.default_rng(seed).integers(others), taken) % np.repeat(others, taken)
    start = np.repeat((np.cumsum(size) - size)[votes.point[own]], taken)
    own, taken, place = np.repeat(own, taken), np.repeat(taken.astype(np.uint8), taken), start + turn
    partner = pool[place + (by_person[own] & (pool[place] >= own))]
    differ = votes.kind[own] != votes.kind[partner]
    own, partner = own[differ], partner[differ]
    coder, point, kind = (column.astype(np.int32) for column in (votes.coder, votes.point, votes.kind))
    columns = {"coder": coder[own], "partner": coder[partner], "point": point[own]}
    return pl.DataFrame(columns | {"kind": kind[own], "their_kind": kind[partner], "weight": 1 / taken[differ]})


def _discordant(votes: Votes, pairs: pl.DataFrame, cluster: Ints) -> pl.DataFrame:
    """A row for each coder, partner, unit and label that only one of them gave: the coder's `excess` of it there.

    `weight` is the mean of those pairs' weights, and `len` their sum.
    """
    members, size = votes.answers.members, len(votes.answers.kinds)
    met, kinds = numbered(pairs["kind"].to_numpy().astype(np.intp) * size + pairs["their_kind"].to_numpy())
    signs = (members[met // size] - members[met % size]).astype(np.int8)[kinds].tocoo()
    rows: pl.DataFrame = pairs.select("coder", "partner", "point", "weight")[signs.row]
    points, weight = rows["point"].to_numpy(), pl.col("weight")
    rows = rows.with_columns(
        label=signs.col, cluster=cluster.astype(np.int32)[points], excess=weight * pl.Series(signs.data), len=weight
    )
    if np.bincount(votes.unit).max(initial=0) > 1:
        by_unit = rows.with_columns(unit=votes.unit[points]).group_by("coder", "partner", "unit", "label")
        rows = by_unit.agg(pl.col("cluster").first(), pl.col("excess", "len").sum(), weight.mean())
    return rows


def _sum(values: pl.Expr) -> pl.Expr:
    """Groups come in no set order, and the last digits of a sum depend on it."""
    return values.round(9).sort().sum()


def _label_tests(discordant: pl.DataFrame, documents: Ints | None) -> dict[tuple[int, int], float]:
    """McNemar's test on the units where a coder gave a label more often and less. It must hold over documents too."""
    keys, excess = ("coder", "label"), pl.col("excess")
    signs = {"more": excess > _RESIDUE, "less": excess < -_RESIDUE}
    counts = discordant.select(*keys, **{name: pl.col("weight") * own for name, own in signs.items()})
    counts = counts.group_by(keys).sum().with_columns(pl.col(*signs).round(6).round().cast(int)).sort(keys)
    tests = {
        (coder, label): mcnemar_p(more, less)
        for coder, label, more, less in counts.rows()
        if more + less >= FEWEST_DISCORDANT
    }
    if documents is not None:
        clusters = discordant.group_by(*keys, "cluster").agg(excess.sum()).group_by(keys)
        for coder, label, total, squares in clusters.agg(_sum(excess), squares=_sum(excess**2)).rows():
            if (coder, label) in tests:
                tests[coder, label] = max(tests[coder, label], clustered_p(total, squares, int(documents[coder])))
    return tests


def _with_several_partners(discordant: pl.DataFrame) -> set[int]:
    ends = discordant.group_by("coder").agg(first=pl.col("partner").min(), last=pl.col("partner").max())
    return set(ends.filter(pl.col("first") < pl.col("last"))["coder"])


def _mcnemar(discordant: pl.DataFrame, documents: Ints | None) -> dict[tuple[int, int], dict[str, float]]:
    """Holm over all coders and labels.

    One who overuses a label makes all others seem to avoid it. So a finding must also hold without the colleague
    who adds most to it: uncorrected for the label's clearest case, and corrected for any other.
    """
    raw = _label_tests(discordant, documents)
    found = [key for key, p in zip(raw, holm(list(raw.values())), strict=True) if p < SIGNIFICANCE]
    clearest = {key[1]: key for key in sorted(found, key=raw.__getitem__, reverse=True)}
    several = _with_several_partners(discordant)
    for key in (key for key in found if key[0] in several):
        own = discordant.filter(coder=key[0], label=key[1])
        direction = 1 if own["excess"].to_numpy().sum() > 0 else -1
        shares = own.group_by("partner").agg(pl.col("excess").sum().round(6) * direction).sort("excess", "partner")
        again = _label_tests(own.filter(pl.col("partner") != shares["partner"][-1]), documents).get(key, 1.0)
        if key != clearest[key[1]] or again >= SIGNIFICANCE:
            raw[key] = max(raw[key], again)
    return {key: {"p": raw[key], "p_adjusted": p} for key, p in zip(raw, holm(list(raw.values())), strict=True)}


def _design_effects(discordant: pl.DataFrame, clusters: Ints) -> dict[int, tuple[float, int]]:
    """For each coder: how much more their excess varies by cluster than independent answers would, and the clusters."""
    excess, count = pl.col("excess"), pl.col("clusters").first()
    net = discordant.group_by("coder", "label", "cluster").agg(excess.sum(), pl.col("len").sum())
    net = net.with_columns(clusters=clusters[net["coder"].to_numpy()])
    spread = (_sum(excess**2) - _sum(excess) ** 2 / count) * count / (count - 1).clip(1)
    by_label = net.group_by("coder", "label").agg(_sum(pl.col("len")), spread=spread)
    sums = by_label.group_by("coder").agg(_sum(pl.col("len")), _sum(pl.col("spread")))
    return {coder: (max(own / total, 1), int(clusters[coder])) for coder, total, own in sums.rows()}


def _mixes(
    votes: Votes, pairs: pl.DataFrame, discordant: pl.DataFrame, coders: Ints, clusters: Ints | None
) -> dict[int, dict[str, Any]]:
    """Stuart and Maxwell's test, divided by how much clustering inflates the differences (Rao and Scott).

    As with single labels, a finding must also hold without one colleague: the one whose own statistic is largest.
    """
    size, keys = len(votes.answers.kinds), ("chi_squared", "df", "p", "p_adjusted")
    undefined = "an answer can hold several labels" if votes.answers.members.sum(axis=1).max() > 1 else None
    if undefined := (f"there are over {_MOST_KINDS} different answers" if size > _MOST_KINDS else undefined):
        return {number: dict.fromkeys(keys) | {"undefined": undefined} for number in coders.tolist()}
    effects = {} if clusters is None else _design_effects(discordant, clusters)

    def tests(numbers: Sequence[int], kept: pl.DataFrame) -> dict[int, tuple[float, int, float]]:
        met, shape = (
            (kept["kind"] * size + kept["their_kind"]).to_numpy(),
            (int(coders.max(initial=0)) + 1, size * size),
        )
        tables = cells(kept["coder"].to_numpy(), met, shape, kept["weight"].to_numpy())
        return {n: stuart_maxwell(tables[[n]].toarray().reshape(size, size), *effects.get(n, ())) for n in numbers}

    found = tests(coders.tolist(), pairs)
    clear = [n for n, p in zip(found, holm([test[2] for test in found.values()]), strict=True) if p < SIGNIFICANCE]
    ranked, several = sorted(found, key=lambda number: -found[number][0]), _with_several_partners(discordant)
    for number in (number for number in clear if number in several):
        own = pairs.filter(coder=number)
        again = tests([number], own.filter(pl.col("partner") != next(n for n in ranked if n in own["partner"])))[number]
        if again[2] > found[number][2] and (number != ranked[0] or again[2] >= SIGNIFICANCE):
            found[number] = again
    adjusted = holm([test[2] for test in found.values()])
    return {
        number: dict(zip(keys, (*test, p), strict=True)) | {"undefined": None}
        for (number, test), p in zip(found.items(), adjusted, strict=True)
    }


def typical_confusions(sample: Sample, votes: Votes, coders: Sequence[str]) -> JsonRows:
    """Where over half of the others at a point gave one other answer, commonest first."""
    answers = votes.answers
    xx_votes = np.flatnonzero((votes.overruled_by != NONE) & np.isin(sample.coders, coders)[votes.coder])
    if not answers.labels or not len(xx_votes):
        return []
    columns = {"coder": votes.coder, "own": votes.kind, "theirs": answers.kind[votes.overruled_by]}
    # The clearest examples are those where most colleagues agree.
    columns |= {"point": votes.point, "against": votes.voters[votes.point] - votes.equal_votes.astype(np.intp)}
    rows = pl.DataFrame({name: column[xx_votes] for name, column in columns.items()})
    examples = pl.col("point").sort_by(-pl.col("against"), "point").head(_EXAMPLES)
    found = rows.group_by("coder", "own", "theirs").agg(examples, count=pl.len())
    found = found.with_columns(total=pl.col("count").sum().over("coder")).sort(
        "coder", -pl.col("count").cast(int), "own", "theirs"
    )
    found = found.filter(pl.int_range(pl.len()).over("coder") < _CONFUSIONS)
    shown = iter(votes.points.described(np.concatenate(found["point"].to_list())).to_dicts())
    return [
        {"coder": sample.coders[coder], "given": answers.kinds[own], "by_colleagues": answers.kinds[theirs]}
        | {"difference": answers.detail if own == theirs else None, "count": count, "share": count / total}
        | {"examples": [next(shown) for _ in points]}
        for coder, own, theirs, points, count, total in found.rows()
    ]
