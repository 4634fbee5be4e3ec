"""The passages in which coders' boundaries differ most."""

from typing import Any

import numpy as np

from agree.core.counts import Ints
from agree.core.results import JsonRows
from agree.tasks.segments.building import PlacedSegments
from agree.tasks.segments.gathering import SegmentJudgments
from agree.tasks.segments.segmentations import MICROSECONDS
from agree.tasks.segments.views import SegmentPairs

_PASSAGES = 4
_WORDS = 14
# Without words, a passage is this many mean segments long.
_SEGMENTS = 4
_FEWEST_POSITIONS = 24


def disputed_passages(view: SegmentPairs, judgments: SegmentJudgments, placed: PlacedSegments) -> JsonRows:
    """Worst first, by the cost of the edits for the average pair of coders. No two overlap."""
    keys, costs = view.edit_costs
    corpus, line = view.corpus, view.line
    if not len(keys):
        return []
    mean_length = line.sizes.sum() / view.sides[0].counts.sum()
    width = _WORDS if corpus.axis.noun == "token" else max(_FEWEST_POSITIONS, round(_SEGMENTS * mean_length))
    pair, span = line.submission_at(keys), int(line.lengths.max()) + 2 * width
    assignment = corpus.assignment[view.firsts]
    places, place_of = np.unique(assignment[pair] * span + keys - line.offsets[pair], return_inverse=True)
    weights = np.bincount(place_of, costs / np.bincount(assignment)[assignment[pair]])
    passages: JsonRows = []
    while len(passages) < _PASSAGES and len(places):
        running = np.append(0, np.cumsum(weights))
        stops = np.searchsorted(places, places + width - 1 - width // _WORDS)
        worst = int(np.round(running[stops] - running[:-1], 9).argmax())
        own_assignment, middle = divmod(int(places[worst] + places[stops[worst] - 1]) // 2, span)
        size = int(line.sizes[assignment == own_assignment][0])
        start = max(0, min(middle + 1 - (width + 1) // 2, size - width))
        passage = _passage(view, judgments, placed, own_assignment, start, min(start + width, size))
        passages.append(passage | {"cost": float(running[stops[worst]] - running[worst])})
        # What lies this close would be shown twice.
        far = np.abs(places - (own_assignment * span + start + width / 2)) > width
        places, weights = places[far], weights[far]
    return passages


def _passage(
    view: SegmentPairs, judgments: SegmentJudgments, placed: PlacedSegments, assignment: int, start: int, stop: int
) -> dict[str, Any]:
    """Places are in seconds for continuous time, and else in positions from the document's start."""
    corpus, segmentations = view.corpus, view.corpus.segmentations
    scale, origin = (
        (corpus.axis.step / MICROSECONDS, float(placed.origins[assignment])) if corpus.axis.in_frames else (1, 0)
    )
    coders = []
    for submission in np.flatnonzero(corpus.assignment == assignment).tolist():
        rows: Ints = np.arange(segmentations.edges[submission], segmentations.edges[submission + 1])
        ends = (
            segmentations.time[rows] / corpus.axis.step
            if corpus.axis.in_frames and segmentations.time is not None
            else segmentations.end[rows]
        )
        shown = (ends > start) & (np.append(0, ends[:-1]) < stop)
        segments = [
            {
                "end": origin + scale * end,
                "boundary": judgments.rows["boundary"][int(placed.rows[row])]
                if segmentations.is_boundary[row]
                else None,
                "label": None if segmentations.pause[row] else judgments.rows["label"][int(placed.rows[row])],
            }
            for row, end in zip(rows[shown].tolist(), ends[shown].tolist(), strict=True)
        ]
        coders.append({"coder": judgments.coders[corpus.coder[submission]], "segments": segments})
    document = judgments.rows["document"][int(judgments.edges[judgments.first_of_assignment[assignment]])]
    edges = {"start": origin + scale * start, "end": origin + scale * stop}
    return {"document": document, **edges, "words": judgments.words(assignment, start, stop), "coders": coders}
