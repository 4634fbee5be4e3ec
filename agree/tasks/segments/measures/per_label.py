"""One label against the others: by the positions that it covers, and by its whole segments."""

from dataclasses import replace

import numpy as np

from agree.core.counts import Counts, Floats, from_columns
from agree.core.measure import RATIOS, Evidence, Measure, beyond_chance, divide, ratio, ratio_evidence, share
from agree.tasks.segments.measures.retrieval import found_counts
from agree.tasks.segments.views import SegmentLabelPairs

_BOTH_SIDES = RATIOS["f1"][1]
_NEVER = "neither side gave the label"


def _cover_counts(view: SegmentLabelPairs) -> Counts:
    """Columns: positions under the label on both sides (twice), on the first, on the second; all positions."""
    line = view.pairs.line
    return from_columns(line.units, view.covered[0], *view.covered, line.by_unit(line.stops - line.starts))


def _unit_counts(view: SegmentLabelPairs) -> Counts:
    return found_counts(view.pairs, lambda segmentations: segmentations.label == view.label, ("left", "right"))


def _kappa(sums: Floats, _: SegmentLabelPairs) -> Floats:
    both, first, second = np.moveaxis(divide(sums[..., 1:4], sums[..., 4:]), -1, 0)
    prevalence = (first + second) / 2
    return beyond_chance(1 - (first + second - 2 * both), 1 - 2 * prevalence * (1 - prevalence))


def _cover_evidence(view: SegmentLabelPairs, weights: tuple[float, float] = _BOTH_SIDES) -> Evidence:
    """A segment is one decision, however many positions it covers."""
    pairs = view.pairs
    segments = np.array([np.count_nonzero(side.label == view.label) for side in pairs.sides]) @ weights / pairs.depth
    differing = (pairs.overlay.first == view.label) != (pairs.overlay.second == view.label)
    disputed = np.count_nonzero(differing & ~np.append(False, differing[:-1])) / pairs.depth
    return Evidence(int(np.ceil(segments)), round(float(disputed)), float(segments))


def _of_cover(
    name: str, title: str, weights: tuple[float, float], undefined: str = _NEVER
) -> Measure[SegmentLabelPairs]:
    return share(
        name,
        title,
        "van Rijsbergen 1979",
        _cover_counts,
        lambda sums, _: ratio(sums, weights),
        lambda view: _cover_evidence(view, weights),
        undefined,
    )


_UNIT_F1: Measure[SegmentLabelPairs] = share(
    "unit_f1",
    "unit F1",
    "Tjong Kim Sang and Déjean 2001",
    _unit_counts,
    lambda sums, _: ratio(sums, _BOTH_SIDES),
    lambda view: ratio_evidence(_unit_counts(view).total, _BOTH_SIDES, view.pairs.depth),
    _NEVER,
)
GROUP_LABEL_MEASURES = (
    Measure(
        "fleiss_kappa",
        "Fleiss' κ",
        "Fleiss 1971",
        _cover_counts,
        _kappa,
        _cover_evidence,
        "the label covers nothing, or everything",
    ),
    replace(
        _of_cover("specific_agreement", "specific agreement", _BOTH_SIDES), citation="Cicchetti and Feinstein 1990"
    ),
    _UNIT_F1,
)
REFERENCE_LABEL_MEASURES = (
    _of_cover("f1", *RATIOS["f1"]),
    _of_cover("precision", *RATIOS["precision"], "the coder never gave the label"),
    _of_cover("recall", *RATIOS["recall"], "the reference never gave the label"),
    _UNIT_F1,
)
