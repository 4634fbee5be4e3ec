"""Pair the words of two tokenisations of one text, as the CoNLL 2018 shared task did."""

from collections.abc import Iterator, Sequence
from math import inf

import numpy as np

from agree.core.counts import Ints
from agree.tasks.dependencies.treebank import Treebank, without_spaces

ABSENT = -1


class _WordSpans:
    """Each word's span in the text, and how far the walk has come. The words of a multiword token share its span."""

    def __init__(self, bank: Treebank, words: Ints) -> None:
        widths = bank.surface.gather(words).str.len_chars().to_numpy().astype(np.intp)
        ends = np.cumsum(widths)
        self.starts = np.maximum.accumulate(np.where(widths > 0, ends - widths, 0))
        # After the last word stands one that lies beyond every stretch.
        self._starts, self._ends = [*self.starts.tolist(), inf], [*ends.tolist(), inf]
        self._multiword = [*bank.rows["surface"].gather(words).is_not_null(), False]
        self.forms = without_spaces(bank.rows["text"].gather(words)).str.to_lowercase().to_list()
        self.at = 0

    @property
    def word(self) -> tuple[float, float, bool]:
        return self._starts[self.at], self._ends[self.at], self._multiword[self.at]

    def is_inside(self, limit: float) -> bool:
        start, end, multiword = self.word
        return start < limit if multiword else end <= limit


def align(bank: Treebank, first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """Both sides' words in one sequence, as indices into `first` and `second`, with `ABSENT` for no partner.

    The third array has, for each place, the first side's word at that point of the text.
    """
    ours, theirs = _WordSpans(bank, first), _WordSpans(bank, second)
    partner = np.full(len(first), ABSENT)
    for a, b in _partners(ours, theirs):
        partner[a] = b
    alone = np.setdiff1d(np.arange(len(second)), partner)
    # A word that only the second side has follows the first side's word that its predecessor is paired with.
    paired = np.flatnonzero(partner != ABSENT)
    after = np.append(-1, paired)[np.searchsorted(partner[paired], alone)] + 1
    near = np.searchsorted(ours.starts, theirs.starts[alone], "right") - 1
    index = np.arange(len(first))
    return np.insert(index, after, ABSENT), np.insert(partner, after, alone), np.insert(index, after, near)


def _partners(ours: _WordSpans, theirs: _WordSpans) -> Iterator[tuple[int, int]]:
    """Plain words pair when their spans are equal. Around a multiword token, words pair by their forms."""
    while ours.at < len(ours.forms) and theirs.at < len(theirs.forms):
        first, second = ours.word, theirs.word
        if first[2] or second[2]:
            a, b = _stretch(ours, theirs)
            yield from ((a + i, b + j) for i, j in _common(ours.forms[a : ours.at], theirs.forms[b : theirs.at]))
        elif first == second:
            yield ours.at, theirs.at
            ours.at, theirs.at = ours.at + 1, theirs.at + 1
        else:
            (ours if first[0] <= second[0] else theirs).at += 1


def _stretch(ours: _WordSpans, theirs: _WordSpans) -> tuple[int, int]:
    """Walk to the end of the overlapping multiword tokens that start here. Returns where each side set out."""
    leader, other = (ours, theirs) if ours.word[2] else (theirs, ours)
    start, limit, _ = leader.word
    other.at += not other.word[2] and other.word[0] < start
    set_out = ours.at, theirs.at
    while ours.is_inside(limit) or theirs.is_inside(limit):
        side = ours if ours.word[0] <= theirs.word[0] else theirs
        limit = max(limit, side.word[1]) if side.word[2] else limit
        side.at += 1
    return set_out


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
