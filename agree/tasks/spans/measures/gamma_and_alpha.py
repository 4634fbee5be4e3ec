"""γ and unitizing α as measures. Both take all the coders of a document at once, and a span by its outer edges."""

from dataclasses import replace

import numpy as np
import polars as pl

from agree.core import progress
from agree.core.counts import Counts, Floats, Ints, from_columns
from agree.core.measure import Measure, divide, once
from agree.core.results import JsonRows
from agree.tasks.spans.measures.alignment import Alignment, align
from agree.tasks.spans.measures.chance import expected_disorder
from agree.tasks.spans.measures.continua import Continua
from agree.tasks.spans.measures.retrieval import NO_SPANS, SPAN_F1
from agree.tasks.spans.measures.unitizing import disagreements
from agree.tasks.spans.views import SpanPairs, SpanView


@once
def _spans(view: SpanPairs) -> Ints:
    """Return the spans of the corpus in the order in which `_continua` has them."""
    return view.corpus.spans_of(view.members)


@once
def _continua(view: SpanPairs) -> Continua:
    corpus, submissions, spans = view.corpus, view.members, _spans(view)
    assignments, first, document = np.unique(corpus.assignment[submissions], return_index=True, return_inverse=True)
    members = pl.DataFrame({"document": document, "coder": corpus.coder[submissions]}).cast({"coder": pl.String})
    coder_sets = members.group_by("document", maintain_order=True).agg(pl.col("coder").str.join(" "))["coder"]
    return Continua(
        lengths=corpus.texts.lengths[assignments],
        coders=np.bincount(document),
        coder_set=coder_sets.rank("dense").to_numpy().astype(np.intp) - 1,
        document=np.repeat(document, corpus.span_count[submissions]),
        coder=np.repeat(np.arange(len(submissions)) - first[document], corpus.span_count[submissions]),
        start=corpus.spans.start[spans],
        end=corpus.spans.end[spans],
        label=corpus.spans.label[spans],
    )


def _sum_by_unit(view: SpanPairs, spans: Ints, *columns: Floats) -> Counts:
    """Return the counts, given columns that have a value for each of these spans."""
    rows = view.rows_of(spans)
    return from_columns(view.units, *(np.bincount(rows, column, len(view.units)) for column in columns))


@once
def _disagreements(view: SpanPairs) -> Floats:
    # Squares of microseconds would swamp the threshold under which a sum counts as zero.
    return np.array(disagreements(_continua(view))) / view.corpus.texts.scale**2


def _alpha_counts(view: SpanView) -> Counts:
    chosen = slice(None) if view.label is None else _continua(view.pairs).label == view.label
    return _sum_by_unit(view.pairs, _spans(view.pairs)[chosen], *_disagreements(view.pairs)[:, chosen])


@once
def _alignment(view: SpanPairs) -> Alignment:
    progress.say("Aligning spans for γ")
    return align(_continua(view))


def _disorder_columns(view: SpanPairs) -> tuple[Floats, Floats]:
    """Return each span's share of its group's cost, and of the mean number of spans per coder."""
    continua = _continua(view)
    if not len(continua.start):
        return np.zeros(0), np.zeros(0)
    return _alignment(view).shares, 1 / continua.coders[continua.document]


def _gamma_counts(view: SpanPairs) -> Counts:
    cost, share = _disorder_columns(view)
    progress.say("Sampling chance for γ")
    expected = expected_disorder(_continua(view), view.corpus.seed)[_continua(view).document]
    return _sum_by_unit(view, _spans(view), cost, share * expected)


def _alignment_table(view: SpanPairs) -> dict[str, JsonRows]:
    """List γ's groups in reading order. The table is long and only ever written, so it is made as JSON at once."""
    corpus, spans, rows = view.corpus, view.corpus.spans, _spans(view)
    if not len(rows):
        return {"gamma_alignment": []}
    alignment, submission = _alignment(view), spans.submission[rows]
    members = pl.select(
        group=alignment.group,
        cost=alignment.cost[alignment.group],
        assignment=corpus.assignment[submission],
        document=pl.Series(corpus.texts.documents).gather(corpus.assignment[submission]),
        coder=pl.Series(corpus.names).gather(corpus.coder[submission]),
        start=spans.start[rows] / corpus.texts.scale,
        end=spans.end[rows] / corpus.texts.scale,
        label=pl.Series(corpus.labels).gather(spans.label[rows]),
    )
    groups = members.sort("assignment", "start", "end", "coder", "label").group_by("group", maintain_order=True)
    by_coder = pl.struct("coder", "start", "end", "label").sort_by("coder")
    return {"gamma_alignment": groups.agg(pl.col("document", "cost").first(), spans=by_coder).drop("group").to_dicts()}


def _chance_corrected(sums: Floats, _: object) -> Floats:
    return 1 - divide(sums[..., 0], sums[..., 1])  # The columns are the observed and the expected disagreement.


UNITIZING_ALPHA: Measure[SpanView] = Measure(
    name="unitizing_alpha",
    title="unitizing α",
    citation="Krippendorff 2004",
    counts=_alpha_counts,
    value=_chance_corrected,
    evidence=SPAN_F1.evidence,
    undefined=f"{NO_SPANS} of any length",
    bounds=(-np.inf, 1.0),
)
GAMMA: Measure[SpanPairs] = Measure(
    name="gamma",
    title="γ",
    citation="Mathet, Widlöcher and Métivier 2015",
    counts=_gamma_counts,
    value=_chance_corrected,
    evidence=SPAN_F1.evidence,
    undefined=NO_SPANS,
    costly=True,
    tables=_alignment_table,
)
GAMMA_DISORDER: Measure[SpanPairs] = replace(
    GAMMA,
    name="gamma_disorder",
    title="γ's observed disorder",
    counts=lambda view: _sum_by_unit(view, _spans(view), *_disorder_columns(view)),
    value=lambda sums, _: divide(sums[..., 0], sums[..., 1]),
    chance_corrected=False,
    bounds=(0.0, np.inf),
    higher_is_better=False,
)
