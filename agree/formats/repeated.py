"""A tool exports its whole project each week. What an earlier round already holds stays there."""

import polars as pl

from agree.study import NOTHING_MARKED, SPAN_COLUMNS, with_tool_ids
from agree.text import counted

_ANSWER = ["question", "coder", "document", "item"]
_KEYS = [*_ANSWER, "tool_id", "said"]


def _contents(rows: pl.DataFrame, with_spans: bool) -> pl.DataFrame:
    """A row for each answer that has a tool's id, with a digest of what it says."""
    said = pl.struct(pl.col("label", "skipped", *SPAN_COLUMNS.names() * with_spans).cast(pl.String)).hash()
    is_empty = (pl.col("label").is_null() | (pl.col("label") == NOTHING_MARKED)).all()
    if with_spans:
        is_empty &= pl.col("span").is_null().all()
    answers = with_tool_ids(rows).drop_nulls("tool_id").group_by("round", *_ANSWER, "tool_id")
    return answers.agg(pl.col("time").max(), said=said.unique().cast(pl.Int128).sum(), is_empty=is_empty)


def matching(rows: pl.DataFrame, others: pl.DataFrame, on: list[str], keep: bool = True) -> pl.DataFrame:
    """The rows that have a match among the others, or without `keep` those that have none."""
    if rows.is_empty() or others.is_empty():
        return rows.clear() if keep else rows
    return rows.join(others.select(on), on=on, how="semi" if keep else "anti", nulls_equal=True, maintain_order="left")


def _repeats(own: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Among one round's answers."""
    # A question that was added since finds nothing marked in an annotation that nobody has touched.
    untouched = matching(own.filter("is_empty").drop_nulls("time"), known, ["coder", "tool_id", "time"])
    untouched = matching(untouched, known.filter(~pl.col("is_empty")), [*_ANSWER, "tool_id"], keep=False)
    repeats = pl.concat([matching(own, known, _KEYS), untouched])
    repeats = matching(repeats, known, ["round", *_KEYS], keep=False)
    # Without a time, nothing marked may have meant not yet seen. It counts again once a colleague has got there.
    moved_on = matching(own, repeats, _KEYS, keep=False)
    again = matching(repeats.filter("is_empty", pl.col("time").is_null()), moved_on, ["question", "document", "item"])
    return matching(repeats, again, _KEYS, keep=False)


def without_repeats(rows: pl.DataFrame, stored: pl.DataFrame, order: list[str]) -> pl.DataFrame:
    """Without the annotations that another round has: a stored one, or one of these that comes earlier in `order`."""
    if not rows["tool_id"].count():
        return rows
    absent = (pl.lit(None, kind).alias(name) for name, kind in SPAN_COLUMNS.items() if name not in stored)
    own, known = (_contents(part, "span" in rows) for part in (rows, stored.with_columns(absent)))
    repeats = own.clear()
    for name in (*order, None):
        part = own.filter(pl.col("round").eq_missing(name))
        repeats = pl.concat([repeats, _repeats(part, known)])
        known = pl.concat([known, matching(part, repeats, ["round", *_KEYS], keep=False)])
    rows = matching(rows, repeats.filter(item=""), ["round", *_ANSWER], keep=False)
    return matching(rows, repeats, ["round", *_ANSWER, "tool_id"], keep=False)


def repeat_note(repeated: int) -> str:
    return f"{counted(repeated, 'judgment')} with the same annotation id and answer stay in their first round."
