"""What a campaign holds."""

from dataclasses import asdict

import polars as pl

from agree.analyses.common.checks import study_notices
from agree.campaign.folder import Folder
from agree.campaign.loading import Stored, load, reading
from agree.core.notices import as_warnings
from agree.core.receipts import Status
from agree.core.results import JsonRows
from agree.core.study import Study
from agree.core.text import natural_key
from agree.history import as_scored, label_changes
from agree.reading.interpret import interpret
from agree.tasks.registry import task_named
from db.store import Store


def status(folder: Folder) -> Status:
    """The tables are public, in the form that `agree status --json` prints."""
    with reading(folder, {}) as (store, settings):
        stored, imports = load(store), _imports(store)
    study = interpret(stored.study, settings)
    answers = study.judgments.filter(~pl.col("skipped"))
    warnings = as_warnings(study_notices(as_scored(study), settings)) if study.coders else []
    coders = _coders(study, stored, answers)
    return Status(_rounds(study, answers), _questions(study), coders, _guidelines(study), imports, warnings)


def _coders(study: Study, stored: Stored, answers: pl.DataFrame) -> JsonRows:
    judgments = dict(answers.group_by("coder").len().iter_rows())
    rows = []
    for name in sorted(study.coders, key=natural_key):
        other_names = sorted(alias for alias, person in stored.aliases.items() if person == name)
        rows.append(asdict(study.coders[name]) | {"judgments": judgments.get(name, 0), "also_called": other_names})
    return rows


def _questions(study: Study) -> JsonRows:
    rows = []
    for question in study.chosen_questions(()):
        latest_round = [None, *study.rounds_of(question.name)][-1]
        rows.append(asdict(question) | {"labels": list(study.label_sets.get((latest_round, question.name), ()))})
    return rows


def _guidelines(study: Study) -> JsonRows:
    return [
        {
            "name": version.name,
            "date": version.date and version.date.isoformat(),
            "note": version.note,
            "rounds": [name for name in study.round_order if study.rounds[name].guideline == version.name],
            "labels": list(dict.fromkeys(note.label for note in version.label_notes if note.kind == "label")),
            "label_changes": label_changes([version], None),
        }
        for version in study.guidelines
    ]


def _rounds(study: Study, answers: pl.DataFrame) -> JsonRows:
    by_coders = answers.filter(pl.col("coder").is_in(study.with_role("coder")))
    items = _counted_items(study, by_coders).group_by("round", "document", "item").agg(pl.col("coder").n_unique())
    counts = {
        "coders": by_coders.group_by("round").agg(pl.col("coder").n_unique()),
        "items": items.group_by("round").len(),
        "double_annotated": items.filter(pl.col("coder") > 1).group_by("round").len(),
        "judgments": answers.group_by("round").len(),
    }
    by_round = {key: dict(table.iter_rows()) for key, table in counts.items()}
    rows = []
    for name in study.round_order:
        round_, date = study.rounds[name], study.round_dates.get(name)
        facts = {"name": name, "date": date and date.isoformat(), "guideline": round_.guideline}
        flags = {"training": round_.training, "redo": round_.redo}
        rows.append(facts | flags | {key: count.get(name, 0) for key, count in by_round.items()})
    return rows


def _counted_items(study: Study, answers: pl.DataFrame) -> pl.DataFrame:
    columns = pl.col("round", "document", "item", "coder").cast(pl.Categorical)
    parts = [answers.clear().select(columns)]
    for task, questions in study.questions_by_task().items():
        rows = answers.filter(pl.col("question").is_in(questions))
        parts.append(task_named(task).storage.with_counted_items(rows).select(columns))
    # One text in a tool is an item to a question on labels, and a document to one on spans. It counts once.
    is_document = pl.col("item") == ""
    return pl.concat(parts).with_columns(
        document=pl.when(is_document).then("item").otherwise("document"),
        item=pl.when(is_document).then("document").otherwise("item"),
    )


def _imports(store: Store) -> JsonRows:
    files = store.table("import_files").group_by("import_id").agg(files=pl.col("name").sort())
    imports = store.table("imports").join(files, left_on="id", right_on="import_id", how="left")
    imports = imports.join(store.judgments_per_import(), left_on="id", right_on="import_id", how="left").sort("id")
    return imports.select(
        number="id",
        time=pl.col("imported_at").dt.strftime("%Y-%m-%d %H:%M UTC"),
        files=pl.col("files").fill_null([]),
        stored=pl.col("stored").fill_null(0),
        current=pl.col("current").fill_null(0),
    ).to_dicts()
