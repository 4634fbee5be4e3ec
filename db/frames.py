"""Move whole tables between the database and polars, past SQLAlchemy's per-row work."""

from typing import Any

import polars as pl
from sqlalchemy import Connection, Select, Table

_BATCH_ROWS = 50_000
_DTYPES: dict[str, pl.DataType] = {
    "int": pl.Int64(),
    "float": pl.Float64(),
    "str": pl.String(),
    "bool": pl.Boolean(),
    "date": pl.Date(),
    "datetime": pl.Datetime("us"),
}


def dtype_of(column: Any) -> pl.DataType:
    return _DTYPES[column.type.python_type.__name__]


def read_frame(connection: Connection, query: Select[*tuple[Any, ...]]) -> pl.DataFrame:
    schema = {name: dtype_of(column) for name, column in query.selected_columns.items()}
    # SQLite hands over dates as text and truth values as integers.
    raw = {
        name: pl.String() if dtype.is_temporal() else pl.Int64() if dtype == pl.Boolean else dtype
        for name, dtype in schema.items()
    }
    parts = [pl.DataFrame(schema=raw)]
    with connection.execute(query) as result:
        while rows := result.cursor.fetchmany(_BATCH_ROWS):
            parts.append(pl.DataFrame(dict(zip(raw, zip(*rows, strict=True), strict=True)), raw, strict=False))
    return pl.concat(parts, rechunk=True).select(_typed(name, dtype) for name, dtype in schema.items())


def _typed(name: str, dtype: pl.DataType) -> pl.Expr:
    if dtype == pl.Date:
        return pl.col(name).str.to_date("%Y-%m-%d")
    if dtype == pl.Datetime:
        return pl.col(name).str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us")
    return pl.col(name).cast(dtype)


def insert_frame(connection: Connection, table: Table, frame: pl.DataFrame) -> None:
    """Insert the frame's columns that the table has."""
    frame = frame.select(name for name in frame.columns if name in table.c and name != "id").with_columns(
        pl.col(pl.Datetime).dt.strftime("%Y-%m-%d %H:%M:%S%.6f"), pl.col(pl.Date).dt.strftime("%Y-%m-%d")
    )
    quoted = connection.dialect.identifier_preparer.quote
    marks = ", ".join(["?" if connection.dialect.paramstyle == "qmark" else "%s"] * frame.width)
    statement = f"INSERT INTO {quoted(table.name)} ({', '.join(map(quoted, frame.columns))}) VALUES ({marks})"
    for batch in frame.iter_slices(_BATCH_ROWS):
        connection.exec_driver_sql(statement, batch.rows())
