"""The spans task's `Sample`."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from agree.core.columns import codes, distinct
from agree.core.counts import Floats, Ints
from agree.core.notices import Notice, at_rows
from agree.core.settings import QuestionSettings, Settings
from agree.core.study import Question, Study
from agree.core.text import quote
from agree.tasks.common.document_sample import DocumentSample
from agree.tasks.common.sample import CoderDisagreement
from agree.tasks.common.stretches import MOST_STRETCHES, cut, number_stretches
from agree.tasks.common.submissions import Submissions
from agree.tasks.common.units import Units
from agree.tasks.spans.corpus import SpanCorpus, Spans, check_spans
from agree.tasks.spans.gathering import SpanJudgments, gather
from agree.tasks.spans.measures.retrieval import trimming
from agree.tasks.spans.views import SpanPairs

_SHORTEST_STRETCH = {"character": 100, "token": 20, "position": 5, "second": 2}


@dataclass(frozen=True, eq=False, kw_only=True)
class SpanSample(DocumentSample[SpanPairs]):
    corpus: SpanCorpus
    options: QuestionSettings

    labelled = "span"

    def compare(self, firsts: Ints, seconds: Ints, symmetric: bool) -> SpanPairs:
        check_spans(int(self.corpus.sizes[firsts].sum() + self.corpus.sizes[seconds].sum()))
        return SpanPairs(firsts, seconds, self.corpus, symmetric=symmetric)

    def check_group(self, chosen: Ints) -> None:
        check_spans(int(self.submissions.colleagues(chosen) @ (self.corpus.sizes[chosen] + 1)))

    def coder_disagreement(self, coders: Sequence[str]) -> CoderDisagreement:
        return self.disagreement_in_pairs(coders, _disagreement_columns)

    @cached_property
    def notices(self) -> Sequence[Notice]:
        view = self.group([name for name in self.coders if self.study.coders[name].role == "coder"])
        view = view if len(view.firsts) else self.group(self.coders)
        hint = trimming(view)
        return [*self.input_notices, *([Notice(f"In {quote(self.question.name)}, {hint}.")] if hint else [])]


def _disagreement_columns(view: SpanPairs) -> tuple[Ints, Floats, Floats]:
    """For each unit, the spans of both sides that have no match, and all of them."""
    rows, exact = np.concatenate(view.rows), np.concatenate(view.exact)
    observed, possible = (np.bincount(rows, own, len(view.units)).astype(np.float64) for own in (~exact, None))
    return view.units, observed, possible


def span_sample(study: Study, question: Question, rounds: Sequence[str], settings: Settings) -> SpanSample:
    own, notices = settings.for_question(question.name), list[Notice]()
    found = gather(study, question, rounds, own, notices)
    texts, assignment, fragments = (
        found.texts,
        found.submissions["assignment"].to_numpy().astype(np.intp),
        found.fragments,
    )
    if own.trim and texts.noun in ("character", "token"):
        fragments = fragments.trimmed(texts, assignment, own.trim)
    spans = Spans.of(fragments)
    is_first = np.diff(fragments.span, prepend=-1) != 0
    is_first[spans.first_part] = False
    notices += at_rows("Spans that a coder marked twice, and count once", found.rows.filter(is_first))
    notices += _idle_options(question.name, texts.noun, own) if len(assignment) else []
    extent = _extents(found, study, question.name)
    stretches = np.clip(extent // (_SHORTEST_STRETCH[texts.noun] * texts.scale), 1, MOST_STRETCHES)
    units, first_unit = _stretch_units(found, extent, stretches, study)
    names = distinct(found.submissions["coder"])
    submissions = Submissions(
        names=names,
        coder=codes(found.submissions["coder"], names),
        assignment=assignment,
        round=codes(found.submissions["round"], rounds),
        first_unit=first_unit[assignment],
        stretches=stretches[assignment],
        size=np.maximum(-(-texts.lengths[assignment] // texts.scale), 1),
    )
    tolerance = round((own.tolerance or 0) * texts.scale) if texts.scale > 1 else 0
    owners = (submissions.coder, assignment, submissions.first_unit, submissions.stretches, extent[assignment])
    return SpanSample(
        study=study,
        question=question,
        rounds=rounds,
        units=replace(units, seconds=1.0 if texts.scale > 1 else None),
        labels=found.labels,
        input_notices=notices,
        submissions=submissions,
        corpus=SpanCorpus(texts, found.labels, names, spans, tolerance, settings.seed, *owners),
        options=own,
    )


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


def _extents(found: SpanJudgments, study: Study, question: str) -> Ints:
    """A document with no text is cut by its last end in any round, so that its stretches pair across rounds."""
    texts = found.texts
    if texts.noun in ("character", "token") or len(study.rounds) < 2:
        return texts.lengths
    ends = dict(
        study.judgments.filter(question=question).group_by("document").agg(pl.col("end").max().fill_null(0)).rows()
    )
    return np.maximum(texts.lengths, np.array([round(ends[name] * texts.scale) for name in texts.documents], np.intp))


def _stretch_units(found: SpanJudgments, extent: Ints, stretches: Ints, study: Study) -> tuple[Units, Ints]:
    """A stretch is known by its document's text and its place, so that a changed text pairs with nothing."""
    by_coders, texts = pl.when(pl.col("coder").is_in(study.with_role("coder"))).then("time"), found.texts
    assignments = found.submissions.group_by("assignment", maintain_order=True).agg(
        pl.col("round", "document").first(), time=by_coders.max()
    )
    plain = (" ".join((text or "").split()).encode() for text in texts.texts)
    digests = pl.Series([hashlib.blake2b(own, digest_size=6).hexdigest() for own in plain], dtype=pl.String)
    assignment, index, *edges = cut(extent, stretches)
    starts, stops = (-(-np.minimum(own, texts.lengths[assignment]) // texts.scale) for own in edges)
    assignments = assignments.with_columns(version=pl.format("{}-{}", digests, pl.Series(stretches)))
    return number_stretches(texts.noun, assignments, stretches, np.maximum(stops - starts, index == 0), study)
