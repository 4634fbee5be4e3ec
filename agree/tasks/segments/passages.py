"""The passages in which coders' boundaries differ most."""

from dataclasses import dataclass

import numpy as np

from agree.tasks.segments.building import PlacedSegments
from agree.tasks.segments.segmentations import MICROSECONDS
from agree.tasks.segments.views import SegmentPairs

_MOST_PASSAGES = 4
_WIDTH_IN_WORDS = 14
# Without words, a passage is this many mean segments long.
_WIDTH_IN_SEGMENTS = 4
_FEWEST_POSITIONS = 24


@dataclass(frozen=True)
class PassageSegment:
    end: float
    boundary: str | None
    label: str | None


@dataclass(frozen=True)
class CoderSegments:
    coder: str
    segments: list[PassageSegment]


@dataclass(frozen=True)
class DisputedPassage:
    """A passage with each coder's segments. Places are in seconds for continuous time, and else in positions."""

    document: str
    start: float
    end: float
    words: list[str] | None
    coders: list[CoderSegments]
    # What the edits in it cost, for the average pair of coders.
    cost: float


def disputed_passages(view: SegmentPairs, placed: PlacedSegments) -> list[DisputedPassage]:
    """Return the costliest passages, worst first. No two overlap."""
    keys, joined = view.edit_keys, view.joined
    if not len(keys):
        return []
    width = _WIDTH_IN_WORDS
    if placed.axis.noun != "token":
        width = max(_FEWEST_POSITIONS, round(_WIDTH_IN_SEGMENTS * (joined.sizes.sum() / view.sides[0].counts.sum())))
    stride = int(joined.lengths.max()) + 2 * width
    pair, assignment_of = joined.document_at(keys), view.corpus.assignment[view.firsts]
    places, place_of = np.unique(assignment_of[pair] * stride + keys - joined.offsets[pair], return_inverse=True)
    costs = np.bincount(place_of, view.edit_costs / np.bincount(assignment_of)[assignment_of[pair]])
    passages: list[DisputedPassage] = []
    while len(passages) < _MOST_PASSAGES and len(places):
        # Sum the costs in a window that starts at each edit, and centre a passage on the edits of the costliest.
        running = np.append(0, np.cumsum(costs))
        stops = np.searchsorted(places, places + width - 1 - width // _WIDTH_IN_WORDS)
        totals = running[stops] - running[:-1]
        worst = int(np.round(totals, 9).argmax())
        assignment, middle = divmod(int(places[worst] + places[stops[worst] - 1]) // 2, stride)
        size = int(joined.sizes[assignment_of == assignment][0])
        start = max(0, min(middle + 1 - (width + 1) // 2, size - width))
        passages.append(_passage(placed, assignment, start, min(start + width, size), float(totals[worst])))
        # Drop the edits near this passage, so that no later passage overlaps it.
        is_far = np.abs(places - (assignment * stride + start + width / 2)) > width
        places, costs = places[is_far], costs[is_far]
    return passages


def _passage(placed: PlacedSegments, assignment: int, start: int, stop: int, cost: float) -> DisputedPassage:
    judgments, segmentations, step = placed.judgments, placed.segmentations, placed.axis.step

    def reported(position: float) -> float:
        if placed.origins is None:
            return position
        return float(placed.origins[assignment]) + step / MICROSECONDS * position

    def segment(row: int, end: float) -> PassageSegment:
        source = int(placed.source_row[row])
        boundary = judgments.rows["boundary"][source] if segmentations.is_boundary[row] else None
        label = None if segmentations.pause[row] else judgments.rows["label"][source]
        return PassageSegment(reported(end), boundary, label)

    coders = []
    for submission in np.flatnonzero(judgments.assignment == assignment).tolist():
        rows = np.arange(segmentations.edges[submission], segmentations.edges[submission + 1])
        ends = placed.exact_ends[rows] / step if placed.axis.in_frames else segmentations.end[rows]
        is_shown = (ends > start) & (np.append(0, ends[:-1]) < stop)
        segments = list(map(segment, rows[is_shown].tolist(), ends[is_shown].tolist()))
        coders.append(CoderSegments(judgments.coders[judgments.coder[submission]], segments))
    words = judgments.words(assignment, start, stop)
    return DisputedPassage(judgments.documents[assignment], reported(start), reported(stop), words, coders, cost)
