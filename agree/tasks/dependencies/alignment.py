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
        # A sentinel word at infinity ends every walk.
        self._starts, self._ends = [*self.starts.tolist(), inf], [*ends.tolist(), inf]
        self._multiword = [*bank.rows["surface"].gather(words).is_not_null(), False]
        self.forms = without_spaces(bank.rows["text"].gather(words)).str.to_lowercase().to_list()
        self.at = 0

    @property
    def word(self) -> tuple[float, float, bool]:
        """The current word's start and end, and whether it is in a multiword token."""
        return self._starts[self.at], self._ends[self.at], self._multiword[self.at]

    def is_inside(self, limit: float) -> bool:
        start, end, multiword = self.word
        return start < limit if multiword else end <= limit


def align(bank: Treebank, first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """Return both sides' words in one sequence, as indices into `first` and `second`, with `ABSENT` for no partner.

    The third array has, for each place, the first side's word at that point of the text.
    """
    gold, system = _WordSpans(bank, first), _WordSpans(bank, second)
    partner = np.full(len(first), ABSENT)
    for a, b in _partners(gold, system):
        partner[a] = b
    extra = np.setdiff1d(np.arange(len(second)), partner)
    # A word that only the second side has follows the first side's word that its predecessor is paired with.
    paired = np.flatnonzero(partner != ABSENT)
    after = np.append(-1, paired)[np.searchsorted(partner[paired], extra)] + 1
    nearest = np.searchsorted(gold.starts, system.starts[extra], "right") - 1
    index = np.arange(len(first))
    return np.insert(index, after, ABSENT), np.insert(partner, after, extra), np.insert(index, after, nearest)


def _partners(gold: _WordSpans, system: _WordSpans) -> Iterator[tuple[int, int]]:
    """Yield the pairs. Plain words pair when their spans are equal; around a multiword token, by their forms."""
    while gold.at < len(gold.forms) and system.at < len(system.forms):
        first, second = gold.word, system.word
        if first[2] or second[2]:
            a, b = _walk_multiword(gold, system)
            for i, j in _common_subsequence(gold.forms[a : gold.at], system.forms[b : system.at]):
                yield a + i, b + j
        elif first == second:
            yield gold.at, system.at
            gold.at, system.at = gold.at + 1, system.at + 1
        else:
            (gold if first[0] <= second[0] else system).at += 1


def _walk_multiword(gold: _WordSpans, system: _WordSpans) -> tuple[int, int]:
    """Advance both sides past the overlapping multiword tokens that start here. Return where each began."""
    leader, other = (gold, system) if gold.word[2] else (system, gold)
    start, limit, _ = leader.word
    other_start, _, other_is_multiword = other.word
    if not other_is_multiword and other_start < start:
        other.at += 1
    start_indices = gold.at, system.at
    while gold.is_inside(limit) or system.is_inside(limit):
        side = gold if gold.word[0] <= system.word[0] else system
        _, end, is_multiword = side.word
        limit = max(limit, end) if is_multiword else limit
        side.at += 1
    return start_indices


def _common_subsequence(first: Sequence[str], second: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the pairs of a longest common subsequence. On a tie, the first side's word is passed over."""
    if first == second:
        yield from ((index, index) for index in range(len(first)))
        return
    longest = [[0] * (len(second) + 1) for _ in range(len(first) + 1)]
    for a in reversed(range(len(first))):
        for b in reversed(range(len(second))):
            same = first[a] == second[b]
            longest[a][b] = longest[a + 1][b + 1] + 1 if same else max(longest[a + 1][b], longest[a][b + 1])
    a = b = 0
    while a < len(first) and b < len(second):
        if first[a] == second[b]:
            yield a, b
            a, b = a + 1, b + 1
        elif longest[a][b] == longest[a + 1][b]:
            a += 1
        else:
            b += 1
