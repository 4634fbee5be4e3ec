"""Praat's TextGrid: long text, short text and binary.

All three are the same sequence of numbers and strings. It is read here because pympi drops minus signs and
exponents silently, and neither it nor praatio reads every form.
"""

import re
import struct
from typing import Protocol

from agree.core.errors import AgreeError
from agree.core.notices import Notice, locate
from agree.core.text import quote, storable
from agree.formats.files.decoding import decode
from agree.formats.segments.rows import FileInterval
from agree.formats.segments.tiers import Tier

_BINARY = b"ooBinaryFile"
_SAVE_AGAIN = "Open it in Praat and save it again as a text file."
# Names such as `xmin =`, indices in brackets and comments after `!` are for people, and match no group.
_TOKEN = re.compile(
    r'"(?P<text>(?:[^"]++|"")*+)"|<(?P<flag>\w+)>|(?P<number>[-+]?(?:[0-9]+[.,]?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)'
    r'|(?P<stray>")|![^\n]*|\[[^\]\n]{0,20}\]|[^\W\d]\w*'
)


class _Values(Protocol):
    """Reads a file's next value, which must be of the kind that is asked for."""

    line: int

    def number(self) -> float: ...
    def count(self) -> int: ...
    def text(self) -> str: ...
    def class_name(self) -> str: ...
    def exists(self) -> bool: ...
    def finish(self) -> None: ...


def textgrid_tiers(data: bytes, file: str, encoding: str | None) -> tuple[list[Tier], list[Notice]]:
    if data.startswith(_BINARY):
        return _tiers(_BinaryValues(data, file), file), []
    text, notices = decode(data, file, encoding)
    values = _TextValues(re.sub(r"\r\n?", "\n", text), file)
    if not values.text().startswith("ooTextFile"):
        raise AgreeError(f"{locate(file, 1)}: this is not a TextGrid in long, short or binary form. {_SAVE_AGAIN}")
    return _tiers(values, file), notices


def _tiers(values: _Values, file: str) -> list[Tier]:
    kind = values.class_name()
    if kind != "TextGrid":
        raise AgreeError(f"{locate(file, values.line)}: this is a Praat {quote(kind)}, not a TextGrid.")
    values.number(), values.number()  # Skip the start and end of the whole grid, which each tier repeats.
    tiers = [_tier(values, file) for _ in range(values.count() if values.exists() else 0)]
    values.finish()
    return tiers


def _tier(values: _Values, file: str) -> Tier:
    kind = values.class_name()
    if kind not in ("IntervalTier", "TextTier"):
        raise AgreeError(f"{locate(file, values.line)}: {quote(kind)} is not a kind of tier. {_SAVE_AGAIN}")
    title, start, end = values.text(), values.number(), values.number()
    intervals = []
    for _ in range(values.count()):
        left = values.number()
        line = values.line
        right = left if kind == "TextTier" else values.number()
        intervals.append(FileInterval(left, right, values.text(), line))
    return Tier(title, intervals, start, end, has_points=kind == "TextTier")


class _TextValues:
    def __init__(self, text: str, file: str) -> None:
        self._text, self._file = text, file
        self._tokens = (token for token in _TOKEN.finditer(text) if token.lastgroup)
        self._offset, self.line = 0, 1

    def _advance(self) -> re.Match[str] | None:
        if token := next(self._tokens, None):
            self.line += self._text.count("\n", self._offset, token.start())
            self._offset = token.start()
        return token

    def _next(self, kind: str, wanted: str) -> str:
        token = self._advance()
        if token is None or token.lastgroup != kind:
            actual = quote(token[0]) if token else "the end of the file"
            raise AgreeError(
                f"{locate(self._file, self.line)}: a TextGrid needs {wanted} here, and has {actual}. "
                "Check the sizes and quotation marks above it, or save it again from Praat."
            )
        return token[kind]

    def number(self) -> float:
        return float(self._next("number", "a number").replace(",", "."))

    def count(self) -> int:
        number = self.number()
        if number < 0 or not number.is_integer():
            raise AgreeError(f"{locate(self._file, self.line)}: {number:g} can't be a size. {_SAVE_AGAIN}")
        return int(number)

    def text(self) -> str:
        return self._next("text", "text in quotation marks").replace('""', '"')

    def class_name(self) -> str:
        return self.text()

    def exists(self) -> bool:
        return self._next("flag", "<exists>") == "exists"

    def finish(self) -> None:
        if self._advance():
            raise AgreeError(f"{locate(self._file, self.line)}: the file goes on past its stated sizes. Correct them.")


class _BinaryValues:
    line = 1

    def __init__(self, data: bytes, file: str) -> None:
        self._data, self._file, self._offset = data, file, len(_BINARY)

    def _take(self, size: int) -> bytes:
        self._offset += size
        if self._offset > len(self._data):
            raise AgreeError(f"{self._file} ends early, at byte {len(self._data):,}. Save it again from Praat.")
        return self._data[self._offset - size : self._offset]

    def _unsigned(self, size: int) -> int:
        return int.from_bytes(self._take(size), "big")

    def number(self) -> float:
        return float(struct.unpack(">d", self._take(8))[0])

    def count(self) -> int:
        return self._unsigned(4)

    def text(self) -> str:
        """Read a string. A length of 0xFFFF announces UTF-16, whose real length counts a surrogate pair once."""
        length = self._unsigned(2)
        if length != 0xFFFF:
            return storable(self._take(length).decode("latin-1"))
        units = []
        for _ in range(self._unsigned(2)):
            units.append(self._take(2))
            if 0xD8 <= units[-1][0] <= 0xDB:
                units.append(self._take(2))
        return storable(b"".join(units).decode("utf-16-be", "replace"))

    def class_name(self) -> str:
        return self._take(self._unsigned(1)).decode("latin-1")

    def exists(self) -> bool:
        return bool(self._unsigned(1))

    def finish(self) -> None:
        if self._offset < len(self._data):
            raise AgreeError(f"{self._file} goes on past its last tier, at byte {self._offset:,}. {_SAVE_AGAIN}")
