"""Turns typed records into JSON values, so that dictionaries are needed only where JSON is written.

A field becomes a key of the same name. Its `metadata` can say otherwise, and markers combine with `|`:

    support: int | None = field(default=None, metadata=OMIT_NONE)
    old_label: str = field(metadata=json_key("from"))
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, NamedTuple

# The key is absent when the value is None.
OMIT_NONE: Mapping[str, object] = {"omit_none": True}
# The keys of this record or mapping stand among those of its parent. None adds no keys.
FLATTEN: Mapping[str, object] = {"flatten": True, "omit_none": True}
# The field is for the code alone.
NOT_WRITTEN: Mapping[str, object] = {"not_written": True}

_SCALARS = frozenset({str, int, float, bool, type(None)})


def json_key(key: str) -> Mapping[str, object]:
    """Marks a field whose key in JSON is not its name."""
    return {"key": key}


class _WrittenField(NamedTuple):
    name: str
    key: str
    omit_none: bool
    flatten: bool


@cache
def _written_fields(record_type: type) -> list[_WrittenField]:
    markers = {field.name: field.metadata for field in fields(record_type)}
    return [
        _WrittenField(name, marker.get("key", name), "omit_none" in marker, "flatten" in marker)
        for name, marker in markers.items()
        if "not_written" not in marker
    ]


def to_json(value: object) -> Any:
    """Returns records and mappings as dictionaries, and tuples as lists, at any depth."""
    value_type: type = type(value)
    if value_type in _SCALARS:
        return value
    if isinstance(value, list | tuple):
        return [member if type(member) in _SCALARS else to_json(member) for member in value]
    if isinstance(value, Mapping):
        return {key: member if type(member) in _SCALARS else to_json(member) for key, member in value.items()}
    if not is_dataclass(value):
        return value
    written: dict[str, Any] = {}
    for name, key, omit_none, flatten in _written_fields(value_type):
        member = getattr(value, name)
        if member is None and omit_none:
            continue
        if flatten:
            written |= to_json(member)
        else:
            written[key] = member if type(member) in _SCALARS else to_json(member)
    return written
