"""The spans task's `Sample`."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from agree.core.columns import codes, distinct
from agree.core.counts import Ints, edges_of
from agree.core.measure import Measure, Scope
from agree.core.notices import Notice, at_rows
from agree.core.results import JsonRows
from agree.core.settings import QuestionSettings, Settings
from agree.core.study import Question, Study
from agree.core.text import quote
from agree.tasks.common.pairing import Roster, cut
from agree.tasks.common.sample import (
    CoderDisagreement,
    ErrorKind,
    Pairs,
    Units,
    by_part,
    disagreement_by_coder,
    number_units,
)
from agree.tasks.common.votes import Votes
from agree.tasks.spans import errors
from agree.tasks.spans.corpus import Board, Spans, check_work
from agree.tasks.spans.damage import SpanTrial
from agree.tasks.spans.gathering import Gathered, gather
from agree.tasks.spans.measures import MEASURES
from agree.tasks.spans.passages import disputed_passages
from agree.tasks.spans.measures.retrieval import trimming
from agree.tasks.spans.views import Group, Matchups
from agree.tasks.spans.votes import span_votes

# Twice the blocks of an interval, so that a few documents of unlike length still give even blocks.
_MOST_STRETCHES = 20
_SHORTEST_STRETCH = {"character": 100, "token": 20, "position": 5, "second": 2}


@dataclass(frozen=True, eq=False)
class SpanSample:
    units: Units
    board: Board
    # Those of the board that are in this sample, or in this part of it.
    tracks: Ints
    round_of: Ints
    question: str
    own: QuestionSettings
    roles: Mapping[str, str]
    noted: Sequence[Notice]
    labelled: str = "span"

    @cached_property
    def _roster(self) -> Roster:
        return Roster(self.board.coders, self.board.coder, self.board.slot, self.tracks)

    @property
    def coders(self) -> Sequence[str]:
        return self._roster.coders

    @property
    def labels(self) -> Sequence[str]:
        return self.board.labels

    @cached_property
    def notices(self) -> Sequence[Notice]:
        view: Matchups = self.group([name for name in self.coders if self.roles[name] == "coder"])
        view = view if len(view.firsts) else self.group(self.coders)
        hint = trimming(view)
        return [*self.noted, *([Notice(f"In {quote(self.question)}, {hint}.")] if hint else [])]

    @property
    def coverage(self) -> sparse.csr_array:
        return self._roster.coverage

    @cached_property
    def assignment_sizes(self) -> Ints:
        return np.maximum(
            -(-self.board.texts.lengths[np.unique(self.board.slot[self.tracks])] // self.board.texts.scale), 1
        )

    def _chosen(self, coders: Sequence[str]) -> Ints:
        return self.tracks[np.isin(self.board.coders, coders)[self.board.coder[self.tracks]]]

    def measures(self, scope: Scope) -> Sequence[Measure[Any]]:
        return MEASURES[scope]

    def group(self, coders: Sequence[str], pairs: Pairs = ()) -> Group:
        return Group(self.board, *self.board.all_pairs(self._chosen(coders)))

    def pair(self, firsts: Sequence[str], second: str, alongside: str | None = None) -> Matchups:
        return self._matchups(self._roster.pair(firsts, second, alongside))

    def pooled(self, pairs: Pairs) -> Matchups:
        return self._matchups(self._roster.pooled(pairs))

    def _matchups(self, tracks: Ints) -> Matchups:
        check_work(int(self.board.sizes[tracks].sum()))
        return Matchups(self.board, *tracks)

    def tables(
        self, coders: Sequence[str], references: Sequence[str], passages: bool = False
    ) -> Mapping[str, JsonRows]:
        scored = [name for name in self.coders if self.roles[name] in ("coder", "model")]
        views: dict[str | None, Matchups] = {None: self.group(coders)}
        views |= {name: self.pooled([(name, coder) for coder in scored]) for name in references}
        texts, timed = self.board.texts, self.board.texts.scale > 1
        tables = {
            "span_settings": [
                {"unit": texts.noun, "trim": self.own.trim if texts.noun in ("character", "token") else None}
                | {
                    "tolerance": self.own.tolerance if timed else None,
                    "step": texts.step / texts.scale if timed else None,
                }
            ],
            "span_errors": [row for name, view in views.items() for row in errors.by_coder(view, name)],
            "span_errors_by_label": [row for name, view in views.items() for row in errors.by_label(view, name)],
        }
        if passages:
            tables["span_passages"] = disputed_passages(
                views[None] if len(views[None].firsts) else self.group(self.coders)
            )
        return tables

    def coder_disagreement(self, coders: Sequence[str]) -> CoderDisagreement:
        return disagreement_by_coder(
            self, coders, lambda others, name: errors.disagreement_columns(self.pair(others, name))
        )

    def votes(self, coders: Sequence[str], prevailing: Sequence[str] = ()) -> Votes:
        return span_votes(self.board, self._chosen(coders), self.round_of)

    def repeated_answers(self) -> None:
        return None

    def trial(self, coders: Sequence[str], repeats: int, seed: int) -> SpanTrial:
        return SpanTrial(self.board, self._chosen(coders), repeats, seed)

    def error_kinds(self, pairs: Pairs, against_reference: bool) -> Sequence[ErrorKind]:
        return errors.kinds(self.pooled(pairs), against_reference)

    def split(self, part_of: Ints, parts: int) -> Iterator["SpanSample"]:
        for own in by_part(part_of[self.board.first_unit[self.tracks]], parts):
            yield replace(self, tracks=self.tracks[own])


def span_sample(study: Study, question: Question, rounds: Sequence[str], settings: Settings) -> SpanSample:
    own, notices = settings.for_question(question.name), list[Notice]()
    found = gather(study, question, rounds, own, notices)
    texts, slot, fragments = found.texts, found.tracks["slot"].to_numpy().astype(np.intp), found.fragments
    if own.trim and texts.noun in ("character", "token"):
        fragments = fragments.trimmed(texts, slot, own.trim)
    spans = Spans.of(fragments)
    is_first = np.diff(fragments.span, prepend=-1) != 0
    is_first[spans.first_part] = False
    notices += at_rows("Spans that a coder marked twice, and count once", found.rows.filter(is_first))
    notices += _idle_options(question.name, texts.noun, own) if len(slot) else []
    extent = _extents(found, study, question.name)
    stretches = np.clip(extent // (_SHORTEST_STRETCH[texts.noun] * texts.scale), 1, _MOST_STRETCHES)
    units, unit_of = number_units(texts.noun, _stretch_rows(found, extent, stretches, study), study)
    coders, first_unit = distinct(found.tracks["coder"]), unit_of[edges_of(stretches)[:-1]]
    tolerance = round((own.tolerance or 0) * texts.scale) if texts.scale > 1 else 0
    owners = (codes(found.tracks["coder"], coders), slot, first_unit[slot], stretches[slot], extent[slot])
    board = Board(texts, found.labels, coders, spans, tolerance, settings.seed, *owners)
    round_of = codes(found.tracks.unique("slot", keep="first", maintain_order=True)["round"], rounds)
    roles = {name: study.coders[name].role for name in coders}
    units = replace(units, seconds=1.0 if texts.scale > 1 else None)
    return SpanSample(units, board, np.arange(len(slot)), round_of, question.name, own, roles, notices)


def _idle_options(question: str, noun: str, own: QuestionSettings) -> list[Notice]:
    said = []
    if own.trim and noun in ("second", "position"):
        said.append("has no text, so --trim had no effect.")
    if noun != "second" and (idle := [f"--{name}" for name in ("step", "tolerance") if getattr(own, name) is not None]):
        said.append(f"has no times, so {' and '.join(idle)} had no effect.")
    if noun == "second" and own.tolerance is None:
        said.append(
            "is in continuous time, where span F1 needs the very same edges. Say how far apart they may be with "
            "--tolerance SECONDS, or go by overlap F1."
        )
    return [Notice(f"{quote(question)} {own}") for own in said]


def _extents(found: Gathered, study: Study, question: str) -> Ints:
    """A document with no text is cut by its last end in any round, so that its stretches pair across rounds."""
    texts = found.texts
    if texts.noun in ("character", "token") or len(study.rounds) < 2:
        return texts.lengths
    ends = dict(
        study.judgments.filter(question=question).group_by("document").agg(pl.col("end").max().fill_null(0)).rows()
    )
    return np.maximum(texts.lengths, np.array([round(ends[name] * texts.scale) for name in texts.documents], np.intp))


def _stretch_rows(found: Gathered, extent: Ints, stretches: Ints, study: Study) -> pl.DataFrame:
    """A stretch is known by its document's text and its place, so that a changed text pairs with nothing."""
    by_coders, texts = pl.when(pl.col("coder").is_in(study.with_role("coder"))).then("time"), found.texts
    slots = found.tracks.group_by("slot", maintain_order=True).agg(
        pl.col("round", "document").first(), time=by_coders.max()
    )
    plain = (" ".join((text or "").split()).encode() for text in texts.texts)
    digests = pl.Series([hashlib.blake2b(own, digest_size=6).hexdigest() for own in plain], dtype=pl.String)
    slot, index, *edges = cut(extent, stretches)
    starts, stops = (-(-np.minimum(own, texts.lengths[slot]) // texts.scale) for own in edges)
    item = pl.format(
        "{}-{} {}", digests.gather(slot), pl.Series(stretches[slot]), pl.Series(index).cast(pl.String).str.zfill(2)
    )
    return slots[slot].with_columns(item=item.cast(pl.Categorical), length=np.maximum(stops - starts, index == 0))
