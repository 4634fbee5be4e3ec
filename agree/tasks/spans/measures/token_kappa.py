"""Cohen's κ on IOB2 tags, O included, worked out from runs of tokens."""

import numpy as np

from agree.core.counts import Counts, Floats, Ints, cells, edges_of, from_columns, runs
from agree.core.measure import Measure, beyond_chance, divide, once
from agree.tasks.common.stretches import cut
from agree.tasks.spans.matching import PairedSpans
from agree.tasks.spans.measures.retrieval import SPAN_F1
from agree.tasks.spans.views import SpanPairs


def _tagged(view: SpanPairs, side: PairedSpans, origins: Ints) -> tuple[Ints, Ints, Ints]:
    """Runs of tokens that don't overlap. A token belongs to the earliest and then longest fragment that touches it."""
    corpus, spans = view.corpus, view.corpus.spans
    part, owner = (
        runs(spans.first_part[side.span], spans.parts[side.span]),
        np.repeat(side.owner, spans.parts[side.span]),
    )
    part, owner = (own[spans.fragments.start[part] < spans.fragments.end[part]] for own in (part, owner))
    assignment = corpus.assignment[view.firsts][owner]
    start = origins[owner] + corpus.texts.token_at(assignment, spans.fragments.start[part])
    end = origins[owner] + corpus.texts.tokens_before(assignment, spans.fragments.end[part])
    order = np.lexsort((spans.fragments.label[part], -end, start))
    start, end, label = start[order], end[order], spans.fragments.label[part[order]]
    start = np.maximum(start, np.append(0, np.maximum.accumulate(end))[:-1])
    return start[start < end], end[start < end], label[start < end]


def _tags(tokens: Ints, start: Ints, end: Ints, label: Ints) -> Ints:
    """0 for O, and for each label its B and then its I."""
    run = np.searchsorted(start, tokens, "right") - 1
    start, end, label = (np.append(own, 0)[run] for own in (start, end, label))
    return np.where(tokens < end, 1 + 2 * label + (tokens > start), 0)


@once
def _counts(view: SpanPairs) -> Counts:
    """Columns: tokens with the same tag; all tokens; each side's tokens by tag."""
    corpus, submissions = view.corpus, view.firsts
    assignment = corpus.assignment[submissions]
    origins = edges_of(corpus.texts.tokens_before(assignment, corpus.texts.lengths[assignment]))
    owner, index, starts, _ = cut(corpus.extent[submissions], corpus.stretches[submissions])
    starts = origins[owner] + corpus.texts.tokens_before(
        assignment[owner], np.minimum(starts, corpus.texts.lengths[assignment[owner]])
    )
    sides = [_tagged(view, side, origins) for side in view.sides]
    cuts = np.unique(np.concatenate([starts, origins[-1:], *(own for a, b, _ in sides for own in (a, a + 1, b))]))
    tokens, lengths = cuts[:-1], np.diff(cuts).astype(np.float64)
    row = np.searchsorted(view.units, corpus.first_unit[submissions][owner] + index)[
        np.searchsorted(starts, tokens, "right") - 1
    ]
    first, second = (_tags(tokens, *side) for side in sides)
    size = len(view.units)
    return from_columns(
        view.units,
        np.bincount(row, lengths * (first == second), size),
        np.bincount(row, lengths, size),
        *(cells(row, tags, (size, 1 + 2 * len(corpus.labels)), lengths) for tags in (first, second)),
    )


def _value(sums: Floats, _: SpanPairs) -> Floats:
    first, second = np.split(divide(sums[..., 2:], sums[..., 1:2]), 2, axis=-1)
    return beyond_chance(divide(sums[..., 0], sums[..., 1]), (first * second).sum(axis=-1))


def _details(view: SpanPairs) -> dict[str, object]:
    same, tokens = _counts(view).total[:2].tolist()
    step = {"step": view.corpus.texts.step / view.corpus.texts.scale} if view.corpus.texts.scale > 1 else {}
    return {"agreement": same / tokens if tokens else None, "tokens": int(tokens)} | step


TOKEN_KAPPA = Measure(
    "token_kappa",
    "token κ",
    "Cohen 1960",
    _counts,
    _value,
    # A span is one decision, however many tokens it covers.
    SPAN_F1.evidence,
    "both give every token one and the same tag",
    details=_details,
)
