"""The tests on matched answers, against statsmodels."""

import numpy as np
import pytest
from pytest import approx
from statsmodels.stats.contingency_tables import SquareTable, mcnemar

from agree.stats.matched import mcnemar_p, stuart_maxwell

COUNTS = (0, 1, 2, 3, 7, 8, 40, 1_000, 1_100, 500_000, 503_000)


@pytest.mark.parametrize("first", COUNTS)
def test_mcnemar_equals_statsmodels(first):
    for second in COUNTS:
        expected = mcnemar([[0, first], [second, 0]], exact=True).pvalue
        assert mcnemar_p(first, second) == approx(expected, rel=1e-10, abs=1e-300)


@pytest.mark.parametrize("size", [2, 3, 8, 40])
def test_stuart_maxwell_equals_statsmodels(size):
    table = np.random.default_rng(size).integers(1, 60, (size, size)) / 4
    expected = SquareTable(table, shift_zeros=False).homogeneity()
    assert stuart_maxwell(table) == approx((expected.statistic, expected.df, expected.pvalue))
