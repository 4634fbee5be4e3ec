"""Give files of the same sentences the same documents. Many tools drop the `newdoc` comments."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from agree.columns import distinct
from agree.formats.table import Table
from agree.problems import Problem
from agree.study import Study

_TREE = ["file", "round", "coder", "document", "sentence"]


def with_common_documents(tables: Sequence[Table], stored: Study) -> list[Table]:
    trees = [table for table in tables if table.task == "dependencies"]
    if not trees:
        return list(tables)
    earlier = [stored.judgments.drop_nulls("sentence")] if "sentence" in stored.judgments else []
    sources = [*earlier, *(table.rows for table in trees)]
    if len({bool(name) for rows in sources for name in distinct(rows["document"])}) < 2:
        return list(tables)
    known = pl.concat(_sentences(rows) for rows in sources)
    # What is stored keeps its documents, so a campaign that has none for these sentences decides.
    unnamed = _sentences(earlier[0]).filter(document="") if earlier else known.clear()
    named = known.filter(pl.col("document") != "").unique(["key", "seen"], keep="first")
    return [_matched(table, named, unnamed) if table in trees else table for table in tables]


def _sentences(rows: pl.DataFrame) -> pl.DataFrame:
    """Each sentence's text without spaces, and how often its file had that before."""
    sentences = rows.group_by(_TREE).agg(pl.col("line").min(), key=pl.col("text").sort_by("position").str.join(""))
    sentences = sentences.sort(pl.col("file").cast(pl.String), "line")
    return sentences.with_columns(key=pl.col("key").str.replace_all(" ", "", literal=True)).with_columns(
        seen=pl.int_range(pl.len()).over("file", "round", "coder", "key")
    )


def _matched(table: Table, named: pl.DataFrame, unnamed: pl.DataFrame) -> Table:
    own, documents = _sentences(table.rows), distinct(table.rows["document"])

    def found_in(others: pl.DataFrame) -> pl.Series | None:
        found = own.drop("document").join(
            others.select("key", "seen", "document").unique(["key", "seen"]),
            on=["key", "seen"],
            how="left",
            maintain_order="left",
        )
        return found["document"] if 2 * found["document"].null_count() < own.height else None

    kept = found_in(unnamed) if table.stem else None
    adopted = kept if kept is not None else found_in(named) if documents == [""] else None
    if adopted is None or distinct(adopted) == documents:
        return table
    own = own.with_columns(adopted=adopted.forward_fill().backward_fill())
    own = own.select(
        "document", "sentence", "adopted", number=pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("adopted")
    )
    rows = table.rows.join(own, on=["document", "sentence"], maintain_order="left")
    reason = "Files whose sentences take their documents from the same sentences elsewhere, as only one side names any"
    rows = rows.with_columns(document="adopted", sentence="number").drop("adopted", "number")
    return replace(table, rows=rows, problems=[*table.problems, Problem(reason, table.name)])
