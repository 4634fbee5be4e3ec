"""Spreadsheets: XLSX, and the older and open formats that the same library reads."""

import io
import re
import zipfile

import polars as pl

from agree.errors import AgreeError
from agree.formats.grid import Grid, numbered
from agree.formats.sources import ZIP_FAULTS, check_unpacked_size
from agree.problems import Problem
from agree.settings import Settings
from agree.text import listing

_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"
# An error value, or a formula with no stored result. The reader gives both as empty, without a word.
_NO_VALUE = re.compile(rb'<c r="([A-Z]+[0-9]+)"[^>]*?(?: t="e"|><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>)')


def read_workbook(data: bytes, name: str, _: Settings) -> list[Grid]:
    import fastexcel

    try:
        problems = _cells_without_values(data, name) if zipfile.is_zipfile(io.BytesIO(data)) else []
        book = fastexcel.read_excel(data)
        # skip_rows=0 keeps leading empty rows, so that row numbers are the sheet's own.
        sheets = [book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string") for title in book.sheet_names]
        tables = [sheet.to_polars().select(pl.all().str.replace(_MIDNIGHT, "$1")) for sheet in sheets]
    except (fastexcel.FastExcelError, *ZIP_FAULTS) as error:
        raise AgreeError(
            f"{name} can't be opened as a workbook: it is damaged, protected by a password, or another kind "
            "of file. Save it again as XLSX."
        ) from error
    return [
        Grid(cells, numbered(cells.height), sheet=sheet.name, hidden=sheet.visible != "visible", problems=problems)
        for sheet, cells in zip(sheets, tables, strict=True)
    ]


def _cells_without_values(data: bytes, name: str) -> list[Problem]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked_size(archive, name)
        sheets = [member for member in archive.namelist() if member.startswith("xl/worksheets/sheet")]
        cells = [cell.decode() for sheet in sheets for cell in _NO_VALUE.findall(archive.read(sheet))]
    reason = "Cells with an error or a formula that has no result, which read as empty"
    return [Problem(reason, name, listing(cells, 20), len(cells))] if cells else []
