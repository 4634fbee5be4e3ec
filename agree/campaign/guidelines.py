"""Add a guideline version, with what it does to the labels; and say how two versions differ."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import polars as pl

from agree.analyses.guidelines.revisions import (
    known_labels,
    label_changes,
    labels_named,
    section_changes,
    touched,
    versions_between,
)
from agree.campaign import settings_file as remembering
from agree.campaign.editing import as_date
from agree.campaign.folder import Folder
from agree.campaign.label_notes import LabelRequest, with_notes
from agree.campaign.loading import load
from agree.core.errors import AgreeError
from agree.core.receipts import Revision
from agree.core.study import Guideline, Study
from agree.core.text import quote, quoted, tidy
from agree.formats.guidelines import read_guideline
from db.store import Store


def add_guideline(
    folder: Folder, name: str, file: Path, date: str | dt.date | None, note: str | None, request: LabelRequest
) -> Revision:
    """The first version adopts the rounds that have none. The same text again corrects what is known of a version."""
    version = Guideline(tidy(name), as_date(date), note, read_guideline(file))
    if not version.text.strip() or not version.name:
        raise AgreeError(f"A guideline version needs a name and some text; check the name and {file}.")
    # A first version is checked before the database is made, so that a refusal leaves nothing behind.
    if not folder.exists():
        with_notes(version, Study(), folder.own_settings(), request)
    with folder.open(writes=True, create=True) as store:
        study = load(store).study
        version = with_notes(version, study, folder.own_settings(), request)
        _store(store, version)
        known = {own.name: own for own in study.guidelines}
        study = replace(study, guidelines=tuple((known | {version.name: version}).values()))
        # New rounds are tied to the newest version, so its labels are theirs.
        if study.guidelines[-1] is version and (sets := _label_sets(version)) and (request.labels or request.changes):
            remembering.save(folder, store, remembering.with_label_sets(folder, sets))
    index = study.guidelines.index(version)
    return _revision(study, study.guidelines[max(index - 1, 0) : index + 1], backwards=False)


def guideline_diff(folder: Folder, first: str, second: str) -> Revision:
    with folder.open() as store:
        study = load(store).study
    versions = versions_between(study, tidy(first), tidy(second))
    if len(versions) == 1:
        raise AgreeError(f"Both versions are {quote(first)}. Name two different ones.")
    if empty := [own.name for own in (versions[0], versions[-1]) if not own.text]:
        raise AgreeError(f"The campaign has only the name of {quoted(empty)}. Add the text with `agree guideline add`.")
    return _revision(study, versions, backwards=versions[0].name != tidy(first))


def _revision(study: Study, versions: Sequence[Guideline], backwards: bool) -> Revision:
    old, new = (versions[-1], versions[0]) if backwards else (versions[0], versions[-1])
    questions: Sequence[str | None] = list(study.questions) or [None]
    labels = {label for question in questions for label in known_labels(study, question)}
    changes = section_changes(old.text, new.text) if old.text else []
    return Revision(
        between=[old.name, new.name] if len(versions) > 1 else [new.name],
        sections=[
            {key: list(value) if isinstance(value, tuple) else value for key, value in asdict(own).items()}
            | {"labels": labels_named(own.headings, sorted(labels))}
            for own in changes
        ],
        touched=[
            {"question": name} | asdict(touched(study, name, versions)) for name in questions if len(versions) > 1
        ],
        label_changes=label_changes(versions[1:], None),
        label_sets=[{"question": name, "labels": list(own)} for name, own in _label_sets(new).items()],
    )


def _label_sets(version: Guideline) -> dict[str | None, tuple[str, ...]]:
    notes = [own for own in version.label_notes if own.kind == "label"]
    return {own.question: tuple(x.label for x in notes if x.question == own.question) for own in notes}


def _store(store: Store, version: Guideline) -> None:
    versions, values = store.table("guidelines"), {"date": version.date, "note": version.note, "text": version.text}
    if (same := versions.filter(name=version.name)).height:
        store.change("guidelines", number := same["id"][0], values)
        store.remove("guideline_labels", store.table("guideline_labels").filter(guideline_id=number)["id"].to_list())
    else:
        number = store.add_row("guidelines", name=version.name, **values)
    for round_id in () if versions.height else store.table("rounds").filter(pl.col("guideline_id").is_null())["id"]:
        store.change("rounds", round_id, {"guideline_id": number})
    for own in version.label_notes:
        store.add_row("guideline_labels", guideline_id=number, **asdict(own))
