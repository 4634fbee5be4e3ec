"""Segmentation measures against published examples, segeval, nltk and scikit-learn."""

from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
import segeval
from nltk.metrics import segmentation as nltk
from pytest import approx
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from sklearn.metrics import cohen_kappa_score, f1_score, precision_score, recall_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

import agree
from tests.tasks.segments.helpers import (
    by_measure,
    gap_string,
    intervals,
    masses_file,
    masses_of,
    of_masses,
    pair_values,
    simulated_documents,
    simulated_gaps,
    textgrid,
    token_frame,
)


def test_examples_of_fournier_2013():
    # The poem of Figure 2, with a false negative, a near miss and a false positive.
    manual = [2, 3, 6]
    errors = [of_masses(manual, other) for other in ([5, 6], [2, 2, 7], [2, 3, 3, 3])]
    assert [values["boundary_similarity"] for values in errors] == approx([0.5, 0.75, 2 / 3])
    assert [values["segmentation_similarity"] for values in errors] == approx([0.9, 0.95, 0.9])
    assert [1 - values["windowdiff"] for values in errors] == approx([7 / 9] * 3)


def test_stargazer_figures_of_fournier_2013():
    dataset = {
        name: {coder: list(masses) for coder, masses in coders.items()}
        for name, coders in segeval.HEARST_1997_STARGAZER.items()
    }
    results = agree.score(masses_file(dataset), resamples=0)
    assert results.get("boundary_similarity").value == approx(0.5301, abs=5e-5)
    # The paper's 0.4405 counts segments for chance, as segeval did up to 2.0.10. This is 2.0.11's, on boundaries.
    assert results.get("boundary_pi").value == approx(0.46445, abs=5e-6)
    assert results.get("boundary_kappa").value == approx(0.46532, abs=5e-6)


@pytest.mark.parametrize(
    ("first", "second", "measure", "expected"),
    [
        ("000100000010", "000010000100", "windowdiff", 0.3),
        ("000010000100", "100000010000", "windowdiff", 0.8),
        ("1111", "0000", "windowdiff_weighted", 3),
        ("1111", "0000", "pk", 1),
        ("011", "110", "ghd", 2),
        ("1", "0", "ghd", 2),
        ("1000", "0001", "ghd", 3),
        ("10000", "00001", "ghd", 4),
    ],
)
def test_worked_examples_with_a_window_of_three(first, second, measure, expected):
    masses = [masses_of(list(map(int, gaps))) for gaps in (first, second)]
    assert of_masses(*masses, window=3)[measure] == approx(expected)


@pytest.mark.parametrize(
    ("masses", "window"), [([5, 5], 2), ([7, 7], 4), ([9, 9], 4), ([1, 1, 1, 2], 2), ([600, 600], 300)]
)
def test_the_default_window_rounds_half_to_even(masses, window):
    results = agree.score(masses_file({"d": {"a": masses, "b": masses}}), measure="windowdiff")
    row = results.get("windowdiff", coders=("a", "b"))
    assert (row["window"], row["window_range"], row.value) == (window, [window, window], 0)


@pytest.mark.parametrize(("seed", "near_miss", "window"), [(0, 2, None), (1, 3, 1), (2, 5, 4), (3, 1, 7), (4, 9, None)])
def test_pairs_equal_the_peers_in_every_document(seed, near_miss, window):
    rng = np.random.default_rng(seed)
    documents = {}
    while len(documents) < 40:
        gaps = simulated_gaps(rng, int(rng.integers(25, 70)), rate=rng.uniform(0.1, 0.7), noise=rng.uniform(0.2, 1))
        if gaps.any(axis=1).all():
            documents[f"d{len(documents)}"] = dict(zip("ab", map(masses_of, gaps), strict=True))
    results = agree.score(masses_file(documents), by="document", resamples=0, near_miss=near_miss, window=window)
    for name, coders in documents.items():
        estimates = {row.measure: row for row in results.results if row.coders and row.extra.get("document") == name}
        first, second = coders.values()
        size = window or segeval.compute_window_size(first)
        strings = gap_string(first), gap_string(second)
        marks = [list(map(int, gaps)) for gaps in strings]
        units = [set(zip(np.cumsum(masses), masses, strict=True)) for masses in (first, second)]
        same = sum(a == b == 1 for a, b in zip(*marks, strict=True))
        expected = {
            "boundary_similarity": segeval.boundary_similarity(second, first, n_t=near_miss),
            "segmentation_similarity": segeval.segmentation_similarity(second, first, n_t=near_miss),
            "windowdiff": segeval.window_diff(second, first, window_size=size),
            "windowdiff_weighted": nltk.windowdiff(*strings, size, weighted=True),
            "pk": segeval.pk(second, first, window_size=size),
            "ghd": nltk.ghd(*strings),
            "cohen_kappa": cohen_kappa_score(*marks),
            "boundary_precision": precision_score(*marks),
            "boundary_recall": recall_score(*marks),
            "boundary_f1": f1_score(*marks),
            "unit_precision": len(units[0] & units[1]) / len(second),
            "unit_recall": len(units[0] & units[1]) / len(first),
            "left_precision": (same + 1) / len(second),
            "right_recall": (same + 1) / len(first),
        }
        assert {key: estimates[key].value for key in expected} == approx(
            {key: float(value) for key, value in expected.items()}
        )
        assert (estimates["windowdiff"].value, estimates["pk"].value) == approx(
            (nltk.windowdiff(*strings, size), nltk.pk(*strings, size))
        )
        peer_counts = segeval.boundary_statistics(second, first, n_t=near_miss)
        counts = [estimates["boundary_similarity"][key] for key in ("matches", "near_misses", "additions")]
        assert counts == [len(peer_counts[key]) for key in ("matches", "transpositions", "additions")]


def test_ghd_equals_nltk_on_every_pair_of_five_gaps():
    strings = ["".join(gaps) for gaps in product("01", repeat=5)]
    documents = {
        f"{a} {b}": {"a": masses_of(list(map(int, a))), "b": masses_of(list(map(int, b)))}
        for a, b in combinations(strings, 2)
    }
    results = agree.score(masses_file(documents), by="document", resamples=0, measure="ghd").results
    assert [row.value for row in results[1:]] == approx([nltk.ghd(*row["document"].split()) for row in results[1:]])
    assert results[0].value == approx(sum(row.value for row in results[1:]))


@pytest.mark.parametrize("seed", range(4))
def test_all_coders_equal_segeval(seed):
    documents = simulated_documents(seed, documents=1 + 2 * seed, coders=2 + seed)
    dataset = segeval.Dataset(
        {name: {coder: tuple(masses) for coder, masses in coders.items()} for name, coders in documents.items()}
    )
    results = agree.score(masses_file(documents), resamples=0)
    peers = {
        "boundary_similarity": segeval.actual_agreement_linear,
        "boundary_pi": segeval.fleiss_pi_linear,
        "boundary_kappa": segeval.fleiss_kappa_linear,
    }
    assert [results.get(name).value for name in peers] == approx([float(peer(dataset)) for peer in peers.values()])


@pytest.mark.parametrize(("seed", "near_miss", "several"), [(0, 2, False), (1, 4, False), (2, 2, True), (3, 3, True)])
def test_boundary_types_equal_segeval(seed, near_miss, several):
    rng = np.random.default_rng(seed)

    def gap(types):
        return frozenset(rng.choice(types, rng.integers(1, 3) if several else 1).tolist() if rng.random() < 0.6 else ())

    documents = {}
    for number in range(40):
        types = rng.choice([1, 2, 3, 5], rng.integers(1, 5), replace=False)
        documents[f"d{number}"] = [tuple(gap(types) for _ in range(15)) for _ in "ab"]
    frame = pl.concat(
        token_frame(
            {
                coder: [";".join(map(str, types)) or 0 for types in (*gaps, ())]
                for coder, gaps in zip("ab", sides, strict=True)
            }
        ).with_columns(document=pl.lit(name))
        for name, sides in documents.items()
    )
    measures = ["boundary_similarity", "segmentation_similarity"]
    results = agree.score(
        frame,
        task="segments",
        wide="c_{coder}",
        separator=";",
        near_miss=near_miss,
        by="document",
        measure=measures,
        resamples=0,
    )
    for name, sides in documents.items():
        options = {"boundary_format": segeval.BoundaryFormat.sets, "n_t": near_miss}
        similarity, on_gaps = (results.get(measure, coders=("a", "b"), document=name) for measure in measures)
        peer_counts = segeval.boundary_statistics(*sides, **options)
        assert similarity.value == approx(float(segeval.boundary_similarity(*sides, **options)))
        assert similarity["substitutions"] == len(peer_counts["substitutions"])
        # segeval divides by the number of types twice.
        assert 1 - on_gaps.value == approx(
            (1 - float(segeval.segmentation_similarity(*sides, **options))) * len(peer_counts["boundary_types"])
        )


@pytest.mark.parametrize("seed", range(5))
def test_a_tolerance_gives_the_largest_matching(seed, write):
    rng = np.random.default_rng(seed)
    times = [np.r_[0, np.sort(rng.choice(np.arange(1, 600), 40, replace=False)), 600] for _ in "ab"]
    for coder, edges in zip("ab", times, strict=True):
        write(f"{coder}.txt", "".join(f"{time / 10}\tx\n" for time in edges))
    values = pair_values(["a.txt", "b.txt"], tolerance=0.8)
    close = np.abs(np.subtract.outer(*times)) <= 8

    def largest(allowed):
        return (maximum_bipartite_matching(csr_array(allowed)) >= 0).sum()

    assert values["boundary_f1"] == approx(largest(close[1:-1, 1:-1]) / 40)
    assert values["unit_f1"] == approx(largest(close[:-1, :-1] & close[1:, 1:]) / 41)
    frames = ["".join("1" if frame in 2 * edges[1:-1] else "0" for frame in range(1200)) for edges in times]
    assert values["windowdiff"] == approx(nltk.windowdiff(*frames, round(1200 / 41 / 2)))
    assert values["boundary_similarity"] == approx(
        float(segeval.boundary_similarity(*(masses_of(list(map(int, gaps))) for gaps in frames), n_t=17))
    )


def test_windowdiff_in_time_equals_nltk_on_frames(write):
    words = intervals([0, 0.2, 1.0, 1.1, 1.5, 3.0, 3.25], "abcdef")
    write("a.TextGrid", textgrid({"words": words, "units": intervals([0, 1.0, 3.0, 3.25], "uuu")}, 3.25))
    write("b.TextGrid", textgrid({"words": words, "units": intervals([0, 1.1, 1.5, 3.25], "uuu")}, 3.25))
    values = pair_values(["a.TextGrid", "b.TextGrid"], base_tier="words")
    frames = ["".join("1" if frame in ends else "0" for frame in range(65)) for ends in ((20, 60), (22, 30))]
    assert values["windowdiff_time"] == approx(nltk.windowdiff(*frames, 11))
    assert values["windowdiff_time_weighted"] == approx(nltk.windowdiff(*frames, 11, weighted=True))
    assert values["windowdiff"] == approx(nltk.windowdiff("01001", "00110", 2))


@pytest.mark.parametrize("seed", range(3))
def test_labels_equal_the_peers_on_positions(seed):
    rng = np.random.default_rng(seed)
    rows, covered = [], {}
    for coder, gaps in zip("abc", simulated_gaps(rng, 200, 3), strict=True):
        masses = masses_of(gaps)
        labels, ends = rng.choice(list("xyz"), len(masses)), np.cumsum(masses)
        rows += [
            (coder, int(end - mass), int(end), str(label))
            for end, mass, label in zip(ends, masses, labels, strict=True)
        ]
        covered[coder] = np.repeat(labels, masses)
    frame = pl.DataFrame(rows, ["coder", "start", "end", "label"], orient="row")
    among, against = (agree.score(frame, task="segments", resamples=0, reference=name) for name in (None, "a"))
    for label in "xyz":
        given = np.array([labels == label for labels in covered.values()])
        assert among.get("fleiss_kappa", label=label).value == approx(fleiss_kappa(aggregate_raters(given.T)[0]))
        estimates = by_measure(against, label=label)
        for name, peer in {"precision": precision_score, "recall": recall_score, "f1": f1_score}.items():
            assert estimates[name].value == approx(peer(given[0], given[1]))
        units = [{row[1:] for row in rows if (row[0], row[3]) == (coder, label)} for coder in "ab"]
        assert estimates["unit_f1"].value == approx(2 * len(units[0] & units[1]) / sum(map(len, units)))
    assert sum(row["count"] for row in among.tables["confusions"] if row["kind"] == "all") == 3 * 200


def test_edges_differ_only_around_pauses(write):
    write("a.txt", "0.0\t1.0\tx\n2.0\t3.0\tx\n4.0\t5.0\tx\n")
    write("b.txt", "0.0\t1.5\tx\n2.0\t3.5\tx\n4.0\t5.0\tx\n")
    values = pair_values(["a.txt", "b.txt"])
    assert [values[f"{kind}_f1"] for kind in ("left", "right", "boundary", "unit")] == approx([1, 1 / 3, 1 / 2, 1 / 5])


def test_undefined_values_have_reasons():
    rows = by_measure(agree.score(masses_file({"d": {"a": [2], "b": [2]}})))
    undefined = {name for name, row in rows.items() if row.value is None}
    assert {"boundary_similarity", "boundary_f1", "cohen_kappa", "windowdiff", "pk"} <= undefined
    assert all(rows[name].undefined for name in undefined)
    assert (rows["unit_f1"].value, rows["ghd"].value, rows["segmentation_similarity"].value) == (1, 0, 1)
    apart = agree.score(masses_file({"d": {"a": [2, 2]}, "e": {"b": [1]}}))
    assert {row.undefined for row in apart.results} == {
        "the two share no document",
        "no document was annotated by two coders",
    }


def test_the_shuffled_baseline_is_what_independent_coders_score():
    gaps = np.random.default_rng(0).random((2, 20_000)) < 0.2
    row = agree.score(masses_file({"d": dict(zip("ab", map(masses_of, gaps), strict=True))}), resamples=0).get(
        "boundary_pi"
    )
    assert row.value == approx(0.17, abs=0.015)
    assert row["shuffled"] == approx(row.value, abs=0.015)


def test_a_document_of_a_billion_positions_takes_no_memory():
    values = of_masses([5 * 10**8] * 2, [5 * 10**8 + 1, 5 * 10**8 - 1])
    assert (values["boundary_similarity"], values["ghd"], values["windowdiff"]) == approx((0.5, 1, 2 / 7.5e8))
