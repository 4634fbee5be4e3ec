"""Work on columns of repeated names once for each distinct name."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

_INVISIBLE = "\u200b\ufeff\0 "


def tidy(column: pl.Series) -> pl.Series:
    """Trim and normalise text, as `text.tidy` does; nothing left is null."""
    trimmed = column.str.strip_chars()
    if trimmed.str.contains(r"[^ -~]").any():
        trimmed = trimmed.str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)
        trimmed = trimmed.str.strip_chars(_INVISIBLE)
    return trimmed.set(trimmed == "", None)


def distinct(column: pl.Series) -> list[str]:
    return sorted(column.unique().drop_nulls().cast(pl.String))


def codes(column: pl.Series, names: Sequence[str] | pl.Series) -> NDArray[np.intp]:
    """Each value's position among `names`. The column is categorical and has no other values."""
    known = pl.Series(names).cast(pl.Categorical).to_physical().to_numpy()
    if not len(known):
        return np.zeros(0, np.intp)
    position = np.zeros(known.max() + 1, np.intp)
    position[known] = np.arange(len(known))
    found: NDArray[np.intp] = position[column.to_physical().fill_null(int(known[0])).to_numpy()]
    return found


def recode(column: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Apply `change` to the distinct strings of a column. Nulls stay; the result is categorical."""
    column = column.cast(pl.Categorical)
    present = column.unique().drop_nulls()
    before = present.cast(pl.String)
    after = change(before)
    if after.equals(before):
        return column
    changed = after.cast(pl.Categorical).gather(codes(column, present))
    return changed.set(column.is_null(), None).alias(column.name)


def rename(column: pl.Series, names: Mapping[str, str | None]) -> pl.Series:
    return recode(column, lambda present: present.replace(dict(names))) if names else column


def natural_order(name: str) -> pl.Expr:
    """Sort key that puts `s2` before `s10`."""
    padded = pl.col(name).cast(pl.String).str.replace_all("[0-9]+", "0" * 20 + "$0")
    return padded.str.replace_all("0*([0-9]{20})", "$1")
