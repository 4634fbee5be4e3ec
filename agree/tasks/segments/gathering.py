"""One question's pieces, arranged by document and coder, and checked to be of the same text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from agree.core.columns import codes, distinct
from agree.core.counts import Floats, Ints, Mask, edges_of, runs
from agree.core.errors import AgreeError
from agree.core.notices import Notice, at_rows, locate
from agree.core.study import SUBMISSION, Question, Study
from agree.core.text import quote
from agree.history import document_references, latest_files
from agree.tasks.common.submissions import document_order
from agree.tasks.segments.storage import PAUSE

_CONTEXT = 4


@dataclass(frozen=True, eq=False)
class SegmentJudgments:
    """Rows in order of assignment, coder and place. Submission `i` has those from `edges[i]` to `edges[i + 1]`."""

    rows: pl.DataFrame
    edges: Ints
    assignment: Ints
    coder: Ints
    coders: Sequence[str]

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.edges)

    @cached_property
    def first_of_assignment(self) -> Ints:
        return np.flatnonzero(np.diff(self.assignment, prepend=-1))

    @cached_property
    def in_frames(self) -> bool:
        return self.rows["position"].has_nulls()

    @cached_property
    def positions(self) -> Ints:
        return self.rows["position"].to_numpy()

    @cached_property
    def lengths(self) -> Ints:
        return self.positions[self.edges[1:] - 1]

    def complete(self, column: str) -> Mask:
        """The submissions that have a row for each token, with this column filled."""
        if self.in_frames or self.rows[column].null_count() == self.rows.height:
            return np.zeros(len(self.assignment), bool)
        filled = np.add.reduceat(self.rows[column].is_not_null().to_numpy(), self.edges[:-1], dtype=np.intp)
        return np.asarray(filled == self.lengths)

    @cached_property
    def worded(self) -> Ints:
        """For each assignment, a submission that has its words, or -1."""
        submissions, model = np.flatnonzero(self.complete("text"))[::-1], np.full(len(self.first_of_assignment), -1)
        model[self.assignment[submissions]] = submissions
        return model

    def words(self, assignment: int, start: int, stop: int) -> list[str] | None:
        submission = self.worded[assignment]
        return (
            None
            if submission < 0
            else self.rows["text"][self.edges[submission] : self.edges[submission + 1]][start:stop].to_list()
        )

    def place(self, row: int) -> str:
        return locate(self.rows["file"][int(row)], self.rows["line"][int(row)])

    def whose(self, submission: int) -> str:
        return quote(self.coders[self.coder[submission]])

    def token_times(self) -> tuple[Floats, Floats] | None:
        """Each assignment's start, and the end of each of its tokens in turn: the mean of the coders who have times."""
        timed = np.flatnonzero(self.complete("end"))
        if len(np.unique(self.assignment[timed])) < len(self.first_of_assignment):
            return None
        tokens = runs(edges_of(self.lengths[self.first_of_assignment])[self.assignment[timed]], self.counts[timed])
        ends = self.rows["end"].to_numpy()[runs(self.edges[timed], self.counts[timed])]
        starts = self.rows["start"].to_numpy()[self.edges[timed]]
        return np.bincount(self.assignment[timed], starts) / np.bincount(self.assignment[timed]), np.bincount(
            tokens, ends
        ) / np.bincount(tokens)


def gather(study: Study, question: Question, rounds: Sequence[str]) -> tuple[SegmentJudgments, list[Notice]]:
    """The rounds' pieces, joined by those without a round on the documents that each round holds."""
    parts: list[pl.DataFrame] = []
    notices: list[Notice] = []
    for name in rounds:
        parts.append(own := study.rows(name, question.name))
        parts.append(_fitting(document_references(study, question, name, notices), own, study, question, notices))
    judgments = _arranged(_common_pauses(latest_files(pl.concat(parts), notices), notices))
    if fault := _first_fault(judgments):
        raise AgreeError(fault)
    return judgments, notices


def _fitting(
    served: pl.DataFrame, own: pl.DataFrame, study: Study, question: Question, notices: list[Notice]
) -> pl.DataFrame:
    """Rounds may use one name for different texts, and a reference without a round then fits only some."""
    if (
        not served.height
        or len(study.rounds_of(question.name)) < 2
        or not _first_fault(_arranged(_common_pauses(pl.concat([own, served]), [])))
    ):
        return served
    for (document,), part in served.partition_by("document", as_dict=True).items():
        if _first_fault(_arranged(_common_pauses(pl.concat([own.filter(document=document), part]), []))):
            reason = f"References left out of round {quote(own['round'][0])}, where their document has another text"
            notices += at_rows(reason, part.head(1))
            served = served.filter(pl.col("document") != document)
    return served


def _common_pauses(rows: pl.DataFrame, notices: list[Notice]) -> pl.DataFrame:
    """A silence that not every coder has goes, and leaves its boundary to the word before."""
    is_token = pl.col("position").is_not_null() & pl.col("end").is_not_null()
    is_pause = is_token & pl.col("text").eq_missing(PAUSE)
    if rows["end"].null_count() == rows.height or not rows.select(is_pause.any()).item():
        return rows
    assignment = ["round", "document"]
    rows = rows.sort("position").with_columns(words=(~is_pause).cum_sum().over(SUBMISSION))
    having = pl.col("coder").filter(is_pause).n_unique().over(*assignment, "words")
    rows = rows.with_columns(goes=is_pause & (having < pl.col("coder").filter(is_token).n_unique().over(assignment)))
    notices += at_rows("Pauses in a base tier that other coders lack, which are no tokens", rows.filter("goes"))
    return (
        rows.with_columns(
            boundary=pl.coalesce("boundary", pl.when("goes").then("boundary").shift(-1).over(SUBMISSION)),
            position=pl.col("position") - pl.col("goes").cum_sum().over(SUBMISSION),
        )
        .filter(~pl.col("goes"))
        .drop("goes", "words")
    )


def _arranged(rows: pl.DataFrame) -> SegmentJudgments:
    coders = distinct(rows["coder"])
    submission = document_order(rows) * len(coders) + codes(rows["coder"], coders)
    timed = rows["position"].has_nulls()
    place = (rows["end"] if timed else rows["position"]).to_numpy()
    steps = np.diff(submission)
    if not ((steps > 0) | ((steps == 0) & (np.diff(place) > 0))).all():
        order = np.lexsort((place, submission))
        rows, submission = rows[order], submission[order]
    starts = np.flatnonzero(np.diff(submission, prepend=-1))
    assignments = np.unique(submission[starts] // len(coders), return_inverse=True)[1]
    return SegmentJudgments(rows, np.append(starts, rows.height), assignments, submission[starts] % len(coders), coders)


def _first_fault(judgments: SegmentJudgments) -> str | None:
    rows = judgments.rows
    if 0 < rows["position"].null_count() < rows.height:
        timed, counted = (rows.filter(pl.col("position").is_null() == wanted)["file"][0] for wanted in (True, False))
        return (
            f"{counted} counts tokens and {timed} is in continuous time, so their boundaries can't be compared. "
            "Read both with --base-tier or both without, or score them as different questions."
        )
    overlaps = rows["start"][1:] < rows["end"][:-1] if judgments.in_frames else rows["position"].diff()[1:] == 0
    if len(twice := np.setdiff1d(overlaps.arg_true().to_numpy() + 1, judgments.edges)):
        coder = quote(rows["coder"][int(twice[0])])
        return (
            f"{judgments.place(twice[0])}: {coder} has two segmentations of one document, "
            "under names that count as one. Keep one, or part the names (see --ignore-case and `agree coder set`)."
        )
    if judgments.in_frames:
        return None
    differing = _first_different_word(judgments)
    unequal = np.flatnonzero(
        judgments.lengths != judgments.lengths[judgments.first_of_assignment][judgments.assignment]
    )
    if differing is None and not len(unequal):
        return None
    if differing is None:
        submissions = int(judgments.first_of_assignment[judgments.assignment[unequal[0]]]), int(unequal[0])
        differing = *submissions, int(judgments.lengths[list(submissions)].min())
    return _difference(judgments, *differing)


def _first_different_word(judgments: SegmentJudgments) -> tuple[int, int, int] | None:
    """Two submissions, and how many tokens they have in common before they part."""
    submissions = np.flatnonzero(judgments.complete("text"))
    models = judgments.worded[judgments.assignment[submissions]]
    submissions, models = submissions[submissions != models], models[submissions != models]
    common = np.minimum(judgments.counts[submissions], judgments.counts[models])
    ours, theirs = (
        judgments.rows["text"].gather(runs(judgments.edges[side], common)) for side in (models, submissions)
    )
    if not len(wrong := (ours != theirs).arg_true()):
        return None
    index = int(np.searchsorted(np.cumsum(common), wrong[0], "right"))
    return int(models[index]), int(submissions[index]), int(wrong[0] - edges_of(common)[index])


def _difference(judgments: SegmentJudgments, first: int, second: int, common: int) -> str:
    worded = judgments.complete("text")

    def side(submission: int) -> str:
        start, length = int(judgments.edges[submission]), int(judgments.lengths[submission])
        place = judgments.place(start + min(common, judgments.counts[submission] - 1))
        if not worded[submission]:
            return f"{judgments.whose(submission)} has {length:,} positions ({place})"
        words = judgments.rows["text"][start : start + length][
            max(common - _CONTEXT, 0) : common + _CONTEXT + 1
        ].to_list()
        at = min(common, _CONTEXT)
        shown = " ".join([*words[:at], f"[{words[at] if common < length else 'the end'}]", *words[at + 1 :]])
        return f"{judgments.whose(submission)} has {quote(shown)} ({place}; {length:,} tokens)"

    document = judgments.rows["document"][int(judgments.edges[first])]
    where = f" of {quote(document)}" if document else ""
    remedy = "" if document else " If the files are different documents, say so with {document} in --pattern."
    at_token = f" at token {common + 1:,}" if worded[first] and worded[second] else " in length"
    return (
        f"The coders' texts{where} differ{at_token}: {side(first)}, but {side(second)}. "
        f"Give every coder the same tokens.{remedy}"
    )
