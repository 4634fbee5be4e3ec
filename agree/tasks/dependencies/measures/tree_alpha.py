"""Skjærholt's α on trees: Krippendorff's α with the squared tree edit distance."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from agree.core import limits, progress
from agree.core.counts import Counts, Floats, Ints, from_columns, pairs_within
from agree.core.errors import AgreeError
from agree.core.measure import Evidence, Measure, divide, once
from agree.core.notices import locate
from agree.tasks.dependencies.measures.tree_distance import Forest, distances, forest, is_compiled
from agree.tasks.dependencies.views import TreePairs

EXACT_TREES = 1_500
_SAMPLED_PAIRS = 1_000_000
_FEWEST_PARTNERS = 2
# Plain Python does this many pairs in about the time that compiling takes.
_WORTH_COMPILING = 2_000


@dataclass(frozen=True, eq=False)
class _Sums:
    counts: Counts
    # The mean distance of two trees.
    expected: float
    trees: int
    sampled: int | None
    with_cycles: int


def _squared(shapes: Forest, firsts: Ints, seconds: Ints) -> Floats:
    """Each two shapes are measured once, however often they meet."""
    differ = firsts != seconds
    size = len(shapes.edges)
    pairs, pair_of = np.unique(
        (np.minimum(firsts, seconds) * size + np.maximum(firsts, seconds))[differ], return_inverse=True
    )
    compiled = len(pairs) > _WORTH_COMPILING and is_compiled()
    if not compiled and len(pairs) > limits.PLAIN_TREE_PAIRS:
        raise AgreeError(
            f"tree_alpha needs {len(pairs):,} distances here, and without numba the limit is "
            f"{limits.PLAIN_TREE_PAIRS:,}. Install agree with its extra `trees`."
        )
    found = np.zeros(len(firsts))
    found[differ] = distances(shapes, pairs // size, pairs % size, compiled)[pair_of] ** 2
    return found


@once
def _sums(view: TreePairs) -> _Sums:
    """Columns: trees, disagreement within sentences, and each tree's mean distance from all others."""
    assert view.members is not None
    bank, (trees, assignment, unit) = view.corpus.bank, view.members
    if len(long := trees[bank.lengths[trees] > limits.TREE_WORDS]):
        place = locate(*bank.trees.select("file", "line").row(int(long[0])))
        raise AgreeError(f"{place}: tree_alpha takes sentences of up to {limits.TREE_WORDS} words. Add --shorter-than.")
    progress.say("Measuring distances between trees")
    shapes, shape = forest(bank, trees)
    count, (ours, theirs) = len(trees), pairs_within(assignment)
    within = np.bincount(ours, 2 * _squared(shapes, shape[ours], shape[theirs]), count) / (
        np.bincount(assignment)[assignment] - 1
    )
    partners = None if count <= EXACT_TREES else max(_FEWEST_PARTNERS, _SAMPLED_PAIRS // count)
    if partners is None:
        ours, theirs = pairs_within(np.zeros(count, np.intp))
    else:
        ours = np.repeat(np.arange(count), partners)
        theirs = (ours + np.random.default_rng(view.corpus.seed).integers(1, count, len(ours))) % count
    apart = _squared(shapes, shape[ours], shape[theirs])
    expected = float(apart.mean()) if count else 0.0
    means = (np.bincount(ours, apart, count) + np.bincount(theirs, apart, count)) * count / max(2 * len(apart), 1)
    units, row = np.unique(unit, return_inverse=True)
    counts = from_columns(units, *(np.bincount(row, own) for own in (np.ones(count), within, means)))
    return _Sums(counts, expected, count, partners and len(apart), int(bank.faults["a cycle"][trees].sum()))


def _value(sums: Floats, view: TreePairs) -> Floats:
    """The chance term is a mean over pairs, so in a resample it moves as the square of the trees' mean distances."""
    observed, mean = (divide(sums[..., column], sums[..., 0]) for column in (1, 2))
    expected = _sums(view).expected
    return 1 - divide(observed * expected, mean**2)


def _evidence(view: TreePairs) -> Evidence:
    counts = _sums(view).counts
    return Evidence(len(counts), int(np.count_nonzero(counts.dense(0, len(counts))[:, 1])), len(counts))


def _note(view: TreePairs) -> str | None:
    sums = _sums(view)
    notes = [f"words in or under a cycle are dropped from {sums.with_cycles:,} of the trees"] * bool(sums.with_cycles)
    notes += [f"chance is estimated from {sums.sampled:,} random pairs of trees"] if sums.sampled else []
    return "; ".join(notes) or None


def _details(view: TreePairs) -> Mapping[str, Any]:
    return {"trees": _sums(view).trees, "sampled_pairs": _sums(view).sampled, "agreement": None}


TREE_ALPHA = Measure(
    "tree_alpha",
    "tree α",
    "Skjærholt 2014",
    lambda view: _sums(view).counts,
    _value,
    _evidence,
    "all the trees are the same",
    note=_note,
    details=_details,
    costly=True,
)
