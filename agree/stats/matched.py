"""Tests on matched answers: does one side give some answers more often than the other?"""

from functools import lru_cache

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtrc, fdtrc, stdtr

from agree.counts import Floats

# With fewer discordant pairs, McNemar's exact test can't reach 0.05.
FEWEST_DISCORDANT = 6


@lru_cache(maxsize=4096)
def mcnemar_p(only_first: int, only_second: int) -> float:
    from statsmodels.stats.contingency_tables import mcnemar

    return float(mcnemar([[0, only_first], [only_second, 0]], exact=True).pvalue)


def clustered_p(total: float, squares: float, clusters: int) -> float:
    """Student's t for one side's excess in each cluster, from their sum and the sum of their squares."""
    spread = (squares - total**2 / clusters) * clusters / max(clusters - 1, 1)
    if spread < 1e-9:
        return 2.0 ** (1 - clusters) if total else 1.0
    return float(2 * stdtr(clusters - 1, -abs(total) / spread**0.5))


def stuart_maxwell(table: Floats, design_effect: float = 1.0, clusters: int | None = None) -> tuple[float, int, float]:
    """Chi-squared, its degrees of freedom, and p.

    Answers that are never confused with one another make the usual matrix singular, so each such family is tested on
    its own and the statistics add up. A design effect that was estimated from `clusters` makes it an F-test.
    """
    from statsmodels.stats.contingency_tables import SquareTable

    families, family = connected_components(table, directed=False)
    members = (np.flatnonzero(family == own) for own in range(families))
    tables = [SquareTable(table[np.ix_(own, own)], shift_zeros=False) for own in members if len(own) > 1]
    statistic, freedom = (
        sum(float(own.homogeneity().statistic) for own in tables) / design_effect,
        len(table) - families,
    )
    if not freedom or clusters == 1:
        return statistic, freedom, 1.0
    p = fdtrc(freedom, freedom * (clusters - 1), statistic / freedom) if clusters else chdtrc(freedom, statistic)
    return statistic, freedom, float(p)
