"""What only the dependencies task can say: where the errors lie, and which sentences were left out."""

from collections.abc import Sequence

import numpy as np

from agree.core.results import JsonRows
from agree.tasks.dependencies import breakdowns
from agree.tasks.dependencies.frames import frame_confusions
from agree.tasks.dependencies.passages import disputed_sentences
from agree.tasks.dependencies.sample import TreeSample


def tables(sample: TreeSample, coders: Sequence[str], references: Sequence[str], passages: bool) -> dict[str, JsonRows]:
    views = {name: view for name, view in sample.views_by_reference(coders, references).items() if len(view.units)}
    tables = {"ill_formed": breakdowns.ill_formed(sample.corpus.bank), "left_out": _left_out(sample)}
    for name, view in views.items():
        for title, rows in (breakdowns.tables(view) | {"frames": frame_confusions(view)}).items():
            tables.setdefault(title, []).extend({"reference": name} | row for row in rows)
    if passages and views:
        tables["disputed_sentences"] = disputed_sentences(next(iter(views.values())))
    return tables


def _left_out(sample: TreeSample) -> JsonRows:
    bank, (firsts, seconds) = sample.corpus.bank, sample.incomparable()
    places = [bank.trees.select("coder", "file", "line")[side].rows() for side in (firsts, seconds)]
    return [
        {"sentence": name}
        | dict(zip(("coders", "files", "lines"), map(list, zip(*own, strict=True)), strict=True))
        | {"words": words}
        for name, words, *own in zip(
            bank.names(firsts), bank.lengths[np.array([firsts, seconds]).T].tolist(), *places, strict=True
        )
    ]
