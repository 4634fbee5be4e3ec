"""Split text into graphemes: what a reader sees as one character, and what must never be cut in two."""

from collections.abc import Callable
from functools import cache

from reports.typesetting.fonts import INVISIBLE

# `\X` is Unicode's grapheme cluster, which ends too early for typesetting in two cases. It leaves out direction marks
# and some vowel signs (Myanmar), and in some scripts (Kannada, Gurmukhi) the consonant that a virama joins on.
_MARK_FOLLOWS = rf"(?=[\p{{Mark}}{INVISIBLE}])"
_WITHIN_CONJUNCT = r"(?<=\p{Canonical_Combining_Class=Virama})(?=\p{Letter})"
_GRAPHEME = rf"\X(?:(?:{_MARK_FOLLOWS}|{_WITHIN_CONJUNCT})\X)*"


def graphemes(text: str) -> list[str]:
    """Return letters with their marks, conjuncts and emoji sequences, each as one string."""
    return list(text) if text.isascii() else _splitter()(text)


@cache
def _splitter() -> Callable[[str], list[str]]:
    # Imported here, since many reports never need it.
    import regex

    split: Callable[[str], list[str]] = regex.compile(_GRAPHEME).findall
    return split
