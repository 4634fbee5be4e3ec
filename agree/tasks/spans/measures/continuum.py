"""γ and unitizing α as measures. Both take all the coders of a document at once, and a span by its outer edges."""

from collections.abc import Mapping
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
from agree.tasks.spans.measures.retrieval import SPAN_F1
from agree.tasks.spans.measures.unitizing import disagreements
from agree.tasks.spans.views import SpanPairs, SpanView

_NOTHING = "nobody marked such a span"


@once
def _continua(view: SpanPairs) -> tuple[Continua, Ints]:
    """And the span that each unit is."""
    corpus, submissions = view.corpus, view.members
    assignments, first, document, coders = np.unique(corpus.assignment[submissions], True, True, True)
    members = pl.DataFrame({"document": document, "coder": corpus.coder[submissions]}).cast({"coder": pl.String})
    teams = members.group_by("document", maintain_order=True).agg(pl.col("coder").str.join(" "))["coder"].rank("dense")
    spans = corpus.spans_of(submissions)
    owners = (
        np.repeat(own, corpus.sizes[submissions]) for own in (document, np.arange(len(submissions)) - first[document])
    )
    columns = (own[spans] for own in (corpus.spans.start, corpus.spans.end, corpus.spans.label))
    return Continua(
        corpus.texts.lengths[assignments], coders, teams.to_numpy().astype(np.intp) - 1, *owners, *columns
    ), spans


def _credited(view: SpanPairs, spans: Ints, *columns: Floats) -> Counts:
    rows = np.searchsorted(view.units, view.corpus.unit[spans])
    return from_columns(view.units, *(np.bincount(rows, own, len(view.units)) for own in columns))


@once
def _disagreements(view: SpanPairs) -> tuple[Floats, Floats]:
    continua = _continua(view)[0]
    if not len(continua.start):
        return np.zeros(0), np.zeros(0)
    observed, expected = disagreements(continua)
    # Squares of microseconds would swamp the threshold under which a sum counts as zero.
    return observed / view.corpus.texts.scale**2, expected / view.corpus.texts.scale**2


def _alpha_counts(view: SpanView) -> Counts:
    continua, spans = _continua(view.pairs)
    chosen = slice(None) if view.label is None else continua.label == view.label
    return _credited(view.pairs, spans[chosen], *(own[chosen] for own in _disagreements(view.pairs)))


@once
def _alignment(view: SpanPairs) -> Alignment:
    progress.say("Aligning spans for γ")
    return align(_continua(view)[0])


def _disorder_columns(view: SpanPairs) -> tuple[Floats, Floats]:
    """Each span's share of its group's cost, and of the mean number of spans per coder."""
    continua = _continua(view)[0]
    if not len(continua.start):
        return np.zeros(0), np.zeros(0)
    return _alignment(view).shares, 1 / continua.coders[continua.document]


def _disorder_counts(view: SpanPairs) -> Counts:
    return _credited(view, _continua(view)[1], *_disorder_columns(view))


def _gamma_counts(view: SpanPairs) -> Counts:
    (continua, spans), (cost, share) = _continua(view), _disorder_columns(view)
    progress.say("Sampling chance for γ")
    expected = expected_disorder(continua, view.corpus.seed)[continua.document] if len(spans) else share
    return _credited(view, spans, cost, share * expected)


def _alignment_table(view: SpanPairs) -> Mapping[str, JsonRows]:
    """γ's groups in reading order. A coder who is absent from a group has a blank there."""
    corpus, spans = view.corpus, _continua(view)[1]
    if not len(spans):
        return {"gamma_alignment": []}
    found, submission = _alignment(view), corpus.spans.submission[spans]
    units = pl.DataFrame(
        {"group": found.group, "assignment": corpus.assignment[submission], "cost": found.cost[found.group]}
        | {"document": pl.Series(corpus.texts.documents).gather(corpus.assignment[submission])}
        | {"coder": pl.Series(corpus.coders).gather(corpus.coder[submission])}
        | {"start": corpus.spans.start[spans] / corpus.texts.scale, "end": corpus.spans.end[spans] / corpus.texts.scale}
        | {"label": pl.Series(corpus.labels).gather(corpus.spans.label[spans])}
    )
    groups = units.sort("assignment", "start", "end", "coder", "label").group_by("group", maintain_order=True)
    rows = groups.agg(
        pl.col("document", "cost").first(), spans=pl.struct("coder", "start", "end", "label").sort_by("coder")
    )
    return {"gamma_alignment": rows.drop("group").to_dicts()}


def _corrected(sums: Floats, _: object) -> Floats:
    return 1 - divide(sums[..., 0], sums[..., 1])


UNITIZING_ALPHA: Measure[SpanView] = Measure(
    "unitizing_alpha",
    "unitizing α",
    "Krippendorff 2004",
    _alpha_counts,
    _corrected,
    SPAN_F1.evidence,
    "nobody marked such a span of any length",
    bounds=(-np.inf, 1.0),
)
GAMMA: Measure[SpanPairs] = Measure(
    "gamma",
    "γ",
    "Mathet, Widlöcher and Métivier 2015",
    _gamma_counts,
    _corrected,
    SPAN_F1.evidence,
    _NOTHING,
    costly=True,
    tables=_alignment_table,
)
GAMMA_DISORDER: Measure[SpanPairs] = replace(
    GAMMA,
    name="gamma_disorder",
    title="γ's observed disorder",
    counts=_disorder_counts,
    value=lambda sums, _: divide(sums[..., 0], sums[..., 1]),
    chance_corrected=False,
    bounds=(0.0, np.inf),
    higher_is_better=False,
)
