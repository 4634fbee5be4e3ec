import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

import agree
from agree import AgreeError
from tests.helpers import long_frame, matrix_frame, simulated

ALPHA = "krippendorff_alpha"


def two_rounds(first, second, shift=1000):
    later = matrix_frame(second, round="2").with_columns(pl.col("item") + shift)
    return pl.concat([matrix_frame(first, round="1"), later])


def change(frame, **options):
    return agree.compare(frame, rounds=(1, 2), measure=ALPHA, **options).get(ALPHA)


def test_without_a_reference_coders_are_compared_against_the_others_on_shared_items():
    matrix = simulated(0)
    matrix[0, :10] = np.nan
    others = matrix[2:, 10:].ravel()
    kappas = [cohen_kappa_score(others, np.tile(matrix[coder, 10:], 2)) for coder in (1, 0)]
    row = agree.compare(matrix_frame(matrix), coders=("c1", "c0")).get("cohen_kappa", coders=("c1", "c0"))
    assert (row.value, row.n, row["between"]) == (pytest.approx(kappas[1] - kappas[0]), 30, ["c1", "c0"])
    assert row.low < row.value < row.high


def test_two_coders_alone_cannot_be_compared():
    row = agree.compare(long_frame({"A": "abab", "B": "abba"}), coders=("A", "B")).results[0]
    assert (row.value, row["p"]) == (None, None)
    assert "third coder" in row.undefined


def test_identical_coders_have_p_one_and_an_interval_that_is_not_a_point():
    frame = long_frame({"A": "abab", "B": "abab", "gold": "abba"})
    row = agree.compare(frame, coders=("A", "B"), reference="gold").results[0]
    assert (row.value, row["p"]) == (0, 1)
    assert row.low < 0 < row.high


def test_whole_documents_are_swapped():
    frame = long_frame({"A": "x" * 50, "B": "y" * 50, "gold": "x" * 50}).with_columns(document=pl.col("item") % 5)
    results = agree.compare(frame, coders=("A", "B"), reference="gold", measure="accuracy")
    assert (results.results[0]["p"], results.results[0].unit) == (2 / 32, "document")
    assert "no difference can reach" in results.warnings[-1]


def test_an_item_annotated_in_two_rounds_is_swapped_as_one():
    frame = pl.concat(long_frame({"A": "xxxx", "B": "yyyy", "gold": "xxxx"}, round=name) for name in "12")
    options = {"coders": ("A", "B"), "reference": "gold", "measure": "accuracy"}
    assert agree.compare(frame, **options).results[0]["p"] == 2 / 2**4
    assert agree.compare(frame, item_scope="round", **options).results[0]["p"] == 2 / 2**8


def test_a_real_change_is_found_in_its_direction():
    frame = two_rounds(simulated(0, items=150, skill=0.6), simulated(1, items=150, skill=0.9))
    row, scores = change(frame), agree.score(frame, resamples=0)
    assert row.value == pytest.approx(scores.get(ALPHA, round="2").value - scores.get(ALPHA, round="1").value)
    assert (row.verdict, row["p"], row["shared"], row.kind) == ("higher", 1 / 10_001, 0, "test")
    assert 0 < row.low < row.value < row.high
    assert change(frame, alternative="less")["p"] == 1


def test_shared_items_make_a_change_more_certain():
    first = simulated(2, items=200)
    second = first.copy()
    second[:, :25] = second[0, :25]
    paired, apart = change(two_rounds(first, second, 0)), change(two_rounds(first, second))
    assert (paired["shared"], paired.n, apart.n) == (200, 200, 400)
    assert paired["p"] < 0.01 < 0.05 < apart["p"]
    assert paired.high - paired.low < (apart.high - apart.low) / 2


@pytest.mark.parametrize(("per_document", "unit"), [(10, "document"), (100, "block")])
def test_rounds_with_documents(per_document, unit):
    frame = two_rounds(simulated(0, items=99, skill=0.5), simulated(1, items=99, skill=0.9))
    row = change(frame.with_columns(document=pl.col("item") // per_document))
    assert (row.unit, row.n, row.verdict) == (unit, 20, "higher")


def test_a_perfect_round_gives_an_interval_and_no_test():
    row = change(two_rounds(simulated(0), simulated(1, skill=1)))
    assert (row["p"], row.verdict) == (None, None)
    assert row.low > 0
    assert "perfect" in row["note"]


def test_changed_coders_and_label_mix_are_said():
    first, second = simulated(0, items=100), np.minimum(simulated(1, items=100, coders=3), 2)
    results = agree.compare(two_rounds(first, second), rounds=(1, 2), measure=ALPHA)
    assert results.get(ALPHA)["common_coders"]["value"] == pytest.approx(change(two_rounds(first[:3], second)).value)
    assert "“c3” left" in results.warnings[0]
    assert "label mix changed" in results.warnings[-1]


def test_holm_corrects_across_questions():
    frame = two_rounds(simulated(0, skill=0.6), simulated(1, skill=0.8))
    frame = frame.with_columns(other=pl.col("label").shuffle(0))
    results = agree.compare(frame, rounds=(1, 2), measure=ALPHA, label_col=["label", "other"])
    low, high = sorted((results.get(ALPHA, question=name) for name in ("label", "other")), key=lambda row: row["p"])
    assert low["p_adjusted"] == pytest.approx(2 * low["p"])
    assert high["p_adjusted"] == pytest.approx(max(high["p"], 2 * low["p"]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either --coders"),
        ({"coders": ("c0", "c0")}, "two different"),
        ({"coders": ("c0", "Z")}, "no coder 'Z'.*'c3'"),
        ({"coders": ("c0", "c1"), "reference": "c0"}, "is the reference"),
        ({"rounds": (1, 3)}, "no round '3'"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(AgreeError, match=message):
        agree.compare(matrix_frame(simulated(0)), **options)


def test_a_round_that_extends_an_earlier_one_keeps_its_ten_blocks():
    frame = two_rounds(simulated(0, items=100, skill=0.5), simulated(1, items=1000, skill=0.9), shift=0)
    row = change(frame.with_columns(document=pl.lit("d")))
    assert (row["shared"], row.verdict) == (10, "higher")


def test_five_shared_documents_are_too_few_to_say_that_nothing_changed():
    frame = two_rounds(simulated(0, items=100, skill=0.5), simulated(1, items=100, skill=0.95), shift=0)
    row = change(frame.with_columns(document=pl.col("item") % 5))
    assert (row["p"], row.verdict) == (2 / 32, "too few")
