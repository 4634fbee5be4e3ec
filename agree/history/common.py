"""The keys and small queries that the rules share."""

from collections.abc import Sequence

import polars as pl

from agree.core.study import Study

ITEM = ["document", "item"]
CODER_ITEM = ["coder", *ITEM]
QUESTION_ITEM = ["question", *ITEM]
# One coder's answer to one question on one item, in whatever round.
ANSWER = ["question", *CODER_ITEM]
ROUND_ANSWER = ["round", *ANSWER]


def matching(rows: pl.DataFrame, others: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    """Return the rows that equal one of the others in these columns, where a null equals a null."""
    if rows.is_empty() or others.is_empty():
        return rows.clear()
    return rows.join(others.select(on), on=on, how="semi", nulls_equal=True, maintain_order="left")


def not_matching(rows: pl.DataFrame, others: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    """Return the rows that `matching` leaves out."""
    if rows.is_empty() or others.is_empty():
        return rows
    return rows.join(others.select(on), on=on, how="anti", nulls_equal=True, maintain_order="left")


def has_tool_ids(judgments: pl.DataFrame) -> bool:
    """Say whether any judgment has an annotation id. Only such work is followed from round to round."""
    return judgments["tool_id"].count() > 0


def rounds_sharing_items(study: Study) -> list[str]:
    """Return, in order, the rounds whose item ids hold across the campaign, so that the same id means the same item."""
    return [name for name in study.round_order if study.rounds[name].item_scope == "campaign"]


def round_index(rounds: Sequence[str]) -> pl.Expr:
    """Give the position of each row's round among these, or null if it is not one of them."""
    return pl.col("round").cast(pl.String).cast(pl.Enum(rounds), strict=False).to_physical()


def first_round_index(is_answer: pl.Expr, keys: list[str]) -> pl.Expr:
    """Give the lowest `round_index` that has an answer, among the rows with the same keys."""
    return pl.when(is_answer).then("round_index").min().over(keys)


def text_of_latest_answer(keys: list[str]) -> pl.Expr:
    """Return `text_digest`, with each skip taking that of the latest answer, since a skip may come without its text."""
    latest = pl.when(~pl.col("skipped")).then("text_digest").forward_fill().over(keys, order_by="round_index")
    return pl.coalesce(latest, "text_digest").alias("text_digest")
