"""The quick way to split a CSV file gives what the careful way gives."""

import random

import pytest

from agree.core.settings import Settings
from agree.formats.tables.delimited import read_delimited


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_text_without_quotation_marks_is_split_as_csv_would(delimiter):
    rng, settings = random.Random(0), Settings(delimiter=delimiter, encoding="utf-8")
    pieces = [delimiter, delimiter, "\n", "\n", "\r\n", "\r", " ", "a", "é", "\0", "\x0b", "\u2028", "\\", "'", "#"]
    for _ in range(300):
        text = "".join(rng.choices(pieces, k=rng.randrange(20))) + rng.choice(["", "\n", "\n\n"])
        # Only `csv` reads a text with a quotation mark.
        [plain], [quoting] = (read_delimited(f"{first}\n{text}".encode(), "t.csv", settings) for first in ("x", '"x"'))
        assert plain.cells.equals(quoting.cells), repr(text)
        assert plain.lines.equals(quoting.lines, check_dtypes=True)
        assert plain.widths.equals(quoting.widths, check_dtypes=True)
