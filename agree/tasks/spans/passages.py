"""The passages in which coders' spans differ most."""

import re
from typing import Any

import numpy as np

from agree.core.counts import Ints
from agree.core.results import JsonRows
from agree.tasks.spans.corpus import SpanCorpus
from agree.tasks.spans.views import SpanPairs

_PASSAGES = 4
# What fits on a line. Without words, a passage is as long as this many spans.
_WIDTHS, _SPANS = {"character": 90, "token": 16}, 8


def disputed_passages(view: SpanPairs) -> JsonRows:
    """Worst first, by the unmatched spans of the average pair of coders. No two overlap."""
    corpus, texts = view.corpus, view.corpus.texts
    unmatched = np.concatenate([side.span[~exact] for side, exact in zip(view.sides, view.exact, strict=True)])
    if not len(unmatched):
        return []
    spans, counts = np.unique(unmatched, return_counts=True)
    width = _WIDTHS.get(texts.noun) or _SPANS * max(
        int(np.median(corpus.spans.end[spans] - corpus.spans.start[spans])), texts.step
    )
    assignment, size = corpus.assignment[corpus.spans.submission[spans]], int(texts.lengths.max()) + 2 * width
    places = assignment * size + corpus.spans.start[spans]
    order = np.argsort(places, kind="stable")
    places, weights = places[order], (counts / np.bincount(corpus.assignment[view.firsts])[assignment])[order]
    passages: JsonRows = []
    while len(passages) < _PASSAGES and len(places):
        running = np.append(0, np.cumsum(weights))
        scores = running[np.searchsorted(places, places + 2 * width // 3)] - running[:-1]
        worst = int(np.round(scores, 9).argmax())
        own, start = divmod(int(places[worst]), size)
        start = max(0, min(start - width // 8, int(texts.lengths[own]) - width))
        passages.append(_passage(corpus, spans, own, start, start + width) | {"cost": float(scores[worst])})
        # Other documents come first: one that went wrong throughout would fill the page.
        weights = np.where(places // size == own, weights / 2, weights)
        far = np.abs(places - (own * size + start + width / 2)) > width
        places, weights = places[far], weights[far]
    return passages


def _passage(corpus: SpanCorpus, disputed: Ints, assignment: int, start: int, stop: int) -> dict[str, Any]:
    """With a text, each part's `characters` say where it lies in that."""
    texts, spans, stop = corpus.texts, corpus.spans, min(stop, int(corpus.texts.lengths[assignment]))
    if texts.noun == "character":
        here = np.array([assignment, assignment])
        starts, ends = texts.token_edges(here, texts.token_at(here, np.array([start, stop - 1])))
        start, stop = max(min(int(starts[0]), start), start - 12), min(max(int(ends[1]), stop), stop + 12)
    text, origin, coders = texts.slice(assignment, start, stop), texts.in_characters(assignment, start), []
    for submission in np.flatnonzero(corpus.assignment == assignment).tolist():
        rows = np.arange(corpus.edges[submission], corpus.edges[submission + 1])
        shown = [
            {"start": left / texts.scale, "end": right / texts.scale, "label": corpus.labels[spans.label[span]]}
            | {"disputed": bool(span in disputed)}
            | {
                "characters": None
                if text is None
                else [
                    texts.in_characters(assignment, left) - origin,
                    texts.in_characters(assignment, right) - origin - (texts.noun == "token"),
                ]
            }
            for span in rows[(spans.start[rows] < stop) & (spans.end[rows] >= start)].tolist()
            for left, right in spans.ranges(span)
            if left < stop and (right > start or left == right == start)
        ]
        coders.append({"coder": corpus.coders[corpus.coder[submission]], "spans": shown})
    edges = {"start": start / texts.scale, "end": stop / texts.scale}
    return {
        "document": texts.documents[assignment],
        **edges,
        "text": text and re.sub(r"\s", " ", text),
        "coders": coders,
    }
