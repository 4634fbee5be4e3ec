"""γ's best alignment against pygamma-agreement and an exhaustive search, and its chance model by simulation."""

from dataclasses import replace
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import milp

from agree.core.errors import AgreeError
from agree.tasks.spans.measures import alignment
from agree.tasks.spans.measures.alignment import align
from agree.tasks.spans.measures.chance import expected_disorder
from agree.tasks.spans.measures.continua import Continua

# Generated documents, with the observed disorder that pygamma-agreement 0.5.9 gives them.
PYGAMMA = [
    ([[(11, 25, 0), (18, 26, 1), (32, 33, 1)], [(15, 23, 0)]], 1.037190),
    ([[(1, 2, 0)], [(39, 42, 1)], [(9, 13, 0), (10, 24, 0), (35, 47, 1)]], 2.272000),
    ([[(15, 24, 0)], [(27, 37, 0), (38, 46, 1)], [(14, 27, 0)], [(14, 24, 0)]], 1.396552),
    (
        [
            [(12, 13, 1), (13, 17, 1), (35, 48, 1)],
            [(20, 25, 0), (30, 31, 0), (37, 40, 1)],
            [(11, 23, 0)],
            [(4, 7, 0)],
            [(2, 7, 0), (23, 30, 0), (31, 43, 0)],
        ],
        2.335872,
    ),
]


def continua_of(documents, length=None):
    """A document is a list of coders, and a coder a list of (start, end, label)."""
    rows = [(d, c, *unit) for d, coders in enumerate(documents) for c, units in enumerate(coders) for unit in units]
    columns = np.array(sorted(rows), np.intp).reshape(-1, 5).T
    coders = np.array([len(document) for document in documents], np.intp)
    return Continua(np.full(len(documents), length or columns[3].max(initial=0)), coders, coders, *columns)


def costs(documents):
    continua = continua_of(documents)
    best = align(continua)
    return np.bincount(continua.document, (best.cost / np.bincount(best.group))[best.group], len(documents))


def disorder(document):
    return costs([document])[0] * len(document) / sum(map(len, document))


def gamma(continua):
    expected = expected_disorder(continua, 0)[continua.document] / continua.coders[continua.document]
    return 1 - align(continua).cost.sum() / expected.sum()


def dissimilarity(one, other):
    if one is None or other is None:
        return 1
    apart, length = abs(one[0] - other[0]) + abs(one[1] - other[1]), one[1] - one[0] + other[1] - other[0]
    return ((apart / length) ** 2 if length else np.inf if apart else 0) + (one[2] != other[2])


def group_cost(group):
    pairs = [dissimilarity(*pair) for pair in combinations(group, 2)]
    return sum(pairs) / len(pairs)


@cache
def exhaustive(document):
    """Try every group for the first unit that is left."""
    first = next((coder for coder, units in enumerate(document) if units), None)
    if first is None:
        return 0
    choices = [[0] if coder == first else [None, *range(len(units))] for coder, units in enumerate(document)]
    best = np.inf
    for picks in product(*choices):
        picked = list(zip(document, picks, strict=True))
        group = [None if at is None else units[at] for units, at in picked]
        rest = tuple(units if at is None else units[:at] + units[at + 1 :] for units, at in picked)
        best = min(best, group_cost(group) + exhaustive(rest))
    return best


def tangled(rng):
    """Two to five coders' units: nested, overlapping, far apart, repeated or without length."""
    coders, room = rng.integers(2, 6), rng.choice([3, 15, 40, 200])

    def unit():
        start = int(rng.integers(room))
        return start, start + int(rng.choice([0, 1, 3, 5, 8, 20])), int(rng.integers(2))

    return tuple(tuple(unit() for _ in range(rng.integers(12 // coders + 1))) for _ in range(coders))


def at_random(rng, units, length):
    lengths = rng.integers(3, 15, units)
    ends = np.sort(rng.integers(length - lengths.sum() + 1, size=units)) + np.cumsum(lengths)
    return list(zip(ends - lengths, ends, rng.integers(3, size=units), strict=True))


def test_gamma_against_chance_worked_out_by_integration():
    """Two coders mark one span of 10 in each text of 40, 7 apart. A pair x apart costs (x / 10)², and 2 if split."""
    room, split_from = 40 - 10, 10 * np.sqrt(2)
    # Two uniform starts lie x apart with the density 2 (room − x) / room².
    paired = 2 * (room * split_from**3 / 3 - split_from**4 / 4) / (room * 10) ** 2
    split = 2 * (1 - split_from / room) ** 2
    continua = continua_of([[[(5, 15, 0)], [(12, 22, 0)]]] * 1000, length=40)
    assert gamma(continua) == pytest.approx(1 - 0.7**2 / (paired + split), abs=0.01)


@pytest.mark.parametrize(("document", "observed"), PYGAMMA)
def test_recorded_pygamma_values(document, observed):
    assert disorder(document) == pytest.approx(observed, abs=2e-6)


@pytest.mark.parametrize(
    "settings", [{}, {"_SPANS_PER_BATCH": 200, "_SPANS_PER_PROGRAM": 90, "_GROUPS_PER_SPAN": 0, "_CELLS_PER_STEP": 60}]
)
def test_equals_exhaustive_search(settings, monkeypatch):
    for name, value in settings.items():
        monkeypatch.setattr(alignment, name, value)
    rng = np.random.default_rng(0)
    documents = [tangled(rng) for _ in range(500)]
    assert costs(documents) == pytest.approx([exhaustive(document) for document in documents], abs=1e-9)


def test_groups_hold_one_unit_per_coder_and_cost_what_they_say():
    rng = np.random.default_rng(1)
    continua = continua_of([tangled(rng) for _ in range(100)])
    best = align(continua)
    for group, cost in enumerate(best.cost):
        units = np.flatnonzero(best.group == group)
        [document] = set(continua.document[units])
        held = {
            continua.coder[unit]: (continua.start[unit], continua.end[unit], continua.label[unit]) for unit in units
        }
        assert len(held) == len(units)
        assert cost == pytest.approx(group_cost([held.get(coder) for coder in range(continua.coders[document])]))


def test_a_ring_of_pairs_that_the_linear_program_would_halve():
    # Each two of the three are worth pairing, and all three together are not worth more than a pair.
    members = sparse.csr_array(np.array([[1.0, 1, 0], [0, 1, 1], [1, 0, 1], [1, 1, 1]]))
    chosen = alignment._solve(members, np.array([1, 1, 1, 1.2]), np.zeros(4, np.intp))
    assert chosen.tolist() == [False, False, False, True]


def test_a_distant_pair_joins_through_a_third_coder():
    document = [[(0, 10, 0)], [(0, 30, 0)], [(20, 30, 0)]]
    assert dissimilarity(document[0][0], document[2][0]) == 4
    assert align(continua_of([document])).group.tolist() == [0, 0, 0]


def test_coder_order_scale_and_shift_change_nothing():
    rng = np.random.default_rng(2)
    documents = [tangled(rng) for _ in range(100)]
    assert costs([document[::-1] for document in documents]) == pytest.approx(costs(documents))
    for scale, shift in [(10**9, 0), (1, 10**12)]:
        moved = [
            [[(s * scale + shift, e * scale + shift, c) for s, e, c in units] for units in one] for one in documents
        ]
        assert costs(moved) == pytest.approx(costs(documents))


def test_identical_coders_have_no_disorder():
    rng = np.random.default_rng(3)
    assert not costs([[document[0]] * len(document) for document in (tangled(rng) for _ in range(100))]).any()


def test_documents_without_units():
    assert not len(align(continua_of([[[], []]])).cost)
    assert expected_disorder(continua_of([[[], []]]), 0).tolist() == [0]
    assert expected_disorder(continua_of([[[], []], [[(0, 0, 0)], []], [[], []]]), 0).tolist() == [0, 2, 0]


def test_limits_for_a_stretch_and_for_the_corpus(monkeypatch):
    monkeypatch.setattr(alignment, "MAX_GROUPS", 100)
    assert not costs([[[(0, 5, 0)]] * 5] * 50).any()
    with pytest.raises(AgreeError, match="Too many coders or overlapping spans for an exact γ"):
        costs([[[(0, 5, 0)]] * 5, [[(0, 5, 0)]] * 8])
    monkeypatch.setattr(alignment, "MAX_GROUPS_PER_SPAN", 1)
    with pytest.raises(AgreeError, match="up to 5 coders per document can form over 350 groups"):
        costs([[[(0, 5, 0)]] * 5] * 50)


@pytest.mark.parametrize(
    ("documents", "coders", "units", "length"), [(1500, 2, 1, 60), (500, 3, 2, 100), (1, 2, 900, 20_000)]
)
def test_random_coders_get_zero_and_identical_ones_one(documents, coders, units, length):
    rng = np.random.default_rng(4)
    corpus = [[at_random(rng, units + rng.integers(-1, 2), length) for _ in range(coders)] for _ in range(documents)]
    assert gamma(continua_of(corpus, length)) == pytest.approx(0, abs=0.03)
    assert gamma(continua_of([[document[0]] * coders for document in corpus], length)) == 1


def test_an_unmarked_remainder_earns_nothing():
    rng = np.random.default_rng(5)
    document = [at_random(rng, 900, 20_000) for _ in range(2)]
    assert gamma(continua_of([document], 10**6)) == pytest.approx(0, abs=0.03)


def test_chance_follows_the_seed_and_not_the_scale():
    rng = np.random.default_rng(6)
    small = continua_of([tangled(rng) for _ in range(10)])
    large = replace(small, **{name: getattr(small, name) * 10**9 for name in ("lengths", "start", "end")})
    assert expected_disorder(large, 1) == pytest.approx(expected_disorder(small, 1))
    assert expected_disorder(small, 2) != pytest.approx(expected_disorder(small, 1))


def test_crowded_documents_equal_one_integer_program_over_every_group():
    rng = np.random.default_rng(7)
    documents = [[at_random(rng, 5, 90) for _ in range(4)] for _ in range(25)]
    for document, cost in zip(documents, costs(documents), strict=True):
        groups = list(product(*[[None, *units] for units in document]))[1:]
        holds = [[group[coder] == unit for group in groups] for coder, units in enumerate(document) for unit in units]
        whole = milp(
            list(map(group_cost, groups)),
            integrality=1,
            constraints=(np.array(holds, float), 1, 1),
            options={"mip_rel_gap": 0},
        )
        assert cost == pytest.approx(whole.fun, abs=1e-6)
