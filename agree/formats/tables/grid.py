"""A table's cells as text, before any column has a meaning."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from agree.core.notices import Notice


@dataclass(frozen=True, eq=False)
class Grid:
    cells: pl.DataFrame
    # The line or sheet row on which each row starts.
    lines: pl.Series
    # None when the header is one of the rows, perhaps under a title.
    header: Sequence[str] | None = None
    # For delimited text, how many cells each row has.
    widths: pl.Series | None = None
    sheet: str | None = None
    hidden: bool = False
    notices: Sequence[Notice] = ()


def numbered(rows: int) -> pl.Series:
    return pl.int_range(1, rows + 1, dtype=pl.UInt32, eager=True)
