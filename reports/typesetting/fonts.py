"""The fonts, each read when a text first needs it."""

import io
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from typing import Any

import pymupdf_fonts
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

# Joiners, direction marks and variation selectors steer other characters and need no glyph.
INVISIBLE = "\u061c\u200c-\u200f\u202a-\u202e\u2066-\u2069\ufe00-\ufe0f"
_FIRST_PRIVATE_CODE = 0xF0000


class Font(TTFont):
    """A font that can paint shaped glyphs. reportlab reaches glyphs only by code point, so each gets a private one."""

    def __init__(self, name: str, data: bytes) -> None:
        super().__init__(name, io.BytesIO(data))
        self.data = data
        self._tables: Any = self.face
        self.widths: dict[str, float] = {
            chr(code): self._tables.charWidths[code] / 1000
            for code, glyph in self._tables.charToGlyph.items()
            if glyph and 32 <= code < _FIRST_PRIVATE_CODE
        }
        self._codes: dict[tuple[int, str], int] = {}
        pdfmetrics.registerFont(self)

    def code_for(self, glyph: int, text: str) -> str:
        """Return the private character that paints this glyph, and that reads as `text` when it is copied."""
        code = self._codes.setdefault((glyph, text), _FIRST_PRIVATE_CODE + len(self._codes))
        self._tables.charToGlyph[code] = glyph
        self._tables.charWidths[code] = 1000 * self._tables.hmetrics[glyph][0] / self._tables.unitsPerEm
        return chr(code)

    def addObjects(self, doc: Any) -> None:  # noqa: N802 (reportlab's name)
        """Tell PDF viewers what the private codes stand for, so that shaped text can be searched and copied."""
        text_of = {code: text for (_, text), code in self._codes.items()}

        def as_utf16(entry: re.Match[str]) -> str:
            code = int(entry[1], 16)
            return f"<{text_of.get(code, chr(code)).encode('utf-16-be').hex()}>"

        earlier = set(doc.idToObject)
        super().addObjects(doc)
        for name, stream in doc.idToObject.items():
            if name not in earlier and name.startswith("toUnicodeCMap:"):
                stream.content = re.sub("<([0-9A-F]{5,6})>", as_utf16, stream.content)


def main_font(bold: bool) -> Font:
    return _bundled_font("figbo" if bold else "figo")


def font_with(text: str, bold: bool) -> Font | None:
    """Return the first font that has every character of the text."""
    needed = set(re.sub(f"[{INVISIBLE}]", "", text))
    return next((font for font in _fonts(bold) if all(character in font.widths for character in needed)), None)


def _fonts(bold: bool) -> Iterator[Font]:
    yield main_font(bold)
    yield _bundled_font("notosbo" if bold else "notos")
    if find_spec("weblate_fonts"):
        for region in ("SC", "", "KR", "TC", "JP"):
            yield _cjk_font(f"KurintoSans{region}-{'Bd' if bold else 'Rg'}")


@cache
def _bundled_font(name: str) -> Font:
    return Font(name, pymupdf_fonts.myfont(name))


@cache
def _cjk_font(name: str) -> Font:
    return Font(name, (files("weblate_fonts") / f"static/weblate_fonts/kurinto/ttf/{name}.ttf").read_bytes())
