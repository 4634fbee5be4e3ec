"""The passages in which coders' spans differ most."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agree.core.counts import Ints
from agree.tasks.spans.corpus import SpanCorpus
from agree.tasks.spans.views import SpanPairs

_PASSAGES = 4
# A passage's length: what fits on a printed line or, without a text, that of some typical disputed spans.
_WIDTHS = {"character": 90, "token": 16}
_WIDTH_IN_SPANS = 8


@dataclass(frozen=True)
class ShownFragment:
    start: float
    end: float
    label: str
    disputed: bool
    # Where it lies in the passage's text, if there is one.
    characters: tuple[int, int] | None


@dataclass(frozen=True)
class CoderSpans:
    coder: str
    spans: Sequence[ShownFragment]


@dataclass(frozen=True)
class DisputedPassage:
    document: str
    start: float
    end: float
    text: str | None
    coders: Sequence[CoderSpans]
    # The unmatched spans of the average pair of coders.
    cost: float


def disputed_passages(view: SpanPairs) -> list[DisputedPassage]:
    """Return the passages that cost most, worst first. No two overlap."""
    corpus, spans, texts = view.corpus, view.corpus.spans, view.corpus.texts
    unmatched = np.concatenate([side.span[~exact] for side, exact in zip(view.sides, view.exact, strict=True)])
    if not len(unmatched):
        return []
    disputed, counts = np.unique(unmatched, return_counts=True)
    usual_length = max(int(np.median(spans.end[disputed] - spans.start[disputed])), texts.step)
    width = _WIDTHS.get(texts.noun, _WIDTH_IN_SPANS * usual_length)
    # The assignments lie on one line, this far apart.
    spacing = int(texts.lengths.max()) + 2 * width
    assignments = corpus.assignment[spans.submission[disputed]]
    places = assignments * spacing + spans.start[disputed]
    order = np.argsort(places, kind="stable")
    places, weights = places[order], (counts / np.bincount(corpus.assignment[view.firsts])[assignments])[order]
    passages: list[DisputedPassage] = []
    while len(passages) < _PASSAGES and len(places):
        # The cost at each disputed span is the weight of those that start within two thirds of a width from it.
        running = np.append(0, np.cumsum(weights))
        costs = running[np.searchsorted(places, places + 2 * width // 3)] - running[:-1]
        worst = int(np.round(costs, 9).argmax())
        assignment, start = divmod(int(places[worst]), spacing)
        length = int(texts.lengths[assignment])
        start = max(0, min(start - width // 8, length - width))
        passages.append(_passage(corpus, disputed, assignment, start, min(start + width, length), float(costs[worst])))
        # Halve this document's weights, so that one that went wrong throughout doesn't fill the page.
        weights = np.where(places // spacing == assignment, weights / 2, weights)
        far = np.abs(places - (assignment * spacing + start + width / 2)) > width
        places, weights = places[far], weights[far]
    return passages


def _passage(corpus: SpanCorpus, disputed: Ints, assignment: int, start: int, end: int, cost: float) -> DisputedPassage:
    texts, spans, scale = corpus.texts, corpus.spans, corpus.texts.scale
    if texts.noun == "character":
        # Widen it to whole words, within reason.
        assignments = np.array([assignment, assignment])
        starts, ends = texts.token_edges(assignments, texts.token_at(assignments, np.array([start, end - 1])))
        start, end = max(min(int(starts[0]), start), start - 12), min(max(int(ends[1]), end), end + 12)
    text, origin = texts.slice(assignment, start, end), texts.in_characters(assignment, start)

    def shown_fragment(span: int, left: int, right: int) -> ShownFragment:
        first, stop = (texts.in_characters(assignment, edge) - origin for edge in (left, right))
        # A token ends one space before the next starts.
        characters = None if text is None else (first, stop - 1 if texts.noun == "token" else stop)
        label = corpus.labels[spans.label[span]]
        return ShownFragment(left / scale, right / scale, label, span in disputed, characters)

    coders = []
    for submission in np.flatnonzero(corpus.assignment == assignment).tolist():
        rows = np.arange(*corpus.first_span[submission : submission + 2])
        fragments = [
            shown_fragment(span, left, right)
            for span in rows[(spans.start[rows] < end) & (spans.end[rows] >= start)].tolist()
            for left, right in spans.ranges(span)
            if left < end and (right > start or left == right == start)
        ]
        coders.append(CoderSpans(corpus.names[corpus.coder[submission]], fragments))
    text = text and re.sub(r"\s", " ", text)
    return DisputedPassage(texts.documents[assignment], start / scale, end / scale, text, coders, cost)
