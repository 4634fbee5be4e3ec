"""The tables that only the dependencies task has: where the errors lie, and which sentences were left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from agree.core.counts import Ints
from agree.core.records import FLATTEN, NOT_WRITTEN, OMIT_NONE, json_fields
from agree.tasks.dependencies.breakdowns import breakdown
from agree.tasks.dependencies.rows import Breakdown, IllFormedTree
from agree.tasks.dependencies.sample import TreeSample
from agree.tasks.dependencies.treebank import ROOT
from agree.tasks.dependencies.views import ComparedArcs, TreePairs

_DISPUTED_SENTENCES = 3


@dataclass(frozen=True)
class LeftOutSentence:
    """A sentence that two coders can't be compared on. Each list has an entry for either coder."""

    sentence: str
    coders: list[str]
    files: list[str]
    lines: list[int]
    words: list[int]


@dataclass(frozen=True)
class CoderArcs:
    """One coder's tree. Heads count from 1 among the words shown, with 0 for the root and None for any other."""

    coder: str
    heads: list[int | None]
    labels: list[str | None]


@dataclass(frozen=True)
class DisputedSentence:
    sentence: str
    words: list[str]
    disputed: list[bool]
    coders: list[CoderArcs]


@dataclass(frozen=True)
class ReferenceRow:
    reference: str | None
    row: object = field(metadata=FLATTEN)


@dataclass(frozen=True)
class TreeTables:
    ill_formed: list[IllFormedTree]
    left_out: list[LeftOutSentence]
    # Against each reference, and among the coders under None.
    breakdowns: Mapping[str | None, Breakdown] = field(metadata=NOT_WRITTEN)
    # The breakdowns in the form that is written out: tables of one name are joined, and each row names its reference.
    joined: Mapping[str, list[ReferenceRow]] = field(metadata=FLATTEN)
    disputed_sentences: list[DisputedSentence] | None = field(metadata=OMIT_NONE)


def tables(sample: TreeSample, coders: Sequence[str], references: Sequence[str], passages: bool) -> TreeTables:
    views = {name: view for name, view in sample.views_by_reference(coders, references).items() if len(view.units)}
    breakdowns = {reference: breakdown(view) for reference, view in views.items()}
    joined: dict[str, list[ReferenceRow]] = {}
    for reference, record in breakdowns.items():
        for title, rows in json_fields(record).items():
            joined.setdefault(title, []).extend(ReferenceRow(reference, row) for row in rows)
    disputed = _most_disputed(next(iter(views.values()))) if passages and views else None
    return TreeTables(sample.corpus.bank.ill_formed(), _left_out(sample), breakdowns, joined, disputed)


def _left_out(sample: TreeSample) -> list[LeftOutSentence]:
    bank = sample.corpus.bank
    firsts, seconds = sample.incomparable()
    sources = bank.trees.select("coder", "file", "line", words=bank.lengths)
    pairs = zip(bank.names(firsts), sources[firsts].rows(), sources[seconds].rows(), strict=True)
    return [LeftOutSentence(name, *map(list, zip(first, second, strict=True))) for name, first, second in pairs]


def _most_disputed(view: TreePairs) -> list[DisputedSentence]:
    """Return the worst sentences first, each for the pair of coders who differ on most of its words."""
    disputes = np.bincount(view.sentence, view.disputed, len(view.tree))
    lengths = np.bincount(view.sentence, minlength=len(view.tree))
    order = np.lexsort((lengths, -disputes))[: np.count_nonzero(disputes)]
    worst = order[np.sort(np.unique(view.unit[order], return_index=True)[1])[:_DISPUTED_SENTENCES]]
    bank, rows = view.corpus.bank, []
    for sentence, name in zip(worst.tolist(), bank.names(view.tree[worst]), strict=True):
        places = np.flatnonzero(view.sentence == sentence)
        forms = bank.rows["text"].gather(view.word[places]).to_list()
        coders = [_coder_arcs(view, side, places) for side in view.sides]
        rows.append(DisputedSentence(name, forms, view.disputed[places].tolist(), coders))
    return rows


def _coder_arcs(view: TreePairs, side: ComparedArcs, places: Ints) -> CoderArcs:
    number = {ROOT: 0} | {place: index for index, place in enumerate(places.tolist(), 1)}
    # After alignment a sentence may have no word of one side, and its neighbour then names the coder.
    present = np.flatnonzero(side.present)
    nearest_word = side.word[present[np.abs(present - places[0]).argmin()]]
    heads = [number.get(head) for head in side.head[places].tolist()]
    labels = [view.labels[label] if label >= 0 else None for label in side.label[places].tolist()]
    return CoderArcs(view.corpus.bank.rows["coder"][int(nearest_word)], heads, labels)
