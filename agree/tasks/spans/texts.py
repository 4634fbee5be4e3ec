"""What the spans lie on: each assignment's text or length, and its tokens. An assignment is a document in a round."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from agree.core.counts import Ints, Mask, edges_of

MICROSECONDS = 1_000_000
_SPACE, _LETTER, _ALONE = range(3)
# Scripts without spaces between words.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


def _class_of(character: str) -> int:
    if character.isspace():
        return _SPACE
    in_word = unicodedata.category(character)[0] in "LMN"
    return _LETTER if in_word and not unicodedata.name(character, "").startswith(_UNSPACED) else _ALONE


@dataclass(frozen=True, eq=False)
class Texts:
    """Positions count `noun`s, or for `second` microseconds. On the line, one position parts two assignments."""

    noun: str
    documents: Sequence[str]
    texts: Sequence[str | None]
    lengths: Ints
    # The positions in a token, where the text doesn't say.
    step: int = 1

    @property
    def scale(self) -> int:
        return MICROSECONDS if self.noun == "second" else 1

    @cached_property
    def offsets(self) -> Ints:
        return edges_of(self.lengths + 1)

    @cached_property
    def _symbols(self) -> tuple[list[str], Ints]:
        """The distinct characters or tokens, and which of them stands at each position of the line."""
        if self.noun == "token":
            numbers: dict[str, int] = {}
            words = (word for text in self.texts for word in (*(text.split(" ") if text else ()), "\n"))
            found = np.fromiter((numbers.setdefault(word, len(numbers)) for word in words), np.intp)
            return list(numbers), found
        points = np.frombuffer("".join(f"{text}\n" for text in self.texts).encode("utf-32-le"), np.uint32)
        used = np.bincount(points) > 0
        return list(map(chr, np.flatnonzero(used))), (np.cumsum(used) - 1)[points]

    def made_of(self, characters: str) -> Mask:
        """For each position of the line. A space stands for all white space."""
        symbols, found = self._symbols
        plain = [re.sub(r"\s", " ", symbol) if " " in characters else symbol for symbol in symbols]
        return np.array([not symbol.strip(characters) for symbol in plain], bool)[found]

    @cached_property
    def _words(self) -> tuple[Ints, Ints]:
        """Where tokens start and end on the line: runs of letters and digits, and each other character."""
        symbols, found = self._symbols
        kind = np.array(list(map(_class_of, symbols)), np.int8)[found]
        joined = (kind[1:] == _LETTER) & (kind[:-1] == _LETTER)
        starts, ends = ((kind != _SPACE) & ~own for own in (np.append(False, joined), np.append(joined, False)))
        return np.flatnonzero(starts), np.flatnonzero(ends) + 1

    @cached_property
    def _first_word(self) -> Ints:
        return np.searchsorted(self._words[0], self.offsets)

    def token_at(self, assignment: Ints, position: Ints) -> Ints:
        """The number, in its document, of the first token that ends after this position."""
        if self.noun != "character":
            return position // self.step
        return (
            np.searchsorted(self._words[1], self.offsets[assignment] + position, "right") - self._first_word[assignment]
        )

    def tokens_before(self, assignment: Ints, position: Ints) -> Ints:
        """How many tokens of the document start before this position."""
        if self.noun != "character":
            return -(-position // self.step)
        return np.searchsorted(self._words[0], self.offsets[assignment] + position) - self._first_word[assignment]

    def token_edges(self, assignment: Ints, token: Ints) -> tuple[Ints, Ints]:
        """A token past either end of its document is put at that end."""
        starts, ends = token * self.step, (token + 1) * self.step
        if self.noun == "character":
            padded = (np.concatenate([[0], own, self.offsets[-1:]]) for own in self._words)
            place = np.clip(self._first_word[assignment] + token + 1, 0, len(self._words[0]) + 1)
            starts, ends = (own[place] - self.offsets[assignment] for own in padded)
        return np.clip(starts, 0, self.lengths[assignment]), np.clip(ends, 0, self.lengths[assignment])

    def in_characters(self, assignment: int, position: int) -> int:
        """For tokens, where that token starts in the text."""
        if self.noun != "token":
            return max(position, 0)
        starts = self._token_starts.get(assignment)
        if starts is None:
            starts = edges_of(np.array([len(word) + 1 for word in (self.texts[assignment] or "").split(" ")]))
            self._token_starts[assignment] = starts
        return int(starts[min(max(position, 0), len(starts) - 1)])

    @cached_property
    def _token_starts(self) -> dict[int, Ints]:
        return {}

    def slice(self, assignment: int, start: int, end: int) -> str | None:
        if (text := self.texts[assignment]) is None:
            return None
        found = text[self.in_characters(assignment, start) : self.in_characters(assignment, end)]
        return found.removesuffix(" ") if self.noun == "token" else found

    def written(self, position: int) -> str:
        return str(position) if self.scale == 1 else f"{position / self.scale:.6f}".rstrip("0").rstrip(".")
