"""A tool exports its whole project each week. What an earlier round already holds stays there."""

import polars as pl

from agree.study import SPAN_COLUMNS
from agree.text import counted

_ANNOTATION = ["question", "coder", "document", "item"]


def _contents(rows: pl.DataFrame, with_spans: bool) -> pl.DataFrame:
    """A row for each annotation that has a tool's id, with a digest of what it says."""
    said = (
        pl.struct(pl.col("label", "skipped", *SPAN_COLUMNS.names() * with_spans).cast(pl.String))
        .hash()
        .unique()
        .cast(pl.Int128)
        .sum()
    )
    # Of a document's spans, only the document's own row has the id.
    rows = rows.with_columns(
        pl.col("tool_id").fill_null(pl.when(item="").then(pl.col("tool_id").max().over("round", *_ANNOTATION)))
    )
    return rows.drop_nulls("tool_id").group_by("round", *_ANNOTATION, "tool_id").agg(said=said)


def without_repeats(rows: pl.DataFrame, stored: pl.DataFrame, order: list[str]) -> pl.DataFrame:
    """Without the annotations that another round has: a stored one, or one of these that comes earlier in `order`."""
    if not rows["tool_id"].count():
        return rows
    keys = [*_ANNOTATION, "tool_id", "said"]
    if "span" in rows and "span" not in stored:
        stored = stored.with_columns(
            pl.lit(None, kind).alias(name) for name, kind in SPAN_COLUMNS.items() if name not in stored
        )
    own, known = (_contents(part, "span" in rows) for part in (rows, stored))
    place = pl.col("round").cast(pl.String).replace_strict(order, range(len(order)), default=-1, return_dtype=pl.Int64)
    later = own.filter(place > place.min().over(keys))
    repeats = pl.concat([later, own.join(known, on=keys, how="semi")]).join(
        known, on=["round", *keys], how="anti", nulls_equal=True
    )
    whole, single = repeats.filter(item=""), repeats.filter(pl.col("item") != "")
    rows = rows.join(whole, on=["round", *_ANNOTATION], how="anti", nulls_equal=True, maintain_order="left")
    return rows.join(single, on=["round", *_ANNOTATION, "tool_id"], how="anti", nulls_equal=True, maintain_order="left")


def repeat_notes(repeated: int, rows: pl.DataFrame) -> list[str]:
    """`rows` are those of all rounds, without the repeats."""
    notes = [f"{counted(repeated, 'judgment')} with the same annotation id and answer stay in their first round."]
    if parted := _parted(rows):
        notes.append(
            f"Items or documents that a coder did alone in one round and another coder in another, and so are not "
            f"compared there: {parted:,}. To score all the work together, name the latest export alone: "
            "agree score FILE."
        )
    return notes


def _parted(rows: pl.DataFrame) -> int:
    item = ["question", "document", "item"]
    done = (
        rows.filter(pl.col("tool_id").is_not_null(), ~pl.col("skipped"))
        .drop_nulls("round")
        .select("round", "coder", *item)
        .unique()
    )
    alone = done.filter(pl.len().over("round", *item) == 1, pl.col("coder").n_unique().over(item) > 1)
    return alone.select(pl.concat_str("document", "item")).n_unique()
