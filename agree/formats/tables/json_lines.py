"""Flat JSON records: one a line, or all in one array."""

import re
from collections.abc import Iterator
from itertools import repeat
from typing import Any

import polars as pl

from agree.core import limits
from agree.core.errors import AgreeError
from agree.core.nesting import parsed_json
from agree.core.notices import locate
from agree.core.settings import Settings
from agree.core.text import storable
from agree.formats.files.decoding import decode
from agree.formats.tables.grid import Grid
from agree.formats.tables.typed import cell_text

_REMEDY = "The file must hold a {…} object on each line, or one array of them."


def json_objects(text: str, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object with its line, or its number in the array. One object may also span several lines."""
    records: Iterator[tuple[int, Any]]
    if re.match(r"\s*(\[\s*[{\]]|\{[ \t]*[\r\n])", text):
        parsed = parsed_json(text, name, _REMEDY)
        records = enumerate(parsed if isinstance(parsed, list) else [parsed], 1)
    else:
        # Only line feeds and returns end a record: JSON strings may hold the other line separators.
        lines = enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1)
        records = ((row, parsed_json(line, f"{name}, line {row}", _REMEDY)) for row, line in lines if line.strip())
    for number, values in records:
        if not isinstance(values, dict):
            raise AgreeError(f"{locate(name, number)} is not a {{…}} object. {_REMEDY}")
        yield number, values


def read_json_lines(data: bytes, name: str, settings: Settings) -> list[Grid]:
    text, notices = decode(data, name, settings.encoding)
    columns: dict[str, list[str | None]] = {}
    lines: list[int] = []
    used_cells = 0
    for number, record in json_objects(text, name):
        for key, value in record.items():
            column = columns.setdefault(key, [])
            column += [*repeat(None, len(lines) - len(column)), cell_text(value)]
        lines.append(number)
        used_cells += len(record)
        if len(columns) * len(lines) - used_cells > limits.EMPTY_CELLS:
            raise AgreeError(
                f"{locate(name, number)}: the records have {len(columns):,} different keys, which leaves more than "
                f"the limit of {limits.EMPTY_CELLS:,} cells empty. Give each the same keys, such as item, coder, label."
            )
    cells = {
        str(index): pl.Series(column, dtype=pl.String).extend_constant(None, len(lines) - len(column))
        for index, column in enumerate(columns.values())
    }
    header = list(map(storable, columns))
    return [Grid(pl.DataFrame(cells), pl.Series(lines, dtype=pl.UInt32), header, notices=notices)]
