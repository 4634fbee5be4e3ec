"""Pair the words of two tokenisations of one text, as the CoNLL 2018 shared task did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from agree.counts import Ints, Mask, edges_of
from agree.tasks.dependencies.treebank import Treebank, without_spaces

ABSENT = -1


@dataclass(frozen=True, eq=False)
class _Side:
    """Each word's span in the text. The words of a multiword token share its span."""

    start: Ints
    end: Ints
    multiword: Mask
    forms: pl.Series


def _side(bank: Treebank, words: Ints) -> _Side:
    widths = bank.surface.str.len_chars().to_numpy().astype(np.intp)[words]
    ends = edges_of(widths)[1:]
    start = np.maximum.accumulate(np.where(widths > 0, ends - widths, 0))
    multiword = bank.rows["surface"].is_not_null().to_numpy()[words]
    return _Side(start, ends, multiword, without_spaces(bank.rows["text"].gather(words)).str.to_lowercase())


def align(bank: Treebank, first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """Both sides' words in one sequence, as indices into `first` and `second`, with `ABSENT` for no partner.

    The third array has, for each place, the first side's word at that point of the text.
    """
    ours, theirs = _side(bank, first), _side(bank, second)
    place = np.minimum(np.searchsorted(theirs.start, ours.start), len(second) - 1)
    same = (
        (theirs.start[place] == ours.start)
        & (theirs.end[place] == ours.end)
        & ~ours.multiword
        & ~theirs.multiword[place]
    )
    partner = np.where(same, place, ABSENT)
    forms = (
        (ours.forms.to_list(), theirs.forms.to_list()) if ours.multiword.any() or theirs.multiword.any() else ([], [])
    )
    for (start, stop), (their_start, their_stop) in _regions(ours, theirs):
        partner[start:stop] = ABSENT
        for a, b in _common(forms[0][start:stop], forms[1][their_start:their_stop]):
            partner[start + a] = their_start + b
    alone = np.setdiff1d(np.arange(len(second)), partner)
    # A word that only the second side has follows the first side's word that its predecessor is paired with.
    paired = np.flatnonzero(partner != ABSENT)
    after = np.append(-1, paired)[np.searchsorted(partner[paired], alone)] + 1
    near = np.searchsorted(ours.start, theirs.start[alone], "right") - 1
    index = np.arange(len(first))
    return np.insert(index, after, ABSENT), np.insert(partner, after, alone), np.insert(index, after, near)


def _regions(*sides: _Side) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """Each side's words inside each smallest stretch that cuts no multiword token."""
    starts, ends = (
        np.concatenate([getattr(side, edge)[side.multiword] for side in sides]) for edge in ("start", "end")
    )
    order = np.argsort(starts, kind="stable")
    starts, ends = starts[order], np.maximum.accumulate(ends[order])
    is_new = starts >= np.append(0, ends[:-1])
    lows, highs = starts[is_new], ends[np.roll(is_new, -1)]
    ranges = [
        zip(np.searchsorted(s.start, lows).tolist(), np.searchsorted(s.end, highs, "right").tolist(), strict=True)
        for s in sides
    ]
    return zip(ranges[0], ranges[1], strict=True)


def _common(first: Sequence[str], second: Sequence[str]) -> Iterator[tuple[int, int]]:
    """A longest common subsequence. On a tie, the first side's word is passed over."""
    if first == second:
        yield from ((index, index) for index in range(len(first)))
        return
    longest = [[0] * (len(second) + 1) for _ in range(len(first) + 1)]
    for a in reversed(range(len(first))):
        for b in reversed(range(len(second))):
            longest[a][b] = (
                longest[a + 1][b + 1] + 1 if first[a] == second[b] else max(longest[a + 1][b], longest[a][b + 1])
            )
    a = b = 0
    while a < len(first) and b < len(second):
        if first[a] == second[b]:
            yield a, b
            a, b = a + 1, b + 1
        elif longest[a][b] == longest[a + 1][b]:
            a += 1
        else:
            b += 1
