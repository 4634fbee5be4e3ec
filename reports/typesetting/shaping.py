"""Glyphs for scripts whose letters join, reorder or stack. Lengths are in ems."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import uharfbuzz

from reports.typesetting.fonts import Font

_ZERO_WIDTH_SPACE = "\u200b"


@dataclass(frozen=True)
class ShapedText:
    # Each glyph's code in the font, and its x and y.
    glyphs: list[tuple[str, float, float]]
    # The left and right edge of each character.
    extents: list[tuple[float, float]]
    width: float


@lru_cache(maxsize=10_000)
def shape(text: str, font: Font, rtl: bool) -> ShapedText:
    """Have HarfBuzz choose and place the glyphs for text in one font, script and direction."""
    buffer, shaper = uharfbuzz.Buffer(), _shaper(font)
    buffer.add_codepoints([ord(character) for character in text])
    buffer.direction = "rtl" if rtl else "ltr"
    # Otherwise the locale would choose among a letter's forms.
    buffer.language = "und"
    buffer.flags = uharfbuzz.BufferFlags.REMOVE_DEFAULT_IGNORABLES
    buffer.cluster_level = uharfbuzz.BufferClusterLevel.MONOTONE_CHARACTERS
    buffer.guess_segment_properties()
    uharfbuzz.shape(shaper, buffer)
    # A cluster is a run of characters that is shaped as one. HarfBuzz names it by the index of its first character.
    starts = sorted({info.cluster for info in buffer.glyph_infos})
    ends = dict(zip(starts, [*starts[1:], len(text)], strict=False))
    glyph_counts = Counter(info.cluster for info in buffer.glyph_infos)
    glyph_texts = {start: _text_per_glyph(text[start:end], glyph_counts[start], rtl) for start, end in ends.items()}
    em = shaper.face.upem
    glyphs, pen = [], 0.0
    edges: dict[int, tuple[float, float]] = {}
    for info, position in zip(buffer.glyph_infos, buffer.glyph_positions or [], strict=True):
        start = info.cluster
        code = font.code_for(info.codepoint, next(glyph_texts[start]))
        glyphs.append((code, pen + position.x_offset / em, position.y_offset / em))
        edges[start] = (edges[start][0] if start in edges else pen, pen + position.x_advance / em)
        pen += position.x_advance / em
    extents = [(0.0, 0.0)] * len(text)
    for start, end in ends.items():
        extents[start:end] = [edges[start]] * (end - start)
    return ShapedText(glyphs, extents, pen)


def _text_per_glyph(cluster: str, glyphs: int, rtl: bool) -> Iterator[str]:
    """Yield what each glyph of a cluster reads as when it is copied, so that together they read as the cluster."""
    # PDF viewers reverse right-to-left text letter by letter, even within a ligature, so reverse it beforehand.
    characters = cluster[::-1] if rtl else cluster
    for index in range(glyphs - 1):
        yield characters[index : index + 1] or _ZERO_WIDTH_SPACE
    yield characters[glyphs - 1 :] or _ZERO_WIDTH_SPACE


@cache
def _shaper(font: Font) -> Any:
    return uharfbuzz.Font(uharfbuzz.Face(font.data))
