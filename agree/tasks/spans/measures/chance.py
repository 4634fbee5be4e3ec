"""The disorder that γ expects of coders who mark spans at random.

Each random coder marks as many spans in a document as the real one did. Lengths and labels are those of real spans,
drawn from the document and, where it has few, from the documents nearest in length: drawing only from a short
document's two spans would make chance look like agreement. Places are uniform, and overlap only if the coder's do.
"""

from dataclasses import replace

import numpy as np

from agree.core.counts import Floats, Ints, edges_of
from agree.tasks.spans.corpus import starts_group
from agree.tasks.spans.measures.alignment import align
from agree.tasks.spans.measures.continua import Continua

DRAWS = 30
# A corpus gets fewer draws once they hold this many spans in all: its pooled disorder is then precise enough.
_ENOUGH_SPANS = 30_000
_FEWEST_DRAWS = 2
_SMALLEST_POOL = 200
# With this many spans per coder, the spans show which part of a document was annotated.
_SPANS_TO_LOCATE = 5
# Random documents have this length, whatever the real positions count.
_TICKS = 2**36


def expected_disorder(continua: Continua, seed: int) -> Floats:
    """Return, for each document, the mean disorder of random annotations; 0 if it has no span."""
    documents, count = len(continua.lengths), len(continua.start)
    if not count:
        return np.zeros(documents)
    draws = min(DRAWS, max(_FEWEST_DRAWS, -(-_ENOUGH_SPANS // count)))
    copies = _repeated(continua, draws)
    rng = np.random.default_rng(seed)
    drawn = np.concatenate([_drawn_spans(continua, rng) for _ in range(draws)])
    annotated = np.tile(_annotated_lengths(continua)[continua.document], draws)
    alignment = align(_scattered(copies, np.minimum((copies.end - copies.start)[drawn] / annotated, 1), drawn, rng))
    cost = np.bincount(copies.document % documents, alignment.shares, documents) / draws
    return cost * continua.coders / np.maximum(np.bincount(continua.document, minlength=documents), 1)


def _repeated(continua: Continua, times: int) -> Continua:
    document = (np.arange(times)[:, None] * len(continua.lengths) + continua.document).ravel()
    columns = {name: np.tile(column, times) for name, column in vars(continua).items()}
    return Continua(**columns | {"document": document})


def _drawn_spans(continua: Continua, rng: np.random.Generator) -> Ints:
    """Draw for each span a random one from its document, or if that has few, from those nearest in length too."""
    count = len(continua.start)
    order = np.argsort(continua.lengths[continua.document], kind="stable")
    in_document = np.bincount(continua.document)[continua.document]
    first = np.argsort(order)[np.searchsorted(continua.document, continua.document)]
    size = np.maximum(in_document, min(_SMALLEST_POOL, count))
    return np.asarray(order[np.clip(first - (size - in_document) // 2, 0, count - size) + rng.integers(size)])


def _annotated_lengths(continua: Continua) -> Floats:
    """Return each document's length, less any long start and end that nobody marked."""
    spans = np.bincount(continua.document, minlength=len(continua.lengths))
    first, last = continua.lengths.copy(), np.zeros_like(continua.lengths)
    np.minimum.at(first, continua.document, continua.start)
    np.maximum.at(last, continua.document, continua.end)
    # Random places too leave about one step free at each end.
    extent = (last - first) * (1 + 2 / np.maximum(spans, 1))
    is_located = (spans >= _SPANS_TO_LOCATE * continua.coders) & (extent > 0)
    return np.asarray(np.maximum(np.where(is_located, np.minimum(extent, continua.lengths), continua.lengths), 1.0))


def _scattered(real: Continua, length: Floats, drawn: Ints, rng: np.random.Generator) -> Continua:
    """Put spans with these lengths, as shares of their documents, and the `drawn` spans' labels in random places."""
    starts_submission = starts_group(real.document, real.coder)
    submission = np.cumsum(starts_submission) - 1
    overlapping = np.bincount(submission, ~starts_submission & (real.start < np.roll(real.end, 1))) > 0
    ticks = np.rint(length * _TICKS).astype(np.intp)
    before = edges_of(ticks)[:-1]
    before -= before[starts_submission][submission]
    place = rng.random(len(submission))
    # Sorted uniform places share out the free room as gaps; if there is none, neighbours share the overlap.
    in_order = before + place[np.lexsort((place, submission))] * (_TICKS - np.bincount(submission, ticks))[submission]
    room = _TICKS - ticks
    start = np.clip(np.where(overlapping[submission], place * room, in_order), 0, room).astype(np.intp)
    order = np.lexsort((ticks, start, submission))
    lengths, label = np.full(len(real.lengths), _TICKS), real.label[drawn[order]]
    return replace(real, lengths=lengths, start=start[order], end=(start + ticks)[order], label=label)
