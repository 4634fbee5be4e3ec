"""Boundary similarity B, segmentation similarity S, and the chance-corrected π and κ on B."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from agree.core.counts import Counts, Floats, cells, from_columns
from agree.core.measure import Evidence, Measure, beyond_chance, divide, once, share
from agree.tasks.segments.corpus import DocumentLine
from agree.tasks.segments.segmentations import Segmentations
from agree.tasks.segments.views import SegmentPairs

NO_BOUNDARY = "neither side has a boundary"
_FOURNIER = "Fournier 2013"
_MOST_SHUFFLES = 20
# Enough boundaries for a baseline that is good to about 0.005.
_SHUFFLED_BOUNDARIES = 20_000


@once
def edit_columns(view: SegmentPairs) -> tuple[Floats, Floats]:
    """The cost of the edits, and the number of edits and matches."""
    keys, costs = view.edit_costs
    return view.line.credit(keys, costs), view.line.credit(keys) + view.line.credit(view.edits.matched)


def _edit_counts(view: SegmentPairs) -> Counts:
    types = np.maximum(view.types_used.sum(axis=1), 1) if len(view.corpus.axis.type_values) > 1 else None
    places = view.line.gaps * (1 if types is None else types[view.line.submission_of])
    return from_columns(view.line.units, *edit_columns(view), view.line.by_unit(places))


def _similarity(sums: Floats, _: SegmentPairs) -> Floats:
    return 1 - divide(sums[..., 0], sums[..., 1])


def edit_evidence(view: SegmentPairs) -> Evidence:
    edits = len(view.edit_costs[1])
    pairs = (edits + len(view.edits.matched)) / view.depth
    return Evidence(round(pairs), round(edits / view.depth), pairs)


def _edit_details(view: SegmentPairs) -> Mapping[str, Any]:
    edits = view.edits
    return {
        "near_miss": view.corpus.axis.near_miss,
        "matches": len(edits.matched),
        "near_misses": edits.near.shape[1],
        "substitutions": len(edits.substituted),
        "additions": len(edits.only_first) + len(edits.only_second),
    }


@once
def _chance_counts(view: SegmentPairs) -> Counts:
    """After the edits: boundary rates, submissions, then each coder's boundaries and gaps."""
    line, segmentations = DocumentLine(view.corpus, view.members), view.corpus.segmentations.take(view.members).distinct
    types = np.bitwise_count(segmentations.types[segmentations.is_boundary])
    boundaries = np.bincount(line.cell_at(line.boundaries(segmentations)), types, len(line.cuts))
    gaps = np.maximum(line.lengths - 1, 1)[line.submission_of]
    coders, coder = np.unique(view.corpus.coder[view.members], return_inverse=True)
    shape = (len(line.units), len(coders))
    by_coder = [
        cells(line.row_of, coder[line.submission_of], shape, own.astype(np.float64)) for own in (boundaries, line.gaps)
    ]
    return from_columns(
        line.units, *edit_columns(view), line.by_unit(boundaries / gaps), line.by_unit(line.gaps / gaps), *by_coder
    )


def _pi_chance(sums: Floats) -> Floats:
    return divide(sums[..., 2], sums[..., 3]) ** 2


def _kappa_chance(sums: Floats) -> Floats:
    boundaries, gaps = np.split(sums[..., 4:], 2, axis=-1)
    rates, coders = np.nan_to_num(divide(boundaries, gaps)), (gaps > 0.5).sum(axis=-1)
    return divide(rates.sum(axis=-1) ** 2 - (rates**2).sum(axis=-1), coders * (coders - 1.0))


def _shuffled(segmentations: Segmentations, rng: np.random.Generator) -> Segmentations:
    """Each submission's boundaries, in gaps drawn at random."""
    end, types = segmentations.end.copy(), segmentations.types.copy()
    for start, stop, length in zip(
        segmentations.edges[:-1].tolist(),
        (segmentations.edges[1:] - 1).tolist(),
        segmentations.lengths.tolist(),
        strict=True,
    ):
        if stop > start:
            end[start:stop] = np.sort(rng.choice(length - 1, stop - start, replace=False, shuffle=False)) + 1
            rng.shuffle(types[start:stop])
    return replace(segmentations, end=end, types=types)


@once
def _shuffled_similarity(view: SegmentPairs) -> float | None:
    """B of coders who keep their numbers of boundaries and place them blindly. All shuffles are scored as one."""
    boundaries = sum(map(len, view.boundaries))
    if not boundaries:
        return None
    shuffles = min(_MOST_SHUFFLES, -(-_SHUFFLED_BOUNDARIES // boundaries))
    corpus = view.corpus.take(np.tile(view.members, shuffles))
    corpus = replace(
        corpus, segmentations=_shuffled(corpus.segmentations.distinct, np.random.default_rng(corpus.axis.seed))
    )
    copies = np.arange(shuffles)[:, None] * len(view.members)
    firsts, seconds = ((np.searchsorted(view.members, side) + copies).ravel() for side in (view.firsts, view.seconds))
    return SegmentPairs(firsts, seconds, corpus).raw_agreement


def _corrected(name: str, title: str, chance: Callable[[Floats], Floats]) -> Measure[SegmentPairs]:
    def value(sums: Floats, view: SegmentPairs) -> Floats:
        return beyond_chance(_similarity(sums, view), chance(sums))

    def details(view: SegmentPairs) -> Mapping[str, Any]:
        expected, blind = chance(_chance_counts(view).total), _shuffled_similarity(view)
        baseline = np.nan if blind is None else float(beyond_chance(np.array(blind), expected))
        return {"near_miss": view.corpus.axis.near_miss, "shuffled": baseline if np.isfinite(baseline) else None}

    def evidence(view: SegmentPairs) -> Evidence:
        own = edit_evidence(view)
        return replace(own, trials=own.trials * (1 - float(chance(_chance_counts(view).total))))

    undefined = "no coder has a boundary, or every gap has one"
    return Measure(
        name, title, _FOURNIER, _chance_counts, value, evidence, undefined, bounds=(-np.inf, 1.0), details=details
    )


def _gap_evidence(view: SegmentPairs) -> Evidence:
    return replace(edit_evidence(view), trials=view.assignment_gaps)


BOUNDARY_SIMILARITY = replace(
    share(
        "boundary_similarity", "boundary similarity B", _FOURNIER, _edit_counts, _similarity, edit_evidence, NO_BOUNDARY
    ),
    details=_edit_details,
    takes_target=True,
)
GROUP_SIMILARITY = replace(
    BOUNDARY_SIMILARITY, details=lambda view: {**_edit_details(view), "shuffled": _shuffled_similarity(view)}
)
SEGMENTATION_SIMILARITY = replace(
    share(
        "segmentation_similarity",
        "segmentation similarity S",
        "Fournier and Inkpen 2012",
        _edit_counts,
        lambda sums, _: 1 - divide(sums[..., 0], sums[..., 2]),
        _gap_evidence,
        "the documents have no gap to put a boundary in",
    ),
    details=lambda view: {"near_miss": view.corpus.axis.near_miss},
)
BOUNDARY_PI = _corrected("boundary_pi", "π on B", _pi_chance)
BOUNDARY_KAPPA = _corrected("boundary_kappa", "κ on B", _kappa_chance)
