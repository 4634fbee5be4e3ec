"""The labels task's `Sample`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from agree.core.columns import codes, distinct
from agree.core.counts import Ints, cells, numbered
from agree.core.measure import Measure, Scope
from agree.core.notices import Notice
from agree.core.results import JsonRows
from agree.core.settings import Settings
from agree.core.study import Question, Study
from agree.core.text import quote, quoted
from agree.tasks.common.sample import CoderDisagreement, ErrorKind, Pairs, Units, by_part, number_units
from agree.tasks.common.votes import Votes
from agree.tasks.labels import answers, damage
from agree.tasks.labels import measures as registry
from agree.tasks.labels.coder_disagreement import coder_disagreement
from agree.tasks.labels.scheme import Scheme
from agree.tasks.labels.views import Group, Pair
from agree.tasks.labels.votes import Items, answers_of, repeated_answers

_EARLY_ANSWERS = 50
_SEARCH_COST = 50


@dataclass(frozen=True, eq=False)
class LabelSample:
    """Ratings in order of coder, then slot. A slot is an item in a round."""

    units: Units
    coders: Sequence[str]
    notices: Sequence[Notice]
    scheme: Scheme
    unit_of: Ints
    slot: Ints
    coder: Ints
    answer: Ints
    # The rounds' names, each slot's place among them, and the judgments with all their repeats.
    rounds: Sequence[str]
    round_of: Ints
    rows: pl.DataFrame
    labelled: str = "item"

    @property
    def labels(self) -> Sequence[str]:
        return self.scheme.labels

    @property
    def assignment_sizes(self) -> Ints:
        return np.ones(len(self.unit_of), np.intp)

    @cached_property
    def coverage(self) -> sparse.csr_array:
        return sparse.csr_array(
            (np.ones(len(self.slot)), self.slot, self._edges), (len(self.coders), len(self.unit_of))
        )

    @cached_property
    def _edges(self) -> Ints:
        return np.searchsorted(self.coder, np.arange(len(self.coders) + 1))

    @cached_property
    def _rows_of(self) -> dict[str, slice]:
        return {name: slice(*self._edges[number : number + 2]) for number, name in enumerate(self.coders)}

    def measures(self, scope: Scope) -> Sequence[Measure[Any]]:
        return registry.measures(self.scheme, scope)

    def group(self, coders: Sequence[str], pairs: Sequence[tuple[str, str]] = ()) -> Group:
        wanted, group = set(coders), self._everyone
        if not wanted.issuperset(self.coders):
            kept = np.array([name in wanted for name in self.coders], bool)[self.coder]
            slots, slot = numbered(self.slot[kept])
            group = Group(self.scheme, self.unit_of[slots], slot, self.coder[kept], self.answer[kept])
        makers = [partial(self.pair, [first], second) for first, second in pairs]
        return replace(group, pair_makers=makers) if makers else group

    @cached_property
    def _everyone(self) -> Group:
        """Most analyses ask for this one, and so share its profiles."""
        return Group(self.scheme, self.unit_of, self.slot, self.coder, self.answer)

    def pair(self, firsts: Sequence[str], second: str, alongside: str | None = None) -> Pair:
        own = self._rows_of.get(second, slice(0))
        slots, given = self.slot[own], self.answer[own]
        if alongside is not None:
            shared = np.isin(slots, self.slot[self._rows_of.get(alongside, slice(0))])
            slots, given = slots[shared], given[shared]
        theirs: slice | Ints = self._rows_of.get(firsts[0], slice(0)) if firsts else slice(0)
        if len(firsts) > 1:
            theirs = np.flatnonzero(np.isin(self.coders, firsts)[self.coder])
            theirs = theirs[np.argsort(self.slot[theirs], kind="stable")]
        their_slots, their_answers = self.slot[theirs], self.answer[theirs]
        second_answers = self._answers_at(their_slots, slots, given)
        both = slice(None) if second_answers.min(initial=0) >= 0 else np.flatnonzero(second_answers >= 0)
        return Pair(self.scheme, self.unit_of.take(their_slots[both]), their_answers[both], second_answers[both])

    def _answers_at(self, wanted: Ints, slots: Ints, given: Ints) -> Ints:
        """-1 where there is none. For one of a crowd, searching their own slots beats laying out all."""
        if len(slots) and _SEARCH_COST * len(wanted) < len(self.unit_of):
            place = np.minimum(np.searchsorted(slots, wanted), len(slots) - 1)
            return np.where(slots[place] == wanted, given[place], -1)
        answer_at = np.full(len(self.unit_of), -1)
        answer_at[slots] = given
        return answer_at.take(wanted)

    def pooled(self, pairs: Pairs) -> Pair:
        views = [self.pair([first], second) for first, second in pairs]
        units, first, second = (
            np.concatenate([getattr(view, name) for view in views]) for name in ("units", "first", "second")
        )
        order = np.argsort(units, kind="stable")
        return Pair(self.scheme, units[order], first[order], second[order])

    def tables(
        self, coders: Sequence[str], references: Sequence[str], passages: bool = False
    ) -> Mapping[str, JsonRows]:
        return {}

    def coder_disagreement(self, coders: Sequence[str]) -> CoderDisagreement:
        return coder_disagreement(self.group(coders))

    def votes(self, coders: Sequence[str], prevailing: Sequence[str] = ()) -> Votes:
        xx_votes = np.flatnonzero(np.isin(self.coders, coders)[self.coder])
        xx_votes = xx_votes[np.argsort(self.slot[xx_votes], kind="stable")]
        rounds = pl.Series(self.rounds, dtype=pl.Categorical).gather(self.round_of)
        items = Items(self.scheme, self.units, self.unit_of, rounds, self.rows)
        of_points = self.unit_of, self.unit_of, self.round_of
        return Votes(
            "item",
            answers_of(self.scheme, self.answer[xx_votes]),
            items,
            *of_points,
            self.slot[xx_votes],
            self.coder[xx_votes],
            self.answer[xx_votes],
        )

    def repeated_answers(self) -> pl.DataFrame | None:
        repeated = self.scheme.scale != "set" and self.rows.height > len(self.slot)
        return repeated_answers(self.rows) if repeated else None

    def trial(self, coders: Sequence[str], repeats: int, seed: int) -> damage.LabelTrial:
        answers = self.answer[np.isin(self.coders, coders)[self.coder]]
        return damage.LabelTrial(self.scheme, answers, self._closest, repeats, seed)

    def error_kinds(self, pairs: Pairs, against_reference: bool) -> Sequence[ErrorKind]:
        views = {(first, second): self.pair([first], second) for first, second in pairs}
        return damage.error_kinds(self.scheme, views, self._closest, against_reference)

    @cached_property
    def _closest(self) -> tuple[int, int] | None:
        return damage.closest_answers(self.group(self.coders))

    def split(self, part_of: Ints, parts: int) -> Iterator["LabelSample"]:
        for rows in by_part(part_of[self.unit_of[self.slot]], parts):
            present, coder = np.unique(self.coder[rows], return_inverse=True)
            slots, slot = np.unique(self.slot[rows], return_inverse=True)
            coders = [self.coders[number] for number in present]
            yield replace(
                self, coders=coders, unit_of=self.unit_of[slots], slot=slot, coder=coder, answer=self.answer[rows]
            )


def label_sample(study: Study, question: Question, rounds: Sequence[str], _: Settings) -> LabelSample:
    rows, notices = answers.gather(study, question, rounds)
    gathered, declared = rows, answers.declared_labels(study, question, rounds)
    if question.scale == "set":
        rows, scheme, answer = answers.set_scheme(rows, question, declared)
    grid = _Grid(rows, study, rounds)
    if grid.has_repeats:
        rows, repeats = answers.without_repeats(rows, question)
        notices, grid = notices + repeats, _Grid(rows, study, rounds)
    if question.scale != "set":
        others = [name for name in grid.coders if study.coders[name].role != "coder"]
        scheme, answer = answers.single_scheme(rows, question.scale, declared, others)
    answer = grid.sorted(answer)
    if question.scale in ("nominal", "set") and (strangers := _strangers(grid, answer, scheme)):
        reason = (
            f"Coders who share no label of {quote(question.name)} with anyone; check that each is a coder's own column"
        )
        notices.append(Notice(reason, place=f"{quoted(strangers, 6)} in round {quoted(rounds)}", count=len(strangers)))
    return LabelSample(
        grid.units,
        grid.coders,
        notices,
        scheme,
        grid.unit_of,
        grid.slot,
        grid.coder,
        answer,
        rounds,
        grid.round_of,
        gathered,
    )


class _Grid:
    """Where each row stands among coders and slots. `order` sorts the rows by coder, then slot."""

    def __init__(self, rows: pl.DataFrame, study: Study, rounds: Sequence[str]) -> None:
        self.units, slot = number_units("item", rows, study)
        self.coders = distinct(rows["coder"])
        self.unit_of, self.round_of = np.arange(len(self.units)), np.zeros(len(self.units), np.intp)
        if len(rounds) > 1:
            slots, slot = np.unique(slot * len(rounds) + codes(rows["round"], rounds), return_inverse=True)
            self.unit_of, self.round_of = np.divmod(slots, len(rounds))
        coder = codes(rows["coder"], self.coders)
        cell = (pl.Series(coder) * len(self.unit_of) + pl.Series(slot)).to_numpy()
        self.order = _distinct_in_order(cell, len(self.coders) * len(self.unit_of))
        self.has_repeats = len(self.order) < rows.height
        self.coder, self.slot = self.sorted(coder), self.sorted(slot)

    def sorted(self, values: Ints) -> Ints:
        return pl.Series(values).gather(self.order).to_numpy()


def _strangers(grid: _Grid, answer: Ints, scheme: Scheme) -> list[str]:
    """Those whose labels nobody else gave. Each coder's first answers nearly always clear them."""
    edges = np.searchsorted(grid.coder, np.arange(len(grid.coders) + 1))
    early = np.minimum(edges[:-1, None] + np.arange(_EARLY_ANSWERS), edges[1:, None] - 1).ravel()
    for rows in (early, slice(None)):
        gave = cells(grid.coder[rows], answer[rows], (len(grid.coders), len(scheme))) @ scheme.members > 0
        alone = (gave @ (gave.sum(axis=0) > 1) == 0) & (gave.sum(axis=1) > 0) & (np.diff(edges) > 1)
        if len(grid.coders) < 2 or not alone.any():
            return []
    return list(compress(grid.coders, alone))


def _distinct_in_order(cells: Ints, size: int) -> pl.Series:
    """One index for each distinct cell, by cell. Where most cells are filled, placing them beats sorting."""
    if size > 4 * len(cells):
        return pl.Series(np.unique(cells, return_index=True)[1])
    index = np.full(size, -1, np.int32)
    index[cells] = np.arange(len(cells), dtype=np.int32)
    return pl.Series(index[index >= 0])
