"""Unitizing α against DKPro Statistics' example and the formulas written out in exact arithmetic."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from agree.tasks.spans.measures.continua import Continua
from agree.tasks.spans.measures.unitizing import disagreements

LABELS = 3


def continua_of(documents):
    """A document is (team, length, coders), and a coder a list of (start, end, label)."""
    rows = [
        (d, c, *unit) for d, document in enumerate(documents) for c, units in enumerate(document[2]) for unit in units
    ]
    by_document = np.array([(length, len(coders), team) for team, length, coders in documents], np.intp)
    return Continua(*by_document.T, *np.array(sorted(rows), np.intp).reshape(-1, 5).T)


def totals(documents):
    return [float(shares.sum()) for shares in disagreements(continua_of(documents))]


def merged(units):
    disjoint = []
    for start, end in sorted(units):
        if disjoint and start < disjoint[-1][1]:
            disjoint[-1] = disjoint[-1][0], max(end, disjoint[-1][1])
        elif end > start:
            disjoint.append((start, end))
    return disjoint


def formulas(coders, length):
    """Do and De for one label on one continuum."""
    total = 0
    for ones, others in combinations(coders, 2):
        met = [(u, v) for u in ones for v in others if u[0] < v[1] and v[0] < u[1]]
        total += sum((u[0] - v[0]) ** 2 + (u[1] - v[1]) ** 2 for u, v in met)
        for side, units in enumerate((ones, others)):
            total += sum((u[1] - u[0]) ** 2 for u in units if all(pair[side] != u for pair in met))
    sizes = [end - start for units in coders for start, end in units]
    bounds = [[0, *(bound for unit in units for bound in unit), length] for units in coders]
    gaps = [edges[at + 1] - edges[at] for edges in bounds for at in range(0, len(edges), 2)]
    chance = sum(
        Fraction((len(sizes) - 1) * (2 * size**3 - 3 * size**2 + size), 3)
        + size**2 * sum(gap - size + 1 for gap in gaps if gap >= size)
        for size in sizes
    )
    count = len(coders)
    pairs = count * length * (count * length - 1) - sum(size * (size - 1) for size in sizes)
    return Fraction(2 * total, count * (count - 1) * length**2), Fraction(2, length) * chance / pairs


def pooled(documents, label):
    observed = expected = 0
    for team in {document[0] for document in documents}:
        length, coders = 0, {}
        for _, size, marks in (document for document in documents if document[0] == team):
            for coder, units in enumerate(marks):
                coders.setdefault(coder, []).extend((s + length, e + length) for s, e, c in units if c == label)
            length += size
        do, de = formulas([merged(units) for units in coders.values()], length)
        observed, expected = observed + length**2 * do, expected + length**2 * de
    return [float(observed), float(expected)]


def corpus(rng, scale=1):
    def document(coders, length):
        def unit():
            start = int(rng.integers(length + 1))
            end = min(length, start + int(rng.choice([0, 1, 2, 5, 30])))
            return start * scale, end * scale, int(rng.integers(LABELS))

        return 10 - coders, length * scale, [[unit() for _ in range(rng.integers(7))] for _ in range(coders)]

    return [document(int(rng.integers(2, 6)), int(rng.integers(1, 60))) for _ in range(rng.integers(1, 6))]


def test_dkpro_example():
    observed, expected = totals(
        [(0, 300, [[(75, 145, 0), (220, 250, 0)], [(70, 150, 0), (205, 225, 0), (250, 270, 0)]])]
    )
    assert (observed / 300**2, expected / 300**2) == pytest.approx((0.014444, 0.053222), abs=5e-7)
    assert 1 - observed / expected == pytest.approx(0.7286, abs=5e-5)


@pytest.mark.parametrize("scale", [1, 10**10 + 1])
def test_equals_the_formulas_for_each_label(scale):
    rng = np.random.default_rng(0)
    for _ in range(150):
        documents = corpus(rng, scale)
        continua = continua_of(documents)
        shares = np.stack(disagreements(continua))
        assert (shares >= 0).all()
        for label in range(LABELS):
            assert shares[:, continua.label == label].sum(axis=1) == pytest.approx(pooled(documents, label), rel=1e-12)


def test_coder_order_and_mirroring_change_nothing():
    documents = corpus(np.random.default_rng(1))
    assert totals([(team, size, coders[::-1]) for team, size, coders in documents]) == pytest.approx(totals(documents))
    mirrored = [
        (team, size, [[(size - end, size - start, label) for start, end, label in units] for units in coders])
        for team, size, coders in documents[::-1]
    ]
    assert totals(mirrored) == pytest.approx(totals(documents))


def test_identical_coders_never_disagree():
    documents = corpus(np.random.default_rng(2))
    observed, expected = totals([(team, size, [coders[0]] * len(coders)) for team, size, coders in documents])
    assert observed == 0 < expected


def test_merged_units_are_credited_to_the_first_and_points_weigh_nothing():
    continua = continua_of([(0, 20, [[(0, 0, 0), (0, 4, 0), (2, 6, 0), (6, 8, 0)], []])])
    observed, expected = disagreements(continua)
    assert observed.tolist() == [0, 36, 0, 4]
    assert (expected > 0).tolist() == [False, True, False, True]


def test_nothing_marked():
    assert totals([(0, 0, [[], []])]) == totals([(0, 5, [[(2, 2, 0)], []])]) == [0, 0]
