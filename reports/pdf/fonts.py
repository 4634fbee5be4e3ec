"""The embedded font, and text that it can print."""

import io
import re
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from xml.sax.saxutils import escape

import pymupdf_fonts
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

REGULAR, BOLD = "FiraGO", "FiraGO-Bold"


@cache
def _covered() -> frozenset[int]:
    """Registers the fonts, and returns the characters that both have."""
    fonts = [TTFont(name, io.BytesIO(pymupdf_fonts.myfont(key))) for name, key in ((REGULAR, "figo"), (BOLD, "figbo"))]
    for font in fonts:
        pdfmetrics.registerFont(font)
    return frozenset(fonts[0].face.charToGlyph) & frozenset(fonts[1].face.charToGlyph)


class Lettering:
    """reportlab prints a box for any character it lacks. Its code point at least tells labels apart."""

    def __init__(self) -> None:
        self._covered = _covered()
        self.missing: set[str] = set()

    def plain(self, text: str) -> str:
        text = re.sub(r"[ \t\r\n]+", " ", text)
        lacking = {character for character in text if ord(character) not in self._covered or character < " "}
        self.missing |= lacking
        return text.translate({ord(character): f"[U+{ord(character):04X}]" for character in lacking})

    def markup(self, text: str) -> str:
        return escape(self.plain(text))

    def width(self, text: str, size: float, font: str = REGULAR) -> float:
        return float(pdfmetrics.stringWidth(self.plain(text), font, size))

    def fitted(self, text: str, size: float, room: float) -> str:
        """Shortened in the middle, as names tend to differ at their ends."""
        text = self.plain(text)
        kept = len(text)
        shown = text
        while kept > 2 and pdfmetrics.stringWidth(shown, REGULAR, size) > room:
            kept = min(kept - 1, 200)
            shown = text[: kept - kept // 3] + "…" + text[len(text) - kept // 3 :]
        return shown

    def fitted_apart(self, names: Sequence[str], size: float, room: float) -> list[str]:
        """Names that shortening would make alike lose the start that they share instead."""
        shown = [self.fitted(name, size, room) for name in names]
        for alike in {short for short in shown if shown.count(short) > 1}:
            group = [index for index, short in enumerate(shown) if short == alike]
            letters = zip(*(names[index] for index in group), strict=False)
            shared = len(list(takewhile(lambda column: len(set(column)) == 1, letters)))
            for index in group:
                shown[index] = self.fitted("…" + names[index][max(shared - 4, 0) :], size, room)
        return shown
