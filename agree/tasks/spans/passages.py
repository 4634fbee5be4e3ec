"""The passages in which coders' spans differ most."""

import re
from typing import Any

import numpy as np

from agree.core.counts import Ints
from agree.core.results import JsonRows
from agree.tasks.spans.corpus import Board
from agree.tasks.spans.views import Matchups

_PASSAGES = 4
# What fits on a line. Without words, a passage is as long as this many spans.
_WIDTHS, _SPANS = {"character": 90, "token": 16}, 8


def disputed_passages(view: Matchups) -> JsonRows:
    """Worst first, by the unmatched spans of the average pair of coders. No two overlap."""
    board, texts = view.board, view.board.texts
    unmatched = np.concatenate([side.span[~exact] for side, exact in zip(view.sides, view.exact, strict=True)])
    if not len(unmatched):
        return []
    spans, counts = np.unique(unmatched, return_counts=True)
    width = _WIDTHS.get(texts.noun) or _SPANS * max(
        int(np.median(board.spans.end[spans] - board.spans.start[spans])), texts.step
    )
    slot, size = board.slot[board.spans.track[spans]], int(texts.lengths.max()) + 2 * width
    places = slot * size + board.spans.start[spans]
    order = np.argsort(places, kind="stable")
    places, weights = places[order], (counts / np.bincount(board.slot[view.firsts])[slot])[order]
    passages: JsonRows = []
    while len(passages) < _PASSAGES and len(places):
        running = np.append(0, np.cumsum(weights))
        scores = running[np.searchsorted(places, places + 2 * width // 3)] - running[:-1]
        worst = int(np.round(scores, 9).argmax())
        own, start = divmod(int(places[worst]), size)
        start = max(0, min(start - width // 8, int(texts.lengths[own]) - width))
        passages.append(_passage(board, spans, own, start, start + width) | {"cost": float(scores[worst])})
        # Other documents come first: one that went wrong throughout would fill the page.
        weights = np.where(places // size == own, weights / 2, weights)
        far = np.abs(places - (own * size + start + width / 2)) > width
        places, weights = places[far], weights[far]
    return passages


def _passage(board: Board, disputed: Ints, slot: int, start: int, stop: int) -> dict[str, Any]:
    """With a text, each part's `characters` say where it lies in that."""
    texts, spans, stop = board.texts, board.spans, min(stop, int(board.texts.lengths[slot]))
    if texts.noun == "character":
        here = np.array([slot, slot])
        starts, ends = texts.token_edges(here, texts.token_at(here, np.array([start, stop - 1])))
        start, stop = max(min(int(starts[0]), start), start - 12), min(max(int(ends[1]), stop), stop + 12)
    text, origin, coders = texts.slice(slot, start, stop), texts.in_characters(slot, start), []
    for track in np.flatnonzero(board.slot == slot).tolist():
        rows = np.arange(board.edges[track], board.edges[track + 1])
        shown = [
            {"start": left / texts.scale, "end": right / texts.scale, "label": board.labels[spans.label[span]]}
            | {"disputed": bool(span in disputed)}
            | {
                "characters": None
                if text is None
                else [
                    texts.in_characters(slot, left) - origin,
                    texts.in_characters(slot, right) - origin - (texts.noun == "token"),
                ]
            }
            for span in rows[(spans.start[rows] < stop) & (spans.end[rows] >= start)].tolist()
            for left, right in spans.pieces(span)
            if left < stop and (right > start or left == right == start)
        ]
        coders.append({"coder": board.coders[board.coder[track]], "spans": shown})
    edges = {"start": start / texts.scale, "end": stop / texts.scale}
    return {"document": texts.documents[slot], **edges, "text": text and re.sub(r"\s", " ", text), "coders": coders}
