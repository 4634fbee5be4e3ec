"""Precision, recall and F1 of boundaries, left edges, right edges and whole units."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from agree.core.counts import Counts, Ints, Mask, edges_of, from_columns
from agree.core.measure import RATIOS, Measure, once, ratio, ratio_evidence, share
from agree.tasks.segments.segmentations import MICROSECONDS, Segmentations
from agree.tasks.segments.views import SegmentPairs

_TITLES = {"boundary": "boundary", "left": "left-edge", "right": "right-edge", "unit": "unit"}


@dataclass(frozen=True, eq=False)
class Segments:
    """One side's segments: their edges as they are compared, and the keys that they are credited to."""

    segmentations: Segmentations
    left: Ints
    right: Ints
    first_keys: Ints
    keys: Ints


def _tolerance(view: SegmentPairs) -> int | None:
    return None if view.corpus.segmentations.time is None else view.corpus.axis.tolerance


@once
def segments_of(view: SegmentPairs) -> list[Segments]:
    """With a tolerance, edges are exact times; without one, positions."""
    line, tolerance, found = view.line, _tolerance(view), []
    for side in view.sides:
        if tolerance is None or side.time is None:
            side, offsets, ends = side.distinct, line.offsets, side.distinct.end
        else:
            offsets, ends = edges_of(side.time[side.edges[1:] - 1] + 2 * tolerance + 1)[:-1], side.time
        shift = np.repeat(offsets, side.counts)
        keys = [line.keys(side, own) for own in (np.maximum(side.starts_of(side.end), 1), side.end)]
        found.append(Segments(side, side.starts_of(ends) + shift, ends + shift, *keys))
    return found


def matching(first: tuple[Ints, Ints], second: tuple[Ints, Ints], tolerance: int | None) -> Ints:
    """The most one-to-one pairs whose left and right edges both agree, as a row of indices for each side."""
    if not tolerance:
        place = np.searchsorted(second[0], first[0])
        same = (np.append(second[0], -1)[place] == first[0]) & (np.append(second[1], -1)[place] == first[1])
        return np.array([np.flatnonzero(same), place[same]])
    (lefts, rights), (their_lefts, their_rights) = ([edge.tolist() for edge in side] for side in (first, second))
    ours, theirs, pairs = 0, 0, []
    while ours < len(lefts) and theirs < len(their_lefts):
        left, right = lefts[ours] - their_lefts[theirs], rights[ours] - their_rights[theirs]
        # Both sides ascend, so what is too early for this partner is too early for every later one.
        if left < -tolerance or right < -tolerance:
            ours += 1
        elif left > tolerance or right > tolerance:
            theirs += 1
        else:
            pairs.append((ours, theirs))
            ours, theirs = ours + 1, theirs + 1
    return np.array(pairs, np.intp).reshape(-1, 2).T


def found_counts(view: SegmentPairs, chosen: Callable[[Segmentations], Mask], edges: tuple[str, str]) -> Counts:
    """Columns: the hits where each side has them, then all that each side has."""
    sides = [(side, np.flatnonzero(chosen(side.segmentations))) for side in segments_of(view)]
    first, second = ((getattr(side, edges[0])[rows], getattr(side, edges[1])[rows]) for side, rows in sides)
    keys = [(side.first_keys if edges[1] == "left" else side.keys)[rows] for side, rows in sides]
    pairs = matching(first, second, _tolerance(view))
    return from_columns(view.line.units, *map(view.line.credit, [keys[0][pairs[0]], keys[1][pairs[1]], *keys]))


def _details(view: SegmentPairs) -> Mapping[str, Any]:
    tolerance = _tolerance(view)
    return {} if tolerance is None else {"tolerance": tolerance / MICROSECONDS}


def _family(kind: str, chosen: Callable[[Segmentations], Mask], edges: tuple[str, str]) -> list[Measure[SegmentPairs]]:
    @once
    def counts(view: SegmentPairs) -> Counts:
        return found_counts(view, chosen, edges)

    def measure(name: str, title: str, weights: tuple[float, float]) -> Measure[SegmentPairs]:
        side = {"f1": "neither side has a", "precision": "the second side has no", "recall": "the first side has no"}[
            name
        ]
        plain = share(
            f"{kind}_{name}",
            f"{_TITLES[kind]} {title}",
            "van Rijsbergen 1979" if kind == "boundary" else "Tjong Kim Sang and Déjean 2001",
            counts,
            lambda sums, _: ratio(sums, weights),
            lambda view: ratio_evidence(counts(view).total, weights, view.depth),
            f"{side} {'boundary' if kind == 'boundary' else 'unit that is not a pause'}",
        )
        return replace(plain, details=_details)

    return [measure(name, *ratio_of) for name, ratio_of in RATIOS.items()]


# A pause is a unit, and has no edges of its own: they are those of the units around it.
RETRIEVAL_MEASURES = (
    *_family("boundary", lambda segmentations: segmentations.is_boundary, ("right", "right")),
    *_family("unit", lambda segmentations: np.ones(len(segmentations.end), bool), ("left", "right")),
    *_family("left", lambda segmentations: ~segmentations.pause, ("left", "left")),
    *_family("right", lambda segmentations: ~segmentations.pause, ("right", "right")),
)
