"""Which trees annotate the same sentence. A slot is a sentence in a round; a track is a coder's trees of a document."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np
import polars as pl

from agree.counts import Ints, runs
from agree.tasks.dependencies.treebank import Treebank


@dataclass(frozen=True, eq=False)
class Tracks:
    """The bank's trees are in order of document and round, then coder, then number."""

    bank: Treebank
    # For each tree.
    document: Ints
    coder: Ints

    @cached_property
    def edges(self) -> Ints:
        changes = (np.diff(self.document, prepend=-1) != 0) | (np.diff(self.coder, prepend=-1) != 0)
        return np.append(np.flatnonzero(changes), len(self.bank))

    @cached_property
    def track_of(self) -> Ints:
        return np.repeat(np.arange(len(self.edges) - 1), np.diff(self.edges))

    @cached_property
    def texts(self) -> pl.Series:
        return self.bank.joined(self.bank.surface, "")

    @cached_property
    def text(self) -> Ints:
        """A number for each tree's text."""
        return _numbered(self.texts)

    @cached_property
    def words(self) -> Ints:
        """A number for each tree's sequence of FORMs."""
        return _numbered(self.bank.joined(self.bank.rows["text"], "\t"))

    def trees(self, track: int) -> range:
        return range(self.edges[track], self.edges[track + 1])

    @cached_property
    def slot(self) -> Ints:
        """Each tree's slot, known by the first tree that has it. Most tracks repeat the first one of their document."""
        counts, starts = np.diff(self.edges), self.edges[:-1]
        model = np.searchsorted(self.document[starts], self.document[starts])
        slot = np.minimum(runs(starts[model], counts), len(self.bank) - 1)
        unlike = (counts != counts[model]) | (np.bincount(self.track_of, self.text[slot] != self.text) > 0)
        for first in np.unique(model[unlike]).tolist():
            self._pair_document(range(first, int(np.searchsorted(model, first, "right"))), slot)
        return np.asarray(slot)

    def _pair_document(self, tracks: range, slot: Ints) -> None:
        first = self.trees(tracks[0])
        known = dict(zip(self._keys(first), first, strict=True))
        for track in tracks[1:]:
            trees = self.trees(track)
            keys = self._keys(trees)
            found = self._by_place(tracks[0], track, slot) or self._with_neighbours(
                trees, [known.get(key) for key in keys], first[0], slot
            )
            slot[trees.start : trees.stop] = found
            known = dict(zip(keys, found, strict=True)) | known

    def _keys(self, trees: range) -> list[tuple[int, int]]:
        """Each tree's text, and how often the track had it before."""
        seen: Counter[int] = Counter()
        keys = []
        for text in self.text[trees.start : trees.stop].tolist():
            keys.append((text, seen[text]))
            seen[text] += 1
        return keys

    def _by_place(self, first: int, track: int, slot: Ints) -> list[int] | None:
        """The slots of an earlier track with as many sentences and the same text, wherever its sentences break."""
        trees = self.trees(track)
        for other in map(self.trees, range(first, track)):
            if len(other) == len(trees) and self.joined(other) == self.joined(trees):
                return [int(own) for own in slot[other.start : other.stop]]
        return None

    def joined(self, trees: Sequence[int]) -> str:
        return "".join(self.texts.gather(list(trees)))

    def _with_neighbours(self, trees: range, found: list[int | None], start: int, slot: Ints) -> list[int]:
        """A sentence with its own text takes the slot after its predecessor's, if most words are the same."""
        taken, slots = set(found), list[int]()
        for tree, own in zip(trees, found, strict=True):
            if own is None:
                following = slots[-1] + 1 if slots else start
                free = following < trees.start and slot[following] not in taken
                own = int(slot[following]) if free and self._alike(following, tree) else tree
                taken.add(own)
            slots.append(own)
        return slots

    def _alike(self, *trees: int) -> bool:
        forms = self.bank.rows["text"]
        first, second = (Counter(forms[self.bank.edges[tree] : self.bank.edges[tree + 1]]) for tree in trees)
        return 2 * (first & second).total() > min(first.total(), second.total())

    def same_texts(self, firsts: Ints, seconds: Ints) -> tuple[Ints, Ints]:
        """Given trees that share a slot, all those of their tracks that can be aligned, in step on both sides."""
        order = np.lexsort((firsts, self.track_of[seconds], self.track_of[firsts]))
        pairs = zip(firsts[order].tolist(), seconds[order].tolist(), strict=True)
        ours: list[int] = []
        theirs: list[int] = []
        track_of, text = self.track_of.tolist(), self.text.tolist()
        for tracks, shared in groupby(pairs, lambda pair: (track_of[pair[0]], track_of[pair[1]])):
            first, second = map(self.trees, tracks)
            anchors = [(a, b) for a, b in shared if text[a] == text[b]]
            if not len(anchors) == len(first) == len(second) and self.joined(first) == self.joined(second):
                ours += first
                theirs += second
                continue
            used = {b for _, b in anchors}
            for (a, b), (next_a, next_b) in pairwise(
                [(first.start - 1, second.start - 1), *anchors, (first.stop, second.stop)]
            ):
                between = range(a + 1, next_a), range(b + 1, next_b)
                if all(between) and used.isdisjoint(between[1]) and self.joined(between[0]) == self.joined(between[1]):
                    ours += between[0]
                    theirs += between[1]
                if next_a < first.stop:
                    ours.append(next_a)
                    theirs.append(next_b)
        return np.array(ours, np.intp), np.array(theirs, np.intp)


def _numbered(texts: pl.Series) -> Ints:
    return np.unique(texts.hash().to_numpy(), return_inverse=True)[1]
