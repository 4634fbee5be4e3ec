"""What a task gives the analyses. They use nothing else of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import polars as pl
from scipy import sparse

from agree.core.columns import codes, distinct, natural_order, present, rename
from agree.core.counts import Floats, Ints, Mask
from agree.core.measure import Measure, Scope
from agree.core.notices import Notice
from agree.core.results import JsonRows
from agree.core.study import Study
from agree.core.text import natural_key
from agree.tasks.common.votes import Votes

_IDENTITY = ("scope", "document", "item")


@dataclass(frozen=True, eq=False)
class Units:
    """The things annotated, in reading order. A unit's number is its row.

    `table` has `scope` (the round that an id belongs to, or "" for the campaign), `document` and
    `item`, which identify a unit across samples, and `time`, when a coder last annotated it. Where
    there are no items, a unit is a stretch of a document, and `length` says how many of `noun` it holds. Where ids
    don't give the reading order, `place` does.
    """

    noun: str
    table: pl.DataFrame
    # How long one of `noun` lasts, where it is a stretch of time.
    seconds: float | None = None

    def __len__(self) -> int:
        return self.table.height

    @cached_property
    def document_of(self) -> Ints | None:
        """None for items of no named document."""
        names = distinct(self.table["document"])
        return codes(self.table["document"], names) if any(names) or self.lengths is not None else None

    @cached_property
    def lengths(self) -> Ints | None:
        return self.table["length"].to_numpy() if "length" in self.table else None

    @property
    def assigned(self) -> str:
        """What a coder is given to annotate."""
        return self.noun if self.lengths is None else "document"

    def amount(self, units: Ints) -> int:
        """How many of `noun` these units hold."""
        return len(units) if self.lengths is None else int(self.lengths[units].sum())

    def united(self, *others: "Units") -> tuple["Units", list[Ints]]:
        """The units of all these samples, and for each sample the numbers there of its own."""
        tables = [own.table for own in (self, *others)]
        together, number = _numbered(self.noun, pl.concat(tables))
        return together, np.split(number, np.cumsum([table.height for table in tables[:-1]]))


class Seen:
    """Units that were met in other samples."""

    def __init__(self) -> None:
        self._tables: list[pl.DataFrame] = []

    def add(self, units: Units, only: Ints | None = None) -> None:
        table = units.table.select(_IDENTITY)
        self._tables.append(table if only is None else table[np.unique(only)])

    def among(self, units: Units) -> Mask:
        found = np.zeros(len(units), bool)
        if self._tables:
            numbered = units.table.select(_IDENTITY).with_row_index()
            found[numbered.join(pl.concat(self._tables), on=_IDENTITY, how="semi")["index"]] = True
        return found


def number_units(noun: str, rows: pl.DataFrame, study: Study) -> tuple[Units, Ints]:
    """The units of rows that have `round`, `document`, `item` and `time`, and each row's unit."""
    scopes = {name: "" for name, known in study.rounds.items() if known.item_scope == "campaign"}
    if "coder" in rows and rows["time"].null_count() < rows.height:
        rows = rows.with_columns(time=pl.when(pl.col("coder").is_in(study.with_role("coder"))).then("time"))
    return _numbered(
        noun, rows.select("document", "item", "time", pl.col("^(length|place)$"), scope=rename(rows["round"], scopes))
    )


def _numbered(noun: str, rows: pl.DataFrame) -> tuple[Units, Ints]:
    """Reading order comes from the ids, so that it doesn't depend on the order of files or rows."""
    places = [sorted(distinct(rows[name]), key=natural_key) for name in ("document", "scope")]
    items = present(rows["item"]).to_frame()
    # Only blocks within documents need neighbours side by side; without them any fixed order will do.
    order = [natural_order("item")] if any(places[0]) else []
    names = items.sort(*order, pl.col("item").cast(pl.String))["item"]
    number = codes(rows["item"], names)
    if len(places[0]) * len(places[1]) > 1 or "length" in rows or "place" in rows:
        place = codes(rows["document"], places[0]) * len(places[1]) + codes(rows["scope"], places[1])
        number = np.unique(place * len(names) + number, return_inverse=True)[1]
        any_row = np.zeros(number.max(initial=-1) + 1, np.intp)
        any_row[number] = np.arange(len(number))
        table = rows[any_row]
    else:
        table = rows.head(len(names)).with_columns(item=names)
    if rows["time"].null_count() < rows.height:
        latest = rows.group_by(pl.Series("number", number)).agg(pl.col("time").max()).sort("number")
        table = table.with_columns(latest["time"])
    if "place" in table:
        place = codes(table["document"], places[0]) * len(places[1]) + codes(table["scope"], places[1])
        in_place = np.lexsort((table["place"].to_numpy(), place))
        table, number = table[in_place], np.argsort(in_place)[number]
    return Units(noun, table), number


def by_part(part: Ints, parts: int) -> list[Ints]:
    """The indices that belong to each part, in order."""
    order = np.argsort(part, kind="stable")
    return np.split(order, np.searchsorted(part[order], np.arange(1, parts)))


class View(Protocol):
    """Some coders' annotations, in the form that the task's measures count."""

    @property
    def raw_agreement(self) -> float | None:
        """The share of agreement with no allowance for chance."""


class Comparison(View, Protocol):
    """A group's or a pair's annotations."""

    def of_label(self, label: str) -> View: ...

    def confusions(self) -> list[tuple[str, str, int]]:
        """How often two answers met on a unit. For a group, each unordered pair of coders counts once."""

    def label_counts(self) -> dict[str, int]:
        """How often each label was given."""


@dataclass(frozen=True)
class Damage:
    """A kind of error that can be made on purpose. `phrase` has a `{}` for the rate."""

    name: str
    title: str
    phrase: str
    # Whether the rate can pass 1, as that of additions can.
    open_ended: bool = False


@dataclass(frozen=True)
class Copies:
    """Annotations beside damaged copies of them, as a group and as a pair. Each repeat is one unit."""

    group: View
    pair: View
    # The rate that the data had room for.
    rate: float


class Trial(Protocol):
    """Some coders' annotations, ready to be damaged."""

    @property
    def damages(self) -> Sequence[Damage]: ...

    @property
    def share_used(self) -> float:
        """Under 1 when the annotations are so many that a seeded sample stands for them."""

    @property
    def charted(self) -> Sequence[str]:
        """The measures whose curves a report draws, where they apply."""

    def measures(self, scope: Scope) -> Sequence[Measure[Any]]:
        """Those whose value for two annotations can be set beside their value for more."""

    def can_read(self, measure: Measure[Any], view: View) -> bool:
        """Whether the measure's value on these real annotations is on the scale of the curves."""

    def damaged(self, damage: Damage, rate: float) -> Copies:
        """A higher rate makes the same errors and more, which keeps the curves smooth."""


@dataclass(frozen=True)
class ErrorKind:
    """A share of the real disagreement, and the damage that is like it, if one is."""

    name: str
    phrase: str
    share: float
    damage: str | None = None


@dataclass(frozen=True, eq=False)
class CoderDisagreement:
    """A row for each coder on each unit: their disagreement with the others there, as `observed` out of `possible`."""

    unit: Ints
    # A place among the sample's coders.
    coder: Ints
    observed: Floats
    possible: Floats
    # The disagreement that chance would give; 1 without a chance model.
    expected: float = 1.0


def disagreement_by_coder(
    sample: "Sample", coders: Sequence[str], against: Callable[[Sequence[str], str], tuple[Ints, Floats, Floats]]
) -> CoderDisagreement:
    """`against` gives the units, `observed` and `possible` of one coder against the others."""
    columns: list[tuple[Ints, Ints, Floats, Floats]] = []
    place = {name: number for number, name in enumerate(sample.coders)}
    coverage = sample.coverage[np.array([place[name] for name in coders])]
    # In a crowd most pairs never meet.
    met = sparse.csr_array(coverage @ coverage.T).sorted_indices()
    for name, partners in zip(coders, np.split(met.indices, met.indptr[1:-1]), strict=True):
        units, observed, possible = against([coders[own] for own in partners if coders[own] != name], name)
        columns.append((units, np.full(len(units), place[name]), observed, possible))
    unit, coder, observed, possible = map(np.concatenate, zip(*columns, strict=True))
    return CoderDisagreement(unit, coder, observed, possible)


Pairs = Sequence[tuple[str, str]]
MOST_OPEN_RATE = 3


class Sample(Protocol):
    """One question's annotations in one or more rounds."""

    @property
    def units(self) -> Units: ...

    @property
    def coders(self) -> Sequence[str]:
        """Everyone with an answer, whatever their role, in name order."""

    @property
    def labels(self) -> Sequence[str]:
        """The labels that can be scored one by one, in their order."""

    @property
    def labelled(self) -> str:
        """What a coder gives a label to."""

    @property
    def notices(self) -> Sequence[Notice]: ...

    @property
    def coverage(self) -> sparse.csr_array:
        """A row for each coder, with 1 for each slot that they annotated: an item or a document in a round."""

    @property
    def assignment_sizes(self) -> Ints:
        """How many of `units.noun` each slot holds."""

    def measures(self, scope: Scope) -> Sequence[Measure[Any]]:
        """The measures that apply. The first leads: for all coders, it is the headline."""

    def group(self, coders: Sequence[str], pairs: Sequence[tuple[str, str]] = ()) -> Comparison:
        """These coders together. `pairs` are those whose own values may be averaged."""

    def pair(self, firsts: Sequence[str], second: str, alongside: str | None = None) -> Comparison:
        """`second` against each of `firsts`, pooled, on units that `alongside` annotated too."""

    def pooled(self, pairs: Pairs) -> View:
        """All these pairs as one."""

    def tables(
        self, coders: Sequence[str], references: Sequence[str], passages: bool = False
    ) -> Mapping[str, JsonRows]:
        """What only this task can say about the annotations. `passages` adds excerpts of them."""

    def coder_disagreement(self, coders: Sequence[str]) -> CoderDisagreement:
        """Among two or more coders of one round, in the headline's terms."""

    def votes(self, coders: Sequence[str], prevailing: Sequence[str] = ()) -> Votes:
        """These coders' answers, point by point. Not for a part of a sample.

        Where they differ on what the points are, such as on the tokens, those who are `prevailing` decide.
        """

    def repeated_answers(self) -> pl.DataFrame | None:
        """Where a coder can answer twice in one round: `coder`, `unit`, and whether each later answer is the `same`."""

    def trial(self, coders: Sequence[str], repeats: int, seed: int) -> Trial: ...

    def error_kinds(self, pairs: Pairs, against_reference: bool) -> Sequence[ErrorKind]:
        """These pairs' disagreements by kind. The shares add up to 1; with no disagreement there are none."""

    def split(self, part_of: Ints, parts: int) -> Iterator["Sample"]:
        """The sample of each part, given each unit's. They keep the unit numbers and the label set."""
