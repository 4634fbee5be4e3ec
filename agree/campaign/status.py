"""What a campaign holds."""

import polars as pl

from agree.analyses.common.checks import study_notices
from agree.analyses.guidelines.revisions import label_changes
from agree.campaign.folder import Folder
from agree.campaign.loading import load, reading
from agree.core.notices import as_warnings
from agree.core.receipts import Status
from agree.core.results import JsonRows
from agree.core.study import Study
from agree.core.text import natural_key
from agree.history.edits import first_answers
from agree.reading.interpret import interpret
from db.store import Store


def status(folder: Folder) -> Status:
    with reading(folder, {}) as (store, settings):
        stored, imports = load(store), _imports(store)
    study = interpret(stored.study, settings)
    answers = study.judgments.filter(~pl.col("skipped"))
    volumes = dict(answers.group_by("coder").len().iter_rows())
    coders = [
        {"name": name, "role": study.coders[name].role, "team": study.coders[name].team}
        | {"judgments": volumes.get(name, 0), "also_called": sorted(a for a, b in stored.aliases.items() if b == name)}
        for name in sorted(study.coders, key=natural_key)
    ]
    questions = [
        {"name": own.name, "task": own.task, "scale": own.scale, "labels": _latest_labels(study, own.name)}
        for own in study.chosen_questions(())
    ]
    guidelines = [
        {"name": own.name, "date": own.date and own.date.isoformat(), "note": own.note}
        | {"rounds": [name for name in study.round_order if study.rounds[name].guideline == own.name]}
        | {"labels": list(dict.fromkeys(note.label for note in own.label_notes if note.kind == "label"))}
        | {"label_changes": label_changes([own], None)}
        for own in study.guidelines
    ]
    warnings = as_warnings(study_notices(first_answers(study), settings)) if study.coders else []
    return Status(_rounds(study, answers), questions, coders, guidelines, imports, warnings)


def _latest_labels(study: Study, question: str) -> list[str]:
    return list(study.label_sets.get(([None, *study.rounds_of(question)][-1], question), ()))


def _with_sentence_texts(answers: pl.DataFrame) -> pl.DataFrame:
    """A sentence's number is its coder's own, so it is known by its text, and by its turn if that repeats."""
    if "sentence" not in answers:
        return answers
    track = ["round", "document", "item", "coder"]
    text = pl.col("text").sort_by("position").str.join("").str.replace_all(" ", "", literal=True)
    trees = answers.drop_nulls("sentence").group_by(*track, "sentence").agg(text)
    trees = trees.select(*track, text_key=pl.format("{} {}", "text", pl.int_range(pl.len()).over(*track, "text")))
    return pl.concat([trees, answers.filter(pl.col("sentence").is_null()).select(track)], how="diagonal")


def _rounds(study: Study, answers: pl.DataFrame) -> JsonRows:
    by_coders = answers.filter(pl.col("coder").is_in(study.with_role("coder")))
    # A tool's task is an item to a question on labels, and a document to one on spans.
    whole = pl.col("item") == ""
    by_coders = by_coders.with_columns(
        document=pl.when(whole).then("item").otherwise("document"),
        item=pl.when(whole).then("document").otherwise("item"),
    )
    items = _with_sentence_texts(by_coders).group_by("round", "document", "item", pl.col("^text_key$"))
    raters = items.agg(pl.col("coder").n_unique())
    counts = {
        "coders": by_coders.group_by("round").agg(pl.col("coder").n_unique()),
        "items": raters.group_by("round").len(),
        "double_annotated": raters.filter(pl.col("coder") > 1).group_by("round").len(),
        "judgments": answers.group_by("round").len(),
    }
    by_round = {key: dict(table.iter_rows()) for key, table in counts.items()}
    return [
        {"name": name, "date": study.round_dates[name].isoformat() if name in study.round_dates else None}
        | {"guideline": study.rounds[name].guideline, "training": study.rounds[name].training}
        | {"redo": study.rounds[name].redo}
        | {key: values.get(name, 0) for key, values in by_round.items()}
        for name in study.round_order
    ]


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
