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
from agree.tasks.spans.views import Matchups, SpanView

_NOTHING = "nobody marked such a span"


@once
def _continua(view: Matchups) -> tuple[Continua, Ints]:
    """And the span that each unit is."""
    board, tracks = view.board, view.members
    slots, first, document, coders = np.unique(board.slot[tracks], True, True, True)
    members = pl.DataFrame({"document": document, "coder": board.coder[tracks]}).cast({"coder": pl.String})
    teams = members.group_by("document", maintain_order=True).agg(pl.col("coder").str.join(" "))["coder"].rank("dense")
    spans = board.spans_of(tracks)
    owners = (np.repeat(own, board.sizes[tracks]) for own in (document, np.arange(len(tracks)) - first[document]))
    columns = (own[spans] for own in (board.spans.start, board.spans.end, board.spans.label))
    return Continua(board.texts.lengths[slots], coders, teams.to_numpy().astype(np.intp) - 1, *owners, *columns), spans


def _credited(view: Matchups, spans: Ints, *columns: Floats) -> Counts:
    rows = np.searchsorted(view.units, view.board.unit[spans])
    return from_columns(view.units, *(np.bincount(rows, own, len(view.units)) for own in columns))


@once
def _disagreements(view: Matchups) -> tuple[Floats, Floats]:
    continua = _continua(view)[0]
    if not len(continua.start):
        return np.zeros(0), np.zeros(0)
    observed, expected = disagreements(continua)
    # Squares of microseconds would swamp the threshold under which a sum counts as zero.
    return observed / view.board.texts.scale**2, expected / view.board.texts.scale**2


def _alpha_counts(view: SpanView) -> Counts:
    continua, spans = _continua(view.matchups)
    chosen = slice(None) if view.label is None else continua.label == view.label
    return _credited(view.matchups, spans[chosen], *(own[chosen] for own in _disagreements(view.matchups)))


@once
def _alignment(view: Matchups) -> Alignment:
    progress.say("Aligning spans for γ")
    return align(_continua(view)[0])


def _disorder_columns(view: Matchups) -> tuple[Floats, Floats]:
    """Each span's share of its group's cost, and of the mean number of spans per coder."""
    continua = _continua(view)[0]
    if not len(continua.start):
        return np.zeros(0), np.zeros(0)
    return _alignment(view).shares, 1 / continua.coders[continua.document]


def _disorder_counts(view: Matchups) -> Counts:
    return _credited(view, _continua(view)[1], *_disorder_columns(view))


def _gamma_counts(view: Matchups) -> Counts:
    (continua, spans), (cost, share) = _continua(view), _disorder_columns(view)
    progress.say("Sampling chance for γ")
    expected = expected_disorder(continua, view.board.seed)[continua.document] if len(spans) else share
    return _credited(view, spans, cost, share * expected)


def _alignment_table(view: Matchups) -> Mapping[str, JsonRows]:
    """γ's groups in reading order. A coder who is absent from a group has a blank there."""
    board, spans = view.board, _continua(view)[1]
    if not len(spans):
        return {"gamma_alignment": []}
    found, track = _alignment(view), board.spans.track[spans]
    units = pl.DataFrame(
        {"group": found.group, "slot": board.slot[track], "cost": found.cost[found.group]}
        | {"document": pl.Series(board.texts.documents).gather(board.slot[track])}
        | {"coder": pl.Series(board.coders).gather(board.coder[track])}
        | {"start": board.spans.start[spans] / board.texts.scale, "end": board.spans.end[spans] / board.texts.scale}
        | {"label": pl.Series(board.labels).gather(board.spans.label[spans])}
    )
    groups = units.sort("slot", "start", "end", "coder", "label").group_by("group", maintain_order=True)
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
GAMMA: Measure[Matchups] = Measure(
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
GAMMA_DISORDER: Measure[Matchups] = replace(
    GAMMA,
    name="gamma_disorder",
    title="γ's observed disorder",
    counts=_disorder_counts,
    value=lambda sums, _: divide(sums[..., 0], sums[..., 1]),
    chance_corrected=False,
    bounds=(0.0, np.inf),
    higher_is_better=False,
)
