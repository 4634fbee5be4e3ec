"""Cut long documents into stretches, so that a few documents still give an interval enough units.

A document is always scored whole. Each count is then credited to the stretch in which it lies.
"""

import numpy as np
import polars as pl

from agree.core.counts import Ints, edges_of, runs
from agree.core.study import Study
from agree.tasks.common.units import Units, number_units

# Twice the number of blocks that an interval resamples, so that a few unequal documents still give even blocks.
MOST_STRETCHES = 20


def cut(extents: Ints, stretches: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Cut each document evenly. Return for each stretch its document, its number there, its start and its stop."""
    document = np.repeat(np.arange(len(stretches)), stretches)
    number = runs(np.zeros_like(stretches), stretches)
    starts, stops = (-(-edge * extents[document] // stretches[document]) for edge in (number, number + 1))
    return document, number, starts, stops


def number_stretches(
    noun: str, assignments: pl.DataFrame, stretches: Ints, lengths: Ints, study: Study
) -> tuple[Units, Ints]:
    """Return the stretches as units, and each assignment's first unit. `lengths` has how many `noun`s each holds.

    `assignments` has `round`, `document`, `time` and `version`. A stretch is the same unit in another round only if its
    document has the same `version` there, so that a changed text pairs with nothing.
    """
    rows = assignments[np.repeat(np.arange(len(stretches)), stretches)]
    number = pl.Series(runs(np.zeros_like(stretches), stretches)).cast(pl.String).str.zfill(2)
    rows = rows.with_columns(item=pl.format("{} {}", "version", number).cast(pl.Categorical), length=lengths)
    units, unit_of = number_units(noun, rows, study)
    return units, unit_of[edges_of(stretches)[:-1]]
