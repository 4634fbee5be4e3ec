"""Segments in a table: a row for each token, or a row for each segment with its start and end."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import polars as pl

from agree.core import limits
from agree.core.columns import distinct, natural_order, recode, rename, tidy
from agree.core.errors import AgreeError
from agree.core.notices import Notice, at_rows, first_place
from agree.core.settings import QuestionSettings, Settings
from agree.core.study import SUBMISSION
from agree.core.text import as_number, name_key, quote, quoted
from agree.formats.contents import FileJudgments
from agree.formats.segments.stretches import UNNAMED, Interval, Segmentations, as_table, from_intervals, seconds
from agree.formats.segments.table_layout import SegmentLayoutFinder
from agree.formats.tables.labels import require_role, shared_columns, with_file_as_coder
from agree.formats.tables.layout import AnswerColumn, Layout, TaskTable
from agree.formats.tables.rows import TableBody
from agree.tasks.segments.storage import MARKED, UNMARKED

_LONG_RUN = 20
# Whole seconds past this many are more often milliseconds.
_LONG_RECORDING = 1_000
# Among milliseconds, the comma of 1,500 is no decimal one.
_GROUPED = r"^([^,]*|[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?)$"
_SPELLINGS = dict.fromkeys(("x", "y", "yes", "true", "|", "/", "✓"), MARKED) | dict.fromkeys(
    ("n", "no", "false", "-", "–", "_"), UNMARKED
)


def read_segment_table(
    body: TableBody,
    layout: Layout,
    stem: str | None,
    fields: Mapping[str, str],
    settings: Settings,
    included: bool | None = None,
) -> FileJudgments:
    """`included` says how to read whole numbers as ends, where other files settle that."""
    again = partial(read_segment_table, body, layout, stem, fields, settings)
    rows_given = body.cells.height
    body = body.without_clutter(layout, keep_empty_rows=False)
    if not layout.roles and not layout.unused and body.cells.height < rows_given and not _has_zeros(body):
        raise AgreeError(
            f"{body.name} has only marks, and its empty rows could be tokens or mere spacing. Add a column of words "
            "or ids, or write 0 where no boundary follows."
        )
    segmentations = Segmentations(notices=list(body.notices))
    layout = _with_label_as_marks(body, layout, segmentations.notices)
    segmentations.notices += _document_hints(body, layout, fields)
    wide = any(column.coder is not None for column in layout.answers)
    named_after_file = not wide and "coder" not in layout.roles and "coder" not in fields
    rows = shared_columns(body, layout, with_file_as_coder(fields, stem, body) if named_after_file else fields)
    if len(layout.roles.get("label", ())) > 1:
        raise AgreeError(f"{body.name}: segments with a start and an end have one label. Give one --label-col.")
    for role in layout.roles.keys() & {"start", "end", "label"}:
        rows = rows.with_columns(tidy(body.cells[:, layout.roles[role][0]]).alias(role))
    whole_ends, both_fit = None, False
    if layout.answers:
        segmentations.frames.append(_tokens(rows, body, layout, fields, settings, segmentations.notices))
    else:
        own = settings.for_question(UNNAMED)
        whole_ends, both_fit = _add_segments(
            segmentations, owned(rows, body, layout, fields), body, layout, own, included
        )
    table = as_table(segmentations, body.name, stem, {})
    return replace(
        table,
        generic_questions=table.generic_questions | {column.question for column in layout.answers if column.generic},
        named_after_file=named_after_file,
        header=body.header,
        wide_patterns=layout.wide_patterns,
        whole_ends=whole_ends,
        with_ends=again if both_fit else None,
    )


def _with_label_as_marks(body: TableBody, layout: Layout, notices: list[Notice]) -> Layout:
    """Beside a start and an end, a label that is a boundary mark makes the rows tokens, if they are called so."""
    if layout.answers or len(layout.roles.get("label", ())) != 1:
        return layout
    [index] = layout.roles["label"]
    cells = tidy(body.cells[:, index]).drop_nulls().unique().str.to_lowercase()
    marks = {_SPELLINGS.get(cell, cell.removesuffix(".0")) for cell in cells}
    words = {name_key(body.header[own]) for own in layout.roles.get("text", ())} - {"text"}
    if marks and words and all(map(str.isdecimal, marks)):
        roles = {role: own for role, own in layout.roles.items() if role != "label"}
        return replace(layout, roles=roles, answers=[AnswerColumn(index, UNNAMED, generic=True)])
    if marks == {MARKED, UNMARKED}:
        reason = (
            "Files whose rows were read as segments labelled 0 and 1 (if they are tokens, call that column boundary)"
        )
        notices.append(Notice(reason, body.name))
    return layout


def _document_hints(body: TableBody, layout: Layout, fields: Mapping[str, str]) -> list[Notice]:
    """A column that keeps each value for one long run of rows may name documents."""
    if "document" in layout.roles or "document" in fields:
        return []
    for index in (*layout.unused, *layout.roles.get("item", ())):
        column = body.cells[:, index]
        if not column.has_nulls() and 1 < column.n_unique() == len(column.rle()) <= len(column) / _LONG_RUN:
            reason = (
                f"Files read as one document, though {quote(body.header[index])} may name several (see --document-col)"
            )
            return [Notice(reason, body.name)]
    return []


def _has_zeros(body: TableBody) -> bool:
    marks = {mark.lower() for column in body.cells for mark in tidy(column).drop_nulls().unique()}
    return any(as_number(mark) == 0 or _SPELLINGS.get(mark) == UNMARKED for mark in marks)


def owned(rows: pl.DataFrame, body: TableBody, layout: Layout, fields: Mapping[str, str]) -> pl.DataFrame:
    """Every row is part of the text, so none may lack its owner."""
    for role in ("coder", "question", "document"):
        if role in layout.roles and role not in fields and rows[role].has_nulls():
            require_role(rows.with_columns(label=pl.lit("")), role, body, layout, [])
    return rows


def _in_milliseconds(body: TableBody, layout: Layout) -> bool:
    name = name_key(body.header[layout.roles["start"][0]]).rstrip(")")
    return name.endswith(("ms", "msec")) and "ss." not in name


def with_seconds(rows: pl.DataFrame, body: TableBody, layout: Layout) -> pl.DataFrame:
    scale, edges = 1000 if _in_milliseconds(body, layout) else 1, pl.col("start", "end")
    if scale > 1 and rows.select(pl.all_horizontal(edges.str.contains(_GROUPED).all())).item():
        rows = rows.with_columns(edges.str.replace_all(",", ""))
    return rows.with_columns(
        pl.Series(
            edge,
            [seconds(text or "", body.name, line) / scale for text, line in rows.select(edge, "line").rows()],
            pl.Float64,
        )
        for edge in ("start", "end")
    )


def _add_segments(
    segmentations: Segmentations,
    rows: pl.DataFrame,
    body: TableBody,
    layout: Layout,
    own: QuestionSettings,
    included: bool | None,
) -> tuple[str | None, bool]:
    """For plain whole numbers, which may be positions, says how the ends were read and whether both ways fit."""
    header = name_key(body.header[layout.roles["start"][0]])
    plain = all(rows[edge].str.contains("^[0-9]+$").all() for edge in ("start", "end"))
    whole = plain and header in ("start", "begin") and not own.step and own.tolerance is None
    rows = with_seconds(rows, body, layout)
    if plain and header in ("start", "begin") and not whole and (rows["end"] > _LONG_RECORDING).any():
        reason = (
            "Files whose whole numbers were read as seconds (for milliseconds, call the columns start_ms and end_ms)"
        )
        segmentations.notices.append(Notice(reason, body.name))
    gaps = rows.sort("start").select((pl.col("start") - pl.col("end").shift()).over(SUBMISSION))["start"].drop_nulls()
    both_fit = whole and (gaps > 0).all()
    if included is None:
        # 1 to 3, then 4 to 6: each end is a segment's last position.
        included = both_fit and (gaps == 1).any()
    owner = [*SUBMISSION, "team", "date"]
    submissions = (
        rows.with_columns(
            pl.col("end") + int(included), text=pl.col("label" if "label" in rows else "text").fill_null("")
        )
        .group_by(SUBMISSION)
        .agg(pl.col("team", "date").drop_nulls().last(), *Interval._fields)
    )
    longest = limits.POSITIONS if whole else limits.SECONDS
    cut = [
        (
            row[: len(owner)],
            from_intervals(list(map(Interval, *row[len(owner) :])), body.name, segmentations.notices, longest=longest),
        )
        for row in submissions.sort(pl.col(SUBMISSION).cast(pl.String)).iter_rows()
    ]
    segmentations.add_many(cut, owner)
    return ("included" if included else "excluded") if whole else None, both_fit


def _tokens(
    rows: pl.DataFrame,
    body: TableBody,
    layout: Layout,
    fields: Mapping[str, str],
    settings: Settings,
    notices: list[Notice],
) -> pl.DataFrame:
    rows = owned(rows, body, layout, fields)
    rows = (
        with_seconds(rows, body, layout)
        if layout.roles.keys() >= {"start", "end"}
        else rows.drop("start", "end", strict=False)
    )
    parts = []
    for column in layout.answers:
        part = rows.with_columns(mark=recode(body.cells[:, column.index], tidy))
        if "question" not in layout.roles:
            part = part.with_columns(question=pl.lit(column.question or UNNAMED, pl.Categorical))
        if column.coder is not None:
            part = part.with_columns(coder=pl.lit(column.coder, pl.Categorical))
        parts.append(_with_marks(part, settings.for_question(column.question), body.header[column.index]))
    rows = _in_reading_order(_without_unmarked(pl.concat(parts), notices), notices)
    rows = rows.with_columns(position=pl.int_range(1, pl.len() + 1).over(SUBMISSION))
    if "start" in rows:
        _check_times(rows)
    is_boundary = (pl.col("mark") != UNMARKED) & (pl.col("position") < pl.col("position").max().over(SUBMISSION))
    word = pl.col("text") if "text" in layout.roles else pl.col("item").cast(pl.String)
    return rows.with_columns(
        boundary=pl.when(is_boundary).then("mark"),
        text=word.fill_null("_") if layout.roles.keys() & {"text", "item"} else None,
    ).drop("mark", "tool_id")


def _with_marks(rows: pl.DataFrame, own: QuestionSettings, column: str) -> pl.DataFrame:
    """One spelling for each mark: 0 for no boundary, and else its types."""

    def spelled(part: str) -> str | None:
        number = as_number(part)
        if part in own.labels:
            return part
        if number is not None:
            return str(int(number)) if number >= 0 and number.is_integer() else None
        return _SPELLINGS.get(part.lower())

    spellings: dict[str, str | None] = dict.fromkeys(own.missing)
    for mark in sorted(set(distinct(rows["mark"])) - set(own.missing)):
        types = [spelled(part.strip()) for part in (mark.split(own.separator) if own.separator else [mark])]
        if None in types:
            raise AgreeError(
                f"{first_place(rows.filter(pl.col('mark') == mark))}: {quote(mark)} in the column {quote(column)} is "
                "not a boundary mark. Write 1 on the last token of a segment, not its first, and 0 "
                "elsewhere. For types "
                "of boundary use whole numbers, or list their names with --labels, weakest first, and the mark for no "
                "boundary with --missing. If the table holds labels, add --task labels."
            )
        spellings[mark] = "+".join(sorted(set(filter(None, types)) - {UNMARKED})) or UNMARKED
    rows = rows.with_columns(rename(rows["mark"], spellings))
    marks = distinct(rows["mark"])
    kinds = {part for mark in marks for part in mark.split("+")} - {UNMARKED}
    number = pl.col("mark").cast(pl.String).cast(pl.Int64, strict=False)
    counts_up = (
        len(marks) > 2
        and rows.select(number.diff().over(SUBMISSION).is_in([0, 1]).all() & number.is_not_null().all()).item()
    )
    if counts_up or len(kinds) > limits.BOUNDARY_TYPES:
        raise AgreeError(
            f"{rows['file'][0]}: the column {quote(column)} holds {quoted(marks, 5)}, which look like "
            "counts or segment "
            f"numbers. Write 1 where a boundary follows the token and 0 elsewhere; up to {limits.BOUNDARY_TYPES} "
            "numbers may stand for types of boundary."
        )
    return rows


def _without_unmarked(rows: pl.DataFrame, notices: list[Notice]) -> pl.DataFrame:
    """An empty cell is no boundary, but a document with only empty cells wasn't annotated."""
    if not rows["mark"].has_nulls():
        return rows
    unmarked, writes_zeros = (
        pl.col("mark").is_null().all().over(SUBMISSION),
        (pl.col("mark") == UNMARKED).any().over(SUBMISSION),
    )
    absent = rows.filter(unmarked).unique(SUBMISSION, keep="first", maintain_order=True)
    for file, coder, document in absent.select("file", "coder", "document").rows():
        reason = "Documents in which a coder's cells are all empty, and count as not annotated (0 means no boundary)"
        notices.append(Notice(reason, file, quote(coder) + (f" in {quote(document)}" if document else "")))
    reason = "Empty cells among a coder's 0s and 1s, read as no boundary; check that the work is finished"
    is_last = pl.col("line") == pl.col("line").max().over(SUBMISSION)
    notices += at_rows(reason, rows.filter(pl.col("mark").is_null() & writes_zeros & ~is_last))
    return rows.filter(~unmarked).with_columns(pl.col("mark").fill_null(UNMARKED))


def _in_reading_order(rows: pl.DataFrame, notices: list[Notice]) -> pl.DataFrame:
    """The order of the file, unless times or numbered ids give another, as they do after a sheet was sorted."""
    if "start" in rows:
        return rows.sort("start", "end", "line")
    ids = rows.select(pl.col("item").cast(pl.String).unique())
    shapes = ids["item"].str.replace_all("[0-9]+", "0").unique()
    if (
        ids["item"].has_nulls()
        or len(shapes) != 1
        or "0" not in shapes[0]
        or rows.select(*SUBMISSION, "item").is_duplicated().any()
    ):
        return rows
    ranks = ids.sort(natural_order("item")).cast(pl.Categorical).with_row_index("rank")
    rows = rows.join(ranks, on="item", maintain_order="left")
    misplaced = rows.filter(pl.col("rank") < pl.col("rank").shift().over(SUBMISSION)).unique("line")
    notices += at_rows("Tokens that stand after a higher id, and were put in the order of their ids", misplaced)
    return (rows.sort("rank") if misplaced.height else rows).drop("rank")


def _check_times(rows: pl.DataFrame) -> None:
    start, end = pl.col("start"), pl.col("end")
    wrong = (
        (end < start) | (end < end.shift().over(SUBMISSION)) | (start.abs() > limits.SECONDS) | (end > limits.SECONDS)
    )
    if (found := rows.filter(wrong)).height:
        raise AgreeError(
            f"{first_place(found)}: this token ends before it starts, before the previous one ends, or past the limit "
            f"of {limits.SECONDS:,} seconds. If the table holds several recordings, name them with --document-col."
        )


TABLE = TaskTable(SegmentLayoutFinder, read_segment_table)
