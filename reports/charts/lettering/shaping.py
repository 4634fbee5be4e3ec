"""Glyphs for scripts whose letters join, reorder or stack. Lengths are in ems."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import uharfbuzz

from reports.charts.lettering.fonts import Font

# What a further glyph of one character reads as when it is copied.
_NOTHING = "\u200b"


@dataclass(frozen=True)
class Shaped:
    # Each glyph's code in the font, and its x and y.
    glyphs: list[tuple[str, float, float]]
    # The left and right edge of each character.
    extents: list[tuple[float, float]]
    width: float


@lru_cache(maxsize=10_000)
def shape(text: str, font: Font, leftward: bool) -> Shaped:
    buffer, shaper = uharfbuzz.Buffer(), _shaper(font)
    buffer.add_codepoints([ord(character) for character in text])
    buffer.direction = "rtl" if leftward else "ltr"
    # Otherwise the locale would choose among a letter's forms.
    buffer.language = "und"
    buffer.flags = uharfbuzz.BufferFlags.REMOVE_DEFAULT_IGNORABLES
    buffer.cluster_level = uharfbuzz.BufferClusterLevel.MONOTONE_CHARACTERS
    buffer.guess_segment_properties()
    uharfbuzz.shape(shaper, buffer)
    starts = sorted({info.cluster for info in buffer.glyph_infos})
    ends = dict(zip(starts, [*starts[1:], len(text)], strict=False))
    counts = Counter(info.cluster for info in buffer.glyph_infos)
    # Readers turn right-to-left text round letter by letter, a ligature's letters too.
    meanings = {start: _dealt(text[start:end][:: -1 if leftward else 1], counts[start]) for start, end in ends.items()}
    glyphs, pen, em = [], 0.0, shaper.face.upem
    edges: dict[int, tuple[float, float]] = {}
    for info, position in zip(buffer.glyph_infos, buffer.glyph_positions or [], strict=True):
        start = info.cluster
        meaning = next(meanings[start])
        glyphs.append((font.code_for(info.codepoint, meaning), pen + position.x_offset / em, position.y_offset / em))
        edges[start] = (edges[start][0] if start in edges else pen, pen + position.x_advance / em)
        pen += position.x_advance / em
    extents = [(0.0, 0.0)] * len(text)
    for start, end in ends.items():
        extents[start:end] = [edges[start]] * (end - start)
    return Shaped(glyphs, extents, pen)


def _dealt(characters: str, glyphs: int) -> Iterator[str]:
    """What each glyph of a cluster reads as, so that together they read as its characters."""
    for index in range(glyphs):
        yield characters[index : index + 1 if index + 1 < glyphs else None] or _NOTHING


@cache
def _shaper(font: Font) -> Any:
    return uharfbuzz.Font(uharfbuzz.Face(font.data))
