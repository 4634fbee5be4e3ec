"""All that `history` knows of the columns that tasks add to the judgments."""

from collections.abc import Mapping

import polars as pl

from agree.core.columns import rename
from agree.core.study import NOTHING_MARKED, with_tool_ids
from agree.history.common import ROUND_ANSWER

# The columns that say where a span is. A row with a null `span` represents the whole document, and holds its text.
_SPAN_COLUMNS = ["span", "start", "end", "measured_in"]


def label_columns(rows: pl.DataFrame) -> list[str]:
    """Return the columns of these rows that hold labels. A boundary's type counts as a label."""
    return [name for name in ("label", "boundary") if name in rows]


def with_labels_renamed(rows: pl.DataFrame, renames: Mapping[str, str]) -> pl.DataFrame:
    return rows.with_columns(rename(rows[name], renames) for name in label_columns(rows))


def answer_digests(rows: pl.DataFrame, comparable_to: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each answer that has a tool's id, however many labels or spans it is made of.

    Each has its `time`, whether it is `skipped` or `is_empty`, an `answer_digest` and a `text_digest`. The digests
    can be compared with those of `comparable_to`, and don't depend on the order of an answer's rows.
    """
    content, text = ["label", "skipped"], pl.col("text")
    is_empty = (pl.col("label").is_null() | (pl.col("label") == NOTHING_MARKED)).all()
    if "span" in comparable_to:
        rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in _SPAN_COLUMNS if name not in rows)
        content += _SPAN_COLUMNS
        is_empty &= pl.col("span").is_null().all()
        text = text.filter(pl.col("span").is_null())
    answers = with_tool_ids(rows).drop_nulls("tool_id").group_by(*ROUND_ANSWER, "tool_id")
    return answers.agg(
        pl.col("time").max(),
        pl.col("skipped").all(),
        is_empty=is_empty,
        answer_digest=pl.struct(pl.col(content).cast(pl.String)).hash().unique().cast(pl.Int128).sum(),
        text_digest=text.hash().max(),
    )
