"""One line of text as runs of glyphs from left to right. Lengths are in ems."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from typing import NamedTuple

from reports.charts.lettering import bidi
from reports.charts.lettering.fonts import INVISIBLE, Font, font_with, main_font

_INVISIBLE = re.compile(f"[{INVISIBLE}]")
# Hebrew and Arabic, and the scripts of South and South-East Asia.
_COMPLEX = re.compile("[\u0590-\u109f\u1100-\u11ff\u1700-\u1cff\ua800-\uabff]")
_VIRAMA = 9


class Run(NamedTuple):
    font: Font
    codes: str
    x: float
    y: float = 0.0


@dataclass
class Line:
    runs: list[Run] = field(default_factory=list)
    # The left and right edge of each character.
    extents: list[tuple[float, float]] = field(default_factory=list)
    width: float = 0.0
    missing: set[str] = field(default_factory=set)


class _Kind(NamedTuple):
    level: int
    font: Font | None
    # Empty for text that needs no shaping.
    script: str


def clusters(text: str) -> list[str]:
    """Letters with their marks, and conjuncts: the pieces that must stay whole."""
    found: list[str] = []
    for character in text:
        if found and (
            _attaches(character) or (unicodedata.combining(found[-1][-1]) == _VIRAMA and character.isalpha())
        ):
            found[-1] += character
        else:
            found.append(character)
    return found


@cache
def simple_widths(bold: bool) -> dict[str, float]:
    """The characters that are set one after another in the main font."""
    widths = main_font(bold).widths
    return {
        own: width for own, width in widths.items() if not (_attaches(own) or _COMPLEX.match(own) or own > "\ufb1c")
    }


def set_line(text: str, bold: bool, leftward: bool, spell_missing: bool) -> Line:
    pieces = groupby(_pieces(text, bold, leftward), lambda piece: piece[0])
    runs = [(kind, "".join(piece for _, piece in group)) for kind, group in pieces]
    line, extents = Line(), {}
    for index in bidi.visual_order([kind.level for kind, _ in runs]):
        kind, own = runs[index]
        if kind.font is None:
            extents[index] = _add_missing(line, own, main_font(bold), spell_missing)
        elif kind.script:
            extents[index] = _add_shaped(line, own, kind.font, kind.level % 2 == 1)
        else:
            extents[index] = _add_simple(line, own, kind.font)
    line.extents = [extent for index in range(len(runs)) for extent in extents[index]]
    return line


def _attaches(character: str) -> bool:
    return unicodedata.category(character).startswith("M") or bool(_INVISIBLE.match(character))


def _pieces(text: str, bold: bool, leftward: bool) -> Iterator[tuple[_Kind, str]]:
    levels, start = bidi.levels(text, leftward), 0
    for word in re.findall(" |[^ ]+", text):
        # Letters join only within one font.
        shared = font_with(word, bold) if _COMPLEX.search(word) else None
        for cluster in clusters(word):
            whole = shared or font_with(cluster, bold)
            for piece in [cluster] if whole else cluster:
                shaped = levels[start] % 2 or _attaches(piece[-1]) or len(piece) > 1 or _COMPLEX.match(piece)
                script = unicodedata.name(piece[0], "UNNAMED").split()[0] if shaped else ""
                yield _Kind(levels[start], whole or font_with(piece, bold), script), piece
                start += len(piece)


def _add_simple(line: Line, text: str, font: Font) -> list[tuple[float, float]]:
    line.runs.append(Run(font, text, line.width))
    return [_advance(line, font.widths[character]) for character in text]


def _add_shaped(line: Line, text: str, font: Font, leftward: bool) -> list[tuple[float, float]]:
    from reports.charts.lettering.shaping import shape

    shaped = shape(text, font, leftward)
    start, _ = _advance(line, shaped.width)
    line.runs += [Run(font, code, start + x, y) for code, x, y in shaped.glyphs]
    return [(start + left, start + right) for left, right in shaped.extents]


def _add_missing(line: Line, text: str, font: Font, spell: bool) -> list[tuple[float, float]]:
    """A code point at least tells labels apart, which a box would not."""
    line.missing.update(text)
    if not spell:
        return [_advance(line, _likely_width(character)) for character in text]
    spelt = [_add_simple(line, f"[U+{ord(character):04X}]", font) for character in text]
    return [(extents[0][0], extents[-1][1]) for extents in spelt]


def _likely_width(character: str) -> float:
    return 0.0 if _attaches(character) else 1.0 if unicodedata.east_asian_width(character) in "WF" else 0.65


def _advance(line: Line, width: float) -> tuple[float, float]:
    line.width += width
    return line.width - width, line.width
