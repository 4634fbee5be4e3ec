"""Keep options in `agree.toml`, leaving its owner's comments and layout alone."""

import tomllib
from collections.abc import Iterable, Mapping
from typing import Any

import tomlkit

from agree.campaign import settings_drafts as drafts
from agree.campaign.folder import Folder
from agree.core.settings import FINDING_OPTIONS, QUESTION_OPTIONS, TABLE_OPTIONS, Settings, displaced_by
from agree.core.text import name_key
from db.store import Store

# A question, or None for the top of the file, and an option.
_Place = tuple[str | None, str]
FRESH = """\
# Settings of this campaign. Any option of `agree` can stand here, and a flag wins over it.
# `agree import` adds the reading options that it is given. What differs by question goes under
# [questions.NAME]: scale, labels, missing, target, tier, tolerance and the like.
"""


def current_text(folder: Folder) -> str:
    return folder.settings_file.read_bytes().decode("utf-8-sig") if folder.settings_file.exists() else FRESH


def save(folder: Folder, store: Store, text: str) -> None:
    """The file gets this text if the store's transaction is committed."""
    if not folder.settings_file.exists() or current_text(folder) != text:
        drafts.prepare(folder.settings_file, text, store)


def differences(before: str, after: str) -> tuple[str, str]:
    """Only the options that differ, as TOML. The rest of the file may hold a password, even in a comment."""
    old, new = _options(before), _options(after)
    return _without_common(old, new), _without_common(new, old)


def _without_common(options: Mapping[_Place, object], others: Mapping[_Place, object]) -> str:
    document = tomlkit.document()
    for place, value in options.items():
        if others.get(place) != value:
            _put(document, place, value)
    return tomlkit.dumps(document)


def reverted(folder: Folder, before: str, after: str) -> str:
    """The file without these `differences`; or as it is, if any of their options was changed since."""
    text = current_text(folder)
    old, new, now = _options(before), _options(after), _options(text)
    if any(now.get(place) != new.get(place) for place in old | new):
        return text
    document = tomlkit.parse(text)
    for place in old | new:
        _put(document, place, old.get(place))
    # A table that goes leaves behind the empty line that was put before it.
    restored = tomlkit.dumps(document)
    return restored.rstrip("\r\n") + text[len(text.rstrip("\r\n")) :]


def _options(text: str) -> dict[_Place, object]:
    top = tomllib.loads(text)
    tables = {None: top} | top.pop("questions", {})
    return {(question, option): value for question, table in tables.items() for option, value in table.items()}


def _put(document: tomlkit.TOMLDocument, place: _Place, value: object) -> None:
    """None removes the option, and with it a table that holds nothing else."""
    question, option = place
    table: Any = document
    if question is not None:
        table = document.setdefault("questions", tomlkit.table(is_super_table=True)).setdefault(
            question, tomlkit.table()
        )
    if value is not None:
        table[option] = value
        return
    del table[option]
    if question is not None and not table and "#" not in tomlkit.dumps(table):
        questions: Any = document["questions"]
        del questions[question]


def with_options(
    folder: Folder, settings: Settings, questions: Iterable[str], reference_only: bool, tasks: Mapping[str, str]
) -> str:
    """The file with this import's reading options. A reference file's layout says nothing about coders' files.

    `tasks` are those of the questions that come in tables, which don't show their task.
    """
    document, own = tomlkit.parse(current_text(folder)), folder.own_settings()
    for option in ("reference",) if reference_only else TABLE_OPTIONS:
        value = getattr(settings, option)
        displaced = option in displaced_by(settings.flags)
        if value != getattr(own, option) and (value or displaced):
            _set(document, option, value)
    for option in (option for option in FINDING_OPTIONS if option != "task"):
        if getattr(settings, option) != getattr(own, option) and not (reference_only and getattr(own, option)):
            _set(document, option, getattr(settings, option))
    for name in questions:
        wanted, known = settings.for_question(name), own.for_question(name)
        for option in (option for option in QUESTION_OPTIONS if option not in FINDING_OPTIONS):
            value = getattr(wanted, option)
            if value != getattr(known, option) and (value or value == 0 or option in settings.flags):
                _set_for(document, name, option, value)
    if {*tasks.values(), *(known.task for known in own.questions.values())} - {"labels", None}:
        for name, task in tasks.items():
            if own.for_question(name).task != task:
                _set_for(document, name, "task", task)
    return tomlkit.dumps(document)


def _key(table: Mapping[str, object], option: str) -> str:
    """The file's owner may have written it with hyphens."""
    hyphenated = option.replace("_", "-")
    return hyphenated if hyphenated in table else option


def _set_for(document: tomlkit.TOMLDocument, question: str, option: str, value: object) -> None:
    tables = document.setdefault("questions", tomlkit.table(is_super_table=True))
    table = tables.setdefault(
        next((key for key in tables if name_key(key) == name_key(question)), question), tomlkit.table()
    )
    table[_key(table, option)] = list(value) if isinstance(value, tuple) else value


def with_label_sets(folder: Folder, sets: Mapping[str | None, tuple[str, ...]]) -> str:
    """The file with these questions' labels, which then apply to new rounds. None is the top of the file."""
    document = tomlkit.parse(current_text(folder))
    for question, labels in sets.items():
        _set(document, "labels", labels) if question is None else _set_for(document, question, "labels", labels)
    return tomlkit.dumps(document)


def without(folder: Folder, option: str) -> str:
    document = tomlkit.parse(current_text(folder))
    _set(document, option, None)
    return tomlkit.dumps(document)


def _set(document: tomlkit.TOMLDocument, option: str, value: object) -> None:
    key = _key(document, option)
    if value:
        document[key] = list(value) if isinstance(value, tuple) else value
    else:
        document.pop(key, None)
