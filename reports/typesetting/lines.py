"""Typeset one line of text as runs of glyphs from left to right. Lengths are in ems."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from typing import NamedTuple

from reports.typesetting import bidi
from reports.typesetting.fonts import INVISIBLE, Font, font_with, main_font
from reports.typesetting.graphemes import graphemes

_INVISIBLE = re.compile(f"[{INVISIBLE}]")
# Hebrew and Arabic, and the scripts of South and South-East Asia.
_NEEDS_SHAPING = re.compile("[\u0590-\u109f\u1100-\u11ff\u1700-\u1cff\ua800-\uabff]")


class GlyphRun(NamedTuple):
    """Glyphs of one font, as the characters that paint them, and where the first is placed."""

    font: Font
    codes: str
    x: float
    y: float = 0.0


@dataclass
class TypesetLine:
    """A line that is ready to paint. `missing` holds the characters that no font has."""

    runs: list[GlyphRun] = field(default_factory=list)
    # The left and right edge of each character.
    extents: list[tuple[float, float]] = field(default_factory=list)
    width: float = 0.0
    missing: set[str] = field(default_factory=set)


class _RunStyle(NamedTuple):
    """What the characters of one run share: their bidi level, their font and their script."""

    level: int
    font: Font | None
    # Empty for text that needs no shaping.
    script: str


@cache
def simple_widths(bold: bool) -> dict[str, float]:
    """Return the width of each character of the main font that needs no shaping or reordering."""
    widths = main_font(bold).widths
    return {
        character: width
        for character, width in widths.items()
        if not (_is_mark(character) or _NEEDS_SHAPING.match(character) or character > "\ufb1c")
    }


def set_line(text: str, bold: bool, rtl: bool, spell_missing: bool) -> TypesetLine:
    by_style = groupby(_styled_graphemes(text, bold, rtl), lambda pair: pair[0])
    runs = [(style, "".join(grapheme for _, grapheme in group)) for style, group in by_style]
    line = TypesetLine()
    extents = {}
    for index in bidi.visual_order([style.level for style, _ in runs]):
        style, run_text = runs[index]
        if style.font is None:
            extents[index] = _add_missing(line, run_text, main_font(bold), spell_missing)
        elif style.script:
            extents[index] = _add_shaped(line, run_text, style.font, style.level % 2 == 1)
        else:
            extents[index] = _add_simple(line, run_text, style.font)
    line.extents = [extent for index in range(len(runs)) for extent in extents[index]]
    return line


def _is_mark(character: str) -> bool:
    """Return whether a character takes no room, but belongs to the one before it."""
    return unicodedata.category(character).startswith("M") or bool(_INVISIBLE.match(character))


def _styled_graphemes(text: str, bold: bool, rtl: bool) -> Iterator[tuple[_RunStyle, str]]:
    """Yield each grapheme with its style. One that no single font has is yielded character by character."""
    levels = bidi.levels(text, rtl)
    start = 0
    for word in re.findall(" |[^ ]+", text):
        # Letters join only within one font.
        word_font = font_with(word, bold) if _NEEDS_SHAPING.search(word) else None
        for grapheme in graphemes(word):
            font = word_font or font_with(grapheme, bold)
            for piece in [grapheme] if font else grapheme:
                is_rtl = levels[start] % 2 == 1
                needs_shaping = is_rtl or len(piece) > 1 or _is_mark(piece) or _NEEDS_SHAPING.match(piece)
                # The first word of a character's Unicode name, such as ARABIC, serves as its script.
                script = unicodedata.name(piece[0], "UNNAMED").split()[0] if needs_shaping else ""
                yield _RunStyle(levels[start], font or font_with(piece, bold), script), piece
                start += len(piece)


def _add_simple(line: TypesetLine, text: str, font: Font) -> list[tuple[float, float]]:
    """Add text to the line, and return its characters' extents, as the other `_add` functions do."""
    line.runs.append(GlyphRun(font, text, line.width))
    return [_advance(line, font.widths[character]) for character in text]


def _add_shaped(line: TypesetLine, text: str, font: Font, rtl: bool) -> list[tuple[float, float]]:
    from reports.typesetting.shaping import shape

    shaped = shape(text, font, rtl)
    start, _ = _advance(line, shaped.width)
    line.runs += [GlyphRun(font, code, start + x, y) for code, x, y in shaped.glyphs]
    return [(start + left, start + right) for left, right in shaped.extents]


def _add_missing(line: TypesetLine, text: str, font: Font, spell: bool) -> list[tuple[float, float]]:
    """Spell out characters that no font has, or leave room for them. Empty boxes would make labels look alike."""
    line.missing.update(text)
    if not spell:
        return [_advance(line, _likely_width(character)) for character in text]
    spelt = [_add_simple(line, f"[U+{ord(character):04X}]", font) for character in text]
    return [(extents[0][0], extents[-1][1]) for extents in spelt]


def _likely_width(character: str) -> float:
    if _is_mark(character):
        return 0.0
    return 1.0 if unicodedata.east_asian_width(character) in "WF" else 0.65


def _advance(line: TypesetLine, width: float) -> tuple[float, float]:
    line.width += width
    return line.width - width, line.width
