import polars as pl

from agree.core import columns, text


def test_a_name_that_first_appears_late_is_found():
    pl.Series(["low", "late", "high"], dtype=pl.Categorical)
    column = pl.Series(["low", "high", None] * 2000 + ["late"], dtype=pl.Categorical)
    assert columns.distinct(column) == ["high", "late", "low"]


def test_a_column_is_tidied_as_each_of_its_cells_would_be():
    cells = [" a b ", "e\u0301\t", "\ufeffx\u200b", "\xa0Ａ１\xa0b", "  ", "plain"]
    for column in (cells, cells[:1], cells[-2:]):
        assert columns.tidy(pl.Series(column)).to_list() == [text.tidy(cell) or None for cell in column]
