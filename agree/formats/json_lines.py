"""JSON Lines of flat records."""

import json

import polars as pl

from agree.errors import AgreeError
from agree.formats.decoding import decode
from agree.formats.grid import Grid
from agree.formats.typed import cell_text
from agree.settings import Settings


def read_json_lines(data: bytes, name: str, settings: Settings) -> list[Grid]:
    text, problems = decode(data, name, settings.encoding)
    columns: dict[str, list[str | None]] = {}
    lines: list[int] = []
    # Only line feeds and returns end a record: JSON strings may hold the other line separators.
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if line.strip():
            for key, value in _record(line, f"{name}, line {number}").items():
                column = columns.setdefault(key, [])
                column += [*[None] * (len(lines) - len(column)), value]
            lines.append(number)
    cells = {
        str(index): pl.Series(column, dtype=pl.String).extend_constant(None, len(lines) - len(column))
        for index, column in enumerate(columns.values())
    }
    return [Grid(pl.DataFrame(cells), pl.Series(lines, dtype=pl.UInt32), list(columns), problems=problems)]


def _record(line: str, place: str) -> dict[str, str | None]:
    try:
        record = json.loads(line)
        if not isinstance(record, dict):
            raise ValueError("it holds no object")
        return {key: cell_text(value) for key, value in record.items()}
    except (ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else error
        raise AgreeError(f"{place} is not a JSON record ({cause}). Each line must hold one {{…}} object.") from error
