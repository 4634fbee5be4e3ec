"""Label Studio's three layouts as one list of tasks. JSON-MIN and CSV are flat: a record for each annotation."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from agree.core.errors import AgreeError
from agree.core.nesting import parsed_json
from agree.core.notices import Notice
from agree.core.settings import Settings
from agree.core.text import as_number, name_key, quote, quoted, tidy
from agree.formats.tools.annotations import ToolAnnotations
from agree.formats.tools.records import Record, is_name

_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_ANSWER_TYPES = ("choices", "taxonomy", "rating", "number", "datetime", "ranker")
# Strings of which hardly any recur are typed, not chosen. It takes this many to tell.
_ENOUGH_STRINGS = 20
_JSON_CELL = re.compile(r'\[\s*\{\s*"|\{\s*"(choices|text)"\s*:\s*\[|\["[^\n]*["}]\]$')


class Annotation(NamedTuple):
    record: Record
    # Empty when the export names nobody.
    author: str
    results: list[Record]
    is_prediction: bool = False


class StudioTask(NamedTuple):
    id: str
    data: Record
    annotations: list[Annotation]


def _author(record: Record, key: str) -> str:
    if isinstance(record.values.get(key), dict):
        return record.child(key).name("email") or record.child(key).name("id")
    return record.name(key)


def full_task(record: Record, collector: ToolAnnotations) -> StudioTask:
    file = record.source.name
    finished = record.children("annotations" if record.has("annotations") else "completions")
    annotations = [Annotation(own, _author(own, "completed_by"), own.children("result")) for own in finished]
    collector.unscored("drafts", file, len(record.entries("drafts")))
    collector.unscored("reviews", file, sum(len(own.entries("reviews")) for own in finished))
    if all(isinstance(own, int) for own in record.entries("predictions")):
        collector.unscored("predictions that were exported only as ids", file, len(record.entries("predictions")))
    else:
        for own in record.children("predictions"):
            version = own.name("model_version")
            # A bare number could be a user's id.
            name = f"model {version}".strip() if version.isdecimal() or not version else version
            annotations.append(Annotation(own, name, own.children("result"), is_prediction=True))
    return StudioTask(record.name("id"), record.child("data"), annotations)


def from_cells(record: Record) -> Record:
    """A CSV row as JSON-MIN has it."""
    values: dict[str, Any] = dict(record.values)
    for key, cell in record.values.items():
        if _JSON_CELL.match(cell):
            values[key] = parsed_json(cell, f"{record.place}: the cell of {quote(key)}")
        elif key in _BOOKKEEPING and (number := as_number(cell)) is not None:
            values[key] = number
    return record.holding(values)


def _type_of(value: object) -> str | None:
    """A flat export drops the type, which is also the key that the answer stands under."""
    keys = value if isinstance(value, dict) else {}
    return next((key for key in keys if key in _ANSWER_TYPES or key.endswith("labels")), None)


def _is_result(value: object) -> bool:
    return any(map(_type_of, value)) if isinstance(value, list) else _type_of(value) == "choices"


def _is_annotated(record: Record) -> bool:
    return bool(record.name("annotation_id") or _author(record, "annotator"))


def _question_keys(records: Sequence[Record], settings: Settings, collector: ToolAnnotations) -> list[str]:
    """A single choice is a bare string, just as a task's data is. But only answers differ within a task."""
    annotated, file = list(filter(_is_annotated, records)), records[0].source.name
    asked = {name_key(own) for own in (*settings.label_col, *settings.question, *settings.questions)}
    data = {key for own in records if not _is_annotated(own) for key in own.values}
    questions, doubtful = [], []
    for key in dict.fromkeys(key for own in annotated for key in own.values if key not in _BOOKKEEPING):
        by_task: dict[str, set[str | None]] = {}
        for own in annotated:
            value = own.values.get(key)
            shown = " ".join(tidy(own.name(key)).split()) if is_name(value) else type(value).__name__
            by_task.setdefault(own.name("id"), set()).add(shown)
        holders = [own for own in annotated if own.has(key)]
        # JSON-MIN writes the data, the id, the answers and then the annotator.
        is_last = all(_comes_last(key, list(own.values)) for own in holders) and records[0].source.ending != ".csv"
        if (
            name_key(key) in asked
            or any(_is_result(own.values[key]) for own in holders)
            or any(len(own) > 1 for own in by_task.values())
            or (is_last and key not in data)
        ):
            questions.append(key)
        elif key not in data and len(set().union(*by_task.values())) < len(by_task):
            doubtful.append(key)
    if annotated and not questions:
        present = quoted(key for key in annotated[0].values if key not in _BOOKKEEPING)
        raise AgreeError(
            f"{file} doesn't show which of its fields are answers. Export as JSON, or name them with --label-col. "
            f"The fields are {present}."
        )
    if doubtful:
        reason = "Fields taken as data, since no coders differ on them (if one is a question, add --label-col)"
        collector.notices.append(Notice(reason, file, quoted(doubtful), len(doubtful)))
    return questions


def _comes_last(key: str, keys: Sequence[str]) -> bool:
    place = keys.index(key)
    return "id" in keys[:place] and list(keys[place + 1 : place + 2]) == ["annotator"]


def _results(record: Record, key: str, is_typed: bool) -> list[Record]:
    written = record.values.get(key)
    results = []
    for value in written if isinstance(written, list) else [] if written in (None, "") else [written]:
        kind = _type_of(value) if isinstance(value, dict) else "choices"
        result = {
            "from_name": key,
            "type": "textarea" if is_typed or (kind is None and "text" in value) else kind or "unknown",
            "value": value if isinstance(value, dict) else {"choices": [value]},
        }
        # Only the choices of regions come in a list.
        results.append(
            record.holding(result | {"item_index": 0} if kind == "choices" and value is not written else result)
        )
    return results


def flat_tasks(records: Sequence[Record], settings: Settings, collector: ToolAnnotations) -> list[StudioTask]:
    questions, named = _question_keys(records, settings, collector), set(map(name_key, settings.label_col))
    is_typed = {}
    for key in questions:
        strings = [own.values[key] for own in records if isinstance(own.values.get(key), str)]
        is_typed[key] = name_key(key) not in named and len(set(strings)) >= max(_ENOUGH_STRINGS, 0.9 * len(strings))
    tasks = []
    for record in filter(_is_annotated, records):
        data = {key: value for key, value in record.values.items() if key not in (*_BOOKKEEPING, *questions)}
        results = [result for key in questions for result in _results(record, key, is_typed[key])]
        own = record.holding({**record.values, "id": record.values.get("annotation_id")})
        tasks.append(
            StudioTask(record.name("id"), record.holding(data), [Annotation(own, _author(own, "annotator"), results)])
        )
    return tasks
