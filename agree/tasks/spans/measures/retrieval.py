"""Precision, recall and F1 of spans."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from agree.core.counts import Counts, Mask, from_columns
from agree.core.measure import RATIOS, Measure, once, ratio, ratio_evidence, share
from agree.core.notices import Note, NoticeKind
from agree.tasks.spans.views import SpanPairs, SpanView

# What a mouse picks up by accident; the second is tried too, and named if it does clearly more.
_STRAYS = (" .,", " .,;:!?()[]\"'“”‘’«»、。，")
_MUCH, _CLEARLY_MORE = 0.05, 0.02


def _counts(view: SpanView, hits: Sequence[Mask]) -> Counts:
    """Columns: the hits where each side has them, then all that each side has."""
    units, rows = (
        view.pairs.units,
        [own[chosen] for own, chosen in zip(view.pairs.rows, view.chosen, strict=True)],
    )
    found = [own[hit[chosen]] for own, hit, chosen in zip(rows, hits, view.chosen, strict=True)]
    return from_columns(units, *(np.bincount(own, minlength=len(units)) for own in (*found, *rows)))


@once
def exact_counts(view: SpanView) -> Counts:
    return _counts(view, view.pairs.exact)


@once
def _overlap_counts(view: SpanView) -> Counts:
    return _counts(view, view.pairs.overlapped)


def _details(view: SpanView) -> Mapping[str, Any]:
    corpus, total = view.pairs.corpus, exact_counts(view).total
    tolerance = {"tolerance": corpus.tolerance / corpus.texts.scale} if corpus.tolerance else {}
    return {"spans": [int(total[2]), int(total[3])]} | tolerance


def _measure(
    name: str, title: str, counts: Callable[[SpanView], Counts], kind: str, undefined: str
) -> Measure[SpanView]:
    weights = RATIOS[kind][1]
    plain: Measure[SpanView] = share(
        name,
        title,
        "Hripcsak and Rothschild 2005" if kind == "f1" else "van Rijsbergen 1979",
        counts,
        lambda sums, _: ratio(sums, weights),
        lambda view: ratio_evidence(counts(view).total, weights, view.pairs.depth),
        undefined,
    )
    return replace(plain, details=_details)


def _f1(view: SpanPairs) -> float:
    return 2 * len(view.same[0]) / max(sum(len(side.span) for side in view.sides), 1)


@once
def trimming(view: SpanPairs) -> Note | None:
    """Says so if stray spaces and punctuation cost much."""
    if view.corpus.texts.noun not in ("character", "token") or (before := _f1(view)) > 1 - _MUCH:
        return None
    few, many = (_f1(SpanPairs(view.firsts, view.seconds, view.corpus.trimmed(own))) for own in _STRAYS)
    wider = many - few >= _CLEARLY_MORE or few - before < _MUCH
    if (after := many if wider else few) - before < _MUCH:
        return None
    advice = f"with --trim {shlex.quote(_STRAYS[wider])}, span F1 is {after:.2f} and not {before:.2f}"
    return Note("many spans differ only in spaces and punctuation at their edges", advice, NoticeKind.UNTRIMMED_SPANS)


SPAN_F1 = _measure("span_f1", "span F1", exact_counts, "f1", "nobody marked such a span")
HEADLINE = replace(SPAN_F1, takes_target=True, note=lambda view: trimming(view.pairs))
OVERLAP_F1 = _measure("span_f1_overlap", "overlap F1", _overlap_counts, "f1", "nobody marked such a span")
PRECISION = _measure("precision", "precision", exact_counts, "precision", "the coder marked no such span")
RECALL = _measure("recall", "recall", exact_counts, "recall", "the reference has no such span")
