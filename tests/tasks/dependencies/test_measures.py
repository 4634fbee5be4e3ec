"""Dependency measures against worked examples, the UD scorer, apted, nltk and scikit-learn."""

import io
from itertools import combinations, pairwise

import numpy as np
import pytest
from apted import APTED
from apted.helpers import Tree
from nltk.metrics.agreement import AnnotationTask
from nltk.parse import DependencyEvaluator, DependencyGraph
from pytest import approx
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support
from udtools import udeval

import agree
from agree.tasks.dependencies.measures import tree_alpha
from tests.tasks.dependencies.helpers import SIDES, conllu, evaluated, random_tree, simulated, tree, value, word

UD_NAMES = {"LAS": "las", "UAS": "uas", "CLAS": "clas", "MLAS": "mlas", "BLEX": "blex", "UPOS": "cpostag_agreement"}


def ud_scores(gold, system):
    scores = udeval.evaluate(*(udeval.load_conllu(io.StringIO(conllu(trees)), "", {}) for trees in (gold, system)))
    return {name: scores[ud_name].f1 for ud_name, name in UD_NAMES.items()}


def test_the_example_of_jurafsky_and_martin(write):
    # "Book me the flight through Houston", whose parse has an LAS of 2/3 and a UAS of 5/6.
    gold = "Book/0/root me/1/iobj the/4/det flight/1/obj through/6/case Houston/4/nmod"
    system = "Book/0/root me/4/nsubj the/4/det flight/1/xcomp through/6/case Houston/4/nmod"
    results = evaluated(write, [gold], [system])
    assert [value(results, name) for name in ("las", "uas")] == approx([2 / 3, 5 / 6])


@pytest.mark.filterwarnings("ignore:The graph doesn")
@pytest.mark.parametrize("seed", range(4))
def test_scores_equal_the_peers(seed, write):
    gold, system = simulated(seed)
    whole, cut = (evaluated(write, gold, system, ignore_subtypes=flag, resamples=0) for flag in (False, True))
    expected = ud_scores(gold, system)
    assert {name: value(cut, name) for name in expected} == approx(expected)
    assert [value(whole, name) for name in ("clas", "mlas", "blex")] == approx(
        [expected[name] for name in ("clas", "mlas", "blex")]
    )
    graphs = [
        [DependencyGraph(conllu([words]), top_relation_label="root") for words in side] for side in (system, gold)
    ]
    assert (value(whole, "las"), value(whole, "uas")) == approx(DependencyEvaluator(*graphs).eval())
    labels = [[entry["deprel"] for words in side for entry in words] for side in (gold, system)]
    assert value(whole, "cohen_kappa") == approx(cohen_kappa_score(*labels))
    names = sorted(set(labels[0]) & set(labels[1]))
    expected = np.array(precision_recall_fscore_support(*labels, labels=names)[:3])
    assert np.array(
        [[value(whole, measure, name) for name in names] for measure in ("precision", "recall", "f1")]
    ) == approx(expected)


def retokenised(rng, text):
    """Random sentences, tokens and multiword tokens over one text."""
    cuts = [0, *np.flatnonzero(rng.random(len(text) - 1) < 0.6) + 1, len(text)]
    trees, forms, tokens = [], [], {}
    for start, stop in pairwise(cuts):
        parts = [text[start:stop]]
        if rng.random() < 0.2:
            parts = rng.choice(list("abAB"), rng.integers(2, 4)).tolist()
            tokens[len(forms)] = (text[start:stop], len(parts))
        forms += parts
        if rng.random() < 0.25 or stop == len(text):
            trees.append(
                [
                    entry | ({"token": tokens[index]} if index in tokens else {})
                    for index, entry in enumerate(random_tree(rng, forms))
                ]
            )
            forms, tokens = [], {}
    return trees


@pytest.mark.parametrize("seed", range(12))
def test_alignment_equals_the_ud_scorer(seed, write):
    rng = np.random.default_rng(seed)
    text = "".join(rng.choice(list("ab"), 600))
    gold, system = retokenised(rng, text), retokenised(rng, text)
    expected = ud_scores(gold, system)
    results = evaluated(
        write, gold, system, align=True, ignore_subtypes=True, resamples=0, list_errors=True, frame_tokens=True
    )
    assert {name: value(results, name) for name in expected} == approx(expected)
    campaign = agree.score(
        ["gold.conllu", "system.conllu"], align=True, ignore_subtypes=True, resamples=0, measure=list(expected)
    )
    assert {name: value(campaign, name) for name in expected} == approx(expected)


@pytest.mark.parametrize(
    "options", [{}, {"exclude": ["DEPREL=det", "HEAD>6"], "shorter_than": 9}, {"exclude": "UPOS=N"}]
)
def test_the_campaign_gives_what_evald_gives(options, write):
    alone = evaluated(write, *simulated(0), resamples=0, **options)
    scored = agree.score(["gold.conllu", "system.conllu"], reference="gold", resamples=0, **options)
    values = {(row.measure, row.label): row.value for row in scored.results if row.coders == SIDES}
    expected = {
        (row.measure, row.label): row.value for row in alone.results if not row.measure.startswith(("dir", "dist"))
    }
    assert {key: values[key] for key in expected} == approx(expected)


def test_errors_are_counted_when_no_examples_are_wanted(write):
    usual, bare = (evaluated(write, *simulated(0), resamples=0, examples=most).tables for most in (None, 0))
    for name in ("relations", "directions", "distances", "tags", "relation_confusions", "frames"):
        assert any(row["examples"] for row in usual[name])
        assert bare[name] == [row | {"examples": []} for row in usual[name]]


def test_all_coders_pool_the_counts_of_their_pairs(write):
    coders = simulated(1, rates=(0.1, 0.2, 0.3))
    files = [
        write(f"{name}.conllu", conllu(trees[:size]))
        for name, trees, size in zip("abc", coders, (30, 20, 10), strict=True)
    ]
    results = agree.score(files, measure="las", resamples=0)
    pairs = [results.get("las", coders=pair) for pair in combinations("abc", 2)]
    assert [row["items"] for row in pairs] == [20, 10, 10]
    assert results.get("las").value == approx(
        sum(row["correct"] for row in pairs) / sum(row["tokens"] for row in pairs)
    )


def as_tree(words, node=0):
    return Tree(
        words[node - 1]["deprel"] if node else "",
        *(as_tree(words, i) for i, entry in enumerate(words, 1) if entry["head"] == node),
    )


@pytest.mark.parametrize("compiled", [False, True])
def test_tree_alpha_equals_nltk_on_apted_distances(compiled, write, monkeypatch):
    monkeypatch.setattr(tree_alpha, "_WORTH_COMPILING", 0 if compiled else 10**9)
    coders = simulated(2, sentences=12, rates=(0.3, 0.3, 0.3))
    coders[2] = coders[2][:7]
    coders[0][0] = tree("a/0/root b/3/obj c/2/det d/3/amod e/0/root")
    coders[1][0] = coders[2][0] = tree("a/0/root b/1/obj c/2/det d/3/amod e/1/cc")
    trees = {
        (coder, item): as_tree(words) for coder, sentences in enumerate(coders) for item, words in enumerate(sentences)
    }
    apart = {
        frozenset(keys): APTED(*map(trees.get, keys)).compute_edit_distance() ** 2 for keys in combinations(trees, 2)
    }
    expected = AnnotationTask([(*key, key) for key in trees], lambda a, b: apart.get(frozenset((a, b)), 0)).alpha()
    row = agree.score(
        [write(f"{n}.conllu", conllu(sentences)) for n, sentences in enumerate(coders)], measure="tree_alpha"
    ).get("tree_alpha")
    assert row.value == approx(expected)
    assert row.low < row.value < row.high
    assert "cycle are dropped from 1" in row["note"]


def test_the_distance_of_zhang_and_shasha_1989(write):
    # Their two trees, f(d(a c(b)) e) and f(c(d(a b)) e), lie 2 apart. A lone x lies 6 from either.
    first, second = "u/4/a v/3/b w/4/c x/6/d y/6/e z/0/f", "u/3/a v/3/b w/4/d x/6/c y/6/e z/0/f"
    files = [write(f"{name}.conllu", conllu([sentence, "x/0/x"])) for name, sentence in (("a", first), ("b", second))]
    observed, expected = 2 * 2**2 / 4, 2 * (2**2 + 4 * 6**2) / 12
    assert agree.score(files, measure="tree_alpha").get("tree_alpha").value == approx(1 - observed / expected)


def test_tree_alpha_samples_chance_past_its_limit(write, monkeypatch):
    files = [
        write(f"{n}.conllu", conllu(sentences))
        for n, sentences in enumerate(simulated(3, sentences=60, rates=(0.2, 0.2), longest=7))
    ]
    exact = agree.score(files, measure="tree_alpha").get("tree_alpha")
    monkeypatch.setattr(tree_alpha, "EXACT_TREES", 50)
    monkeypatch.setattr(tree_alpha, "_SAMPLED_PAIRS", 1_800)
    first, again, other = (agree.score(files, measure="tree_alpha", seed=seed).get("tree_alpha") for seed in (0, 0, 1))
    assert first.value == again.value != other.value
    assert (first.value, first["sampled_pairs"], exact["sampled_pairs"]) == (approx(exact.value, abs=0.01), 1_800, None)
    assert "tree_alpha" not in {row.measure for row in agree.score(files, resamples=0).results}


def test_content_scores_need_universal_relations(write):
    results = evaluated(write, ["a/0/ROOT b/1/subj c/1/conj"], ["a/0/ROOT b/1/dobj c/1/conj"])
    assert "clas" not in {row.measure for row in results.results}


def test_a_coder_without_tags_is_not_said_to_disagree_on_them(write):
    results = evaluated(write, [[word("a", 0, "root", upos="N")]], [[word("a", 0, "root")]])
    assert results.get("cpostag_agreement", coders=SIDES).undefined == "one side leaves that column empty"
