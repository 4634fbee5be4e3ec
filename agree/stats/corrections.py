"""Correct a family of tests."""

from collections.abc import Sequence

import numpy as np


def holm(p_values: Sequence[float]) -> list[float]:
    """Written out, as statsmodels runs the garbage collector in each call, and a report has dozens of families."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values, float)[order] * np.arange(len(order), 0, -1))
    return [min(p, 1.0) for p in adjusted.tolist()]
