"""What a measure is: counts per unit, and a value from their sum."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, Literal, Protocol, TypeVar

import numpy as np

from agree.core.counts import Counts, Floats, Transform
from agree.core.notices import Note


class _Keeping(Protocol):
    @property
    def found(self) -> dict[object, Any]: ...


Data = TypeVar("Data")
Found = TypeVar("Found")
Kept = TypeVar("Kept", bound=_Keeping)
# `pooled` is for a report that sets measures side by side, each over all pairs at once.
Scope = Literal["all", "label", "pair", "pair_label", "reference", "reference_label", "pooled"]

CHANCE_CORRECTED_TARGET = 0.8
LOWER_BAR = 0.667
# The weights of the reference's and the coder's counts in each denominator.
RATIOS = {"f1": ("F1", (0.5, 0.5)), "precision": ("precision", (0.0, 1.0)), "recall": ("recall", (1.0, 0.0))}
# Sums of floats leave a residue where the exact result is zero.
_ZERO = 1e-11


@dataclass(frozen=True)
class Evidence:
    """How much the data can show. An interval is widened when this is little."""

    # Units that bear on the measure: for a label, those on which it was used (or wasn't, if fewer).
    support: int
    # Units that show disagreement.
    disputed: int
    # Chances to disagree: units × expected disagreement, or a share's own denominator.
    trials: float
    # False when resampling these data would mislead. The measure's note then says why.
    resamplable: bool = True
    # The worst value that the data allow, for a measure that is not a share.
    scale: float = 1.0


@dataclass(frozen=True)
class Measure(Generic[Data]):
    name: str
    title: str
    citation: str
    counts: Callable[[Data], Counts]
    # Vectorised over the leading axes of the sums; NaN where undefined. It may use the data only for
    # the layout of the columns and the label scheme.
    value: Callable[[Floats, Data], Floats]
    evidence: Callable[[Data], Evidence]
    # Why the value is NaN although there are units.
    undefined: str
    chance_corrected: bool = True
    bounds: tuple[float, float] = (-1.0, 1.0)
    higher_is_better: bool = True
    # Which form this is, when one name covers several.
    form: str | None = None
    # Why there are no units, when it isn't that the coders share none.
    no_units: Callable[[Data], str | None] | None = None
    # What a reader must know about this value, such as units that it left out.
    note: Callable[[Data], Note | str | None] | None = None
    # Side figures, such as the window or a baseline: a record whose fields become further keys of the result.
    details: Callable[[Data], object] | None = None
    # Whether `--target` applies although the measure has no target of its own.
    takes_target: bool = False
    # Computed only when `--measure` names it.
    costly: bool = False
    # What it worked out on the way, such as an alignment: a record whose fields are tables.
    tables: Callable[[Data], object] | None = None

    @property
    def transform(self) -> Transform:
        if self.chance_corrected:
            return "atanh"
        return "logit" if self.bounds == (0, 1) else "none"

    def target(self, given: float | None) -> float | None:
        if self.chance_corrected:
            return given or CHANCE_CORRECTED_TARGET
        return given if self.takes_target else None


def share(
    name: str,
    title: str,
    citation: str,
    counts: Callable[[Data], Counts],
    value: Callable[[Floats, Data], Floats],
    evidence: Callable[[Data], Evidence],
    undefined: str,
) -> Measure[Data]:
    """A measure from 0 to 1 with no chance model."""
    return Measure(name, title, citation, counts, value, evidence, undefined, False, (0.0, 1.0))


def divide(numerator: Floats, denominator: Floats | float) -> Floats:
    """NaN unless the denominator is positive."""
    return numerator / np.where(np.asarray(denominator) > _ZERO, denominator, np.nan)


def beyond_chance(observed: Floats, expected: Floats | float) -> Floats:
    return divide(observed - expected, 1 - expected)


def ratio(sums: Floats, weights: tuple[float, float]) -> Floats:
    """From the columns: right on each side, then all of each side."""
    return divide(sums[..., :2] @ np.array(weights), sums[..., 2:4] @ np.array(weights))


def ratio_evidence(total: Floats, weights: tuple[float, float], depth: float) -> Evidence:
    """From the sums that `ratio` takes, where each thing is counted in `depth` pairs of coders."""
    counted = float(total[2:4] @ np.array(weights)) / depth
    # One thing that only one side has counts a half, and is still something.
    return Evidence(max(round(counted), int(counted > 0)), round(counted - total[0] / depth), counted)


def once(work: Callable[[Kept], Found]) -> Callable[[Kept], Found]:
    """Keep what a measure works out about a view, as its counts, evidence and details all need it."""

    @wraps(work)
    def kept(view: Kept) -> Found:
        if work not in view.found:
            view.found[work] = work(view)
        found: Found = view.found[work]
        return found

    return kept
