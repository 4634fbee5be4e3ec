"""Attachment scores, agreement on relations and tags, and the same for one relation."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from agree.core.counts import Counts, Floats, Ints, Mask
from agree.core.measure import RATIOS, Evidence, Measure, beyond_chance, divide, once, ratio, share
from agree.tasks.dependencies.exclusion import sorted_features
from agree.tasks.dependencies.views import RelationPairs, TreePairs

CONLL_X = "Buchholz and Marsi 2006"
NO_WORD = "every word is excluded"
TAGS = {"cpostag": "CPOSTAG", "postag": "POSTAG", "feats": "feature", "lemma": "lemma"}
Weights = Callable[[TreePairs], tuple[float, float]]


def _over_reference(view: TreePairs) -> tuple[float, float]:
    """Where the sides may have different words, or neither is the reference, a score is F1."""
    return RATIOS["f1" if view.corpus.own.align or view.symmetric else "recall"][1]


def word_share(
    name: str,
    title: str,
    citation: str,
    columns: Callable[[TreePairs], list[Ints]],
    weights: Weights,
    undefined: str = NO_WORD,
) -> Measure[TreePairs]:
    """`columns` are as `TreePairs.hits` gives them."""

    @once
    def counts(view: TreePairs) -> Counts:
        return view.counts(*columns(view))

    def evidence(view: TreePairs) -> Evidence:
        own = counts(view)
        right, _, first, second = own.dense(0, own.patterns.shape[0]).T
        sentences = int(own.frequencies @ (first + second > 0))
        return Evidence(sentences, int(own.frequencies @ (right < np.maximum(first, second))), sentences)

    def details(view: TreePairs) -> Mapping[str, Any]:
        right, total = counts(view).total.reshape(2, 2) @ np.array(weights(view))
        return {"correct": _plain(right), "tokens": _plain(total)}

    plain = share(name, title, citation, counts, lambda sums, view: ratio(sums, weights(view)), evidence, undefined)
    return replace(plain, details=details, no_units=_none_short_enough)


def _none_short_enough(view: TreePairs) -> str | None:
    bound = view.corpus.own.shorter_than
    return f"no shared sentence is shorter than {bound:,} words" if bound and len(view.tree) else None


def _plain(count: float) -> float:
    return int(count) if count % 1 == 0 else float(count)


@once
def _arc_hits(view: TreePairs) -> list[Ints]:
    return view.hits(view.same_arc)


LAS = replace(word_share("las", "LAS", CONLL_X, _arc_hits, _over_reference), takes_target=True)
UAS = word_share("uas", "UAS", CONLL_X, lambda view: view.hits(view.same_head), _over_reference)
LABEL_ACCURACY = word_share(
    "label_accuracy", "label accuracy", CONLL_X, lambda view: view.hits(view.same_label), _over_reference
)
LAS_PRECISION = word_share(
    "las_precision", "LAS precision", "Nilsson and Nivre 2008", _arc_hits, lambda _: RATIOS["precision"][1]
)


def same_value(view: TreePairs, values: pl.Series) -> Mask:
    hashes = (values.to_physical() if values.dtype == pl.Categorical else values.hash()).to_numpy()
    return np.asarray(view.aligned & (hashes[view.first.word] == hashes[view.second.word]))


def same_tag(view: TreePairs, column: str) -> Mask:
    values = view.corpus.bank.rows[column]
    same = same_value(view, values)
    return same_value(view, sorted_features(values)) if column == "feats" and not same[view.aligned].all() else same


def tagged(view: TreePairs, column: str) -> tuple[Mask, Mask]:
    """The scored words of coders who filled this column."""
    if view.corpus.bank.has(column).all():
        return view.kept
    filled = view.corpus.bank.has(column)[view.word]
    both = np.where(view.aligned, filled & view.corpus.bank.has(column)[view.second.word], filled)
    return view.kept[0] & both, view.kept[1] & both


def _tag_agreement(column: str, title: str) -> Measure[TreePairs]:
    def columns(view: TreePairs) -> list[Ints]:
        return view.hits(same_tag(view, column), tagged(view, column))

    return word_share(
        f"{column}_agreement",
        f"{title} agreement",
        "Zeman and others 2018",
        columns,
        _over_reference,
        "one side leaves that column empty",
    )


TAG_MEASURES = {column: _tag_agreement(column, title) for column, title in TAGS.items()}


@once
def _table_counts(view: TreePairs) -> Counts:
    """Columns: words, agreements, then each side's labels."""
    both = view.kept[0] & view.kept[1]
    return view.counts(
        view.by_unit(both),
        view.by_unit(both & view.same_label),
        *(view.by_unit_and_label(both, side) for side in view.sides),
    )


def _kappa(sums: Floats, _: TreePairs) -> Floats:
    first, second = np.split(divide(sums[..., 2:], sums[..., :1]), 2, axis=-1)
    return beyond_chance(divide(sums[..., 1], sums[..., 0]), (first * second).sum(axis=-1))


COHEN = Measure(
    "cohen_kappa",
    "Cohen's κ on relations",
    "Cohen 1960",
    _table_counts,
    _kappa,
    LABEL_ACCURACY.evidence,
    "both sides give every scored word one relation",
    no_units=_none_short_enough,
)


def _label_counts(view: RelationPairs) -> Counts:
    return view.pairs.counts(*view.columns)


def _of_label(name: str, with_head: bool) -> Measure[RelationPairs]:
    title, weights = RATIOS[name]
    columns = [4, 5, 2, 3] if with_head else [0, 1, 2, 3]

    def evidence(view: RelationPairs) -> Evidence:
        right, words = view.columns[columns].sum(axis=1).reshape(2, 2) @ np.array(weights) / view.pairs.depth
        return Evidence(int(np.ceil(words)), round(words - right), float(words))

    whose = {"f1": "neither side", "precision": "the second side never", "recall": "the first side never"}[name]
    return share(
        f"las_{name}" if with_head else name,
        f"LAS {title}" if with_head else title,
        CONLL_X,
        _label_counts,
        lambda sums, _: ratio(sums[..., columns], weights),
        evidence,
        f"{whose} gave the relation to a scored word",
    )


LABEL_MEASURES = tuple(_of_label(name, with_head) for with_head in (False, True) for name in RATIOS)
GROUP_LABEL_MEASURES = tuple(measure for measure in LABEL_MEASURES if measure.name.endswith("f1"))
