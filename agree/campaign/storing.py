"""Write a planned import to the database."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import asdict

import polars as pl

from agree.campaign.import_plan import Plan
from agree.campaign.loading import STORED_OFFSETS, STORED_TIMES
from agree.core.study import SUBMISSION
from db.store import Store


def store_plan(store: Store, plan: Plan) -> int:
    """Returns the import's number."""
    number = store.add_row("imports", imported_at=_now())
    _store_facts(store, plan, number)
    _store_label_sets(store, plan, number)
    store.supersede(plan.replaced["submission_id"].unique().to_list(), number)
    _store_judgments(store, plan, number)
    if plan.decisions.height:
        file = plan.incoming.judgments["file"][0]
        _store_decisions(store, plan.decisions.with_columns(file=pl.lit(file)), plan.incoming.checksums, number)
    # Files that brought nothing new have their problems on record from the import that stored them.
    idle = set(plan.incoming.judgments["file"].unique()) - set(plan.fresh["file"].unique())
    notices = [asdict(notice) for notice in sorted(set(plan.incoming.notices)) if notice.file not in idle]
    store.add("import_problems", pl.DataFrame([notice | {"import_id": number} for notice in notices]))
    return number


def _now() -> dt.datetime:
    return dt.datetime.now(dt.UTC).replace(tzinfo=None, microsecond=0)


def store_decisions(store: Store, decisions: pl.DataFrame, checksums: Mapping[str, str]) -> int:
    """As an import of their own, whose number is returned."""
    number = store.add_row("imports", imported_at=_now())
    _store_decisions(store, decisions, checksums, number)
    return number


def _store_decisions(store: Store, decisions: pl.DataFrame, checksums: Mapping[str, str], number: int) -> None:
    rows = _with_files(store, decisions, checksums, number)
    for role in ("round", "question", "document"):
        rows = _with_ids(store, rows, f"{role}s", role)
    store.add("decisions", rows)


def _with_files(store: Store, rows: pl.DataFrame, checksums: Mapping[str, str], number: int) -> pl.DataFrame:
    new = sorted(set(rows["file"].unique()) - set(store.table("import_files").filter(import_id=number)["name"]))
    files = [{"import_id": number, "name": name, "checksum": checksums.get(name)} for name in new]
    store.add("import_files", pl.DataFrame(files, {"import_id": pl.Int64, "name": pl.String, "checksum": pl.String}))
    return _with_ids(store, rows.with_columns(import_id=pl.lit(number, pl.Int64)), "import_files", "file", "import_id")


def ids_by_name(store: Store, table: str) -> dict[str, int]:
    return dict(store.table(table).select("name", "id").iter_rows())


def _store_facts(store: Store, plan: Plan, number: int) -> None:
    guidelines = ids_by_name(store, "guidelines")
    rounds = []
    for own in plan.rounds:
        # An export names its guideline versions and doesn't hold their text.
        if own.guideline and own.guideline not in guidelines:
            guidelines[own.guideline] = store.add_row("guidelines", name=own.guideline, text="")
        values = asdict(own)
        values["guideline_id"] = guidelines.get(values.pop("guideline"))
        rounds.append(values)
    facts = {"coders": map(asdict, plan.coders), "questions": map(asdict, plan.questions), "rounds": rounds}
    for table, rows in facts.items():
        known = ids_by_name(store, table)
        for values in sorted(rows, key=lambda row: row["name"]):
            if values["name"] in known:
                store.change(table, known[values["name"]], values, number)
            else:
                store.add_row(table, **values)


def _store_label_sets(store: Store, plan: Plan, number: int) -> None:
    rounds, questions = ids_by_name(store, "rounds"), ids_by_name(store, "questions")
    for (round_name, question), labels in sorted(plan.label_sets.items()):
        owner = {"round_id": rounds[round_name or ""], "question_id": questions[question]}
        label_set = store.add_row("label_sets", import_id=number, **owner)
        members = pl.DataFrame({"label": labels}, {"label": pl.String}).with_row_index("position", 1)
        members = members.with_columns(
            label_set_id=pl.lit(label_set), question_id=pl.lit(questions[question], pl.Int64)
        )
        store.add("label_set_members", _with_ids(store, members, "labels", "label", "question_id"))


def _with_ids(
    store: Store, rows: pl.DataFrame, table: str, role: str, *parents: str, column: str = "name"
) -> pl.DataFrame:
    """Add `{role}_id`, storing the names that are new. A null name has a null id."""
    keys = [*parents, role]
    names = rows.select(keys).drop_nulls().unique()
    if names.is_empty():
        return rows.with_columns(pl.lit(None, pl.Int64).alias(f"{role}_id"))
    ids = store.ids(table, names.select(*parents, pl.col(role).cast(pl.String).alias(column)))
    return _joined(rows, names.with_columns(ids.alias(f"{role}_id")), keys)


def _joined(rows: pl.DataFrame, lookup: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Only the keys take part in the join, so the other columns aren't copied."""
    found = rows.select(keys).join(lookup, on=keys, how="left", nulls_equal=True, maintain_order="left")
    return rows.with_columns(found.drop(keys))


def _with_submissions(store: Store, rows: pl.DataFrame, checksums: Mapping[str, str], number: int) -> pl.DataFrame:
    keys = ["file", *SUBMISSION]
    owners = _with_files(store, rows.select(keys).unique(), checksums, number)
    for role in SUBMISSION:
        owners = _with_ids(store, owners, f"{role}s", role)
    owners = owners.sort(f"{role}_id" for role in keys)
    ids = store.add("submissions", owners)
    return _joined(rows, owners.select(*keys, "question_id", "document_id", submission_id=ids), keys)


def _store_judgments(store: Store, plan: Plan, number: int) -> None:
    rows = plan.fresh.with_columns(coder="written_coder").rename({"time": "annotated_at"})
    rows = _with_submissions(store, rows, plan.incoming.checksums, number)
    rows = _with_ids(store, rows, "labels", "label", "question_id")
    tasks = {own.name: own.task for own in plan.incoming.questions.values()}

    def of_task(task: str) -> pl.DataFrame:
        return rows.filter(pl.col("question").is_in([name for name, own in tasks.items() if own == task]))

    if (pieces := of_task("segments")).height:
        store.add("segment_judgments", pieces.sort("submission_id", "position", "end").rename(STORED_TIMES))
    if (words := of_task("dependencies")).height:
        store.add("word_judgments", words.sort("submission_id", "sentence", "position").rename({"text": "form"}))
    if (spans := of_task("spans")).height:
        documents = spans.filter(pl.col("span").is_null()).sort("submission_id").rename({"end": "length"})
        store.add("span_documents", _with_ids(store, documents, "document_texts", "text", "document_id", column="text"))
        store.add(
            "span_judgments", spans.drop_nulls("span").sort("submission_id", "span", "start").rename(STORED_OFFSETS)
        )
    rows = _with_ids(store, of_task("labels"), "items", "item", "document_id")
    rows = _with_ids(store, rows, "item_texts", "text", "item_id", column="text")
    store.add("label_judgments", rows.drop(pl.selectors.categorical(), "text").sort("submission_id", "line"))
