"""The labels task's `Sample`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from agree.columns import codes, distinct
from agree.counts import Ints, Mask, cells
from agree.measure import Measure, Scope
from agree.problems import Problem
from agree.study import Question, Study
from agree.tasks.base import Units, number_units
from agree.tasks.labels import answers, registry
from agree.tasks.labels.scheme import Scheme
from agree.tasks.labels.views import Group, Pair


@dataclass(frozen=True, eq=False)
class LabelSample:
    """Ratings in order of coder, then slot. A slot is an item in a round."""

    units: Units
    coders: Sequence[str]
    problems: Sequence[Problem]
    scheme: Scheme
    unit_of: Ints
    slot: Ints
    coder: Ints
    answer: Ints

    @property
    def labels(self) -> Sequence[str]:
        return () if self.scheme.is_continuous else self.scheme.labels

    @cached_property
    def coverage(self) -> sparse.csr_array:
        return cells(self.coder, self.slot, (len(self.coders), len(self.unit_of)))

    @cached_property
    def _rows_of(self) -> dict[str, slice]:
        edges = np.searchsorted(self.coder, np.arange(len(self.coders) + 1))
        return {name: slice(edges[number], edges[number + 1]) for number, name in enumerate(self.coders)}

    def measures(self, scope: Scope) -> Sequence[Measure[Any]]:
        return registry.measures(self.scheme, scope)

    def group(self, coders: Sequence[str], pairs: Sequence[tuple[str, str]] = ()) -> Group:
        wanted = set(coders)
        kept = np.array([name in wanted for name in self.coders], bool)[self.coder]
        rated = np.bincount(self.slot[kept], minlength=len(self.unit_of)) > 0
        slot = (np.cumsum(rated) - 1)[self.slot[kept]]
        makers = [partial(self.pair, [first], second) for first, second in pairs]
        return Group(self.scheme, self.unit_of[rated], slot, self.coder[kept], self.answer[kept], makers)

    def pair(self, firsts: Sequence[str], second: str, alongside: str | None = None) -> Pair:
        own = self._rows_of.get(second, slice(0))
        slots, given = self.slot[own], self.answer[own]
        if alongside is not None:
            shared = np.isin(slots, self.slot[self._rows_of.get(alongside, slice(0))])
            slots, given = slots[shared], given[shared]
        theirs = [slice(0), *(self._rows_of.get(name, slice(0)) for name in firsts)]
        their_slots, their_answers = (np.concatenate([x[rows] for rows in theirs]) for x in (self.slot, self.answer))
        if len(firsts) > 1:
            order = np.argsort(their_slots, kind="stable")
            their_slots, their_answers = their_slots[order], their_answers[order]
        answer_at = np.full(len(self.unit_of), -1, np.int32)
        answer_at[slots] = given
        second_answers = answer_at[their_slots].astype(np.intp)
        both = second_answers >= 0
        return Pair(self.scheme, self.unit_of[their_slots[both]], their_answers[both], second_answers[both])

    def only(self, units: Mask) -> "LabelSample":
        kept = units[self.unit_of[self.slot]]
        present, coder = np.unique(self.coder[kept], return_inverse=True)
        coders = [self.coders[number] for number in present]
        return replace(self, coders=coders, slot=self.slot[kept], coder=coder, answer=self.answer[kept])


def label_sample(study: Study, question: Question, rounds: Sequence[str]) -> LabelSample:
    rows, problems = answers.gather(study, question, rounds)
    declared = answers.declared_labels(study, question, rounds)
    if question.scale == "set":
        rows, scheme, answer = answers.set_scheme(rows, question, declared)
    else:
        rows, repeats = answers.without_repeats(rows, question)
        problems += repeats
        by_coders = rows["coder"].is_in(study.with_role("coder"))
        scheme, answer = answers.single_scheme(rows, question.scale, declared, by_coders)
    units, unit = number_units("item", rows, study)
    coders = distinct(rows["coder"])
    coder = codes(rows["coder"], coders)
    unit_of, slot = np.arange(len(units)), unit
    if len(rounds) > 1:
        slots, slot = np.unique(unit * len(rounds) + codes(rows["round"], rounds), return_inverse=True)
        unit_of = slots // len(rounds)
    order = pl.Series(coder * len(unit_of) + slot).arg_sort().to_numpy()
    return LabelSample(units, coders, problems, scheme, unit_of, slot[order], coder[order], answer[order])
