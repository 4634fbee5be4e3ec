"""Correct what is known about rounds and coders."""

import datetime as dt

from agree.campaign import settings_file as remembering
from agree.campaign.folder import Folder
from agree.campaign.storing import ids_by_name
from agree.core.errors import AgreeError
from agree.core.study import ROLES, require
from agree.core.text import quote, tidy
from db.store import Store


def _id_of(store: Store, kind: str, name: str) -> int:
    ids = ids_by_name(store, f"{kind}s")
    return ids[require(kind, tidy(name), ids)]


def as_date(value: str | dt.date | None) -> dt.date | None:
    if not isinstance(value, str):
        return value.date() if isinstance(value, dt.datetime) else value
    try:
        return dt.date.fromisoformat(value.strip()) if value.strip() else None
    except ValueError as error:
        raise AgreeError(f"--date {quote(value)} is not a date. Write it year first, as 2026-03-31.") from error


def set_round(
    folder: Folder,
    name: str,
    date: str | dt.date | None,
    guideline: str | None,
    training: bool | None,
    redo: bool | None = None,
) -> None:
    """None leaves a value as it is, and an empty string clears it."""
    values: dict[str, object] = {name: own for name, own in (("training", training), ("redo", redo)) if own is not None}
    if date is not None:
        values["date"] = as_date(date)
    with folder.open(writes=True) as store:
        if guideline is not None:
            values["guideline_id"] = _id_of(store, "guideline", guideline) if guideline else None
        number = _id_of(store, "round", name)
        if not values:
            raise AgreeError("Say what to set: --date, --guideline, --training or --redo.")
        store.change("rounds", number, values)


def set_coder(folder: Folder, name: str, role: str | None, team: str | None, same_as: str | None) -> None:
    """None leaves a value as it is, and an empty string clears it."""
    values: dict[str, object] = {} if role is None else {"role": require("role", role, ROLES)}
    if team is not None:
        values["team"] = tidy(team) or None
    with folder.open(writes=True) as store:
        number = _id_of(store, "coder", name)
        if not values and same_as is None:
            raise AgreeError("Say what to set: --role, --team or --same-as.")
        if same_as is not None:
            _join(store, number, _id_of(store, "coder", same_as) if same_as else number)
        store.change("coders", _person(store, number), values)
        if role not in (None, "reference") and folder.own_settings().reference == tidy(name):
            remembering.save(folder, store, remembering.without(folder, "reference"))


def _person(store: Store, number: int) -> int:
    return int(store.table("coders").filter(id=number)["same_as_id"][0] or number)


def _join(store: Store, number: int, other: int) -> None:
    """Every alias points straight at the name that counts. Joining a coder to themselves parts them again."""
    if other != number and _person(store, other) == number:
        store.change("coders", other, {"same_as_id": None})
    person = None if other == number else _person(store, other)
    store.change("coders", number, {"same_as_id": person})
    for follower in store.table("coders").filter(same_as_id=number)["id"] if person else ():
        store.change("coders", follower, {"same_as_id": person})
