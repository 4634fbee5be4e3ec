"""Spreadsheets: XLSX, and the older and open formats that the same library reads."""

import io
import zipfile

import polars as pl

from agree.errors import AgreeError
from agree.formats.grid import Grid, numbered
from agree.formats.sources import check_unpacked_size
from agree.settings import Settings

_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"


def read_workbook(data: bytes, name: str, _: Settings) -> list[Grid]:
    import fastexcel

    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            check_unpacked_size(zipfile.ZipFile(io.BytesIO(data)), name)
        book = fastexcel.read_excel(data)
        # skip_rows=0 keeps leading empty rows, so that row numbers are the sheet's own.
        sheets = [book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string") for title in book.sheet_names]
        tables = [sheet.to_polars().select(pl.all().str.replace(_MIDNIGHT, "$1")) for sheet in sheets]
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise AgreeError(
            f"{name} can't be opened as a workbook: it is damaged, protected by a password, or another kind "
            "of file. Save it again as XLSX."
        ) from error
    return [
        Grid(cells, numbered(cells.height), sheet=sheet.name, hidden=sheet.visible != "visible")
        for sheet, cells in zip(sheets, tables, strict=True)
    ]
