"""The segments task's `Sample`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from agree.core import limits
from agree.core.columns import codes
from agree.core.counts import Ints
from agree.core.notices import Notice
from agree.core.settings import Settings
from agree.core.study import Question, Study
from agree.tasks.common.document_sample import DocumentSample, check_work
from agree.tasks.common.documents import declared_labels
from agree.tasks.common.sample import CoderDisagreement
from agree.tasks.common.stretches import MOST_STRETCHES, cut, number_stretches
from agree.tasks.common.submissions import Submissions
from agree.tasks.segments.building import PlacedSegments, build, snapping_notices
from agree.tasks.segments.corpus import SegmentCorpus
from agree.tasks.segments.gathering import SegmentJudgments, gather
from agree.tasks.segments.measures.similarity import edit_columns
from agree.tasks.segments.segmentations import MICROSECONDS
from agree.tasks.segments.views import SegmentPairs


@dataclass(frozen=True, eq=False, kw_only=True)
class SegmentSample(DocumentSample[SegmentPairs]):
    corpus: SegmentCorpus
    judgments: SegmentJudgments
    placed: PlacedSegments

    labelled = "segment"

    def compare(self, firsts: Ints, seconds: Ints, symmetric: bool) -> SegmentPairs:
        if not symmetric:
            counts = self.corpus.segmentations.counts
            _check_segments(int(counts[firsts].sum() + counts[seconds].sum()))
        return SegmentPairs(firsts, seconds, self.corpus, symmetric=symmetric)

    def check_group(self, chosen: Ints) -> None:
        assignment = self.submissions.assignment[chosen]
        later = np.searchsorted(assignment, assignment, "right") - np.arange(len(chosen)) - 1
        _check_segments(2 * int(later @ self.corpus.segmentations.counts[chosen]))

    def coder_disagreement(self, coders: Sequence[str]) -> CoderDisagreement:
        return self.disagreement_in_pairs(coders, lambda view: (view.line.units, *edit_columns(view)))


def _check_segments(segments: int) -> None:
    check_work(segments, limits.COMPARED_SEGMENTS, "about {} segments")


def segment_sample(study: Study, question: Question, rounds: Sequence[str], settings: Settings) -> SegmentSample:
    judgments, notices = gather(study, question, rounds)
    declared = declared_labels(study, question, rounds)
    placed = build(judgments, question.name, settings.for_question(question.name), declared, settings.seed, notices)
    notices += snapping_notices(judgments, question.name)
    if len(study.coders) == 1 < len(study.questions) == len(settings.tier):
        notices.append(
            Notice("Each --tier is a question. If the tiers are coders, give patterns: --tier 'ann*' --tier 'ben*'.")
        )
    axis, assignment = placed.axis, judgments.assignment
    sizes = axis.sizes(placed.segmentations.lengths[judgments.first_of_assignment])
    stretches = np.minimum(sizes, MOST_STRETCHES)
    _, _, starts, stops = cut(sizes, stretches)
    assignments = _assignments(judgments, study).with_columns(version=sizes)
    units, first_unit = number_stretches(axis.noun, assignments, stretches, stops - starts, study)
    submissions = Submissions(
        names=judgments.coders,
        coder=judgments.coder,
        assignment=assignment,
        round=codes(assignments["round"], rounds)[assignment],
        first_unit=first_unit[assignment],
        stretches=stretches[assignment],
        size=sizes[assignment],
    )
    corpus = SegmentCorpus(
        axis, placed.segmentations, judgments.coder, assignment, submissions.first_unit, submissions.stretches
    )
    return SegmentSample(
        study=study,
        question=question,
        rounds=rounds,
        units=replace(units, seconds=axis.step / MICROSECONDS if axis.in_frames else None),
        labels=axis.labels,
        input_notices=notices,
        submissions=submissions,
        corpus=corpus,
        judgments=judgments,
        placed=placed,
    )


def _assignments(judgments: SegmentJudgments, study: Study) -> pl.DataFrame:
    """Return each assignment's round and document, and the time at which a coder last worked on it."""
    rows = judgments.rows
    assignments = rows.select("round", "document", "time")[judgments.edges[judgments.first_of_assignment]]
    if rows["time"].null_count() == rows.height:
        return assignments
    by_coders = pl.when(pl.col("coder").is_in(study.with_role("coder"))).then("time")
    latest = rows.group_by("round", "document").agg(time=by_coders.max())
    return assignments.drop("time").join(latest, on=["round", "document"], maintain_order="left")
