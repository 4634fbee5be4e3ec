"""Frame-based error analysis, which is Sabine Buchholz's idea (her proposal for `evald`).

A frame is a head with all its children, written as their relations in word order: `subj *ROOT* obj`. As in the
CoNLL-X scorer, the head shows the reference's relation on both sides, so a wrong relation is counted only once, in
its parent's frame. The virtual root has a frame too.
"""

import numpy as np
import polars as pl

from agree.core.counts import Ints, Mask
from agree.core.results import JsonRows
from agree.tasks.dependencies.breakdowns import examples
from agree.tasks.dependencies.treebank import ROOT
from agree.tasks.dependencies.views import TreePairs

DEFAULT_FRAMES = 10
DEFAULT_MARKER = "*"


def frame_confusions(view: TreePairs) -> JsonRows:
    """The commonest pairs of a reference's frame and another side's that differ."""
    own, size = view.corpus.own, len(view.sentence)
    # The virtual roots are numbered after the places.
    owners = [np.where(side.head == ROOT, size + view.sentence, side.head) for side in view.sides]
    stray = [kept & ~(view.same_arc & other) for kept, other in zip(view.kept, view.kept[::-1], strict=True)]
    touched = np.zeros(size + len(view.tree) + 2, bool)
    for owner, places in zip(owners, stray, strict=True):
        touched[owner[places]] = True
    children = [_children(view, side, owners[side], touched, stray[side]) for side in (0, 1)]
    if own.frame_tokens:
        children[1] = _with_wrong_words(*children)
    heads = _heads(view, np.flatnonzero(touched))
    gold, system = (_written(pl.concat([part.select(heads.columns), heads])) for part in children)
    frames = (
        gold.join(system, on="owner", how="full", coalesce=True)
        .fill_null("")
        .rename({"item": "gold", "item_right": "system"})
    )
    frames = frames.filter(pl.col("gold") != pl.col("system"))
    if view.symmetric and not own.frame_tokens:
        frames = frames.with_columns(
            gold=pl.min_horizontal("gold", "system"), system=pl.max_horizontal("gold", "system")
        )
    top = frames.group_by("gold", "system").agg(pl.col("owner").sort(), count=pl.len())
    top = top.sort("count", "gold", "system", descending=[True, False, False]).head(own.top_frames or DEFAULT_FRAMES)
    cases = top.with_row_index().explode("owner", empty_as_null=True)
    owner = cases["owner"].to_numpy()
    # A virtual root is shown by its sentence's first word.
    first_place = np.searchsorted(np.maximum.accumulate(view.sentence), np.arange(len(view.tree)))
    found = examples(
        view, np.where(owner < size, owner, first_place[np.maximum(owner - size, 0)]), cases["index"].to_numpy()
    )
    return [row | {"examples": found.get(index, [])} for index, row in enumerate(top.drop("owner").to_dicts())]


def _children(view: TreePairs, side: int, owner: Ints, touched: Mask, stray: Mask) -> pl.DataFrame:
    places = np.flatnonzero(view.kept[side] & touched[owner])
    labels = pl.Series(view.labels, dtype=pl.String).gather(view.sides[side].label[places])
    return pl.DataFrame({"owner": owner[places], "order": 2 * places + 1, "item": labels, "stray": stray[places]})


def _heads(view: TreePairs, owners: Ints) -> pl.DataFrame:
    """An excluded word adds nothing to a frame, not even as its head."""
    own, size = view.corpus.own, len(view.sentence)
    places, roots = owners[owners < size], owners[owners >= size]
    places = places[np.where(view.first.present, *view.kept)[places]]
    labels = pl.Series(view.labels, dtype=pl.String).gather(
        np.where(view.first.present, view.first.label, view.second.label)[places]
    )
    if own.frame_tag:
        labels += "/" + view.corpus.bank.rows[own.frame_tag].gather(view.word[places]).cast(pl.String)
    marker = own.head_marker or DEFAULT_MARKER
    items = pl.concat([marker + labels + marker, pl.repeat(2 * marker, len(roots), eager=True)])
    return pl.DataFrame(
        {"owner": np.append(places, roots), "order": np.append(2 * places, np.full(len(roots), -1)), "item": items}
    )


def _with_wrong_words(gold: pl.DataFrame, system: pl.DataFrame) -> pl.DataFrame:
    """The right relation on the wrong child: `subj>` if that is to the right of the reference's, and else `<subj`."""
    keys = ["owner", "item", "stray", "rank"]
    gold, system = (part.with_columns(rank=pl.int_range(pl.len()).over(keys[:-1])) for part in (gold, system))
    system = system.join(gold.filter("stray").select(*keys, meant="order"), on=keys, how="left")
    later, earlier = pl.col("order") > pl.col("meant"), pl.col("order") < pl.col("meant")
    return system.with_columns(
        item=pl.when(later).then(pl.col("item") + ">").when(earlier).then("<" + pl.col("item")).otherwise("item")
    )


def _written(entries: pl.DataFrame) -> pl.DataFrame:
    frames = entries.sort("owner", "order").group_by("owner", maintain_order=True).agg("item")
    return frames.with_columns(pl.col("item").list.join(" "))
