"""Rows in bulk on PostgreSQL, through COPY."""

import io
from typing import TYPE_CHECKING, Any

import polars as pl
from sqlalchemy import Boolean, Table

from db.values import stored_dtype

if TYPE_CHECKING:
    from psycopg import Connection

_BATCH_ROWS = 100_000


def read(driver: "Connection[Any]", table: Table, condition: str) -> pl.DataFrame:
    columns = ", ".join(
        f'"{name}"::int' if isinstance(column.type, Boolean) else f'"{name}"' for name, column in table.c.items()
    )
    query = f"SELECT {columns} FROM {table.name} WHERE {condition}"
    content = io.BytesIO()
    with driver.cursor() as cursor, cursor.copy(f"COPY ({query}) TO STDOUT (FORMAT csv, HEADER)") as copy:
        content.writelines(copy)
    # COPY writes an empty string as "" and null as nothing, so polars can tell them apart.
    return pl.read_csv(content.getvalue(), schema={column.name: stored_dtype(column) for column in table.c}).sort("id")


def insert(driver: "Connection[Any]", table: Table, rows: pl.DataFrame, first_id: int) -> None:
    rows = rows.with_columns(id=pl.int_range(first_id, first_id + rows.height))
    columns = ", ".join(f'"{name}"' for name in rows.columns)
    with driver.cursor() as cursor, cursor.copy(f"COPY {table.name} ({columns}) FROM STDIN (FORMAT csv)") as copy:
        for batch in rows.iter_slices(_BATCH_ROWS):
            copy.write(batch.write_csv(include_header=False, quote_style="non_numeric"))
