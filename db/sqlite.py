"""Rows in bulk on SQLite. A call into the driver costs more than a row does, so each call moves many."""

from sqlite3 import Connection
from typing import Any

import polars as pl
from sqlalchemy import Column, Table

from db.values import stored_dtype

_BATCH_ROWS = 100_000
# Every build of SQLite allows this many in a statement.
_PARAMETERS = 999


def read(driver: Connection, table: Table, condition: str) -> pl.DataFrame:
    parts = [pl.DataFrame(schema={column.name: stored_dtype(column) for column in table.c})]
    start = 0
    while (
        first := driver.execute(f"SELECT min(id) FROM {table.name} WHERE id >= ?", [start]).fetchone()[0]
    ) is not None:
        start = first + _BATCH_ROWS
        parts.append(_batch(driver, table, f"FROM {table.name} WHERE id >= {first} AND id < {start} AND {condition}"))
    rows = pl.concat(parts, rechunk=True)
    return rows if rows["id"].is_sorted() else rows.sort("id")


def _batch(driver: Connection, table: Table, source: str) -> pl.DataFrame:
    absent = {column.name for column in _empty(driver, [column for column in table.c if column.nullable], source)}
    present = [column for column in table.c if column.name not in absent]
    packed = [column for column in present if _fits_json(column)]
    arrays = driver.execute(f"SELECT {', '.join(map(_packing, packed))} {source}").fetchone()
    rows = pl.DataFrame([_unpacked(array, column) for array, column in zip(arrays, packed, strict=True)])
    for column in (column for column in present if not _fits_json(column)):
        values = [value for (value,) in driver.execute(f"SELECT {_name(column)} {source} ORDER BY id")]
        rows = rows.sort("id").with_columns(pl.Series(column.name, values, stored_dtype(column)))
    empty = (pl.Series(name, dtype=stored_dtype(table.c[name])).clear(rows.height) for name in absent)
    return rows.with_columns(empty).select(table.c.keys())


def _empty(driver: Connection, columns: list[Column[Any]], source: str) -> list[Column[Any]]:
    """Those with no value in any row. Each search stops at the first row that has one, which beats counting."""
    while columns:
        tests = [f"{_name(column)} IS NOT NULL" for column in columns]
        filled = driver.execute(f"SELECT {', '.join(tests)} {source} AND ({' OR '.join(tests)}) LIMIT 1").fetchone()
        if filled is None:
            break
        columns = [column for column, has_value in zip(columns, filled, strict=True) if not has_value]
    return columns


def _name(column: Column[Any]) -> str:
    # In double quotation marks, the name of a lost column would be read as a text.
    return f"`{column.name}`"


def _fits_json(column: Column[Any]) -> bool:
    """SQLite rounds fractions when it prints them, and a batch of whole documents could pass its limit of 1 GB."""
    return stored_dtype(column) != pl.Float64 and column.name != "text"


def _packing(column: Column[Any]) -> str:
    return f"json_group_array({_name(column)})"


def _unpacked(array: str, column: Column[Any]) -> pl.Series:
    dtype = stored_dtype(column)
    if array == "[]":
        return pl.Series(column.name, dtype=dtype)
    if dtype == pl.String:
        return pl.Series(column.name, pl.Series([array]).str.json_decode(pl.List(dtype))[0])
    numbers = array[1:-1].encode()
    return pl.read_csv(
        numbers, has_header=False, separator=";", eol_char=",", null_values="null", schema={column.name: dtype}
    ).to_series()


def insert(driver: Connection, table: Table, rows: pl.DataFrame, first_id: int) -> None:
    """SQLite counts on from the highest id by itself, which leads to `first_id`."""
    start = f"INSERT INTO {table.name} ({', '.join(_name(table.c[name]) for name in rows.columns)}) VALUES "
    marks, step = f"({','.join('?' * rows.width)})", _PARAMETERS // rows.width * rows.width
    for batch in rows.iter_slices(_BATCH_ROWS):
        values: list[object] = [None] * (batch.height * batch.width)
        for place, column in enumerate(batch):
            values[place :: batch.width] = column.to_list()
        for offset in range(0, len(values), step):
            part = values[offset : offset + step]
            driver.execute(start + ",".join([marks] * (len(part) // batch.width)), part)
