import krippendorff
import numpy as np
import polars as pl
import pytest
from scipy import sparse, stats
from statsmodels.stats.proportion import proportion_confint

import agree
from agree.core.counts import from_rows
from agree.stats import resampling
from agree.stats.intervals import wilson
from tests.helpers import long_frame, matrix_frame, simulated

ALPHA = "krippendorff_alpha"


def alpha(matrix):
    return krippendorff.alpha(matrix, level_of_measurement="nominal")


def headline(frame, **options):
    return agree.score(frame, measure=ALPHA, **options).get(ALPHA)


def jackknife_variance(matrix, group_of):
    without = np.array([alpha(matrix[:, group_of != group]) for group in np.unique(group_of)])
    return (len(without) - 1) * without.var()


@pytest.mark.parametrize(("hits", "trials"), [(0, 10), (3, 12), (40, 40), (81, 263)])
def test_wilson_equals_statsmodels(hits, trials):
    assert wilson(hits / trials, trials) == pytest.approx(proportion_confint(hits, trials, method="wilson"))


@pytest.mark.parametrize("scale", ["nominal", "ordinal"])
def test_bca_is_close_to_scipys(scale):
    matrix = simulated(0, items=60, coders=3)

    def statistic(items):
        return krippendorff.alpha(matrix[:, items], level_of_measurement=scale)

    expected = stats.bootstrap([np.arange(60)], statistic, n_resamples=15_000, rng=0).confidence_interval
    row = headline(matrix_frame(matrix), scale=scale, resamples=20_000)
    assert (row.low, row.high) == pytest.approx(tuple(expected), abs=0.01)
    assert (row["interval"], row.unit, row.n) == ("bca", "item", 60)


@pytest.mark.parametrize(
    ("sizes", "unit", "groups"), [([30, 10, 10, 20, 5, 25], "document", 6), ([70, 30], "block", 10)]
)
def test_documents_and_blocks_use_the_jackknife_with_t(sizes, unit, groups):
    matrix, documents = simulated(1, items=100), np.repeat(np.arange(len(sizes)), sizes)
    frame = matrix_frame(matrix).with_columns(document=pl.Series(np.tile(documents, 4)))
    group_of = documents if unit == "document" else np.arange(100) // 10
    weights = np.bincount(group_of)
    variance = max(jackknife_variance(matrix, group_of), jackknife_variance(matrix, np.arange(100)))
    reach = stats.t.ppf(0.975, 100**2 / (weights @ weights) - 1) * variance**0.5 / (1 - alpha(matrix) ** 2)
    row = headline(frame)
    assert (row.low, row.high) == pytest.approx(np.tanh(np.arctanh(alpha(matrix)) + np.array([-reach, reach])))
    assert (row.unit, row.n, row["items"], "holds_for" in row.extra) == (unit, groups, 100, unit == "block")
    assert headline(frame, resamples=100).unit == "item"


def test_many_items_use_the_jackknife_unless_resamples_are_asked_for():
    study = agree.read(matrix_frame(simulated(2, items=5001, coders=2)))
    quick, forced = headline(study), headline(study, resamples=4000)
    assert (quick["interval"], forced["interval"]) == ("jackknife", "bca")
    assert (quick.low, quick.high) == pytest.approx((forced.low, forced.high), abs=0.002)


def test_perfect_agreement_is_not_certain():
    row = headline(long_frame(dict.fromkeys("AB", "xy" * 10)))
    assert (row.low, row.high) == pytest.approx((1 - proportion_confint(0, 10, method="wilson")[1], 1))
    assert row.verdict == "too early to tell"
    enough = headline(long_frame(dict.fromkeys("AB", "xy" * (10 + (row["more_items"] + 1) // 2))))
    assert enough.verdict == "met"


def test_precision_is_only_as_certain_as_its_own_denominator():
    frame = long_frame({"gold": "x" * 50 + "y" * 50, "A": "x" * 3 + "y" * 97})
    row = agree.score(frame, reference="gold").get("precision", coders=("gold", "A"), label="x")
    assert (row.value, row.verdict) == (1, "too few")
    assert row.low == pytest.approx(proportion_confint(3, 3, method="wilson")[0])


@pytest.mark.parametrize(("target", "verdict"), [(0.3, "met"), (0.5, "too early to tell"), (None, "not met")])
def test_verdicts_follow_the_interval(target, verdict):
    assert headline(matrix_frame(simulated(3, items=200)), target=target).verdict == verdict


def test_the_seed_and_nothing_else_moves_an_interval():
    frame = matrix_frame(simulated(4))
    assert headline(frame) == agree.score(frame).get(ALPHA)
    assert headline(frame, seed=1).low != headline(frame).low


def test_identical_rows_merge_and_others_do_not():
    dense = np.random.default_rng(0).integers(0, 3, (500, 4)) / 3
    counts = from_rows(sparse.csr_array(dense), np.arange(500))
    assert counts.patterns.shape[0] == len(np.unique(dense, axis=0))
    assert (counts.patterns.toarray()[counts.pattern_of] == dense).all()


def test_wide_counts_are_left_out_in_random_groups_with_the_same_variance(monkeypatch):
    rng = np.random.default_rng(0)
    rows = sparse.csr_array((rng.normal(size=3000), (np.arange(3000), rng.integers(50, size=3000))))
    counts, total = from_rows(rows, np.arange(3000)), [lambda sums: sums.sum(axis=-1)]
    [exact] = resampling.jackknife(counts, total, 0)
    monkeypatch.setattr(resampling, "_JACKKNIFE_CELLS", 0)
    [grouped] = resampling.jackknife(counts, total, 0)
    assert (exact.groups, grouped.groups) == (3000, 200)
    assert grouped.variance == pytest.approx(exact.variance, rel=0.25)
