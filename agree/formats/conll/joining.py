"""Give files of the same sentences the same documents. Many tools drop the `newdoc` comments."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from agree.core.columns import distinct
from agree.core.notices import Notice
from agree.core.study import Study
from agree.formats.conll.parsing import NUMBERED_DOCUMENT
from agree.formats.contents import FileJudgments

_TREE = ["file", "round", "coder", "document", "sentence"]
# From the surest to the least sure: a repeated sentence is known by its neighbours.
_CLUES = (["before", "key", "after"], ["key", "after"], ["before", "key"], ["key"])
_NAMELESS = pl.col("document").cast(pl.String).str.contains(f"^({NUMBERED_DOCUMENT.format('[0-9]+')})?$")
Lookups = list[pl.DataFrame]


def with_common_documents(tables: Sequence[FileJudgments], stored: Study) -> list[FileJudgments]:
    """Give sentences in no named document the one that they have in another file, or in the campaign."""
    earlier = [stored.judgments.drop_nulls("sentence")] if "sentence" in stored.judgments else []
    names = {name for rows in (*earlier, *(table.rows for table in tables)) for name in distinct(rows["document"])}
    if len(names) < 2 or pl.DataFrame({"document": list(names)}).filter(_NAMELESS).is_empty():
        return list(tables)
    sentences = [_sentences(table.rows) for table in tables]
    # What is stored keeps its documents, so it decides. Then names do, then numbers from the longest file.
    with_documents = [rows for rows in sentences if distinct(rows["document"]) != [""]]
    with_documents.sort(key=len, reverse=True)
    rank = pl.when(~_NAMELESS).then(1).when(pl.col("document") != "").then("rank").otherwise(len(with_documents) + 2)
    ranked = [_sentences(rows).with_columns(rank=0) for rows in earlier]
    ranked += [rows.with_columns(rank=index).with_columns(rank=rank) for index, rows in enumerate(with_documents, 2)]
    candidates = pl.concat(ranked).filter(pl.col("rank") == pl.col("rank").min().over("key"))
    binding, offered = _lookups(candidates.filter(_NAMELESS, rank=0)), _lookups(candidates)
    return [_with_documents(table, rows, binding, offered) for table, rows in zip(tables, sentences, strict=True)]


def _sentences(rows: pl.DataFrame) -> pl.DataFrame:
    """Return each sentence's text without spaces, those of its neighbours, and how often its file had it before."""
    sentences = rows.group_by(_TREE).agg(pl.col("line").min(), key=pl.col("text").sort_by("position").str.join(""))
    sentences = sentences.sort(pl.col("file").cast(pl.String), "line")
    sentences = sentences.with_columns(key=pl.col("key").str.replace_all(" ", "", literal=True).hash())
    source = ["file", "round", "coder"]
    return sentences.with_columns(
        before=pl.col("key").shift(1).over(source),
        after=pl.col("key").shift(-1).over(source),
        turn=pl.int_range(pl.len()).over(*source, "key"),
    )


def _lookups(sentences: pl.DataFrame) -> Lookups:
    """Return for each clue the values that point to one document. Failing those, a sentence's turn decides."""
    unambiguous = [sentences.select(*clue, match="document").unique().unique(clue, keep="none") for clue in _CLUES]
    return [*unambiguous, sentences.select("key", "turn", match="document").unique(["key", "turn"], keep="first")]


def _look_up(sentences: pl.DataFrame, lookups: Lookups) -> pl.Series:
    """Return a document for the sentences of each document that is mostly known, and null for the others."""
    joined = (sentences.join(rows, on=rows.columns[:-1], how="left", maintain_order="left") for rows in lookups)
    matches = [rows["match"] for rows in joined]
    match = pl.col("match")
    spread = pl.when(match.is_not_null().mean() > 0.5).then(match.forward_fill().backward_fill())
    return sentences.with_columns(match=pl.coalesce(matches)).select(spread.over("document")).to_series()


def _with_documents(table: FileJudgments, sentences: pl.DataFrame, binding: Lookups, offered: Lookups) -> FileJudgments:
    if not table.stem:
        return table
    if_nameless = pl.when(_NAMELESS).then(_look_up(sentences, offered))
    sentences = sentences.with_columns(adopted=pl.coalesce(_look_up(sentences, binding), if_nameless, "document"))
    if sentences["adopted"].equals(sentences["document"]):
        return table
    number = pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("adopted")
    sentences = sentences.select("document", "sentence", "adopted", number=number)
    rows = table.rows.join(sentences, on=["document", "sentence"], maintain_order="left")
    reason = "Files whose sentences take their documents from the same sentences elsewhere, as only one side names any"
    rows = rows.with_columns(document="adopted", sentence="number").drop("adopted", "number")
    return replace(table, rows=rows, notices=[*table.notices, Notice(reason, table.name)])
