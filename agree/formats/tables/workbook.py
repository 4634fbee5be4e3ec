"""Spreadsheets: XLSX, and the older and open formats that the same library reads."""

import io
import re
import string
import zipfile
from collections.abc import Sequence

import polars as pl

from agree.core import limits
from agree.core.errors import AgreeError
from agree.core.notices import Notice
from agree.core.settings import Settings
from agree.core.text import listing, quote, quoted, tidy
from agree.formats.files.patterns import PATH_FIELDS, compile_pattern, fields_of
from agree.formats.files.sources import ZIP_FAULTS, check_unpacked_size
from agree.formats.tables.grid import Grid, numbered
from agree.formats.tables.typed import without_nul

ENDINGS = (".xlsx", ".xlsm", ".xls", ".ods")
_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"
# An error value, or a formula with no stored result. The reader gives both as empty, without a warning.
_NO_VALUE = re.compile(rb'<c r="([A-Z]+[0-9]+)"[^>]*?(?: t="e"|><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>)')

_CELL_ADDRESS = r' r="([A-Za-z]{1,20}[0-9]{1,20})"'
_CELL_WITH_VALUE = rf"{_CELL_ADDRESS}(?:[^<>]*[^/])?>"


def read_workbook(data: bytes, name: str, _: Settings) -> list[Grid]:
    import fastexcel

    try:
        notices = _cells_without_values(data, name) if zipfile.is_zipfile(io.BytesIO(data)) else []
        book = fastexcel.read_excel(data)
        # skip_rows=0 keeps leading empty rows, so that rows are numbered as in the sheet.
        sheets = [book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string") for title in book.sheet_names]
        tables = [sheet.to_polars().select(pl.all().str.replace(_MIDNIGHT, "$1")) for sheet in sheets]
        tables = [pl.DataFrame([without_nul(column) for column in table]) for table in tables]
    except (fastexcel.FastExcelError, *ZIP_FAULTS) as error:
        raise AgreeError(
            f"{name} can't be opened as a workbook: it is damaged, protected by a password, or another kind "
            "of file. Save it again as XLSX."
        ) from error
    return [
        Grid(cells, numbered(cells.height), sheet=sheet.name, hidden=sheet.visible != "visible", notices=notices)
        for sheet, cells in zip(sheets, tables, strict=True)
    ]


def named_sheets(grids: Sequence[Grid], pattern: str, name: str) -> list[tuple[Grid, dict[str, str]]]:
    """Return the sheets that `--sheet` matches, each with the fields of its title."""
    expression = compile_pattern(pattern, PATH_FIELDS, "--sheet")
    matches = [(grid, re.fullmatch(expression, tidy(grid.sheet or ""), re.IGNORECASE)) for grid in grids]
    chosen = [(grid, fields_of(match)) for grid, match in matches if match]
    if not chosen:
        titles = quoted(grid.sheet or "" for grid in grids)
        raise AgreeError(f"{name} has no sheet {quote(pattern)}. Its sheets are {titles}.")
    return chosen


def passed_over(sheets: Sequence[Grid], name: str) -> list[Notice]:
    titles = [sheet.sheet or "" for sheet in sheets if sheet.cells.height]
    return [Notice("Sheets passed over (see --sheet)", name, quoted(titles), len(titles))] if titles else []


def _cells_without_values(data: bytes, name: str) -> list[Notice]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked_size(archive, name)
        cells = []
        for sheet in (archive.read(entry) for entry in archive.namelist() if entry.startswith("xl/worksheets/")):
            _check_extent(sheet, name)
            cells += [cell.decode() for cell in _NO_VALUE.findall(sheet)]
    reason = "Cells with an error or a formula that has no result, which read as empty"
    return [Notice(reason, name, listing(cells, 20), len(cells))] if cells else []


def _check_extent(sheet: bytes, name: str) -> None:
    """Refuse a vast, nearly empty sheet. The reader would set aside memory for all of it, and abort."""
    cells = pl.Series([sheet.decode(errors="replace")]).str.extract_all(_CELL_WITH_VALUE)[0].str.extract(_CELL_ADDRESS)
    if cells.is_empty():
        return
    letters = cells.str.strip_chars_end(string.digits).unique()
    rows = cells.str.strip_chars_start(string.ascii_letters).cast(pl.Float64)
    last_column, last_row = max(letters, key=_column_number), rows.to_numpy().max()
    if _column_number(last_column) * last_row - len(cells) > limits.EMPTY_CELLS:
        raise AgreeError(
            f"{name} has values as far out as column {last_column} and row {last_row:.0f}, with more than the limit of "
            f"{limits.EMPTY_CELLS:,} empty cells before them. Delete what lies outside the table."
        )


def _column_number(letters: str) -> int:
    # In base 36 the letter A is 10, so this makes A 1, Z 26 and AA 27.
    return sum((int(letter, 36) - 9) * 26**place for place, letter in enumerate(reversed(letters)))
