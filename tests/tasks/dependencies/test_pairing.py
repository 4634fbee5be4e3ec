"""Which sentences are compared, when coders' files don't hold quite the same ones."""

from itertools import permutations

import numpy as np
import pytest
from pytest import approx

import agree
from tests.tasks.dependencies.helpers import conllu, simulated


def flat(text, relation="dep"):
    first, *others = text.split()
    return " ".join([f"{first}/0/root", *(f"{form}/1/{relation}" for form in others)])


def files(write, **coders):
    return [
        write(f"{name}.conllu", trees if isinstance(trees, str) else conllu(trees)) for name, trees in coders.items()
    ]


def left_out(results):
    return sorted(tuple(row["words"]) for row in results.tables["left_out"])


HELLO, CAT, DOG, YES = map(flat, ["Hello there .", "the cat sat .", "the dog sat .", "Yes sir ."])


def test_a_split_and_a_merge_leave_the_sentences_between_them_paired(write):
    (middle,) = simulated(1, 50, rates=[0])
    a = [flat("a b c d"), *middle, flat("e f"), flat("g h")]
    b = [flat("a b"), flat("c d"), *middle, flat("e f g h")]
    source = files(write, a=a, b=b)
    results = agree.score(source, resamples=0)
    assert (results.get("las").value, results.get("las")["items"]) == (1, 50)
    assert agree.score(source, measure="tree_alpha", resamples=0).get("tree_alpha").value > 0.99
    assert left_out(results) == [(2, 4), (2, 4), (4, 2), (4, 2)]


def test_a_sentence_keeps_its_partner_when_the_breaks_around_it_move(write):
    a, b = [flat("a b c d"), CAT, flat("e"), flat("f")], [flat("a b"), flat("c d"), CAT, flat("e f")]
    results = agree.score(files(write, a=[HELLO, *a], b=[HELLO, *b]), resamples=0)
    assert (results.get("las")["items"], len(left_out(results))) == (2, 4)


@pytest.mark.parametrize("names", list(permutations("abc")))
def test_a_coder_with_both_versions_of_a_sentence_pairs_with_each(names, write):
    source = files(write, **dict(zip(names, [[HELLO, CAT], [HELLO, DOG], [HELLO, CAT, DOG]], strict=True)))
    results = agree.score(source, resamples=0)
    assert results.get("las")["tokens"] == 3 * 3 + 2 * 4
    assert left_out(results) == [(4, 4)]


def test_a_repeated_sentence_goes_by_its_neighbours(write):
    again = flat("Yes sir .", "other")
    row = agree.score(files(write, a=[HELLO, YES, CAT, again], b=[HELLO, CAT, again])).get("las")
    assert (row.value, row["items"]) == (1, 3)


@pytest.mark.parametrize(
    ("first", "second"), [("can't go", "can not go"), ("du", "de le"), ("We saw it", "Wee sav it")]
)
def test_unlike_sentences_between_the_same_neighbours_are_listed(first, second, write):
    results = agree.score(files(write, a=[HELLO, flat(first), CAT], b=[HELLO, flat(second), CAT]), resamples=0)
    assert left_out(results) == [(len(first.split()), len(second.split()))]
    assert "b.conllu, line 5" in results.warnings[0]


def test_coders_own_shares_of_a_batch_are_not_listed(write):
    results = agree.score(files(write, a=[HELLO, flat("a b"), flat("c d")], b=[HELLO, flat("e f"), flat("g h")]))
    assert results.tables["left_out"] == []


def test_align_needs_no_shared_sentence(write):
    source = files(write, a=[flat("ab"), flat("cd ef")], b=[flat("ab c d ef")])
    assert agree.score(source, align=True, measure="las").get("las").value == approx(2 * 1 / 7)


@pytest.mark.parametrize("seed", range(10))
def test_pairs_share_the_sentences_that_both_kept_in_any_order(seed, write):
    rng = np.random.default_rng(seed)
    pool = [flat(f"w{number} x{number}") for number in range(6)]
    chosen = {name: rng.integers(6, size=rng.integers(1, 12)) for name in "abc"}
    results = agree.score(
        files(write, **{name: [pool[n] for n in numbers] for name, numbers in chosen.items()}), resamples=0
    )
    shared = np.minimum(*(np.bincount(chosen[name], minlength=6) for name in "ab")).sum()
    assert results.get("las", coders="ab")["items"] == shared


@pytest.mark.parametrize("option", [{"exclude": "DEPREL=x"}, {"shorter_than": 4}])
def test_all_coders_scores_ignore_their_names(option, write):
    one = [flat("a b c", "x"), flat("d e f", "z"), flat("g h i"), flat("j k")]
    other = [flat("a b c", "y"), flat("d e f", "z"), "g/0/root h/1/p i/2/q j/3/r", flat("j k")]
    values = [
        [row.value for row in agree.score(files(write, a=a, b=b), measure=["las", "tree_alpha"], **option).results[:2]]
        for a, b in ((one, other), (other, one))
    ]
    assert values[0] == approx(values[1])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {1: ["# newdoc id = d2"]}),
        ({0: ["# newdoc id = d1"], 1: ["# newdoc id = d2"]}, {1: ["# newdoc id = d2"]}),
        ({0: ["# newdoc id = A"]}, {0: ["# newdoc"]}),
    ],
)
def test_sentences_without_a_named_document_take_the_other_files(first, second, write):
    source = files(write, a=conllu([HELLO, CAT], first), b=conllu([HELLO, CAT], second))
    assert agree.score(source, resamples=0).get("las")["items"] == 2


def test_numbered_documents_pair_when_one_is_missing(write):
    starts = {number: ["# newdoc"] for number in range(3)}
    source = files(write, a=conllu([HELLO, CAT, YES], starts), b=conllu([CAT, YES], starts))
    assert agree.score(source, resamples=0).get("las")["items"] == 2


def test_a_sentence_that_opens_every_document_is_stored_under_each(write):
    documents = {"d1": [YES, HELLO], "d2": [YES, CAT], "d3": [YES, DOG]}
    for name, trees in documents.items():
        write(f"in/a/{name}.conllu", conllu(trees))
    campaign = agree.Campaign("c")
    campaign.import_files("in", pattern="{coder}/{document}.conllu", round="1")
    whole = files(write, b=[tree for trees in documents.values() for tree in trees])
    campaign.import_files(whole, pattern="{coder}.conllu", round="1")
    assert agree.score(campaign, resamples=0).get("las")["tokens"] == 20


def test_the_same_sentences_under_other_document_names_are_warned_of(write):
    source = files(write, **{name: conllu([HELLO, CAT], {0: [f"# newdoc id = {name}1"]}) for name in "ab"})
    assert any("under different documents" in warning for warning in agree.score(source).warnings)


def test_status_knows_sentences_by_their_text(write):
    campaign = agree.Campaign("c")
    campaign.import_files(files(write, a=[HELLO, CAT], b=[CAT, YES]), round="1")
    (row,) = campaign.status().rounds
    assert (row["items"], row["double_annotated"]) == (3, 1)


def test_a_coder_without_tags_is_left_out_of_tag_agreement_in_an_export_too(write):
    campaign, tagged = agree.Campaign("c"), ["a/0/root/N b/1/obj/V"]
    campaign.import_files(files(write, a=tagged, b=tagged, c=["a/0/root b/1/obj"]), round="1")
    campaign.export("all.csv")
    assert [agree.score(source).get("cpostag_agreement").value for source in (campaign, "all.csv")] == [1, 1]
