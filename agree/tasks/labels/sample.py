"""The labels task's `Sample`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress

import numpy as np
import polars as pl
from scipy import sparse

from agree import history
from agree.core.columns import codes, distinct
from agree.core.counts import Ints, cells, numbered
from agree.core.notices import Notice
from agree.core.settings import Settings
from agree.core.study import Question, Study
from agree.core.text import quote, quoted
from agree.tasks.common.sample import CoderDisagreement, Pairs, Sample
from agree.tasks.common.units import by_part, number_units
from agree.tasks.labels import answers
from agree.tasks.labels.coder_disagreement import coder_disagreement
from agree.tasks.labels.scheme import Scheme
from agree.tasks.labels.views import Group, Pair

_EARLY_ANSWERS = 50
_SEARCH_COST = 50


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelSample(Sample):
    """Ratings in order of coder, then assignment. An assignment is an item in a round."""

    # The coders' names, which `coder` indexes.
    names: Sequence[str]
    scheme: Scheme
    unit_of: Ints
    assignment: Ints
    coder: Ints
    answer: Ints
    # Each assignment's index into the rounds, and the judgments with all their repeats.
    round_of: Ints
    rows: pl.DataFrame

    @property
    def coders(self) -> Sequence[str]:
        return self.names

    @cached_property
    def coverage(self) -> sparse.csr_array:
        return sparse.csr_array(
            (np.ones(len(self.assignment)), self.assignment, self._edges), (len(self.coders), len(self.unit_of))
        )

    @cached_property
    def _edges(self) -> Ints:
        return np.searchsorted(self.coder, np.arange(len(self.coders) + 1))

    @cached_property
    def _rows_of(self) -> dict[str, slice]:
        return {name: slice(*self._edges[number : number + 2]) for number, name in enumerate(self.coders)}

    def group(self, coders: Sequence[str], pairs: Pairs = ()) -> Group:
        wanted, group = set(coders), self._everyone
        if not wanted.issuperset(self.coders):
            kept = np.array([name in wanted for name in self.coders], bool)[self.coder]
            assignments, assignment = numbered(self.assignment[kept])
            group = Group(self.scheme, self.unit_of[assignments], assignment, self.coder[kept], self.answer[kept])
        makers = [partial(self.pair, [first], second) for first, second in pairs]
        return replace(group, pair_makers=makers) if makers else group

    @cached_property
    def _everyone(self) -> Group:
        """Most analyses ask for this one, and so share its profiles."""
        return Group(self.scheme, self.unit_of, self.assignment, self.coder, self.answer)

    def pair(self, firsts: Sequence[str], second: str, alongside: str | None = None) -> Pair:
        own = self._rows_of.get(second, slice(0))
        assignments, given = self.assignment[own], self.answer[own]
        if alongside is not None:
            shared = np.isin(assignments, self.assignment[self._rows_of.get(alongside, slice(0))])
            assignments, given = assignments[shared], given[shared]
        theirs: slice | Ints = self._rows_of.get(firsts[0], slice(0)) if firsts else slice(0)
        if len(firsts) > 1:
            theirs = np.flatnonzero(np.isin(self.coders, firsts)[self.coder])
            theirs = theirs[np.argsort(self.assignment[theirs], kind="stable")]
        their_assignments, their_answers = self.assignment[theirs], self.answer[theirs]
        second_answers = self._answers_at(their_assignments, assignments, given)
        both = slice(None) if second_answers.min(initial=0) >= 0 else np.flatnonzero(second_answers >= 0)
        return Pair(self.scheme, self.unit_of.take(their_assignments[both]), their_answers[both], second_answers[both])

    def _answers_at(self, wanted: Ints, assignments: Ints, given: Ints) -> Ints:
        """-1 where there is none. For one of a crowd, searching their own assignments beats laying out all."""
        if len(assignments) and _SEARCH_COST * len(wanted) < len(self.unit_of):
            place = np.minimum(np.searchsorted(assignments, wanted), len(assignments) - 1)
            return np.where(assignments[place] == wanted, given[place], -1)
        answer_at = np.full(len(self.unit_of), -1)
        answer_at[assignments] = given
        return answer_at.take(wanted)

    def pooled(self, pairs: Pairs) -> Pair:
        views = [self.pair([first], second) for first, second in pairs]
        units, first, second = (
            np.concatenate([getattr(view, name) for view in views]) for name in ("units", "first", "second")
        )
        order = np.argsort(units, kind="stable")
        return Pair(self.scheme, units[order], first[order], second[order])

    def coder_disagreement(self, coders: Sequence[str]) -> CoderDisagreement:
        return coder_disagreement(self.group(coders))

    def repeated_answers(self) -> pl.DataFrame | None:
        repeated = self.scheme.scale != "set" and self.rows.height > len(self.assignment)
        return _repeated_answers(self.rows) if repeated else None

    def split(self, part_of: Ints, parts: int) -> Iterator["LabelSample"]:
        for rows in by_part(part_of[self.unit_of[self.assignment]], parts):
            present, coder = np.unique(self.coder[rows], return_inverse=True)
            assignments, assignment = np.unique(self.assignment[rows], return_inverse=True)
            coders = [self.coders[number] for number in present]
            yield replace(
                self,
                names=coders,
                unit_of=self.unit_of[assignments],
                assignment=assignment,
                coder=coder,
                answer=self.answer[rows],
            )


def label_sample(study: Study, question: Question, rounds: Sequence[str], _: Settings) -> LabelSample:
    rows, notices = history.item_judgments(study, question, rounds)
    gathered, declared = rows, answers.declared_labels(study, question, rounds)
    if question.scale == "set":
        rows, scheme, answer = answers.set_scheme(rows, question, declared)
    grid = _Grid(rows, study, rounds)
    if grid.has_repeats:
        rows, repeats = history.latest_answers(rows, question)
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
        study=study,
        question=question,
        rounds=rounds,
        units=grid.units,
        labels=scheme.labels,
        input_notices=notices,
        names=grid.coders,
        scheme=scheme,
        unit_of=grid.unit_of,
        assignment=grid.assignment,
        coder=grid.coder,
        answer=answer,
        round_of=grid.round_of,
        rows=gathered,
    )


class _Grid:
    """Where each row stands among coders and assignments. `order` sorts the rows by coder, then assignment."""

    def __init__(self, rows: pl.DataFrame, study: Study, rounds: Sequence[str]) -> None:
        self.units, assignment = number_units("item", rows, study)
        self.coders = distinct(rows["coder"])
        self.unit_of, self.round_of = np.arange(len(self.units)), np.zeros(len(self.units), np.intp)
        if len(rounds) > 1:
            assignments, assignment = np.unique(
                assignment * len(rounds) + codes(rows["round"], rounds), return_inverse=True
            )
            self.unit_of, self.round_of = np.divmod(assignments, len(rounds))
        coder = codes(rows["coder"], self.coders)
        cell = (pl.Series(coder) * len(self.unit_of) + pl.Series(assignment)).to_numpy()
        self.order = _distinct_in_order(cell, len(self.coders) * len(self.unit_of))
        self.has_repeats = len(self.order) < rows.height
        self.coder, self.assignment = self.sorted(coder), self.sorted(assignment)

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


def _repeated_answers(rows: pl.DataFrame) -> pl.DataFrame:
    """Each answer that follows one by the same coder to the same item and round. A row that stands twice is none."""
    repeats = rows.filter(pl.len().over(answers.ANSWER) > 1).sort("time", pl.col("file").cast(pl.String), "line")
    label, time = pl.col("label"), pl.col("time")
    repeats = repeats.with_columns(
        same=label == label.shift().over(answers.ANSWER),
        copied=(time == time.shift().over(answers.ANSWER)).fill_null(False),
    )
    looks = repeats.drop_nulls("same").filter(~(pl.col("copied") & pl.col("same")))
    return looks.select("coder", "same", unit=pl.concat_str("round", "document", "item", separator="\t"))
