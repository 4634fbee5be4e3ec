"""Holm's correction for a family of tests."""

from collections.abc import Sequence

import numpy as np


def holm(p_values: Sequence[float]) -> list[float]:
    """Return the adjusted p-values, in the order given."""
    # Written out for the weekly commands: statsmodels takes a second to import, and collects garbage in each call.
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values, float)[order] * np.arange(len(order), 0, -1))
    return [min(p, 1.0) for p in adjusted.tolist()]


def statsmodels_holm(p_values: Sequence[float]) -> list[float]:
    """Return the same as `holm`, from statsmodels. This is for `compare`, which can afford the import."""
    if len(p_values) < 2:
        return list(p_values)
    from statsmodels.stats.multitest import multipletests

    return [float(p) for p in multipletests(p_values, method="holm")[1]]
