"""How a task lists its measures, and the short way to write one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from agree.core.counts import Counts, Floats, Ints, from_columns
from agree.core.measure import Data, Evidence, Measure, Scope, divide, share

# Verdicts rest on the first of each list, which for "all" is the headline. A scope that is left out has no measures.
MeasuresByScope = Mapping[Scope, Sequence[Measure[Any]]]
# For each comparison of two coders on a unit: that unit, their agreements, and their chances to agree.
Shares = tuple[Ints, Floats | Ints, Floats | Ints]


def proportion(
    name: str, title: str, citation: str, undefined: str
) -> Callable[[Callable[[Data], Shares]], Measure[Data]]:
    """Make a measure, the sum of agreements over the sum of chances to agree, from the function that counts both.

    `undefined` says why there can be no chance to agree. A measure of any other form is written as a `Measure`.
    """

    def measure(count: Callable[[Data], Shares]) -> Measure[Data]:
        def counts(view: Data) -> Counts:
            unit, *columns = count(view)
            units, row = np.unique(unit, return_inverse=True)
            return from_columns(units, *(np.bincount(row, column, len(units)) for column in columns))

        def value(sums: Floats, _: Data) -> Floats:
            return divide(sums[..., 0], sums[..., 1])

        def evidence(view: Data) -> Evidence:
            unit, agreements, chances = count(view)
            # More pairs of coders on one unit add little evidence, so count as if each unit had one pair.
            pairs_per_unit = len(unit) / len(np.unique(unit)) if len(unit) else 1
            trials = float(chances.sum()) / pairs_per_unit
            return Evidence(int(np.ceil(trials)), round(trials - float(agreements.sum()) / pairs_per_unit), trials)

        return share(name, title, citation, counts, value, evidence, undefined)

    return measure
