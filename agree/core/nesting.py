"""The limit on nesting, which keeps parsers that recurse well within their stack."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from agree.core import limits
from agree.core.errors import AgreeError

_QUOTE = ord('"')
_STEPS = np.array([(chr(byte) in "[{") - (chr(byte) in "]}") for byte in range(256)], np.int8)
_MARKS = bytes(chr(byte) in '[]{}"' for byte in range(256))
_AGAIN = "Export the file again, and leave it as the tool wrote it."


def check_depth(depth: int, place: str) -> None:
    if depth > limits.NESTING:
        raise AgreeError(f"{place}: this is nested more than the limit of {limits.NESTING} levels deep. Flatten it.")


def check_brackets(text: str, place: str) -> None:
    """Counts those outside quotation marks, without parsing anything."""
    if text.count("[") + text.count("{") <= limits.NESTING:
        return
    data = text.encode(errors="replace").replace(b"\\\\", b"  ").replace(b'\\"', b"  ")
    offsets = np.flatnonzero(np.frombuffer(data.translate(_MARKS), bool))
    marks = np.frombuffer(data, np.uint8)[offsets]
    depths = np.cumsum(_STEPS[marks] * ~np.logical_xor.accumulate(marks == _QUOTE), dtype=np.int32)
    first = int(np.argmax(depths > limits.NESTING))
    line = data.count(b"\n", 0, offsets[first]) + 1
    check_depth(int(depths[first]), f"{place}, line {line}" if b"\n" in data else place)


def parsed_json(
    text: str, place: str, remedy: str = _AGAIN, as_object: Callable[[list[tuple[str, Any]]], Any] | None = None
) -> Any:
    """`text` is a whole file, or the line or cell that `place` names."""
    check_brackets(text, place)
    try:
        return json.loads(text, object_pairs_hook=as_object)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, " * ("\n" in text) + f"character {error.colno}"
        found = text[error.pos : error.pos + 20].partition("\n")[0]
        cause = f"{error.msg.removesuffix(' at')} at {where}" + f", which has {found!r}" * bool(found)
        raise AgreeError(f"{place} is not valid JSON ({cause}). {remedy}") from error
    except ValueError as error:
        raise AgreeError(f"{place} is not valid JSON (a number is too long). {remedy}") from error
