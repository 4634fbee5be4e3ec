"""The rows under a table's header, without the clutter that spreadsheets collect."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import polars as pl

from agree.core import columns
from agree.core.errors import AgreeError
from agree.core.notices import Notice, at_lines, locate
from agree.core.settings import Settings
from agree.core.text import name_key, tidy
from agree.formats.tables.grid import Grid
from agree.formats.tables.layout import Layout, find_header

_TOTALS = re.compile("totals?|grandtotal|sum|count|mean|average|avg|median|sd|std|stdev|min|max")
_DASHES = set("-–—")


@dataclass(frozen=True, eq=False)
class TableBody:
    """A table's header, and the cells under it with the line of each row."""

    name: str
    header: Sequence[str]
    header_place: str
    cells: pl.DataFrame
    lines: pl.Series
    notices: Sequence[Notice]
    delimited: bool

    def without_clutter(self, layout: Layout, keep_empty_rows: bool) -> "TableBody":
        """Drop empty rows, repeated headers, dashes and totals. With `keep_empty_rows`, an empty row is an item."""
        has_content = _has_content(self.cells)
        if keep_empty_rows:
            # Keep everything up to the last row that has content.
            has_content = has_content.reverse().cum_max().reverse()
        body = self._filtered(has_content, None)
        used = [*(column.index for column in layout.answers), *chain(*layout.roles.values())]
        if len(used) > 1:
            is_header = body.cells.select(pl.all_horizontal(pl.nth(i).eq_missing(self.header[i]) for i in used))
            body = body._filtered(~is_header.to_series(), "Rows skipped because they repeat the header")
        if body.cells.height and not keep_empty_rows and _is_dashes_row(body.cells.row(0), layout):
            body = body._filtered(body.lines != body.lines[0], "Rows of dashes under the header, skipped")
        while body.cells.height > 1 and _is_totals_row(body.cells, layout):
            body = body._filtered(body.lines != body.lines[-1], "Totals rows skipped")
        return body

    def _filtered(self, keep: pl.Series, reason: str | None) -> "TableBody":
        if keep.all():
            return self
        skipped = at_lines(reason, self.name, self.lines.filter(~keep)) if reason else []
        cells, lines = self.cells.filter(keep), self.lines.filter(keep)
        return replace(self, cells=cells, lines=lines, notices=[*self.notices, *skipped])


def _has_content(cells: pl.DataFrame) -> pl.Series:
    """Mark the rows that hold anything. The first column is usually enough to tell."""
    has_content = pl.repeat(False, cells.height, eager=True)
    for column in cells:
        has_content |= columns.tidy(column).is_not_null()
        if has_content.all():
            break
    return has_content


def _is_dashes_row(row: Sequence[str | None], layout: Layout) -> bool:
    """Return whether a row has only dashes, and no coder or text: a dash beside those is an answer."""
    identified = any(row[index] for role in ("coder", "text") for index in layout.roles.get(role, ()))
    return all(set(tidy(cell or "")) <= _DASHES for cell in row) and len(row) > len(layout.answers) and not identified


def _is_totals_row(cells: pl.DataFrame, layout: Layout) -> bool:
    """Return whether the last row starts with a word like `Total` and otherwise holds only numbers."""
    written = [(index, tidy(cell)) for index, cell in enumerate(cells.row(-1)) if cell and tidy(cell)]
    if len(written) < 2 or not _TOTALS.fullmatch(name_key(written[0][1]).rstrip(":")):
        return False
    first = written[0][0]
    numbers = pl.Series([text for _, text in written[1:]]).str.replace_all("[, ]", "").cast(pl.Float64, strict=False)
    is_answer = any(column.index == first for column in layout.answers)
    return not is_answer and not numbers.has_nulls() and (cells[:, first] == cells[-1, first]).sum() == 1


def table_body(grid: Grid, name: str, settings: Settings) -> TableBody:
    index, header = find_header(grid, settings)
    if not any(header):
        raise AgreeError(f"{name} is empty. Remove it, or export it again.")
    notices = list(grid.notices)
    cells, lines = grid.cells.slice(index + 1), grid.lines.slice(index + 1)
    if index > 0:
        above = grid.lines.head(index).filter(_has_content(grid.cells.head(index)))
        notices += at_lines("Rows above the header, passed over", name, above)
    if grid.widths is not None and (width := grid.widths[index]) < cells.width:
        spilled = lines.filter(_has_content(cells[:, width:]))
        if spilled.len():
            raise AgreeError(
                f"{locate(name, spilled[0])}: there are more cells than the {width} in the header. Put quotation "
                "marks around text that holds the separator, or name the separator with --delimiter."
            )
    place = locate(name, grid.lines[index]) if index >= 0 else name
    return TableBody(name, header, place, cells=cells, lines=lines, notices=notices, delimited=grid.widths is not None)
