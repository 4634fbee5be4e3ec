"""Every measure against an independent implementation, on seeded random data."""

from itertools import combinations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from nltk.metrics import AnnotationTask, masi_distance
from sklearn import metrics
from statsmodels.formula.api import ols
from statsmodels.stats import inter_rater
from statsmodels.stats.anova import anova_lm

import agree
from tests.helpers import long_frame, matrix_frame, simulated

pytestmark = pytest.mark.parametrize("seed", range(4))


def scorer(frame, **options):
    results = agree.score(frame, resamples=0, **options)
    return lambda measure, **keys: pytest.approx(results.get(measure, **keys).value, abs=1e-9)


@pytest.mark.parametrize("scale", ["nominal", "ordinal", "interval", "ratio"])
def test_alpha(seed, scale):
    matrix = (simulated(seed, labels=6, gaps=0.4) - 1) ** 2
    expected = krippendorff.alpha(matrix, level_of_measurement=scale)
    assert expected == scorer(matrix_frame(matrix), scale=scale)("krippendorff_alpha")


def test_interval_alpha_of_measurements_far_from_zero(seed):
    matrix = np.round(simulated(seed, items=70) + np.random.default_rng(seed).random((4, 70)), 3)
    expected = krippendorff.alpha(matrix, level_of_measurement="interval")
    results = agree.score(matrix_frame(matrix + 1e8), scale="interval", resamples=0)
    assert results.get("krippendorff_alpha").value == pytest.approx(expected, abs=1e-7)
    assert not [row for row in results.results if row.label or row.measure == "fleiss_kappa"]


def test_alpha_with_masi(seed):
    rng = np.random.default_rng(seed)
    sets = {c: [sorted(set(rng.choice(list("wxyz"), rng.integers(1, 4)).tolist())) for _ in range(25)] for c in "ABC"}
    triples = [(coder, item, frozenset(members)) for coder in sets for item, members in enumerate(sets[coder])]
    ours = scorer(long_frame(sets), scale="set")
    assert AnnotationTask(triples, distance=masi_distance).alpha() == ours("krippendorff_alpha")
    holds_x = [["x" in members for members in sets[coder]] for coder in sets]
    assert krippendorff.alpha(np.array(holds_x, int), level_of_measurement="nominal") == ours(
        "krippendorff_alpha", label="x"
    )


def test_coefficients_of_complete_data(seed):
    matrix = simulated(seed)
    ours = scorer(matrix_frame(matrix))
    task = AnnotationTask([(c, i, x) for (c, i), x in np.ndenumerate(matrix)])
    table = inter_rater.aggregate_raters(matrix.T)[0]
    assert task.avg_Ao() == ours("agreement")
    assert task.multi_kappa() == ours("conger_kappa")
    assert task.kappa() == ours("light_kappa")
    assert inter_rater.fleiss_kappa(table) == ours("fleiss_kappa")
    assert inter_rater.fleiss_kappa(table, "randolph") == ours("bennett_s")
    assert inter_rater.fleiss_kappa(inter_rater.aggregate_raters(matrix.T == 2)[0]) == ours("fleiss_kappa", label="2")
    pooled = [np.concatenate(side) == 2 for side in zip(*combinations(matrix, 2), strict=True)]
    assert metrics.f1_score(*pooled) == ours("specific_agreement", label="2")


def test_gwets_forms_with_gaps_against_their_definitions(seed):
    matrix, scale = simulated(seed, gaps=0.45), np.arange(1, 7)
    ours = scorer(matrix_frame(matrix), scale="ordinal", labels=scale.tolist())
    items = [column[~np.isnan(column)] for column in matrix.T if not np.isnan(column).all()]
    shares = np.mean([[np.mean(item == k) for k in scale] for item in items], axis=0)
    by_coder = [np.array([np.mean(row[~np.isnan(row)] == k) for k in scale]) for row in matrix]

    def corrected(weight, chance):
        observed = np.mean([np.mean([weight(a, b) for a, b in combinations(x, 2)]) for x in items if len(x) > 1])
        return (observed - chance) / (1 - chance)

    def quadratic(a, b):
        return 1 - ((a - b) / 5) ** 2

    gwet = shares @ (1 - shares) / 5
    assert corrected(np.equal, gwet) == ours("gwet_ac1")
    assert corrected(quadratic, gwet * quadratic(scale[:, None], scale).sum() / 6) == ours("gwet_ac2")
    assert corrected(np.equal, shares @ shares) == ours("fleiss_kappa")
    assert corrected(np.equal, np.mean([a @ b for a, b in combinations(by_coder, 2)])) == ours("conger_kappa")
    assert corrected(np.equal, 1 / 6) == ours("bennett_s")


def test_pairs_use_what_both_rated(seed):
    matrix = simulated(seed, labels=5, gaps=0.3)
    matrix[matrix == 4] = 7
    ours = scorer(matrix_frame(matrix), scale="ordinal")
    kappas = []
    for a, b in combinations(range(4), 2):
        first, second = matrix[[a, b]][:, ~np.isnan(matrix[[a, b]]).any(axis=0)]
        pair = (f"c{a}", f"c{b}")
        for suffix, weights in (("", None), ("_linear", "linear"), ("_quadratic", "quadratic")):
            expected = metrics.cohen_kappa_score(first, second, labels=range(1, 8), weights=weights)
            assert expected == ours(f"cohen_kappa{suffix}", coders=pair)
        task = AnnotationTask([(c, i, x) for (c, i), x in np.ndenumerate([first, second])])
        assert task.pi() == ours("scott_pi", coders=pair)
        kappas.append(metrics.cohen_kappa_score(first, second))
    assert np.mean(kappas) == ours("light_kappa")


def test_against_a_reference(seed):
    matrix = simulated(seed)
    ours, pair = scorer(matrix_frame(matrix), reference="c3"), ("c3", "c0")
    assert metrics.accuracy_score(matrix[3], matrix[0]) == ours("accuracy", coders=pair)
    scores = metrics.precision_recall_fscore_support(matrix[3], matrix[0])
    for measure, by_label in zip(("precision", "recall", "f1"), scores, strict=False):
        assert list(by_label) == [ours(measure, coders=pair, label=label) for label in "1234"]
    assert krippendorff.alpha(matrix[:3], level_of_measurement="nominal") == ours("krippendorff_alpha")


def test_iccs_against_an_analysis_of_variance(seed):
    matrix = simulated(seed, labels=7, gaps=0.1) + np.arange(4)[:, None]
    ours = scorer(matrix_frame(matrix), scale="interval")

    def mean_squares(ratings, formula):
        return anova_lm(ols(formula, pd.DataFrame(matrix_frame(ratings).to_dict(as_series=False))).fit())[
            "mean_sq"
        ].tolist()

    complete = matrix[:, ~np.isnan(matrix).any(axis=0)]
    items, coders, error = mean_squares(complete, "label ~ C(item) + C(coder)")
    bias = (coders - error) / complete.shape[1]
    assert (items - error) / (items + 3 * error) == ours("icc_c_1")
    assert (items - error) / (items + 3 * error + 4 * bias) == ours("icc_a_1")
    assert (items - error) / items == ours("icc_c_k")
    assert (items - error) / (items + bias) == ours("icc_a_k")
    paired = matrix[:, (~np.isnan(matrix)).sum(axis=0) > 1]
    sizes = (~np.isnan(paired)).sum(axis=0)
    between, within = mean_squares(paired, "label ~ C(item)")
    size = (sizes.sum() - sizes @ sizes / sizes.sum()) / (len(sizes) - 1)
    assert (between - within) / (between + (size - 1) * within) == ours("icc_1_1")
    assert (between - within) / between == ours("icc_1_k")
