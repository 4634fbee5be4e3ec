"""Tests on matched answers: does one side give some answers more often than the other?"""

import numpy as np
from scipy import sparse
from scipy.special import betainc, chdtrc, fdtrc, stdtr

from agree.core.counts import Floats

# With fewer discordant pairs, McNemar's exact test can't reach 0.05.
FEWEST_DISCORDANT = 6


def mcnemar_p(only_first: int, only_second: int) -> float:
    """The exact test. It and Stuart and Maxwell's are written out, as importing statsmodels costs over a second."""
    fewer, more = sorted((only_first, only_second))
    return min(2 * float(betainc(more, fewer + 1, 0.5)), 1.0) if more > fewer + 1 else 1.0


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
    families, family = sparse.csgraph.connected_components(table, directed=False)
    members = (np.flatnonzero(family == own) for own in range(families))
    statistic = sum(_homogeneity(table[np.ix_(own, own)]) for own in members if len(own) > 1) / design_effect
    freedom = len(table) - families
    if not freedom or clusters == 1:
        return statistic, freedom, 1.0
    p = fdtrc(freedom, freedom * (clusters - 1), statistic / freedom) if clusters else chdtrc(freedom, statistic)
    return statistic, freedom, float(p)


def _homogeneity(table: Floats) -> float:
    """The last answer is left out, as the others' margins imply its own."""
    met = table + table.T
    excess, covariance = (table.sum(axis=0) - table.sum(axis=1))[:-1], (np.diag(met.sum(axis=1)) - met)[:-1, :-1]
    return float(excess @ np.linalg.solve(covariance, excess))
