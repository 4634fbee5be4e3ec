"""Segments as votes: a point is a place where any coder has a boundary.

An answer is that boundary with its type and the label of the segment that ends there. Labelled segments add a point at
the document's end.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from agree.core.counts import Floats, Ints, Mask, runs
from agree.core.text import natural_key, quoted
from agree.tasks.common.document_votes import DocumentVotes
from agree.tasks.common.votes import ADJUDICATED, SINGLE, UNANIMOUS, Answers, Points, Votes, one_label_each
from agree.tasks.segments.building import PlacedSegments
from agree.tasks.segments.corpus import SegmentCorpus
from agree.tasks.segments.gathering import SegmentJudgments
from agree.tasks.segments.sample import SegmentSample
from agree.tasks.segments.segmentations import MICROSECONDS, NO_LABEL
from agree.tasks.segments.storage import EDGE, MARKED
from agree.tasks.segments.views import UNLABELLED

BOUNDARY, NO_BOUNDARY = "boundary", "no boundary"
_LABELLED = " ending "
_CONTEXT = 8


def segment_votes(sample: SegmentSample, coders: Sequence[str], prevailing: Sequence[str]) -> Votes:
    judgments, placed, corpus, chosen = sample.judgments, sample.placed, sample.corpus, sample.submitted_by(coders)
    segmentations, axis = corpus.segmentations, corpus.axis
    rows = runs(segmentations.edges[chosen], segmentations.counts[chosen])
    distinct = (segmentations.end > segmentations.starts_of(segmentations.end))[rows]
    rows = rows[distinct & (segmentations.is_boundary[rows] | bool(axis.labels))]
    location_of, submission = _locations(corpus, rows), segmentations.submission_of[rows]
    voting = DocumentVotes(sample.submissions, chosen, location_of, submission)
    first, location, assignment, model = (
        voting.first_mark,
        voting.location,
        voting.assignment,
        submission[voting.first_mark],
    )
    answers, given = _answers(judgments, placed, rows)
    ends, sizes = segmentations.end[rows[first]], axis.sizes(segmentations.lengths[model])
    unit = corpus.first_unit[model] + (np.minimum(ends, sizes) - 1) * corpus.stretches[model] // np.maximum(sizes, 1)
    where = ends[location].astype(np.float64)
    if axis.in_frames and segmentations.time is not None:
        prevails = np.isin(submission, sample.submitted_by(prevailing))
        times = pl.DataFrame({"location": location_of, "time": segmentations.time[rows], "prevails": prevails})
        times = times.filter(pl.col("prevails") == pl.col("prevails").any().over("location"))
        times = times.group_by("location").agg(pl.col("time").median()).sort("location")
        where = times["time"].to_numpy()[location] / MICROSECONDS + placed.origins[assignment]
    gaps = Gaps(
        judgments, placed, assignment, where, ~segmentations.is_boundary[rows[first]][location], answers, chosen
    )
    return voting.votes("place", answers, gaps, given, unit)


def _locations(corpus: SegmentCorpus, rows: Ints) -> Ints:
    """Equal for these segments' ends where they are one place. In continuous time, near misses are."""
    segmentations, submission = corpus.segmentations, corpus.segmentations.submission_of[rows]
    reach = corpus.axis.near_miss if corpus.axis.in_frames else 1
    span = int(segmentations.lengths.max()) + 2 * reach + 1
    keys = corpus.first_unit[submission] * span + segmentations.end[rows] + reach * ~segmentations.is_boundary[rows]
    if reach == 1:
        return np.unique(keys, return_inverse=True)[1]
    order, locations = np.argsort(keys, kind="stable"), np.empty(len(rows), np.intp)
    location, start, seen = -1, -reach, set[int]()
    for index, key, own in zip(order.tolist(), keys[order].tolist(), submission[order].tolist(), strict=True):
        if key - start >= reach or own in seen:
            location, start, seen = location + 1, key, set()
        seen.add(own)
        locations[index] = location
    return locations


def _answers(judgments: SegmentJudgments, placed: PlacedSegments, rows: Ints) -> tuple[Answers, Ints]:
    """The labels are those of the segments, or else the types of boundary."""
    axis, segmentations = placed.axis, placed.segmentations
    typed = len(axis.type_values) > 1
    marks = judgments.rows["boundary"].gather(placed.rows[rows]).cast(pl.String).replace(EDGE, MARKED).fill_null("")
    written = pl.DataFrame(
        {"mark": marks, "label": segmentations.label[rows], "inner": segmentations.is_boundary[rows]}
    )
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
class Gaps(Points):
    judgments: SegmentJudgments
    placed: PlacedSegments
    # For each point: its assignment, the tokens or seconds up to it, and whether the document ends there.
    assignment: Ints
    where: Floats
    is_end: Mask
    answers: Answers
    # The submissions that vote.
    chosen: Ints

    def _documents(self, assignments: Ints) -> pl.Series:
        return (
            self.judgments.rows["document"]
            .gather(self.judgments.edges[self.judgments.first_of_assignment[assignments]])
            .cast(pl.String)
        )

    def _words(self, assignment: int, start: float, stop: float) -> str | None:
        words = self.judgments.words(assignment, max(int(start), 0), int(stop))
        return None if words is None else " ".join(words)

    def _written(self, where: float) -> str:
        return f"{where:.3f}".rstrip("0").rstrip(".")

    def described(self, points: Ints) -> pl.DataFrame:
        axis, places, texts = self.placed.axis, [], []
        for assignment, where, is_end in zip(
            *(own[points].tolist() for own in (self.assignment, self.where, self.is_end)), strict=True
        ):
            at = f"at {self._written(where)} s" if axis.in_frames else f"after {axis.noun} {where:.0f}"
            places.append("at the end" if is_end else at)
            before, after = (
                self._words(assignment, where - _CONTEXT, where),
                self._words(assignment, where, where + _CONTEXT),
            )
            texts.append(None if before is None else f"{before} [|] {after}".strip())
        columns = {"document": self._documents(self.assignment[points]), "item": [""] * len(places), "place": places}
        return pl.DataFrame(columns | {"text": texts}, dict.fromkeys([*columns, "text"], pl.String))

    def current(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A place in time is the coders' median, which moves a little when another coder joins."""
        axis, inner = self.placed.axis, np.flatnonzero(~self.is_end)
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

    def _covering(self, assignment: int, start: float, end: float) -> str | None:
        """The label that the coders gave to most of this span."""
        segmentations, axis = self.placed.segmentations, self.placed.axis
        own = self.chosen[self.judgments.assignment[self.chosen] == assignment]
        rows = runs(segmentations.edges[own], segmentations.counts[own])
        ends, scale, origin = (
            (segmentations.end, 1, 0)
            if segmentations.time is None or not axis.in_frames
            else (segmentations.time, MICROSECONDS, self.placed.origins[assignment])
        )
        left, right = (
            np.clip(edge[rows] / scale + origin, start, end) for edge in (segmentations.starts_of(ends), ends)
        )
        label = int(np.bincount(segmentations.label[rows] + 1, right - left).argmax()) - 1
        return None if label == NO_LABEL else axis.labels[label]

    def understood(self, point: int, written: str, labels: Sequence[str]) -> str | None:
        mark, _, label = written.partition(_LABELLED)
        marks = {name.partition(_LABELLED)[0] for name in self.answers.names} - {NO_BOUNDARY}
        return (
            written
            if mark in marks and label in (*self.placed.axis.labels, *labels) and self.placed.axis.labels
            else None
        )

    def settled(self, answers: pl.Series, doubts: Ints) -> pl.DataFrame:
        """A row for each segment. An undecided boundary ends one too, with neither type nor label."""
        axis, segmentations = self.placed.axis, self.placed.segmentations
        rows = pl.DataFrame(
            {"assignment": self.assignment, "end": self.where, "answer": answers, "is_end": self.is_end}
        )
        rows = rows.with_columns(point=np.arange(len(answers)), doubt=doubts)
        if not axis.labels:
            assignments, coders = np.unique(self.judgments.assignment[self.chosen], return_counts=True)
            last = segmentations.edges[self.judgments.first_of_assignment[assignments] + 1] - 1
            ends = segmentations.end[last].astype(np.float64)
            if axis.in_frames and segmentations.time is not None:
                ends = segmentations.time[last] / MICROSECONDS + self.placed.origins[assignments]
            closing = pl.DataFrame(
                {"assignment": assignments, "end": ends, "doubt": np.where(coders > 1, UNANIMOUS, SINGLE)}
            )
            rows = pl.concat([rows, closing.with_columns(is_end=True)], how="diagonal")
        # A boundary that was voted away still bears on the segment that it would have cut.
        stays = pl.col("answer").ne_missing(NO_BOUNDARY) | pl.col("is_end")
        rows = rows.sort("assignment", "end").with_columns(segment=stays.cum_sum() - stays)
        joined = (pl.len().over("segment") > 1) & (pl.col("doubt") < ADJUDICATED) & bool(axis.labels)
        rows = rows.with_columns(pl.col("doubt").max().over("segment"), joined=joined).filter(stays)
        origins = self.placed.origins[rows["assignment"].to_numpy()] * axis.in_frames
        rows = rows.with_columns(start=pl.col("end").shift().over("assignment").fill_null(pl.Series(origins)))
        parts = pl.col("answer").str.splitn(_LABELLED, 2).struct
        mark = parts.field("field_0").str.strip_prefix(BOUNDARY).str.strip_chars().replace("", EDGE)
        spans = rows.select("joined", "assignment", "start", "end").rows()
        covering = pl.Series(
            [self._covering(*span) if is_joined else None for is_joined, *span in spans], dtype=pl.String
        )
        return rows.select(
            document=self._documents(rows["assignment"].to_numpy()),
            **{edge: pl.Series(map(self._written, rows[edge]), dtype=pl.String) for edge in ("start", "end")},
            text=pl.Series(
                [self._words(*own) for own in rows.select("assignment", "start", "end").rows()], dtype=pl.String
            ),
            label=pl.when("joined").then(covering).otherwise(parts.field("field_1").replace(UNLABELLED, None)),
            boundary=pl.when(~pl.col("is_end")).then(mark),
            point="point",
            doubt="doubt",
        )
