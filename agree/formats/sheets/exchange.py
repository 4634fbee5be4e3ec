"""The table that `agree export` writes: judgments with all that is needed to score them again."""

import datetime as dt
import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, TypeVar, get_args

import polars as pl

from agree.core import limits
from agree.core.columns import codes, natural_order, tidy
from agree.core.errors import AgreeError
from agree.core.notices import first_place, locate
from agree.core.study import (
    DECISIONS,
    EMPTY,
    FURTHER_COLUMNS,
    MEASURED_IN,
    ROLES,
    SCALES,
    SPENT,
    SUBMISSION,
    TASK_COLUMNS,
    TASK_NAMES,
    Coder,
    ItemScope,
    Question,
    Round,
    Study,
    stacked,
)
from agree.core.text import listing, name_key, quote, storable
from agree.formats.tables.dates import parse_times
from agree.formats.tables.rows import Body
from agree.formats.tables.typed import cell_text
from agree.formats.tables.writing import table_bytes, unguarded

COLUMNS = (
    *("round", "document", "item", "coder", "question", "label", "annotated_at", "text", "annotation_id"),
    *("team", "role", "scale", "label_set", "item_scope", "round_date", "training", "guideline"),
)
_SIGNATURE = {"question", "scale", "labelset", "itemscope", "role"}
# Decisions travel as rows of this task, with their place as the text.
_DECISION = "decision"
_FLAT_LIST = re.compile(r'\[(?:"(?:[^"\\]|\\.)*+"|[, ])*+\]')
_SKIPPED, _QUOTE = "(skipped)", '"'
_REMEDY = "Correct it, or export again; XLSX survives editing in a spreadsheet best."
Fact = TypeVar("Fact")


def is_export(header: Sequence[str]) -> bool:
    return {name_key(name) for name in header} >= _SIGNATURE


def export_bytes(study: Study, ending: str) -> bytes:
    table = _as_table(study)
    if study.decisions.height:
        decided = study.decisions.rename({"place": "text", "answer": "label"}).select(pl.all().replace("", None))
        table = table if "task" in table else table.with_columns(task=pl.lit("labels"))
        table = pl.concat(
            [table, decided.with_columns(task=pl.lit(_DECISION), role=pl.lit("adjudication"))], how="diagonal"
        )
    return table_bytes(table, ending, "judgments")


def _further_columns(tasks: Iterable[str | None]) -> list[str]:
    """An export of labels alone has none."""
    used = set(tasks)
    names = dict.fromkeys(name for task, columns in TASK_COLUMNS.items() if task in used for name in columns)
    return ["task", *names] if names else []


def _as_table(study: Study) -> pl.DataFrame:
    def known(key: str, facts: dict[str, Any]) -> pl.Expr:
        texts = {name: None if fact is None else str(fact) for name, fact in facts.items()}
        return pl.col(key).replace_strict(texts, default=None, return_dtype=pl.String)

    rows = study.judgments.with_columns(order=codes(study.judgments["round"], study.round_order or [""]))
    rows = rows.with_columns(pl.col(pl.Categorical).cast(pl.String))
    by_name = [natural_order(name) for name in ("question", "coder", "document", "item")]
    further = _further_columns(question.task for question in study.questions.values())
    within = [name for name in ("span", "sentence", "position", "end") if name in further]
    further += [SPENT] * (SPENT in rows)
    rows = rows.sort("order", "round", *by_name, "item", *within, "time", "label")
    sets = [(*key, json.dumps(labels, ensure_ascii=False)) for key, labels in study.label_sets.items() if labels]
    sets_table = pl.DataFrame(sets, dict.fromkeys(("round", "question", "label_set"), pl.String), orient="row")
    rows = rows.join(sets_table, on=["round", "question"], how="left", nulls_equal=True, maintain_order="left")
    rounds, coders = study.rounds.items(), study.coders.items()
    if "span" in further:
        # Offsets count every character, which a table's cell would not keep.
        is_document = pl.col("measured_in").is_not_null()
        texts = rows.filter(is_document)["text"].drop_nulls().unique()
        escaped = pl.col("text").replace(texts, pl.Series(map(json.dumps, texts), dtype=pl.String))
        rows = rows.with_columns(
            text=pl.when(is_document).then(escaped).otherwise("text"),
            label=pl.when(is_document & pl.col("skipped")).then(pl.lit(_SKIPPED)).otherwise("label"),
            skipped=pl.col("skipped") & ~is_document,
        )
    return rows.with_columns(
        pl.col("document", "item").replace("", None),
        task=known("question", {name: question.task for name, question in study.questions.items()}),
        label=pl.when("skipped").then(None).when(item="").then("label").otherwise(pl.col("label").fill_null("[]")),
        annotated_at=pl.col("time").dt.strftime("%Y-%m-%d %H:%M:%S%.f"),
        annotation_id="tool_id",
        team=known("coder", {name: coder.team for name, coder in coders}),
        role=known("coder", {name: coder.role for name, coder in coders}),
        scale=known("question", {name: question.scale or None for name, question in study.questions.items()}),
        label_set=pl.when(pl.struct("round", "question", "coder").is_first_distinct()).then("label_set"),
        item_scope=known("round", {name: own.item_scope for name, own in rounds}),
        round_date=known("round", {name: own.date for name, own in rounds}),
        training=known(
            "round", {name: "yes" if own.training else "redo" if own.redo else None for name, own in rounds}
        ),
        guideline=known("round", {name: own.guideline for name, own in rounds}),
    ).select(pl.col(*COLUMNS, *further).cast(pl.String))


def read_export(body: Body) -> Study:
    position = {name_key(name): index for index, name in enumerate(body.header)}
    tasks = set(tidy(body.cells[:, position["task"]])) - {_DECISION} if "task" in position else set()
    columns = (*COLUMNS, *(_further_columns(tasks) or ["task"] * bool(tasks)))
    columns += (SPENT,) * (name_key(SPENT) in position)
    if lacking := [name for name in columns if name_key(name) not in position]:
        raise AgreeError(
            f"{body.header_place}: an export needs the columns {listing(lacking)}. "
            "To read it as an ordinary table, add --format table."
        )
    table = pl.DataFrame({name: tidy(body.cells[:, position[name_key(name)]]) for name in columns})
    if body.delimited:
        table = unguarded(table)
    table = table.with_columns(line=body.lines, file=pl.lit(body.name), time=parse_times(table["annotated_at"]))
    table = table.filter(pl.any_horizontal(pl.col(COLUMNS).is_not_null()))
    is_decision = pl.col("task").eq_missing(_DECISION) if "task" in table else pl.lit(False)
    decided, table = table.filter(is_decision), table.filter(~is_decision)
    _refuse(decided, {f"the {name} is empty": pl.col(name).is_null() for name in ("round", "question", "label")})
    table = _with_further_columns(table if tasks else table.with_columns(task=pl.lit("labels")), tasks)
    faults = {f"the {name} is empty": pl.col(name).is_null() for name in ("item", "coder", "question")}
    faults["annotated_at is not a date with the year first"] = (
        pl.col("annotated_at").is_not_null() & pl.col("time").is_null()
    )
    _refuse(table, faults)
    judgments = table.with_columns(
        document=pl.col("document").fill_null(""),
        skipped=pl.col("label").is_null() & (pl.col("task") == "labels"),
        tool_id="annotation_id",
    )
    if "spans" in tasks:
        judgments = _with_span_documents(judgments)
    label_sets = dict.fromkeys(table.select("round", "question").unique().iter_rows(), ())
    declared = _facts(table.drop_nulls("label_set"), ["round", "question"], ["label_set"], _label_set)
    rounds = _facts(table.drop_nulls("round"), ["round"], ["round_date", "guideline", "training", "item_scope"], _round)
    return Study(
        judgments=stacked([judgments]),
        questions={q.name: q for q in _facts(table, ["question"], ["task", "scale"], _question).values()},
        coders={coder.name: coder for coder in _facts(table, ["coder"], ["role", "team"], _coder).values()},
        rounds={own.name: own for own in rounds.values()},
        label_sets=label_sets | declared,
        decisions=decided.rename({"text": "place", "label": "answer"}).select(DECISIONS.names()).fill_null(""),
        notices=tuple(body.notices),
    )


def _with_further_columns(table: pl.DataFrame, tasks: Collection[str | None]) -> pl.DataFrame:
    numbers = {
        # Programs write whole numbers as `12.0` once a column has a gap.
        name: pl.col(name).str.replace(",", ".").str.strip_suffix(".0").cast(kind, strict=False)
        for name, kind in FURTHER_COLUMNS.items()
        if kind.is_numeric() and name in table
    }
    _refuse(
        table, {f"{name} is not a number": pl.col(name).is_not_null() & own.is_null() for name, own in numbers.items()}
    )
    table = table.with_columns(**numbers, item=pl.when(task="labels").then("item").otherwise(pl.lit("")))
    position, start, end, head = map(pl.col, ("position", "start", "end", "head"))
    if "segments" in tasks:
        timed = (start <= end) & (start.abs() <= limits.SECONDS) & (end.abs() <= limits.SECONDS)
        counted = position.is_between(1, limits.POSITIONS) & (timed | (start.is_null() & end.is_null()))
        faults = {
            "a piece needs a position, or a start and an end": ~(counted | (position.is_null() & timed)).fill_null(
                False
            ),
            "the piece stands twice": pl.struct(*SUBMISSION, pl.coalesce(position, end)).is_duplicated(),
        }
        _refuse(table.filter(task="segments"), faults)
    if "dependencies" in tasks:
        tree = [*SUBMISSION, "sentence"]
        faults = {
            f"the {name} is empty": pl.col(name).is_null() for name in ("sentence", "position", "head", "label", "text")
        }
        faults["the positions of this sentence are not 1, 2, 3…"] = position != position.rank("ordinal").over(tree)
        faults["the head is outside the sentence"] = ~head.is_between(0, pl.len().over(tree))
        _refuse(table.filter(task="dependencies"), faults)
        table = table.with_columns(pl.col("lemma", "cpostag", "postag", "feats", "deps", "misc").fill_null(EMPTY))
    return table


def _with_span_documents(table: pl.DataFrame) -> pl.DataFrame:
    is_document, start, end = (pl.col("task") == "spans") & pl.col("span").is_null(), pl.col("start"), pl.col("end")
    placed = (start >= 0) & (start <= end) & (end <= limits.POSITIONS)
    faults = {
        "these spans need one row with no span, for their document": is_document.sum().over(SUBMISSION) != 1,
        f"measured_in is none of {listing(MEASURED_IN)}": is_document
        & ~pl.col("measured_in").is_in(MEASURED_IN).fill_null(False),
        "a span needs a start and a later end": ~is_document & ~placed.fill_null(False),
        "the length is past the limit": is_document & ~end.is_between(0, limits.POSITIONS),
    }
    _refuse(table.filter(task="spans"), faults)
    texts = {}
    for text, file, line in (
        table.filter(is_document).drop_nulls("text").unique("text").select("text", "file", "line").rows()
    ):
        try:
            texts[text] = cell_text(json.loads(f'"{text.removeprefix(_QUOTE)}'))
        except ValueError as error:
            raise AgreeError(
                f"{locate(file, line)}: a document's text must be a JSON string, in quotation marks."
            ) from error
    return table.with_columns(
        text=pl.when(is_document).then(pl.col("text").replace(texts)).otherwise("text"),
        skipped=pl.col("skipped") | (is_document & pl.col("label").eq_missing(_SKIPPED)),
        label=pl.when(~is_document).then("label"),
    )


def _refuse(table: pl.DataFrame, faults: Mapping[str, pl.Expr]) -> None:
    for fault, rows in faults.items():
        if (wrong := table.filter(rows)).height:
            raise AgreeError(f"{first_place(wrong)}: {fault}. {_REMEDY}")


def _facts(table: pl.DataFrame, keys: list[str], columns: list[str], build: Callable[..., Fact]) -> dict[Any, Fact]:
    """One fact for each key, from columns that must not contradict themselves."""
    facts: dict[Any, Fact] = {}
    for file, line, *cells in (
        table.unique(keys + columns, keep="first").sort("line").select("file", "line", *keys, *columns).rows()
    ):
        try:
            fact = build(*cells)
            if facts.setdefault(tuple(cells[: len(keys)]), fact) != fact:
                raise ValueError(f"an earlier row gives this {keys[-1]} another {' or '.join(columns)}")
        except ValueError as error:
            raise AgreeError(f"{locate(file, line)}: {error}. {_REMEDY}") from error
    return facts


def _one_of(value: str | None, allowed: Sequence[str]) -> Any:
    if value not in allowed:
        raise ValueError(f"{quote(value or '')} is none of {listing(allowed)}")
    return value


def _question(name: str, task: str | None, scale: str | None) -> Question:
    return Question(name, _one_of(task, TASK_NAMES), _one_of(scale, SCALES) if task == "labels" else "")


def _coder(name: str, role: str | None, team: str | None) -> Coder:
    return Coder(name, _one_of(role, ROLES), team)


def _round(name: str, date: str | None, guideline: str | None, training: str | None, scope: str | None) -> Round:
    day = dt.date.fromisoformat(date) if date else None
    kind = _one_of((training or "no").lower(), ("yes", "no", "redo"))
    return Round(name, day, guideline, kind == "yes", _one_of(scope, get_args(ItemScope)), kind == "redo")


def _label_set(_round: str | None, _question: str, written: str) -> tuple[str, ...]:
    labels = json.loads(written) if _FLAT_LIST.fullmatch(written) else None
    if labels is None:
        raise ValueError("label_set is not a JSON list of labels")
    return tuple(dict.fromkeys(map(storable, labels)))
