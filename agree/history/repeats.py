"""A tool exports its whole project each week. What an earlier round already holds stays there."""

import hashlib

import polars as pl

from agree.core.columns import distinct
from agree.core.study import NOTHING_MARKED, SPAN_COLUMNS, with_tool_ids
from agree.core.text import counted, quoted

_ANSWER = ["question", "coder", "document", "item"]
_KEYS = [*_ANSWER, "tool_id", "said"]
# What stays the same when a coder edits an annotation.
ANNOTATION = [*_ANSWER, "lasting_id", "on_text"]
_FROM_CONTENT = "sha256:"


def content_id(data: bytes) -> str:
    """For a tool that keeps a file for each coder and document, and gives it no id."""
    return _FROM_CONTENT + hashlib.sha256(data).hexdigest()[:16]


def tool_answers(rows: pl.DataFrame, with_spans: bool) -> pl.DataFrame:
    """A row for each answer that has a tool's id, with a digest of what it says."""
    said = pl.struct(pl.col("label", "skipped", *SPAN_COLUMNS.names() * with_spans).cast(pl.String)).hash()
    is_empty = (pl.col("label").is_null() | (pl.col("label") == NOTHING_MARKED)).all()
    if with_spans:
        is_empty &= pl.col("span").is_null().all()
    answers = with_tool_ids(rows).drop_nulls("tool_id").group_by("round", *_ANSWER, "tool_id")
    text = pl.col("text").filter(pl.col("span").is_null()) if with_spans else pl.col("text")
    return answers.agg(
        pl.col("time").max(),
        pl.col("skipped").all(),
        said=said.unique().cast(pl.Int128).sum(),
        is_empty=is_empty,
        on_text=text.hash().max(),
    ).with_columns(lasting_id=pl.when(~pl.col("tool_id").str.starts_with(_FROM_CONTENT)).then("tool_id"))


def of_latest_answer(column: str, keys: list[str]) -> pl.Expr:
    """A skip may come without its text, so it takes that of the answer before it, by `place`."""
    latest = pl.when(~pl.col("skipped")).then(column).forward_fill().over(keys, order_by="place")
    return pl.coalesce(latest, column).alias(column)


def matching(rows: pl.DataFrame, others: pl.DataFrame, on: list[str], keep: bool = True) -> pl.DataFrame:
    """The rows that have a match among the others, or without `keep` those that have none."""
    if rows.is_empty() or others.is_empty():
        return rows.clear() if keep else rows
    return rows.join(others.select(on), on=on, how="semi" if keep else "anti", nulls_equal=True, maintain_order="left")


def _repeats(own: pl.DataFrame, ever: pl.DataFrame, rounds: list[str]) -> pl.DataFrame:
    """Among the answers of the last of these rounds."""
    known = _standing(ever, own, rounds)
    # A question that was added since finds nothing marked in an annotation that nobody has touched.
    untouched = matching(own.filter("is_empty").drop_nulls("time"), known, ["coder", "tool_id", "time"])
    untouched = matching(untouched, known.filter(~pl.col("is_empty")), [*_ANSWER, "tool_id"], keep=False)
    repeats = pl.concat([matching(own, known, _KEYS), untouched])
    repeats = matching(repeats, known, ["round", *_KEYS], keep=False)
    # Without a time, nothing marked may have meant not yet seen. It counts again once a colleague has got there.
    marked_before = ever.filter(~pl.col("is_empty"), pl.col("round").ne_missing(own["round"][0]))
    moved_on = matching(matching(own, repeats, _KEYS, keep=False), marked_before, [*_ANSWER, "on_text"], keep=False)
    again = matching(repeats.filter("is_empty", pl.col("time").is_null()), moved_on, ["question", "document", "item"])
    return matching(repeats, again, _KEYS, keep=False)


def _standing(known: pl.DataFrame, own: pl.DataFrame, rounds: list[str]) -> pl.DataFrame:
    """Without the answers that an edit in these rounds replaced: to go back to one is another edit.

    An older export, which has them with their old time, is not.
    """
    place = pl.col("round").cast(pl.String).cast(pl.Enum(rounds), strict=False).to_physical()
    is_replaced = (place < place.max().over(ANNOTATION)).fill_null(False)
    dated = matching(known.filter(is_replaced).drop_nulls("time"), own, [*_KEYS, "time"])
    return pl.concat([known.filter(~is_replaced), dated])


def without_repeats(rows: pl.DataFrame, stored: pl.DataFrame, order: list[str]) -> pl.DataFrame:
    """Without the annotations that another round has: a stored one, or an earlier one of these. `order` has all."""
    if not rows["tool_id"].count():
        return rows
    absent = (pl.lit(None, kind).alias(name) for name, kind in SPAN_COLUMNS.items() if name not in stored)
    own, known = (tool_answers(part, "span" in rows) for part in (rows, stored.with_columns(absent)))
    repeats = own.clear()
    for place, name in enumerate((*order, None)):
        if (part := own.filter(pl.col("round").eq_missing(name))).is_empty():
            continue
        repeats = pl.concat([repeats, _repeats(part, known, order[: place + 1])])
        known = pl.concat([known, matching(part, repeats, ["round", *_KEYS], keep=False)])
    rows = matching(rows, repeats.filter(item=""), ["round", *_ANSWER], keep=False)
    return matching(rows, repeats, ["round", *_ANSWER, "tool_id"], keep=False)


def deletion_notes(rows: pl.DataFrame, stored: pl.DataFrame) -> list[str]:
    """An export may have been filtered, so what it lacks of the earlier rounds is only counted."""
    own, known = (part.drop_nulls("tool_id").select(*_ANSWER, "tool_id", "skipped") for part in (rows, stored))
    known = known.filter(~pl.col("skipped"))
    repeating = matching(own, known, [*_ANSWER, "tool_id"])
    gone = matching(matching(known, repeating, ["question", "coder"]), own, _ANSWER, keep=False)
    if gone.is_empty():
        return []
    return [
        f"The export lacks {counted(gone.select(_ANSWER).n_unique(), 'earlier answer')} by "
        f"{quoted(distinct(gone['coder']), 5)}. They still count, also in the final data. If they were deleted on "
        "purpose, this export alone in a new campaign gives the data without them."
    ]


def repeat_note(repeated: int) -> str:
    return f"{counted(repeated, 'judgment')} with the same annotation id and answer stay in their first round."
