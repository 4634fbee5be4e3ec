"""One label against the others: by the positions that it covers, and by its whole segments."""

from functools import partial

import numpy as np

from agree.core.counts import Counts, Floats, from_columns
from agree.core.measure import RATIOS, Evidence, Measure, beyond_chance, divide, ratio, ratio_evidence, share
from agree.tasks.segments.measures.retrieval import BOTH_EDGES, CONLL_2001, VAN_RIJSBERGEN, hit_counts
from agree.tasks.segments.views import SegmentLabelPairs

_F1_WEIGHTS = RATIOS["f1"][1]
_NEVER_GIVEN = "neither side gave the label"


def _cover_counts(view: SegmentLabelPairs) -> Counts:
    """Columns: positions under the label on both sides (twice), on the first, on the second; all positions."""
    joined = view.pairs.joined
    return from_columns(joined.units, view.covered[0], *view.covered, joined.sum_by_unit(joined.stops - joined.starts))


def _unit_counts(view: SegmentLabelPairs) -> Counts:
    return hit_counts(view.pairs, lambda segmentations: segmentations.label == view.label, BOTH_EDGES)


def _kappa(sums: Floats, _: SegmentLabelPairs) -> Floats:
    both, first, second = np.moveaxis(divide(sums[..., 1:4], sums[..., 4:]), -1, 0)
    prevalence = (first + second) / 2
    return beyond_chance(1 - (first + second - 2 * both), 1 - 2 * prevalence * (1 - prevalence))


def _cover_evidence(view: SegmentLabelPairs, weights: tuple[float, float] = _F1_WEIGHTS) -> Evidence:
    """Return the evidence in segments, since a segment is one decision however many positions it covers."""
    pairs = view.pairs
    segments = np.array([np.count_nonzero(side.label == view.label) for side in pairs.sides]) @ weights / pairs.depth
    differs = (pairs.label_runs.first == view.label) != (pairs.label_runs.second == view.label)
    disputed = np.count_nonzero(differs & ~np.append(False, differs[:-1])) / pairs.depth
    return Evidence(int(np.ceil(segments)), round(float(disputed)), float(segments))


def _cover_ratio(
    name: str, title: str, weights: tuple[float, float], undefined: str = _NEVER_GIVEN, citation: str = VAN_RIJSBERGEN
) -> Measure[SegmentLabelPairs]:
    evidence = partial(_cover_evidence, weights=weights)
    return share(name, title, citation, _cover_counts, lambda sums, _: ratio(sums, weights), evidence, undefined)


_UNIT_F1: Measure[SegmentLabelPairs] = share(
    name="unit_f1",
    title="unit F1",
    citation=CONLL_2001,
    counts=_unit_counts,
    value=lambda sums, _: ratio(sums, _F1_WEIGHTS),
    evidence=lambda view: ratio_evidence(_unit_counts(view).total, _F1_WEIGHTS, view.pairs.depth),
    undefined=_NEVER_GIVEN,
)
_ALL_OR_NOTHING = "the label covers nothing, or everything"
GROUP_LABEL_MEASURES = (
    Measure("fleiss_kappa", "Fleiss' κ", "Fleiss 1971", _cover_counts, _kappa, _cover_evidence, _ALL_OR_NOTHING),
    _cover_ratio("specific_agreement", "specific agreement", _F1_WEIGHTS, citation="Cicchetti and Feinstein 1990"),
    _UNIT_F1,
)
REFERENCE_LABEL_MEASURES = (
    _cover_ratio("f1", *RATIOS["f1"]),
    _cover_ratio("precision", *RATIOS["precision"], "the coder never gave the label"),
    _cover_ratio("recall", *RATIOS["recall"], "the reference never gave the label"),
    _UNIT_F1,
)
