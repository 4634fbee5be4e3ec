from itertools import combinations, product
from unittest.mock import Mock

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import contingency_tables

import agree
from agree.stats.randomization import Design
from agree.stats.two_samples import PseudoValues, TwoSamples
from tests.helpers import long_frame, matrix_frame, simulated


def accuracy_test(only_a, only_b, both=5, **options):
    ratings = {"A": "x" * only_a + "y" * only_b, "B": "y" * only_a + "x" * only_b, "gold": "x" * (only_a + only_b)}
    frame = long_frame({coder: answers + "x" * both for coder, answers in ratings.items()})
    return agree.compare(frame, coders=("A", "B"), reference="gold", measure="accuracy", **options).results[0]


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_accuracy_equals_the_exact_sign_test(alternative):
    row = accuracy_test(3, 9, alternative=alternative)
    assert (row["test"], row.value) == ("exact", pytest.approx(6 / 17))
    assert row["p"] == pytest.approx(stats.binomtest(9, 12, alternative=alternative).pvalue)


def test_statsmodels_tests_accuracy_and_gives_exactly_the_share_of_swaps(monkeypatch):
    mcnemar = Mock(wraps=contingency_tables.mcnemar)
    monkeypatch.setattr(contingency_tables, "mcnemar", mcnemar)
    cases = [(0, 1), (0, 5), (2, 2), (4, 3), (7, 1), (3, 10)]
    for only_a, only_b in cases:
        swaps = product((-1, 1), repeat=only_a + only_b)
        as_extreme = [abs(sum(signs)) >= abs(only_a - only_b) for signs in swaps]
        row = accuracy_test(only_a, only_b)
        assert (row["p"], row["reassignments"]) == (np.mean(as_extreme), len(as_extreme))
    assert mcnemar.call_count >= len(cases)


def test_a_sampled_p_is_near_the_exact_one_and_never_zero():
    assert accuracy_test(15, 25)["p"] == pytest.approx(stats.binomtest(25, 40).pvalue, abs=0.012)
    assert accuracy_test(0, 40, permutations=99)["p"] == 1 / 100


def test_the_normal_limit_above_five_thousand_items():
    row = accuracy_test(400, 450, both=5000, resamples=0)
    assert (row["test"], row["p"]) == ("normal", pytest.approx(stats.binomtest(450, 850).pvalue, abs=0.01))
    assert accuracy_test(2, 8, both=5000, resamples=0)["test"] == "exact"


def test_kappa_equals_scipys_permutation_test():
    gold, first, second = simulated(5, items=8, coders=3, labels=3, skill=0.4)

    def gap(a, b):
        return abs(cohen_kappa_score(gold, b) - cohen_kappa_score(gold, a))

    expected = stats.permutation_test((first, second), gap, permutation_type="samples", alternative="greater")
    frame = matrix_frame([gold, first, second])
    row = agree.compare(frame, coders=("c1", "c2"), reference="c0", measure="cohen_kappa").results[0]
    assert row["p"] == pytest.approx(expected.pvalue)
    assert row["p"] < 1


def studentised(a, b):
    """The statistic as it is defined, on {unit: pseudo-value}."""
    u = [{unit: (x - np.mean([*s.values()])) / (len(s) * (len(s) - 1)) ** 0.5 for unit, x in s.items()} for s in (a, b)]
    error = sum((u[1].get(unit, 0) - u[0].get(unit, 0)) ** 2 for unit in a | b) ** 0.5
    return abs(np.mean([*b.values()]) - np.mean([*a.values()])) / error


@pytest.mark.parametrize(("shared", "only_a", "only_b"), [(0, 4, 6), (7, 0, 0), (4, 2, 3)])
def test_two_rounds_equal_brute_force(shared, only_a, only_b):
    rng = np.random.default_rng(shared)
    pairs, unshared = rng.normal(size=(shared, 2)) + np.array([0, 0.7]), rng.normal(size=only_a + only_b)

    def dealt(swaps, to_a):
        a, b = ({unit: pairs[unit, side ^ swap] for unit, swap in enumerate(swaps)} for side in (0, 1))
        for index, x in enumerate(unshared):
            (a if index in to_a else b)[shared + index] = x
        return a, b

    sides = dealt([0] * shared, range(only_a))
    every = product(product((0, 1), repeat=shared), combinations(range(len(unshared)), only_a))
    expected = np.mean([studentised(*dealt(*way)) >= studentised(*sides) - 1e-9 for way in every])
    samples = TwoSamples(*(PseudoValues(np.array([*side]), np.array([*side.values()])) for side in sides))
    assert samples.test(Design()).p == pytest.approx(expected)
    sampled = [samples.test(Design(100, seed=seed)) for seed in range(40)]
    assert {outcome.method for outcome in sampled} == {"sampled"}
    assert np.mean([outcome.p for outcome in sampled]) == pytest.approx((100 * expected + 1) / 101, abs=0.025)
