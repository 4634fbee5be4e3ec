"""Judge an interval against a target."""

import math

from agree.core.counts import Transform
from agree.stats.intervals import Interval
from agree.stats.transforms import scaled

MET, NOT_MET, TOO_EARLY = "met", "not met", "too early to tell"
_HOPELESS_GROWTH = 100


def verdict(interval: Interval, target: float) -> str:
    """Say whether the interval lies above the target, below it, or around it."""
    if interval.low > target:
        return MET
    return NOT_MET if interval.high < target else TOO_EARLY


def more_units(value: float, interval: Interval, target: float, transform: Transform, units: int) -> int | None:
    """Return how many more units would move the interval off the target, or None if no realistic number would."""
    bound = interval.low if value > target else interval.high
    at_value, at_bound, at_target = (scaled(number, transform) for number in (value, bound, target))
    if value >= 1 - 1e-12 and bound > 0:
        # With no disagreement the lower bound is Wilson's, whose odds are proportional to the number of units.
        growth = target / (1 - target) * (1 - bound) / bound
    elif math.isclose(value, target):
        return None
    elif at_value.transform == at_bound.transform == at_target.transform == transform:
        # The value is assumed to stay, while the interval narrows with the square root of the number of units.
        growth = ((at_bound.z - at_value.z) / (at_target.z - at_value.z)) ** 2
    else:
        growth = ((bound - value) / (target - value)) ** 2
    return max(1, math.ceil(units * (growth - 1))) if growth <= _HOPELESS_GROWTH else None
