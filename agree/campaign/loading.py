"""From the database to a `Study`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import polars as pl

from agree.campaign.folder import Folder
from agree.core import progress
from agree.core.notices import Notice
from agree.core.settings import Settings
from agree.core.study import (
    DECIDED,
    DECISIONS,
    SPENT,
    SUBMISSION,
    Coder,
    Guideline,
    LabelNote,
    Question,
    Round,
    Study,
    stacked,
)
from db.errors import DamageError
from db.store import Store

STORED_TIMES = {"start": "start_seconds", "end": "end_seconds", "marked_at": "marked_seconds"}
STORED_OFFSETS = {"start": "start_offset", "end": "end_offset"}
_ORIGINS = pl.Schema({"submission_id": pl.Int64(), "written_coder": pl.Categorical()})


@dataclass(frozen=True)
class Stored:
    study: Study = field(default_factory=Study)
    # For each of the study's judgments, its `submission_id` and `written_coder`: the name before aliases.
    origins: pl.DataFrame = field(default_factory=_ORIGINS.to_frame)
    # Names that `coder set --same-as` joined to another.
    aliases: dict[str, str] = field(default_factory=dict)


def _looked_up(table: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    """The table's row for each id, without the id. A null id gives a row of nulls."""
    known, values = table["id"], table.drop("id")
    if not ids.count():
        return values.clear(len(ids))
    # Ids are small and dense, so an array finds their rows faster than a join does.
    places = pl.Series(dtype=pl.UInt32).clear(known[-1] + 1 if len(known) else 0).scatter(known, range(len(known)))
    if ((ids < 0) | (ids >= len(places))).any() or (found := places.gather(ids)).null_count() > ids.null_count():
        raise DamageError(f"a {ids.name} refers to a row that is missing")
    return values[found]


def _with_names(rows: pl.DataFrame, **tables: pl.DataFrame) -> pl.DataFrame:
    for role, table in tables.items():
        names = table.select("id", pl.col("name").cast(pl.Categorical).alias(role))
        rows = rows.with_columns(_looked_up(names, rows[f"{role}_id"]))
    return rows


def _with_texts(rows: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(_looked_up(texts.select("id", "text"), rows["text_id"]))


def _current_rows(store: Store) -> list[pl.DataFrame]:
    """A frame for labels, and one for each other task that the campaign has."""
    answers = _with_names(store.current_judgments("label_judgments"), item=store.table("items"))
    frames = [_with_texts(answers, store.table("item_texts"))]
    if (pieces := store.current_judgments("segment_judgments")).height:
        pieces = pieces.rename({stored: name for name, stored in STORED_TIMES.items()})
        frames.append(pieces.with_columns(item=pl.lit(""), skipped=False, tool_id=None))
    if (words := store.current_judgments("word_judgments")).height:
        frames.append(
            words.rename({"form": "text"}).with_columns(item=pl.lit(""), skipped=False, tool_id=None, annotated_at=None)
        )
    if (documents := store.current_judgments("span_documents")).height:
        documents = _with_texts(documents, store.table("document_texts")).rename({"length": "end"})
        spans = store.current_judgments("span_judgments").rename({b: a for a, b in STORED_OFFSETS.items()})
        frames.append(
            pl.concat([documents, spans.with_columns(skipped=False)], how="diagonal").with_columns(item=pl.lit(""))
        )
    frames = [rows.drop(SPENT) if SPENT in rows and not rows[SPENT].count() else rows for rows in frames]
    return [rows.rename({"annotated_at": "time"}) for rows in frames]


@contextmanager
def reading(folder: Folder, flags: Mapping[str, object]) -> Iterator[tuple[Store, Settings]]:
    """The database and the settings of one moment, even if an import changes both just now."""
    while True:
        settings = folder.settings(flags)
        with folder.open() as store:
            if folder.settings(flags, store) == settings:
                yield store, settings
                return


def load(store: Store) -> Stored:
    progress.say("Loading the campaign")
    coders, questions, rounds, labels, files = map(
        store.table, ("coders", "questions", "rounds", "labels", "import_files")
    )
    coder_names = dict(coders.select("id", "name").iter_rows())
    aliases = {name: coder_names[same] for name, same in coders.select("name", "same_as_id").drop_nulls().iter_rows()}
    current = store.table("submissions").filter(pl.col("superseded_by").is_null())
    people = coders.with_columns(pl.col("name").replace(aliases))
    current = _with_names(
        current, round=rounds, question=questions, coder=people, document=store.table("documents"), file=files
    )
    current = _with_names(current.with_columns(written_coder_id="coder_id"), written_coder=coders)
    owners = current.select("id", "written_coder", *SUBMISSION, "file")
    by_task = [
        _with_names(rows.with_columns(_looked_up(owners, rows["submission_id"])), label=labels)
        for rows in _current_rows(store)
    ]
    judgments, origins = stacked(by_task), pl.concat(rows.select(_ORIGINS.names()) for rows in by_task)
    guidelines = store.table("guidelines")
    versions = dict(guidelines.select("id", "name").iter_rows())
    live = files.filter(pl.col("id").is_in(current["file_id"].implode()))
    study = Study(
        questions={
            name: Question(name, task, scale) for name, task, scale in questions.select("name", "task", "scale").rows()
        },
        coders={name: Coder(name, role, team) for name, role, team in coders.select("name", "role", "team").rows()},
        rounds={
            row["name"]: Round(
                row["name"],
                row["date"],
                versions.get(row["guideline_id"]),
                row["training"],
                row["item_scope"],
                row["redo"],
            )
            for row in rounds.iter_rows(named=True)
        },
        label_sets=_label_sets(store, judgments, rounds, questions, labels),
        guidelines=_guidelines(guidelines, store.table("guideline_labels")),
        decisions=_decisions(store, rounds, questions),
        checksums=dict(live.select("name", "checksum").drop_nulls().iter_rows()),
        notices=_notices(store, files, live),
    )
    return Stored(study.with_judgments(judgments), origins, aliases)


def _guidelines(versions: pl.DataFrame, notes: pl.DataFrame) -> tuple[Guideline, ...]:
    def notes_of(number: int) -> tuple[LabelNote, ...]:
        own = notes.filter(guideline_id=number).select("question", "kind", "label", "new_label")
        return tuple(LabelNote(*row) for row in own.rows())

    rows = versions.select("id", "name", "date", "note", "text").rows()
    return tuple(Guideline(name, date, note, text, notes_of(number)) for number, name, date, note, text in rows)


def _decisions(store: Store, rounds: pl.DataFrame, questions: pl.DataFrame) -> pl.DataFrame:
    rows = _with_names(store.table("decisions"), round=rounds, question=questions, document=store.table("documents"))
    return rows.select(DECISIONS.names()).cast(pl.String).unique(DECIDED, keep="last", maintain_order=True)


def _label_sets(
    store: Store, judgments: pl.DataFrame, rounds: pl.DataFrame, questions: pl.DataFrame, labels: pl.DataFrame
) -> dict[tuple[str | None, str], tuple[str, ...]]:
    members = _with_names(store.table("label_set_members").sort("position"), label=labels)
    ordered = dict(members.group_by("label_set_id").agg("label").iter_rows())
    sets = _with_names(store.table("label_sets"), round=rounds, question=questions).select("id", "round", "question")
    found: dict[tuple[str | None, str], tuple[str, ...]] = {
        (round_name, question): tuple(ordered.get(number, ())) for number, round_name, question in sets.iter_rows()
    }
    roundless = judgments.filter(pl.col("round").is_null())["question"].unique()
    return found | {(None, question): () for question in roundless}


def _notices(store: Store, files: pl.DataFrame, live: pl.DataFrame) -> tuple[Notice, ...]:
    """A problem lasts as long as its file, or failing one its import, has current judgments."""
    notices = store.table("import_problems").filter(pl.col("import_id").is_in(live["import_id"].implode()))
    replaced = files.join(live, on="id", how="anti").select("import_id", file="name")
    notices = notices.join(replaced, on=["import_id", "file"], how="anti")
    return tuple(sorted({Notice(*row) for row in notices.select("reason", "file", "place", "count").iter_rows()}))
