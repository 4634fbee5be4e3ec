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
from agree.core.study import PAUSE, SUBMISSION, Question, Study
from agree.core.text import natural_key, quote
from agree.tasks.common.documents import served_rows, single_versions

_CONTEXT = 4


@dataclass(frozen=True, eq=False)
class Pieces:
    """Rows in order of slot, coder and place. Track `i` has those from `edges[i]` to `edges[i + 1]`."""

    rows: pl.DataFrame
    edges: Ints
    slot: Ints
    coder: Ints
    coders: Sequence[str]

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.edges)

    @cached_property
    def first_of_slot(self) -> Ints:
        return np.flatnonzero(np.diff(self.slot, prepend=-1))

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
        """The tracks that have a row for each token, with this column filled."""
        if self.in_frames or self.rows[column].null_count() == self.rows.height:
            return np.zeros(len(self.slot), bool)
        filled = np.add.reduceat(self.rows[column].is_not_null().to_numpy(), self.edges[:-1], dtype=np.intp)
        return np.asarray(filled == self.lengths)

    @cached_property
    def worded(self) -> Ints:
        """For each slot, a track that has its words, or -1."""
        tracks, model = np.flatnonzero(self.complete("text"))[::-1], np.full(len(self.first_of_slot), -1)
        model[self.slot[tracks]] = tracks
        return model

    def words(self, slot: int, start: int, stop: int) -> list[str] | None:
        track = self.worded[slot]
        return None if track < 0 else self.rows["text"][self.edges[track] : self.edges[track + 1]][start:stop].to_list()

    def place(self, row: int) -> str:
        return locate(self.rows["file"][int(row)], self.rows["line"][int(row)])

    def whose(self, track: int) -> str:
        return quote(self.coders[self.coder[track]])

    def token_times(self) -> tuple[Floats, Floats] | None:
        """Each slot's start, and the end of each of its tokens in turn: the mean of the coders who have times."""
        timed = np.flatnonzero(self.complete("end"))
        if len(np.unique(self.slot[timed])) < len(self.first_of_slot):
            return None
        tokens = runs(edges_of(self.lengths[self.first_of_slot])[self.slot[timed]], self.counts[timed])
        ends = self.rows["end"].to_numpy()[runs(self.edges[timed], self.counts[timed])]
        starts = self.rows["start"].to_numpy()[self.edges[timed]]
        return np.bincount(self.slot[timed], starts) / np.bincount(self.slot[timed]), np.bincount(
            tokens, ends
        ) / np.bincount(tokens)


def gather(study: Study, question: Question, rounds: Sequence[str]) -> tuple[Pieces, list[Notice]]:
    """The rounds' pieces, joined by those without a round on the documents that each round holds."""
    parts: list[pl.DataFrame] = []
    notices: list[Notice] = []
    for name in rounds:
        parts.append(own := study.rows(name, question.name))
        parts.append(_fitting(served_rows(study, question, name, notices), own, study, question, notices))
    pieces = _arranged(_common_pauses(single_versions(pl.concat(parts), notices), notices))
    if fault := _first_fault(pieces):
        raise AgreeError(fault)
    return pieces, notices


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
    slot = ["round", "document"]
    rows = rows.sort("position").with_columns(words=(~is_pause).cum_sum().over(SUBMISSION))
    having = pl.col("coder").filter(is_pause).n_unique().over(*slot, "words")
    rows = rows.with_columns(goes=is_pause & (having < pl.col("coder").filter(is_token).n_unique().over(slot)))
    notices += at_rows("Pauses in a base tier that other coders lack, which are no tokens", rows.filter("goes"))
    return (
        rows.with_columns(
            boundary=pl.coalesce("boundary", pl.when("goes").then("boundary").shift(-1).over(SUBMISSION)),
            position=pl.col("position") - pl.col("goes").cum_sum().over(SUBMISSION),
        )
        .filter(~pl.col("goes"))
        .drop("goes", "words")
    )


def _arranged(rows: pl.DataFrame) -> Pieces:
    names = [sorted(distinct(rows[column]), key=natural_key) for column in ("document", "round")]
    coders = distinct(rows["coder"])
    slot = codes(rows["document"], names[0]) * len(names[1]) + codes(rows["round"], names[1])
    track = slot * len(coders) + codes(rows["coder"], coders)
    timed = rows["position"].has_nulls()
    place = (rows["end"] if timed else rows["position"]).to_numpy()
    steps = np.diff(track)
    if not ((steps > 0) | ((steps == 0) & (np.diff(place) > 0))).all():
        order = np.lexsort((place, track))
        rows, track = rows[order], track[order]
    starts = np.flatnonzero(np.diff(track, prepend=-1))
    slots = np.unique(track[starts] // len(coders), return_inverse=True)[1]
    return Pieces(rows, np.append(starts, rows.height), slots, track[starts] % len(coders), coders)


def _first_fault(pieces: Pieces) -> str | None:
    rows = pieces.rows
    if 0 < rows["position"].null_count() < rows.height:
        timed, counted = (rows.filter(pl.col("position").is_null() == wanted)["file"][0] for wanted in (True, False))
        return (
            f"{counted} counts tokens and {timed} is in continuous time, so their boundaries can't be compared. "
            "Read both with --base-tier or both without, or score them as different questions."
        )
    overlaps = rows["start"][1:] < rows["end"][:-1] if pieces.in_frames else rows["position"].diff()[1:] == 0
    if len(twice := np.setdiff1d(overlaps.arg_true().to_numpy() + 1, pieces.edges)):
        return (
            f"{pieces.place(twice[0])}: {quote(rows['coder'][int(twice[0])])} has two segmentations of one document, "
            "under names that count as one. Keep one, or part the names (see --ignore-case and `agree coder set`)."
        )
    if pieces.in_frames:
        return None
    differing = _first_different_word(pieces)
    unequal = np.flatnonzero(pieces.lengths != pieces.lengths[pieces.first_of_slot][pieces.slot])
    if differing is None and not len(unequal):
        return None
    if differing is None:
        tracks = int(pieces.first_of_slot[pieces.slot[unequal[0]]]), int(unequal[0])
        differing = *tracks, int(pieces.lengths[list(tracks)].min())
    return _difference(pieces, *differing)


def _first_different_word(pieces: Pieces) -> tuple[int, int, int] | None:
    """Two tracks, and how many tokens they have in common before they part."""
    tracks = np.flatnonzero(pieces.complete("text"))
    models = pieces.worded[pieces.slot[tracks]]
    tracks, models = tracks[tracks != models], models[tracks != models]
    common = np.minimum(pieces.counts[tracks], pieces.counts[models])
    ours, theirs = (pieces.rows["text"].gather(runs(pieces.edges[side], common)) for side in (models, tracks))
    if not len(wrong := (ours != theirs).arg_true()):
        return None
    index = int(np.searchsorted(np.cumsum(common), wrong[0], "right"))
    return int(models[index]), int(tracks[index]), int(wrong[0] - edges_of(common)[index])


def _difference(pieces: Pieces, first: int, second: int, common: int) -> str:
    worded = pieces.complete("text")

    def side(track: int) -> str:
        start, length = int(pieces.edges[track]), int(pieces.lengths[track])
        place = pieces.place(start + min(common, pieces.counts[track] - 1))
        if not worded[track]:
            return f"{pieces.whose(track)} has {length:,} positions ({place})"
        words = pieces.rows["text"][start : start + length][max(common - _CONTEXT, 0) : common + _CONTEXT + 1].to_list()
        at = min(common, _CONTEXT)
        shown = " ".join([*words[:at], f"[{words[at] if common < length else 'the end'}]", *words[at + 1 :]])
        return f"{pieces.whose(track)} has {quote(shown)} ({place}; {length:,} tokens)"

    document = pieces.rows["document"][int(pieces.edges[first])]
    where = f" of {quote(document)}" if document else ""
    remedy = "" if document else " If the files are different documents, say so with {document} in --pattern."
    at_token = f" at token {common + 1:,}" if worded[first] and worded[second] else " in length"
    return (
        f"The coders' texts{where} differ{at_token}: {side(first)}, but {side(second)}. "
        f"Give every coder the same tokens.{remedy}"
    )
