"""Segments as ballots: a point is a place where any coder has a boundary.

An answer is that boundary with its type and the label of the segment that ends there. Labelled segments add a point at
the document's end.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from agree.core.counts import Floats, Ints, Mask, runs
from agree.core.study import EDGE, MARKED
from agree.core.text import natural_key, quoted
from agree.tasks.common.pairing import DocumentVotes
from agree.tasks.common.votes import ADJUDICATED, SINGLE, UNANIMOUS, Answers, Votes, one_label_each
from agree.tasks.segments.corpus import Board
from agree.tasks.segments.building import Built
from agree.tasks.segments.gathering import Pieces
from agree.tasks.segments.segmentations import MICROSECONDS, NO_LABEL
from agree.tasks.segments.views import UNLABELLED

BOUNDARY, NO_BOUNDARY = "boundary", "no boundary"
_LABELLED = " ending "
_CONTEXT = 8


def segment_votes(pieces: Pieces, built: Built, board: Board, chosen: Ints, round_of: Ints, prevailing: Mask) -> Votes:
    """`chosen` are tracks of the whole `board`, and `round_of` has each slot's."""
    tracks, axis = board.tracks, board.axis
    rows = runs(tracks.edges[chosen], tracks.segments[chosen])
    distinct = (tracks.end > tracks.starts_of(tracks.end))[rows]
    rows = rows[distinct & (tracks.is_boundary[rows] | bool(axis.labels))]
    location_of, track = _spots(board, rows), tracks.track_of[rows]
    poll = DocumentVotes(board.first_unit, board.slot, chosen, location_of, track)
    first, location, slot, model = poll.first, poll.location, poll.slot, track[poll.first]
    answers, given = _answers(pieces, built, rows)
    ends, sizes = tracks.end[rows[first]], axis.sizes(tracks.lengths[model])
    unit = board.first_unit[model] + (np.minimum(ends, sizes) - 1) * board.stretches[model] // np.maximum(sizes, 1)
    where = ends[location].astype(np.float64)
    if axis.in_frames and tracks.time is not None:
        times = pl.DataFrame({"spot": location_of, "time": tracks.time[rows], "prevails": prevailing[track]})
        times = times.filter(pl.col("prevails") == pl.col("prevails").any().over("spot"))
        times = times.group_by("spot").agg(pl.col("time").median()).sort("spot")
        where = times["time"].to_numpy()[location] / MICROSECONDS + built.origins[slot]
    gaps = Gaps(pieces, built, slot, where, ~tracks.is_boundary[rows[first]][location], answers, chosen)
    annotated = np.unique(runs(board.first_unit[chosen], board.stretches[chosen]))
    xx_votes = poll.point, board.coder[poll.voter], poll.answers(given, answers.blank)
    return Votes("place", answers, gaps, unit[location], location, round_of[slot], *xx_votes, annotated)


def _spots(board: Board, rows: Ints) -> Ints:
    """Equal for these segments' ends where they are one place. In continuous time, near misses are."""
    tracks, track = board.tracks, board.tracks.track_of[rows]
    reach = board.axis.near_miss if board.axis.in_frames else 1
    span = int(tracks.lengths.max()) + 2 * reach + 1
    keys = board.first_unit[track] * span + tracks.end[rows] + reach * ~tracks.is_boundary[rows]
    if reach == 1:
        return np.unique(keys, return_inverse=True)[1]
    order, locations = np.argsort(keys, kind="stable"), np.empty(len(rows), np.intp)
    location, start, seen = -1, -reach, set[int]()
    for index, key, own in zip(order.tolist(), keys[order].tolist(), track[order].tolist(), strict=True):
        if key - start >= reach or own in seen:
            location, start, seen = location + 1, key, set()
        seen.add(own)
        locations[index] = location
    return locations


def _answers(pieces: Pieces, built: Built, rows: Ints) -> tuple[Answers, Ints]:
    """The labels are those of the segments, or else the types of boundary."""
    axis, tracks = built.axis, built.tracks
    typed = len(axis.type_values) > 1
    marks = pieces.rows["boundary"].gather(built.rows[rows]).cast(pl.String).replace(EDGE, MARKED).fill_null("")
    written = pl.DataFrame({"mark": marks, "label": tracks.label[rows], "inner": tracks.is_boundary[rows]})
    written = written.select(mark=pl.when(pl.col("inner") & typed).then("mark").otherwise(pl.lit("")), label="label")
    used = written.unique().sort(pl.all()).with_row_index("answer")
    types = sorted({mark or BOUNDARY for mark in used["mark"]}, key=natural_key)
    labels = list(axis.labels) or types
    kinds = [*labels, *[UNLABELLED] * bool(axis.labels), NO_BOUNDARY]
    names, kind = [], []
    for _, mark, label in used.iter_rows():
        text = UNLABELLED if label == NO_LABEL else labels[label]
        names.append(f"{BOUNDARY} {mark}".strip() + (_LABELLED + text) * bool(axis.labels))
        kind.append(kinds.index(text if axis.labels else mark or BOUNDARY))
    members, form = one_label_each(len(kinds), len(labels)), f"one of {quoted([NO_BOUNDARY, *names], 12)}"
    kind_of = np.array([*kind, len(kinds) - 1])
    answers = Answers([*names, NO_BOUNDARY], kind_of, kinds, labels, members, form, "another type", len(names))
    return answers, written.join(used, on=written.columns, maintain_order="left")["answer"].to_numpy().astype(np.intp)


@dataclass(frozen=True, eq=False)
class Gaps:
    pieces: Pieces
    built: Built
    # For each point: its slot, the tokens or seconds up to it, and whether the document ends there.
    slot: Ints
    where: Floats
    is_end: Mask
    answers: Answers
    # The tracks that vote.
    chosen: Ints

    def _documents(self, slots: Ints) -> pl.Series:
        return self.pieces.rows["document"].gather(self.pieces.edges[self.pieces.first_of_slot[slots]]).cast(pl.String)

    def _words(self, slot: int, start: float, stop: float) -> str | None:
        words = self.pieces.words(slot, max(int(start), 0), int(stop))
        return None if words is None else " ".join(words)

    def _written(self, where: float) -> str:
        return f"{where:.3f}".rstrip("0").rstrip(".")

    def described(self, points: Ints) -> pl.DataFrame:
        axis, places, texts = self.built.axis, [], []
        for slot, where, is_end in zip(
            *(own[points].tolist() for own in (self.slot, self.where, self.is_end)), strict=True
        ):
            at = f"at {self._written(where)} s" if axis.in_frames else f"after {axis.noun} {where:.0f}"
            places.append("at the end" if is_end else at)
            before, after = self._words(slot, where - _CONTEXT, where), self._words(slot, where, where + _CONTEXT)
            texts.append(None if before is None else f"{before} [|] {after}".strip())
        columns = {"document": self._documents(self.slot[points]), "item": [""] * len(places), "place": places}
        return pl.DataFrame(columns | {"text": texts}, dict.fromkeys([*columns, "text"], pl.String))

    def current(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A place in time is the coders' median, which moves a little when another coder joins."""
        axis, inner = self.built.axis, np.flatnonzero(~self.is_end)
        if not axis.in_frames or not rows.height:
            return rows
        known = self.described(inner).select("document", now="place").with_columns(time=self.where[inner]).sort("time")
        time = pl.col("place").str.extract(r"^at (-?[0-9.]+) s$").cast(pl.Float64, strict=False).fill_null(-np.inf)
        reach = max(axis.near_miss - 1, 0.5) * axis.step / MICROSECONDS
        found = rows.with_row_index().with_columns(time=time).sort("time")
        found = found.join_asof(
            known, on="time", by="document", strategy="nearest", tolerance=reach, check_sortedness=False
        )
        return found.sort("index").with_columns(place=pl.coalesce("now", "place")).select(rows.columns)

    def _covering(self, slot: int, start: float, end: float) -> str | None:
        """The label that the coders gave to most of this span."""
        tracks, axis = self.built.tracks, self.built.axis
        own = self.chosen[self.pieces.slot[self.chosen] == slot]
        rows = runs(tracks.edges[own], tracks.segments[own])
        ends, scale, origin = (
            (tracks.end, 1, 0)
            if tracks.time is None or not axis.in_frames
            else (tracks.time, MICROSECONDS, self.built.origins[slot])
        )
        left, right = (np.clip(edge[rows] / scale + origin, start, end) for edge in (tracks.starts_of(ends), ends))
        label = int(np.bincount(tracks.label[rows] + 1, right - left).argmax()) - 1
        return None if label == NO_LABEL else axis.labels[label]

    def understood(self, point: int, written: str, labels: Sequence[str]) -> str | None:
        mark, _, label = written.partition(_LABELLED)
        marks = {name.partition(_LABELLED)[0] for name in self.answers.names} - {NO_BOUNDARY}
        return (
            written
            if mark in marks and label in (*self.built.axis.labels, *labels) and self.built.axis.labels
            else None
        )

    def settled(self, answers: pl.Series, doubts: Ints) -> pl.DataFrame:
        """A row for each segment. An undecided boundary ends one too, with neither type nor label."""
        axis, tracks = self.built.axis, self.built.tracks
        rows = pl.DataFrame({"slot": self.slot, "end": self.where, "answer": answers, "is_end": self.is_end})
        rows = rows.with_columns(point=np.arange(len(answers)), doubt=doubts)
        if not axis.labels:
            slots, coders = np.unique(self.pieces.slot[self.chosen], return_counts=True)
            last = tracks.edges[self.pieces.first_of_slot[slots] + 1] - 1
            ends = tracks.end[last].astype(np.float64)
            if axis.in_frames and tracks.time is not None:
                ends = tracks.time[last] / MICROSECONDS + self.built.origins[slots]
            closing = pl.DataFrame({"slot": slots, "end": ends, "doubt": np.where(coders > 1, UNANIMOUS, SINGLE)})
            rows = pl.concat([rows, closing.with_columns(is_end=True)], how="diagonal")
        # A boundary that was voted away still bears on the segment that it would have cut.
        stays = pl.col("answer").ne_missing(NO_BOUNDARY) | pl.col("is_end")
        rows = rows.sort("slot", "end").with_columns(segment=stays.cum_sum() - stays)
        joined = (pl.len().over("segment") > 1) & (pl.col("doubt") < ADJUDICATED) & bool(axis.labels)
        rows = rows.with_columns(pl.col("doubt").max().over("segment"), joined=joined).filter(stays)
        origins = self.built.origins[rows["slot"].to_numpy()] * axis.in_frames
        rows = rows.with_columns(start=pl.col("end").shift().over("slot").fill_null(pl.Series(origins)))
        parts = pl.col("answer").str.splitn(_LABELLED, 2).struct
        mark = parts.field("field_0").str.strip_prefix(BOUNDARY).str.strip_chars().replace("", EDGE)
        spans = rows.select("joined", "slot", "start", "end").rows()
        covering = pl.Series(
            [self._covering(*span) if is_joined else None for is_joined, *span in spans], dtype=pl.String
        )
        return rows.select(
            document=self._documents(rows["slot"].to_numpy()),
            **{edge: pl.Series(map(self._written, rows[edge]), dtype=pl.String) for edge in ("start", "end")},
            text=pl.Series([self._words(*own) for own in rows.select("slot", "start", "end").rows()], dtype=pl.String),
            label=pl.when("joined").then(covering).otherwise(parts.field("field_1").replace(UNLABELLED, None)),
            boundary=pl.when(~pl.col("is_end")).then(mark),
            point="point",
            doubt="doubt",
        )
