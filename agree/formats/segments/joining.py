"""What only all the files together can settle: which document a file holds, and what its numbers count."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from agree.core import limits
from agree.core.columns import distinct
from agree.core.errors import AgreeError
from agree.core.notices import Notice, first_place
from agree.core.study import SUBMISSION, Study
from agree.formats.contents import FileJudgments
from agree.tasks.segments.storage import PAUSE


def with_documents(tables: Sequence[FileJudgments], _stored: Study) -> list[FileJudgments]:
    """A file with several coders is a document of its own. A lone coder's file joins it, if there is just one."""
    tables = _with_common_ends(tables)
    unnamed = [table for table in tables if distinct(table.rows["document"]) == [""]]
    shared = {table: table.stem or "" for table in unnamed if len(distinct(table.rows["coder"])) > 1}
    stems = set(shared.values())
    if len(stems) == 1:
        shared = dict.fromkeys(unnamed, stems.pop())
    else:
        shared |= {table: table.stem or "" for table in unnamed if stems and not table.named_after_file}
    named = [
        replace(table, rows=table.rows.with_columns(document=pl.lit(shared[table], pl.Categorical)))
        if table in shared
        else table
        for table in tables
    ]
    return _counted_or_timed(named)


def _has_seconds(tables: Sequence[FileJudgments]) -> bool:
    return any(
        table.rows["position"].has_nulls() for table in tables if "position" in table.rows and not table.whole_ends
    )


def _with_common_ends(tables: Sequence[FileJudgments]) -> Sequence[FileJudgments]:
    """Seconds include no end. Positions do in every file, if one file shows it and none shows otherwise."""
    whole = [table for table in tables if table.whole_ends]
    if not any(table.whole_ends == "included" for table in whole):
        return tables
    timed = _has_seconds(tables)
    if not timed and not all(table.with_ends for table in whole):
        return tables
    misread = "included" if timed else "excluded"
    return [own.with_ends(not timed) if own.with_ends and own.whole_ends == misread else own for own in tables]


def _counted_or_timed(tables: list[FileJudgments]) -> list[FileJudgments]:
    """Whole numbers under `start` and `end` are positions, unless other files are in seconds."""
    whole = [table for table in tables if table.whole_ends]
    if not whole:
        return tables
    if _has_seconds(tables):
        for table in whole:
            if (late := table.rows.filter(pl.col("end") > limits.SECONDS)).height:
                raise AgreeError(
                    f"{first_place(late)}: this time is past the limit of {limits.SECONDS:,}. Times are in seconds."
                )
        return tables
    rows = _as_positions(pl.concat(table.rows for table in whole)).partition_by("file", as_dict=True)
    reason = (
        "Files whose starts and ends are whole numbers, read as positions, ends {} (if they are seconds, add "
        "--step 0.05)"
    )
    return [
        replace(
            table,
            rows=rows[table.name,],
            notices=[*table.notices, Notice(reason.format(table.whole_ends), table.name)],
        )
        if table.whole_ends
        else table
        for table in tables
    ]


def _as_positions(rows: pl.DataFrame) -> pl.DataFrame:
    before_first = (pl.col("start") == 0) & (pl.col("end") == 1) & pl.col("text").eq_missing(PAUSE)
    counts_from_one = rows.filter(start=0).select(before_first.all()).item()
    rows = rows.filter(~before_first) if counts_from_one else rows
    rows = rows.with_columns(position=pl.col("end").cast(pl.Int64) - int(counts_from_one))
    # Where coders' ends differ the later counts, and what a coder left is a pause.
    last = pl.col("position").max().over("round", "question", "document")
    stops_early = (pl.col("position") == pl.col("position").max().over(SUBMISSION)) & (pl.col("position") < last)
    rest = rows.with_columns(stops_early=stops_early, position=last).filter("stops_early")
    rest = rest.with_columns(label=pl.lit(None, pl.Categorical), text=pl.lit(PAUSE)).drop("stops_early")
    return pl.concat([rows, rest]).with_columns(
        boundary=pl.when(pl.col("position") < last).then("boundary"),
        start=pl.lit(None, pl.Float64),
        end=pl.lit(None, pl.Float64),
    )
