"""The passages in which coders' boundaries differ most."""

from typing import Any

import numpy as np

from agree.core.counts import Ints
from agree.core.results import JsonRows
from agree.tasks.segments.building import Built
from agree.tasks.segments.gathering import Pieces
from agree.tasks.segments.segmentations import MICROSECONDS
from agree.tasks.segments.views import Matchups

_PASSAGES = 4
_WORDS = 14
# Without words, a passage is this many mean segments long.
_SEGMENTS = 4
_FEWEST_POSITIONS = 24


def disputed_passages(view: Matchups, pieces: Pieces, built: Built) -> JsonRows:
    """Worst first, by the cost of the edits for the average pair of coders. No two overlap."""
    keys, costs = view.edit_costs
    board, line = view.board, view.line
    if not len(keys):
        return []
    mean_length = line.sizes.sum() / view.sides[0].segments.sum()
    width = _WORDS if board.axis.noun == "token" else max(_FEWEST_POSITIONS, round(_SEGMENTS * mean_length))
    matchup, span = line.track_at(keys), int(line.lengths.max()) + 2 * width
    slot = board.slot[view.firsts]
    places, place_of = np.unique(slot[matchup] * span + keys - line.offsets[matchup], return_inverse=True)
    weights = np.bincount(place_of, costs / np.bincount(slot)[slot[matchup]])
    passages: JsonRows = []
    while len(passages) < _PASSAGES and len(places):
        running = np.append(0, np.cumsum(weights))
        stops = np.searchsorted(places, places + width - 1 - width // _WORDS)
        worst = int(np.round(running[stops] - running[:-1], 9).argmax())
        own_slot, middle = divmod(int(places[worst] + places[stops[worst] - 1]) // 2, span)
        size = int(line.sizes[slot == own_slot][0])
        start = max(0, min(middle + 1 - (width + 1) // 2, size - width))
        passage = _passage(view, pieces, built, own_slot, start, min(start + width, size))
        passages.append(passage | {"cost": float(running[stops[worst]] - running[worst])})
        # What lies this close would be shown twice.
        far = np.abs(places - (own_slot * span + start + width / 2)) > width
        places, weights = places[far], weights[far]
    return passages


def _passage(view: Matchups, pieces: Pieces, built: Built, slot: int, start: int, stop: int) -> dict[str, Any]:
    """Places are in seconds for continuous time, and else in positions from the document's start."""
    board, tracks = view.board, view.board.tracks
    scale, origin = (board.axis.step / MICROSECONDS, float(built.origins[slot])) if board.axis.in_frames else (1, 0)
    coders = []
    for track in np.flatnonzero(board.slot == slot).tolist():
        rows: Ints = np.arange(tracks.edges[track], tracks.edges[track + 1])
        ends = (
            tracks.time[rows] / board.axis.step
            if board.axis.in_frames and tracks.time is not None
            else tracks.end[rows]
        )
        shown = (ends > start) & (np.append(0, ends[:-1]) < stop)
        segments = [
            {
                "end": origin + scale * end,
                "boundary": pieces.rows["boundary"][int(built.rows[row])] if tracks.is_boundary[row] else None,
                "label": None if tracks.pause[row] else pieces.rows["label"][int(built.rows[row])],
            }
            for row, end in zip(rows[shown].tolist(), ends[shown].tolist(), strict=True)
        ]
        coders.append({"coder": pieces.coders[board.coder[track]], "segments": segments})
    document = pieces.rows["document"][int(pieces.edges[pieces.first_of_slot[slot]])]
    edges = {"start": origin + scale * start, "end": origin + scale * stop}
    return {"document": document, **edges, "words": pieces.words(slot, start, stop), "coders": coders}
