"""Measure, shorten and wrap text. Lengths are in points."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile

from reports.charts.lettering.bidi import reads_leftward
from reports.charts.lettering.fonts import main_font
from reports.charts.lettering.lines import Line, Run, clusters, set_line, simple_widths

_CJK = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
_OPENING, _CLOSING = "（「『【《〈“‘(", "、。，．：；！？）」』】》〉”’ー々,.;:)"
# Chinese and Japanese break between any two characters, but not inside their punctuation.
_WORD = re.compile(f"[{_OPENING}]*[{_CJK}][{_CLOSING}\u3099\u309a\ufe00-\ufe0f]* *|[^ {_CJK}]+ *| +")
_MOST_SHOWN = 400


class Ruler:
    def __init__(self, spell_missing: bool = True) -> None:
        """Without `spell_missing`, a character that no font has is left for a browser to draw."""
        self._spell_missing = spell_missing
        self._lines: dict[tuple[str, bool, bool], Line] = {}

    def line(self, text: str, bold: bool = False, leftward: bool | None = None) -> Line:
        key = (text, bold, reads_leftward(text) if leftward is None else leftward)
        if key not in self._lines:
            self._lines[key] = set_line(*key, self._spell_missing)
        return self._lines[key]

    def runs(self, text: str, bold: bool, leftward: bool) -> tuple[list[Run], set[str]]:
        """The glyphs, and the characters that have none."""
        if not leftward and simple_widths(bold).keys() >= set(text):
            return [Run(main_font(bold), text, 0.0)], set()
        line = self.line(text, bold, leftward)
        return line.runs, line.missing

    def width(self, text: str, size: float, bold: bool = False) -> float:
        try:
            return size * sum(map(simple_widths(bold).__getitem__, text))
        except KeyError:
            return size * self.line(on_one_line(text), bold).width

    def widest_word(self, text: str, size: float, bold: bool = False) -> float:
        return max((self.width(word.strip(" "), size, bold) for word in _WORD.findall(on_one_line(text))), default=0.0)

    def fitted(self, text: str, size: float, room: float, bold: bool = False) -> str:
        """Shortened in the middle, as names tend to differ at their ends. Empty if nothing fits."""
        text = on_one_line(text)
        if len(text) <= _MOST_SHOWN and self.width(text, size, bold) <= room + 1e-6:
            return text
        pieces = clusters(text)

        def shortened(kept: int) -> str:
            return "".join([*pieces[: kept - kept // 3], "…", *pieces[len(pieces) - kept // 3 :]])

        choices = range(min(len(pieces), _MOST_SHOWN))
        fitting = bisect_right(choices, room, key=lambda kept: self.width(shortened(kept), size, bold))
        return shortened(fitting - 1) if fitting else ""

    def fitted_apart(self, names: Sequence[str], size: float, room: float) -> list[str]:
        """Names that shortening would make alike lose the start that they share instead."""
        shown = [self.fitted(name, size, room) for name in names]
        for alike in [short for short, count in Counter(shown).items() if count > 1]:
            group = [index for index, short in enumerate(shown) if short == alike]
            letters = zip(*(names[index] for index in group), strict=False)
            shared = len(list(takewhile(lambda column: len(set(column)) == 1, letters)))
            if len({names[index] for index in group}) > 1 and shared > 4:
                for index in group:
                    shown[index] = self.fitted("…" + names[index][shared - 4 :], size, room)
        return shown

    def wrapped(self, text: str, size: float, room: float, bold: bool = False, indent: float = 0.0) -> list[str]:
        """Lines that join up to `text` again. The spaces that end a line may hang over its room."""
        if self.width(text, size, bold) + indent <= room + 1e-6:
            return [text]
        lines, used = [""], indent
        for piece in (piece for word in _WORD.findall(text) for piece in self._broken(word, size, room, bold)):
            if used and used + self.width(piece.rstrip(" "), size, bold) > room + 1e-6:
                lines.append("")
                used = 0.0
            lines[-1] += piece
            used += self.width(piece, size, bold)
        return lines

    def _broken(self, word: str, size: float, room: float, bold: bool) -> Iterator[str]:
        """A word that is wider than a line breaks after its punctuation, or failing that anywhere."""
        if self.width(word.rstrip(" "), size, bold) <= room + 1e-6:
            yield word
            return
        for part in re.split(r"(?<=[-_/:|])(?=[^\W\d])", word):
            pieces = clusters(part)
            while pieces:
                starts = [start.rstrip(" ") for start in accumulate(pieces[:_MOST_SHOWN])]
                count = max(1, bisect_right(starts, room, key=lambda start: self.width(start, size, bold)))
                yield "".join(pieces[:count])
                del pieces[:count]


def on_one_line(text: str) -> str:
    """As many characters as before, so that offsets still hold."""
    return re.sub("[\t\r\n\u2028\u2029]", " ", text)
