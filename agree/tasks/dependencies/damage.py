"""Errors of attachment and of labelling: made on purpose, and found in the real trees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from agree.core.counts import Floats, Ints, Mask
from agree.core.measure import Measure
from agree.core.text import named
from agree.tasks.common.damage import Copies, Damage, ErrorKind, Trial
from agree.tasks.common.sample import Pairs
from agree.tasks.dependencies.sample import TreeSample
from agree.tasks.dependencies.views import compare_trees

_MOST_WORDS = 3_000


def _closest_labels(sample: TreeSample) -> tuple[int, int] | None:
    """The two relations that are confused most often."""
    view = sample.group(sample.coders)
    wrong = [met for met in view.confusions() if met[0] != met[1]]
    if not wrong:
        return None
    first, second, _ = max(wrong, key=lambda met: met[2])
    return view.labels.index(first), view.labels.index(second)


@dataclass(frozen=True, eq=False)
class _Plan:
    head: Ints
    label: Ints
    from_rate: Floats
    # The highest rate that the trees have room for.
    room: float


class TreeTrial(Trial):
    charted = ("las", "uas", "label_accuracy", "cohen_kappa", "clas")

    def __init__(self, sample: TreeSample, coders: Sequence[str], repeats: int, seed: int) -> None:
        super().__init__(sample.measures_by_scope)
        corpus, trees, closest = sample.corpus, sample.submitted_by(coders), _closest_labels(sample)
        rng, lengths = np.random.default_rng(corpus.seed), corpus.bank.lengths
        trees = rng.permutation(trees[corpus.short_enough(trees)])
        kept = np.sort(trees[np.cumsum(lengths[trees]) - lengths[trees] < _MOST_WORDS])
        self.share_used = float(lengths[kept].sum() / max(lengths[trees].sum(), 1))
        self._repeats, self._rng = repeats, rng
        copies = np.tile(kept, repeats)
        self._view = view = compare_trees(corpus, copies, copies, np.repeat(np.arange(repeats), len(kept)))
        self._plans: dict[Damage, _Plan] = {}
        if not view.kept[0].any():
            return
        head, label, scored = view.first.head, view.first.label, view.kept[0]
        other_head, other_label = self._other_heads(), self._other_labels()
        self._prepare(Damage("head", "heads changed", "giving {} of the words another head"), other_head, label, scored)
        self._prepare(
            Damage("label", "relations changed", "giving {} of the words another relation"), head, other_label, scored
        )
        self._prepare(
            Damage("both", "both changed", "changing both for {} of the words"), other_head, other_label, scored
        )
        if closest:
            names = " and ".join(named(view.labels[own]) for own in closest).replace("{", "{{").replace("}", "}}")
            swapped = np.select([label == closest[0], label == closest[1]], closest[::-1], label)
            damage = Damage("confuse", "two relations confused", f"swapping {names} in {{}} of their uses")
            self._prepare(damage, head, swapped, scored & (swapped != label))

    def _other_heads(self) -> Ints:
        """A word that stands higher in the tree, or as high and earlier, so that no changes make a cycle."""
        view = self._view
        order = np.lexsort((view.corpus.bank.depth[view.word], view.sentence))
        rank, start = np.argsort(order), np.searchsorted(view.sentence, view.sentence)
        head_rank = np.where(view.first.head < 0, len(rank), rank[view.first.head])
        choices = rank - start - (head_rank < rank)
        drawn = start + self._rng.integers(np.maximum(choices, 1))
        return np.where(choices > 0, order[np.minimum(drawn + (drawn >= head_rank), len(rank) - 1)], view.first.head)

    def _other_labels(self) -> Ints:
        """Drawn by the shares of the other scored relations."""
        label = self._view.first.label
        pool = np.sort(label[self._view.kept[0]])
        start, stop = (np.searchsorted(pool, label, side) for side in ("left", "right"))
        others = len(pool) - (stop - start)
        drawn = self._rng.integers(np.maximum(others, 1))
        return np.where(others > 0, pool[np.minimum(drawn + (stop - start) * (drawn >= start), len(pool) - 1)], label)

    def _prepare(self, damage: Damage, head: Ints, label: Ints, base: Mask) -> None:
        """The rate is a share of the words in `base`. Give each word that can go wrong the rate from which it does."""
        original = self._view.first
        changes = [own != was for own, was in ((head, original.head), (label, original.label)) if own is not was]
        able = np.flatnonzero(base & np.all(changes, axis=0)).reshape(self._repeats, -1)
        if able.size:
            from_rate, size = np.full(len(head), np.inf), np.count_nonzero(base) / self._repeats
            from_rate[self._rng.permuted(able, axis=1)] = (
                np.arange(able.shape[1]) + self._rng.random((len(able), 1))
            ) / size
            self._plans[damage] = _Plan(head, label, from_rate, able.shape[1] / size)
            self.damages = list(self._plans)

    def has_curve(self, measure: Measure[Any]) -> bool:
        """Tags are not damaged, and tree α would take too long."""
        return not measure.costly and not measure.name.endswith(("_agreement", "mlas", "blex"))

    def damaged(self, damage: Damage, rate: float) -> Copies:
        plan, original = self._plans[damage], self._view.first
        due = plan.from_rate < rate
        copy = replace(
            original, head=np.where(due, plan.head, original.head), label=np.where(due, plan.label, original.label)
        )
        view = replace(self._view, second=copy)
        return Copies(view, view, min(rate, plan.room))


def error_kinds(sample: TreeSample, pairs: Pairs, against_reference: bool) -> list[ErrorKind]:
    view, closest = sample.pooled(pairs), _closest_labels(sample)
    wrong = view.kept[0] & ~view.same_arc
    between = np.isin(view.first.label, closest or ()) & np.isin(view.second.label, closest or ())
    names = " and ".join(named(view.labels[own]) for own in closest or ())
    besides = f", not counting {names}" if (wrong & view.same_head & between).any() else ""
    kinds = [
        ("head", "words with the same relation under different heads", view.same_label, "head"),
        ("label", f"words with the same head and different relations{besides}", view.same_head & ~between, "label"),
        ("confuse", f"{names} mixed up under the same head", view.same_head & between, "confuse"),
        (
            "both",
            "words with another head and another relation",
            view.aligned & ~view.same_head & ~view.same_label,
            "both",
        ),
        ("tokens", "words that the other side tokenised differently", ~view.aligned, None),
    ]
    shares = [(name, phrase, np.count_nonzero(wrong & places), damage) for name, phrase, places, damage in kinds]
    return [
        ErrorKind(name, phrase, float(count / wrong.sum()), damage) for name, phrase, count, damage in shares if count
    ]
