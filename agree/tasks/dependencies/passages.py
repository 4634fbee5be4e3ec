"""The sentences on which two coders differ most."""

from typing import Any

import numpy as np

from agree.core.counts import Ints
from agree.core.results import JsonRows
from agree.tasks.dependencies.views import Arcs, TreePairs

_SENTENCES = 3


def disputed_sentences(view: TreePairs) -> JsonRows:
    """Worst first, each for the pair that differs on most of its words. A head counts among the words listed."""
    differing = (view.kept[0] | view.kept[1]) & ~view.same_arc
    disputes, words = (np.bincount(view.sentence, own, len(view.tree)) for own in (differing, None))
    order = np.lexsort((words, -disputes))[: np.count_nonzero(disputes)]
    worst = order[np.sort(np.unique(view.unit[order], return_index=True)[1])[:_SENTENCES]]
    bank, rows = view.corpus.bank, []
    for sentence, name in zip(worst.tolist(), bank.names(view.tree[worst]), strict=True):
        places = np.flatnonzero(view.sentence == sentence)
        sides = [_arcs(view, side, places) for side in view.sides]
        forms = bank.rows["text"].gather(view.word[places]).to_list()
        rows.append({"sentence": name, "words": forms, "disputed": differing[places].tolist(), "coders": sides})
    return rows


def _arcs(view: TreePairs, side: Arcs, places: Ints) -> dict[str, Any]:
    """Heads count from 1 among these places, with 0 for the root. One outside them, like an absent word's, is None."""
    number = {-1: 0} | {place: index for index, place in enumerate(places.tolist(), 1)}
    # After alignment a sentence may have no word of one side, and its neighbour then names the coder.
    present = np.flatnonzero(side.present)
    word = side.word[present[np.abs(present - places[0]).argmin()]]
    return {
        "coder": view.corpus.bank.rows["coder"][int(word)],
        "heads": [number.get(head) for head in side.head[places].tolist()],
        "labels": [view.labels[label] if label >= 0 else None for label in side.label[places].tolist()],
    }
