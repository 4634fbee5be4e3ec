"""Move whole tables between the database and polars, bypassing SQLAlchemy's slow handling of each row."""

from typing import Any

import polars as pl
from sqlalchemy import Connection, Table

from db import postgres, sqlite
from db.errors import DamageError
from db.values import from_stored, to_stored


def _dialect_module(connection: Connection) -> Any:
    return sqlite if connection.dialect.name == "sqlite" else postgres


def read_frame(connection: Connection, table: Table, condition: str = "TRUE") -> pl.DataFrame:
    """Read the rows that meet a condition in SQL, in the order of their ids."""
    try:
        stored = _dialect_module(connection).read(connection.connection.driver_connection, table, condition)
        return pl.DataFrame([from_stored(stored[column.name], column) for column in table.c])
    except (pl.exceptions.PolarsError, TypeError) as error:
        raise DamageError(f"the table {table.name} holds a value of the wrong kind") from error


def insert_frame(connection: Connection, table: Table, frame: pl.DataFrame, first_id: int) -> None:
    """Insert the frame's columns that the table has. `first_id` must be one more than its highest id."""
    columns = (column for column in table.c if column.name in frame and frame[column.name].count())
    stored = pl.DataFrame([to_stored(frame[column.name], column) for column in columns])
    if stored.height:
        _dialect_module(connection).insert(connection.connection.driver_connection, table, stored, first_id)
