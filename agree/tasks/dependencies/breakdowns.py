"""Where two annotations differ: by relation, direction, distance, tag and feature, with examples."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from agree.core.columns import codes, distinct
from agree.core.counts import Ints, Mask
from agree.core.notices import Notice, at_rows
from agree.core.results import JsonRows
from agree.core.text import quote
from agree.tasks.dependencies.measures.attachment import same_tag, tagged
from agree.tasks.dependencies.treebank import ROOT, Treebank
from agree.tasks.dependencies.views import Arcs, TreePairs

DEFAULT_BINS = (1, 2, 5)
DEFAULT_EXAMPLES = 3
TO_ROOT = "to_root"
DIRECTIONS = (TO_ROOT, "left", "right", "self")


def tables(view: TreePairs) -> dict[str, JsonRows]:
    edges = view.corpus.own.distance_bins or DEFAULT_BINS
    bins = [
        TO_ROOT,
        *(str(high) if high == low + 1 else f"{low + 1}-{high}" for low, high in pairwise((0, *edges))),
        f">{edges[-1]}",
    ]
    steps = [view.head_position(side) - view.position(side) for side in view.sides]

    def binned(values: Sequence[Ints]) -> list[Ints]:
        return [np.where(side.head == ROOT, 0, own) for side, own in zip(view.sides, values, strict=True)]

    relations = _retrieval(view, "label", view.labels, [side.label for side in view.sides])
    with_head = [
        np.bincount(side.label[kept & view.same_arc], minlength=len(view.labels))
        for kept, side in zip(view.kept, view.sides, strict=True)
    ]
    for row, first, second in zip(relations, *(own.tolist() for own in with_head), strict=True):
        row |= {"with_head": first, "system_with_head": second}
    return {
        "scores": _scores(view),
        "relations": [row for row in relations if row["gold"] or row["system"]],
        "directions": _retrieval(
            view, "direction", DIRECTIONS, binned([np.array([3, 2, 1])[np.sign(own)] for own in steps])
        ),
        "distances": _retrieval(
            view, "distance", bins, binned([np.searchsorted(edges, np.abs(own)) + 1 for own in steps])
        ),
        "tags": [row for column in ("cpostag", "postag") for row in _by_tag(view, column)],
        "features": _features(view),
        "relation_confusions": _confusions(view),
    }


def examples(view: TreePairs, places: Ints, kinds: Ints) -> dict[int, list[str]]:
    """For each kind, the first few of its places, as `sentence:word`."""
    most = view.corpus.own.examples
    chosen = pl.DataFrame({"word": view.word[places], "kind": kinds}).unique(maintain_order=True)
    chosen = chosen.group_by("kind", maintain_order=True).head(DEFAULT_EXAMPLES if most is None else most)
    bank, words = view.corpus.bank, chosen["word"].to_numpy()
    found: dict[int, list[str]] = {}
    for kind, name, position in zip(
        chosen["kind"], bank.names(bank.tree_of[words]), bank.position[words].tolist(), strict=True
    ):
        found.setdefault(kind, []).append(f"{name}:{position}")
    return found


def _scores(view: TreePairs) -> JsonRows:
    """The three scores' counts on the scored words; with punctuation excluded, also on it and with it."""
    subsets = {"scored": view.kept}
    if view.corpus.excluded.punctuation is not None:
        punctuation = view.corpus.excluded.punctuation[view.word]
        subsets["punctuation"] = view.arcs_in_scope[0] & punctuation, view.arcs_in_scope[1] & punctuation
        subsets["with punctuation"] = view.kept[0] | subsets["punctuation"][0], view.kept[1] | subsets["punctuation"][1]
    rights = {"las": view.same_arc, "uas": view.same_head, "label_accuracy": view.same_label}
    return [
        {"words": words, "measure": name}
        | {
            key: int(np.count_nonzero(own))
            for key, own in zip(
                ("gold", "system", "correct", "system_correct"), (*kept, kept[0] & right, kept[1] & right), strict=True
            )
        }
        for words, kept in subsets.items()
        for name, right in rights.items()
    ]


def _retrieval(view: TreePairs, key: str, names: Sequence[str], classes: Sequence[Ints]) -> JsonRows:
    """A word is correct when both sides put it in one class, even under different heads."""
    same = view.aligned & (classes[0] == classes[1])

    def counted(side: int, places: Mask | bool) -> list[int]:
        return [int(n) for n in np.bincount(classes[side][view.kept[side] & places], minlength=len(names))]

    wrong = np.flatnonzero(view.kept[0] & ~same)
    missed = examples(view, wrong, classes[0][wrong])
    columns = {
        "gold": counted(0, True),
        "system": counted(1, True),
        "correct": counted(0, same),
        "system_correct": counted(1, same),
    }
    return [
        {key: name, **{title: own[index] for title, own in columns.items()}, "examples": missed.get(index, [])}
        for index, name in enumerate(names)
    ]


def _by_tag(view: TreePairs, column: str) -> JsonRows:
    """By the reference's tag."""
    bank = view.corpus.bank
    places = np.flatnonzero(view.kept[0] & bank.has(column)[view.first.word])
    if not len(places):
        return []
    tags = bank.rows[column]
    names = distinct(tags)
    tag = codes(tags.gather(view.first.word[places]), names)
    both = tagged(view, column)[0]
    rights = {"head_right": view.same_head, "label_right": view.same_label, "both_right": view.same_arc}
    rights |= {"tagged_by_both": both, "tag_right": both & same_tag(view, column)}
    totals = {"tokens": np.bincount(tag, minlength=len(names))} | {
        key: np.bincount(tag[own[places]], minlength=len(names)) for key, own in rights.items()
    }
    wrong = ~view.same_arc[places]
    found = examples(view, places[wrong], tag[wrong])
    order = np.argsort(-totals["tokens"], kind="stable")[: np.count_nonzero(totals["tokens"])].tolist()
    return [
        {
            "column": column,
            "tag": names[i],
            **{key: int(own[i]) for key, own in totals.items()},
            "examples": found.get(i, []),
        }
        for i in order
    ]


def _features(view: TreePairs) -> JsonRows:
    """For each feature: the words that have it on either side, and those on which the sides differ."""
    first, second = tagged(view, "feats")
    feats, both = view.corpus.bank.rows["feats"], first & second
    if not both.any():
        return []
    sets = pl.DataFrame({"first": feats.gather(view.first.word[both]), "second": feats.gather(view.second.word[both])})
    sets = sets.group_by("first", "second").len().with_columns(pl.col("first", "second").cast(pl.String).str.split("|"))

    def per_feature(members: pl.Expr) -> pl.DataFrame:
        names = members.list.eval(pl.element().str.extract("^([^=]*)")).list.unique()
        return sets.select("len", feature=names).explode("feature", empty_as_null=True).group_by("feature").sum()

    given, differing = (
        per_feature(pl.concat_list("first", "second")),
        per_feature(pl.col("first").list.set_symmetric_difference("second")),
    )
    rows = given.join(differing, on="feature", how="left").filter(~pl.col("feature").is_in(["_", "-"]))
    return (
        rows.select("feature", tokens="len", differing=pl.col("len_right").fill_null(0))
        .sort("differing", "tokens", "feature", descending=[True, True, False])
        .to_dicts()
    )


def _confusions(view: TreePairs) -> JsonRows:
    """Relations that differ, most frequent first."""
    wrong, size = np.flatnonzero(view.kept[0] & view.kept[1] & ~view.same_label), len(view.labels)
    cell = view.first.label[wrong] * size + view.second.label[wrong]
    found, (met, counts) = examples(view, wrong, cell), np.unique(cell, return_counts=True)
    return [
        {
            "gold": view.labels[code // size],
            "system": view.labels[code % size],
            "count": count,
            "examples": found.get(code, []),
        }
        for code, count in sorted(zip(met.tolist(), counts.tolist(), strict=True), key=lambda own: -own[1])
    ]


def word_errors(view: TreePairs) -> JsonRows:
    """Every scored word whose head or relation differs."""
    places = np.flatnonzero((view.kept[0] | view.kept[1]) & ~view.same_arc)
    bank = view.corpus.bank

    def arcs(name: str, side: Arcs) -> dict[str, list[Any]]:
        present = side.present[places].tolist()
        heads, labels = (
            view.head_position(side)[places].tolist(),
            [view.labels[own] for own in side.label[places].tolist()],
        )
        return {
            f"{name}_{key}": [v if there else None for v, there in zip(own, present, strict=True)]
            for key, own in (("head", heads), ("label", labels))
        }

    words = view.word[places]
    columns = {
        "sentence": bank.names(view.tree[view.sentence[places]]),
        "word": bank.position[words].tolist(),
        "form": bank.rows["text"].gather(words).to_list(),
    }
    columns |= arcs("gold", view.first) | arcs("system", view.second)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def ill_formed(bank: Treebank) -> JsonRows:
    rows = []
    for fault, trees in bank.faults.items():
        places = bank.trees.select("coder", "file", "line").filter(trees).iter_rows(named=True)
        rows += [
            place | {"sentence": name, "fault": fault}
            for place, name in zip(places, bank.names(np.flatnonzero(trees)), strict=True)
        ]
    return sorted(rows, key=lambda row: (row["coder"], row["file"], row["line"]))


def tree_notices(bank: Treebank) -> list[Notice]:
    return [
        notice
        for fault, trees in bank.faults.items()
        for (coder,), rows in bank.trees.select("coder", "file", "line")
        .filter(trees)
        .partition_by("coder", as_dict=True)
        .items()
        for notice in at_rows(f"Trees of {quote(coder)} with {fault}, scored as they are", rows)
    ]
