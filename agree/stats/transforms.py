"""Scales on which an estimate is close to normal."""

import math
from dataclasses import dataclass

from agree.core.counts import Transform

_EDGE = 1e-12


@dataclass(frozen=True)
class Scaled:
    """A value on a transformed scale: `z` is the transformed value, and `slope` the derivative there."""

    transform: Transform
    z: float
    slope: float

    def back(self, z: float) -> float:
        """Transform `z` back to the original scale."""
        if self.transform == "atanh":
            return math.tanh(z)
        return (1 + math.tanh(z / 2)) / 2 if self.transform == "logit" else z


def scaled(value: float, transform: Transform) -> Scaled:
    """Transform a value. At the edge of its range, where `z` would be infinite, it stays as it is."""
    if transform == "atanh" and abs(value) < 1 - _EDGE:
        return Scaled(transform, math.atanh(value), 1 / (1 - value**2))
    if transform == "logit" and _EDGE < value < 1 - _EDGE:
        return Scaled(transform, math.log(value / (1 - value)), 1 / (value * (1 - value)))
    return Scaled("none", value, 1.0)
