"""How a measure falls as damage grows, and the rate of damage at which it meets a real score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from agree.core.counts import Floats
from agree.core.measure import Measure
from agree.tasks.common.damage import MOST_OPEN_RATE, Copies, Damage, Trial

PERCENTS = range(1, 50)
# A report scores only these of `PERCENTS`. `calibrate` interpolates between the same ones, so that the two agree.
KNOTS = range(1, 50, 4)
_UP_TO_100 = range(55, 101, 5)
# These are used for readings, but get no `CurvePoint`, whose rate is at most 1.
_OVER_100 = range(110, 100 * MOST_OPEN_RATE + 1, 10)
# A curve ends where less than this share of the requested damage can be made.
_LEAST_SHARE_MADE = 0.97
_TOLERANCE = 1e-9

# By percent of damage, then by measure: the value in each repeat.
Curve = dict[int, dict[str, Floats]]
# By reference (None for the scores among the coders), then by measure.
RealScores = dict[str | None, dict[str, float | None]]


@dataclass(frozen=True)
class Reading:
    """The lowest rate of one kind of damage that gives a real score, against a reference or among the coders."""

    reference: str | None
    measure: str
    observed: float
    damage: str
    rate: float | None = None
    # Where the curve ended, if no rate gives the score.
    highest_rate: float | None = None
    value_there: float | None = None


class Scorer:
    """Scores damaged copies. A measure that both a group and a pair have is scored as the group's."""

    def __init__(self, of_groups: Sequence[Measure[Any]], of_pairs: Sequence[Measure[Any]]) -> None:
        self.of_groups, self.of_pairs = of_groups, of_pairs
        names = {measure.name for measure in of_groups}
        self.of_pairs_only = [measure for measure in of_pairs if measure.name not in names]
        self.measures = [*of_groups, *self.of_pairs_only]

    def by_repeat(self, copies: Copies) -> dict[str, Floats]:
        sums: dict[object, Floats] = {}
        values = {}
        for measures, view in ((self.of_groups, copies.group), (self.of_pairs_only, copies.pair)):
            for measure in measures:
                if measure.counts not in sums:
                    counts = measure.counts(view).per_unit()
                    sums[measure.counts] = counts.dense(0, counts.patterns.shape[0])[counts.pattern_of]
                values[measure.name] = measure.value(sums[measure.counts], view)
        return values


def curve_of(trial: Trial, damage: Damage, scorer: Scorer, percents: Sequence[int], real_scores: RealScores) -> Curve:
    """Score copies with rising damage, from 0% to 49%, and further until they score as badly as the real data."""
    curve: Curve = {}
    for percent in (0, *percents, *_UP_TO_100, *(_OVER_100 if damage.open_ended else ())):
        if percent > PERCENTS[-1] and all(
            _has_met(measure, defined_mean(curve[max(curve)][measure.name]), scores.get(measure.name))
            for scores in real_scores.values()
            for measure in scorer.measures
        ):
            break
        # If the data have no room for this much damage, step down to the most that fits.
        for tried in range(percent, max(curve, default=-1), -1):
            copies = trial.damaged(damage, tried / 100)
            if copies.rate >= _LEAST_SHARE_MADE * tried / 100:
                curve[tried] = scorer.by_repeat(copies)
                break
        if percent not in curve:
            break
    return curve


def read(curve: Curve, damage: Damage, scorer: Scorer, real_scores: RealScores) -> Iterator[Reading]:
    """Yield for each real score the rate of damage at which the curve reaches it."""
    for reference, scores in real_scores.items():
        for measure in scorer.of_pairs if reference else scorer.measures:
            if (score := scores.get(measure.name)) is not None:
                yield _with_rate(Reading(reference, measure.name, score, damage.name), measure, curve)


def _with_rate(reading: Reading, measure: Measure[Any], curve: Curve) -> Reading:
    """Fill in the rate by linear interpolation, or the curve's end if it never reaches the score."""
    knots = [percent for percent in curve if percent in (0, *KNOTS, max(curve)) or percent > PERCENTS[-1]]
    means = {percent / 100: defined_mean(curve[percent][measure.name]) for percent in knots}
    points = [(rate, mean) for rate, mean in means.items() if mean is not None]
    for (rate_before, mean_before), (rate, mean) in zip(points[:1] + points, points, strict=False):
        if _has_met(measure, mean, reading.observed):
            if abs(mean - mean_before) < _TOLERANCE:
                return replace(reading, rate=rate)
            share_of_step = min(1.0, (reading.observed - mean_before) / (mean - mean_before))
            return replace(reading, rate=rate_before + (rate - rate_before) * share_of_step)
    return replace(reading, highest_rate=points[-1][0], value_there=points[-1][1]) if points else reading


def defined_mean(values: Floats) -> float | None:
    defined = values[np.isfinite(values)]
    return float(defined.mean()) if len(defined) else None


def _has_met(measure: Measure[Any], damaged: float | None, real: float | None) -> bool:
    """Say whether the damaged score is as bad as the real one. If either is undefined, there is nothing to meet."""
    if damaged is None or real is None:
        return True
    return damaged <= real + _TOLERANCE if measure.higher_is_better else damaged >= real - _TOLERANCE
