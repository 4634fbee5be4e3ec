"""Who differs from their colleagues more than those differ among themselves, on the very same items?"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np
import polars as pl
from scipy.special import stdtr, stdtrit

from agree.analyses.common.estimates import TOO_FEW, documents_of
from agree.core.columns import distinct
from agree.core.counts import Floats, distinct_codes
from agree.core.estimates import SIGNIFICANCE, Row, Subject
from agree.core.notices import Note
from agree.core.records import OMIT_NONE, written_if
from agree.core.settings import Settings
from agree.core.text import counted
from agree.tasks.common.sample import Sample

LEAST_DEVIATION = 0.10
FEWEST_UNITS = 5
# A few easy items show no spread, and so a narrow interval that means nothing.
_ENOUGH_TO_CLEAR = 30
_CLEARLY_WORSE = 0.05
_ZERO = 1e-9
_KEYS = ["scope", "document", "item"]
_GAPS = dict.fromkeys(["coder", *_KEYS, "unit"], pl.Categorical) | {"gap": pl.Float64}


@dataclass(frozen=True)
class LatestDeviation:
    """A coder's deviation in their last round alone."""

    round: str | None
    value: float | None
    low: float | None
    high: float | None
    n: int
    unit: str
    flagged: bool
    p: float | None
    p_adjusted: float | None


@dataclass(frozen=True, kw_only=True)
class CoderDeviation(Row):
    """How much more a coder disagrees with colleagues than those do among themselves, pooled over `rounds`."""

    rounds: Sequence[str]
    flagged: bool = False
    p: float | None = None
    p_adjusted: float | None = None
    latest: LatestDeviation | None = field(default=None, metadata=OMIT_NONE)
    # Whether others worked in a round after this coder's last.
    absent: bool = field(default=False, metadata=written_if("latest"))
    # Flagged, but not when colleagues who may have copied count as one.
    outvoted: bool = field(default=False, metadata=written_if("outvoted"))


def excess_disagreement(sample: Sample, coders: Sequence[str], settings: Settings) -> pl.DataFrame:
    """Returns how much more each coder disagrees than the others do, on each item of a round that three annotated."""
    if len(coders) < 3:
        return pl.DataFrame(schema=_GAPS)
    disagreement, units = sample.coder_disagreement(coders), sample.units
    keys, item = units.table.select(_KEYS).cast(pl.Categorical), disagreement.unit
    if units.lengths is not None:
        # A stretch may hold no boundary at all, so a document is the item.
        keys = keys.with_columns(item=pl.lit("", pl.Categorical))
        item = keys.with_row_index().select(pl.col("index").min().over(_KEYS)).to_series().to_numpy()[item]
    first, row = distinct_codes(disagreement.coder * len(units) + item)
    item, coder = item[first], disagreement.coder[first]
    observed, possible = np.bincount(row, disagreement.observed), np.bincount(row, disagreement.possible)
    usable = np.flatnonzero((np.bincount(item)[item] > 2) & (possible > _ZERO))
    # Each pair stands in both its coders' rows.
    differing, compared = ((np.bincount(item, sums)[item] / 2 - sums)[usable] for sums in (observed, possible))
    # Colleagues who mark no boundary at all agree.
    among_others = np.divide(differing, compared, out=np.zeros(len(usable)), where=compared > _ZERO)
    scale = 1 / disagreement.expected if disagreement.expected > _ZERO else 0
    rows = keys[item[usable]].with_columns(
        coder=pl.Series(sample.coders, dtype=pl.Categorical).gather(coder[usable]),
        # What the test takes to be independent.
        unit=pl.lit(units.noun if documents_of(units, settings) is None else "document", pl.Categorical),
        gap=(observed[usable] / possible[usable] - among_others) * scale,
    )
    return rows.select(list(_GAPS))


def deviations(
    round_gaps: Mapping[str, pl.DataFrame], coders: Sequence[str], noun: str, question: str
) -> list[CoderDeviation]:
    """Return each deviation from the `excess_disagreement` of some rounds. An item that recurs is one unit."""
    rounds = list(round_gaps)
    rows = pl.concat(round_gaps.values())
    by_document = "document" in distinct(rows["unit"])
    if by_document or len(rounds) > 1:
        item = pl.when(pl.col("unit") != "document").then(pl.col("scope", "item"))
        rows = rows.group_by("coder", "document", "unit", item, maintain_order=True).agg(pl.col("gap").mean())
    by_coder = rows.select("coder", "gap").partition_by("coder", as_dict=True)
    subject = Subject(question, rounds[0] if len(rounds) == 1 else None, "coder")
    unit = "document" if by_document else noun
    row = CoderDeviation(**vars(subject), measure="coder_deviation", unit=unit, rounds=rounds)
    coder_gaps = {name: by_coder.get((name,), rows.clear())["gap"].to_numpy() for name in coders}
    return [_tested(replace(row, coders=(name,)), values, len(coders), noun) for name, values in coder_gaps.items()]


def with_latest(pooled: Sequence[CoderDeviation], rounds: Iterable[Sequence[CoderDeviation]]) -> list[CoderDeviation]:
    """Adds each coder's last round alone, since pooling hides a sudden lapse and remembers an old one.

    `rounds` has the rows of single rounds, the latest first.
    """
    by_coder = {row.coders: row for row in pooled}
    seen: set[tuple[str, ...]] = set()
    for age, rows in enumerate(rounds):
        for row in rows:
            if row.coders in by_coder and row.coders not in seen:
                latest = LatestDeviation(**{key.name: getattr(row, key.name) for key in fields(LatestDeviation)})
                by_coder[row.coders] = replace(by_coder[row.coders], latest=latest, absent=age > 0)
            seen.add(row.coders)
        if len(seen) >= len(pooled):
            break
    return list(by_coder.values())


def in_latest(row: CoderDeviation) -> CoderDeviation:
    """Returns the row of the coder's last round alone."""
    return replace(row, **vars(row.latest)) if row.latest else row


def lapsed(row: CoderDeviation) -> bool:
    """Says whether a coder is flagged in the latest round, but overall is not, or is clearly less far off."""
    if row.latest is None or row.absent or not row.latest.flagged:
        return False
    return not row.flagged or (row.latest.low or 0) > (row.value or 0) + _CLEARLY_WORSE


def flagged_or_lapsed(row: CoderDeviation) -> bool:
    return row.flagged or lapsed(row)


def recovered(row: CoderDeviation) -> bool:
    """Says whether a flagged coder's last round is under the bar, and clearly under their average."""
    latest = in_latest(row)
    if not row.flagged or latest.value is None or latest.p is None:
        return False
    enough = latest.n >= _ENOUGH_TO_CLEAR or (latest.unit == "document" and latest.high is not None)
    high = latest.value if latest.high is None else latest.high
    return enough and latest.value < LEAST_DEVIATION and high < (row.value or 0)


def present_deviation(row: CoderDeviation) -> float | None:
    """Returns by how much a coder differs, if they still work and still differ."""
    if row.outvoted:
        return None
    if lapsed(row):
        return in_latest(row).value
    return row.value if row.flagged and not (row.absent or recovered(row)) else None


def _tested(row: CoderDeviation, values: Floats, coders: int, noun: str) -> CoderDeviation:
    """Fills in a t-test of one coder's gaps, with Bonferroni's correction for the number of `coders`."""
    size = len(values)
    row = replace(row, n=size)
    if not size:
        reason = f"no {row.unit} of theirs has two more coders, and of two who disagree either could be the odd one"
        return replace(row, undefined=reason)
    mean = round(float(values.mean()), 12) + 0.0
    if size < FEWEST_UNITS:
        note = f"only {counted(size, row.unit)} with three coders, and a flag needs {FEWEST_UNITS}"
        if noun != row.unit:
            note += f" (--ignore-documents tests each {noun})"
        return replace(row, value=mean, verdict=TOO_FEW, note=Note(note))
    error = float(np.std(values, ddof=1)) / math.sqrt(size)
    if error > _ZERO:
        p = float(stdtr(size - 1, -mean / error))
        margin = error * float(stdtrit(size - 1, 0.975))
        row = replace(row, low=mean - margin, high=mean + margin)
    else:
        # Equal gaps have no spread. Of three who are alike, each is the odd one a third of the time.
        p = 3.0**-size if mean > 0 else 1.0
    flagged = p < SIGNIFICANCE / coders and mean >= LEAST_DEVIATION
    verdict = "differs from colleagues" if flagged else "no flag"
    return replace(row, value=mean, verdict=verdict, flagged=flagged, p=p, p_adjusted=min(p * coders, 1.0))
