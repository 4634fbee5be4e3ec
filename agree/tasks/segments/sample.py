"""The segments task's `Sample`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from agree.core.columns import codes
from agree.core.counts import Floats, Ints, Mask, edges_of
from agree.core.measure import Measure, Scope
from agree.core.notices import Notice
from agree.core.results import JsonRows
from agree.core.settings import Settings
from agree.core.study import Question, Study
from agree.tasks.common.documents import declared_labels, scored_names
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
from agree.tasks.segments import errors, tables as profiles
from agree.tasks.segments import measures as registry
from agree.tasks.segments.corpus import STRETCHES, Board, check_work
from agree.tasks.segments.building import Built, build
from agree.tasks.segments.damage import SegmentTrial
from agree.tasks.segments.gathering import Pieces, gather
from agree.tasks.segments.passages import disputed_passages
from agree.tasks.segments.measures.similarity import edit_columns
from agree.tasks.segments.segmentations import MICROSECONDS
from agree.tasks.segments.views import Group, Matchups
from agree.tasks.segments.votes import segment_votes


@dataclass(frozen=True, eq=False)
class SegmentSample:
    units: Units
    notices: Sequence[Notice]
    board: Board
    # The whole round, also in a part of it.
    pieces: Pieces
    built: Built
    rounds: Sequence[str]
    scored: frozenset[str]
    labelled: str = "segment"

    @cached_property
    def _roster(self) -> Roster:
        return Roster(self.pieces.coders, self.board.coder, self.board.slot, np.arange(len(self.board.coder)))

    @property
    def coders(self) -> Sequence[str]:
        return self._roster.coders

    @property
    def labels(self) -> Sequence[str]:
        return self.board.axis.labels

    @property
    def coverage(self) -> sparse.csr_array:
        return self._roster.coverage

    @cached_property
    def assignment_sizes(self) -> Ints:
        return self.board.axis.sizes(self.board.tracks.lengths[np.unique(self.board.slot, return_index=True)[1]])

    def _chosen(self, coders: Sequence[str]) -> Mask:
        return np.isin(self.pieces.coders, coders)[self.board.coder]

    def measures(self, scope: Scope) -> Sequence[Measure[Any]]:
        return registry.measures(self.board, scope)

    def group(self, coders: Sequence[str], pairs: Pairs = ()) -> Group:
        return Group(self.board, *self.board.all_pairs(self._chosen(coders)))

    def pair(self, firsts: Sequence[str], second: str, alongside: str | None = None) -> Matchups:
        return self._matchups(self._roster.pair(firsts, second, alongside))

    def pooled(self, pairs: Pairs) -> Matchups:
        return self._matchups(self._roster.pooled(pairs))

    def _matchups(self, tracks: Ints) -> Matchups:
        check_work(int(self.board.tracks.segments[tracks].sum()))
        return Matchups(self.board, *tracks)

    def tables(
        self, coders: Sequence[str], references: Sequence[str], passages: bool = False
    ) -> Mapping[str, JsonRows]:
        names, group = self.pieces.coders, self.group(coders)
        against = {
            name: self.pooled([(name, coder) for coder in self.coders if coder in self.scored]) for name in references
        }
        tables = {
            "segment_settings": [profiles.settings_row(self.pieces, self.built)],
            "segment_statistics": profiles.statistics(self.board, names),
            "segment_lengths": profiles.length_counts(self.board, self._chosen(coders or references)),
            "boundary_errors": [
                *errors.by_coder(group, names, None),
                *(row for name, view in against.items() for row in errors.by_coder(view, names, name)),
            ],
        }
        if passages:
            disputes = group if len(group.firsts) else self.group(self.coders)
            tables["disputed_passages"] = disputed_passages(disputes, self.pieces, self.built)
        return tables

    def coder_disagreement(self, coders: Sequence[str]) -> CoderDisagreement:
        def against(others: Sequence[str], name: str) -> tuple[Ints, Floats, Floats]:
            view = self.pair(others, name)
            cost, boundaries = edit_columns(view)
            return view.line.units, cost, boundaries

        return disagreement_by_coder(self, coders, against)

    def votes(self, coders: Sequence[str], prevailing: Sequence[str] = ()) -> Votes:
        pieces = self.pieces
        round_of = codes(pieces.rows["round"].gather(pieces.edges[pieces.first_of_slot]), self.rounds)
        return segment_votes(
            pieces, self.built, self.board, np.flatnonzero(self._chosen(coders)), round_of, self._chosen(prevailing)
        )

    def repeated_answers(self) -> None:
        return None

    def trial(self, coders: Sequence[str], repeats: int, seed: int) -> SegmentTrial:
        return SegmentTrial(self.board, self._chosen(coders), self.built.token_times, repeats, seed)

    def error_kinds(self, pairs: Pairs, against_reference: bool) -> Sequence[ErrorKind]:
        return errors.kinds(self.pooled(pairs), self.pieces.coders, against_reference)

    def split(self, part_of: Ints, parts: int) -> Iterator["SegmentSample"]:
        for tracks in by_part(part_of[self.board.first_unit], parts):
            yield replace(self, board=self.board.take(tracks))


def segment_sample(study: Study, question: Question, rounds: Sequence[str], settings: Settings) -> SegmentSample:
    pieces, notices = gather(study, question, rounds)
    declared = declared_labels(study, question, rounds)
    built = build(pieces, question.name, settings.for_question(question.name), declared, settings.seed, notices)
    notices += profiles.snapping_problems(pieces, question.name)
    if len(study.coders) == 1 < len(study.questions) == len(settings.tier):
        notices.append(
            Notice("Each --tier is a question. If the tiers are coders, give patterns: --tier 'ann*' --tier 'ben*'.")
        )
    sizes = built.axis.sizes(built.tracks.lengths[pieces.first_of_slot])
    stretches = np.minimum(sizes, STRETCHES)
    units, unit_of = number_units(built.axis.noun, _stretch_rows(pieces, sizes, stretches, study), study)
    units = replace(units, seconds=built.axis.step / MICROSECONDS if built.axis.in_frames else None)
    first_unit = unit_of[edges_of(stretches)[:-1]]
    board = Board(built.axis, built.tracks, pieces.coder, pieces.slot, first_unit[pieces.slot], stretches[pieces.slot])
    return SegmentSample(units, notices, board, pieces, built, rounds, scored_names(study))


def _stretch_rows(pieces: Pieces, sizes: Ints, stretches: Ints, study: Study) -> pl.DataFrame:
    """A stretch is known by its document's length and its place, so that a changed text pairs with nothing."""
    slots = pieces.rows.select("round", "document", "time")[pieces.edges[pieces.first_of_slot]]
    if pieces.rows["time"].null_count() < pieces.rows.height:
        by_coders = pl.when(pl.col("coder").is_in(study.with_role("coder"))).then("time")
        latest = pieces.rows.group_by("round", "document").agg(time=by_coders.max())
        slots = slots.drop("time").join(latest, on=["round", "document"], maintain_order="left")
    slot, index, starts, stops = cut(sizes, stretches)
    item = pl.format("{} {}", pl.Series(sizes[slot]), pl.Series(index).cast(pl.String).str.zfill(2))
    return slots[slot].with_columns(item=item.cast(pl.Categorical), length=stops - starts)
