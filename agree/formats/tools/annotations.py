"""What every reader of a tool's export fills: answers and spans, each with who gave it and when."""

import datetime as dt
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

import polars as pl

from agree.core import limits
from agree.core.errors import AgreeError
from agree.core.notices import Notice, at_lines, locate
from agree.core.study import SECONDS_SPENT
from agree.core.text import quote, storable, tidy
from agree.formats.contents import FILE_COLUMNS, FileJudgments
from agree.formats.tools.offsets import Span, could_be_shifted, edge_fault, fitted, text_fault
from agree.tasks.spans.storage import SPAN_COLUMNS

__all__ = ["Span", "Stamp", "ToolAnnotations"]

UNNAMED_SPANS = "spans"
MeasuredIn = Literal["characters", "tokens", "positions", "seconds"]
_COLUMNS = {**FILE_COLUMNS, SECONDS_SPENT: pl.Float64()}
# With this share of annotations off their text, the text is the wrong one, and what is left is no fair sample.
_MOST_MISFITS = 0.1


@dataclass(frozen=True)
class Stamp:
    """One annotation: where it stands, and who made it when."""

    file: str
    # A line, or in a JSON array the record's number from 1.
    line: int
    coder: str
    # From the path. They win over the file, though a model or a reference keeps its own name.
    fields: Mapping[str, str] = field(default_factory=dict)
    # In UTC, without a zone.
    time: dt.datetime | None = None
    seconds: float | None = None
    # What stays the same when next week's export repeats this annotation.
    tool_id: str | None = None
    role: Literal["coder", "reference", "model"] = "coder"


class _Key(NamedTuple):
    round: str | None
    question: str
    coder: str
    document: str
    item: str


class _Entry(NamedTuple):
    stamp: Stamp
    # Labels or spans; None is a skip.
    content: Sequence[Any] | None
    text: str | None = None
    measured_in: str | None = None
    length: float | None = None


class ToolAnnotations:
    """A coder who has no entry for an item wasn't assigned it. Of two entries, the later counts."""

    def __init__(self) -> None:
        self.notices: list[Notice] = []
        self._answers: dict[_Key, _Entry] = {}
        self._marks: dict[_Key, _Entry] = {}
        self._scales: dict[str, str] = {}
        self._lines: dict[tuple[str, str], list[int]] = {}
        self._unscored: Counter[tuple[str, str]] = Counter()
        self._misfits: list[Notice] = []

    def answer(
        self,
        stamp: Stamp,
        question: str,
        item: str,
        labels: Sequence[str] | None,
        text: str | None = None,
        scale: str | None = None,
    ) -> None:
        """No labels means nothing marked, and None a skip. Unless `scale` is known, several labels make it a set."""
        labels = None if labels is None else sorted(set(map(tidy, labels)) - {""})
        key = self._key(stamp, question, stamp.fields.get("document", ""), item)
        if scale or len(labels or ()) > 1:
            self._scales[key.question] = "set" if self._scales.get(key.question) == "set" else scale or "set"
        self._add(self._answers, key, _Entry(stamp, labels, text and tidy(text)))

    def marks(
        self,
        stamp: Stamp,
        question: str,
        document: str,
        spans: Sequence[Span] | None,
        text: str | None = None,
        measured_in: MeasuredIn = "characters",
        length: float | None = None,
        certain: bool = False,
    ) -> None:
        """All of a coder's spans on one text. No spans means nothing marked, and None a skip.

        Tokens stand in `text` with one space between them. Offsets are `certain` when they are known to be code points.
        """
        for span in spans or ():
            if fault := edge_fault(span, measured_in == "seconds"):
                raise AgreeError(f"{locate(stamp.file, span.line or stamp.line)}: {fault}. Correct it.")
        if length is not None and not abs(length) <= limits.SECONDS:
            raise AgreeError(
                f"{locate(stamp.file, stamp.line)}: the recording's length is past the limit of "
                f"{limits.SECONDS:,} seconds. Correct it."
            )
        text = None if text is None else storable(text)
        if spans is not None:
            spans = [own._replace(fragments=tuple(sorted(own.fragments)), label=tidy(own.label or "")) for own in spans]
        if spans and text is not None and measured_in == "characters":
            spans = self._on_text(stamp, spans, text, certain)
            if spans is None:
                return
        key = self._key(stamp, question, document, None)
        self._add(self._marks, key, _Entry(stamp, spans, text, measured_in, length))

    def note(self, reason: str, file: str, line: int) -> None:
        """One more case of something that was dropped or looked wrong."""
        self._lines.setdefault((reason, file), []).append(line)

    def unscored(self, kind: str, file: str, count: int = 1) -> None:
        """`kind` is a plural, such as `relations`."""
        self._unscored[kind, file] += count

    def _on_text(self, stamp: Stamp, spans: Sequence[Span], text: str, certain: bool) -> Sequence[Span] | None:
        spans, counting = (spans, None) if certain else fitted(spans, text)
        if faults := [(span.line or stamp.line, fault) for span in spans if (fault := text_fault(span, text))]:
            reason = "Documents left out for one coder, because a span doesn't fit the text"
            self._misfits.append(Notice(reason, place=f"{locate(stamp.file, faults[0][0])}: {faults[0][1]}"))
            return None
        if counting:
            self.note(f"Annotations whose offsets fit the text only as {counting}; converted", stamp.file, stamp.line)
        elif not certain and could_be_shifted(spans, text):
            reason = "Texts with emoji or CR LF, whose offsets can't be checked and are taken as code points"
            self.note(reason, stamp.file, stamp.line)
        return spans

    def _key(self, stamp: Stamp, question: str, document: str, item: str | None) -> _Key:
        coder = tidy(stamp.fields.get("coder", stamp.coder) if stamp.role == "coder" else stamp.coder)
        key = _Key(stamp.fields.get("round"), tidy(question), coder, tidy(document), tidy(item or ""))
        for role, name in (("coder", coder), ("question", key.question), ("id", item is None or key.item)):
            if not name:
                raise AgreeError(f"{locate(stamp.file, stamp.line)}: this annotation's {role} is empty. Fill it in.")
        return key

    def _add(self, entries: dict[_Key, _Entry], key: _Key, entry: _Entry) -> None:
        known = entries.setdefault(key, entry)
        if known is entry:
            return
        first, second = known.stamp, entry.stamp
        same = known.content == entry.content
        if not same and first.file != second.file and not (first.time and second.time):
            what = f"item {quote(key.item)}" if key.item else quote(key.document) if key.document else "one document"
            raise AgreeError(
                f"{locate(first.file, first.line)} and {locate(second.file, second.line)} both hold the work of "
                f"{quote(key.coder)} on {what}. If they are different coders, documents or rounds, say so with "
                f"--pattern, such as '{{coder}}/{{document}}{PurePath(first.file).suffix}'; otherwise keep one."
            )
        # A skip takes no answer back: tools leave one behind when a coder returns to an item.
        older, newer = sorted(
            (known, entry), key=lambda own: (own.content is not None, own.stamp.time or dt.datetime.min)
        )
        entries[key] = newer
        if (
            older.content is None
            and newer.content is not None
            and (older.stamp.time or dt.datetime.min) > (newer.stamp.time or dt.datetime.max)
        ):
            self.note(
                "Skips that came after an answer of the same coder, which still counts",
                older.stamp.file,
                older.stamp.line,
            )
        if older.content is not None:
            reason = (
                "Annotations that stand twice, and count once"
                if same
                else "Annotations replaced by a later one of the same coder"
            )
            self.note(reason, older.stamp.file, older.stamp.line)

    def all_notices(self) -> list[Notice]:
        if self._misfits and len(self._misfits) >= _MOST_MISFITS * (len(self._misfits) + len(self._marks)):
            raise AgreeError(
                f"{self._misfits[0].place}. Annotations that don't fit their text: {len(self._misfits):,}. Restore the "
                "text as it was annotated, or name its encoding with --encoding."
            )
        noted = [own for (why, file), lines in self._lines.items() for own in at_lines(why, file, lines)]
        unscored = [
            Notice(f"Not scored, and passed over: {kind}", file, count=count)
            for (kind, file), count in self._unscored.items()
            if count
        ]
        return [*self.notices, *self._misfits, *noted, *unscored]

    def tables(self) -> list[FileJudgments]:
        """One for each task."""
        tables = []
        if self._answers:
            tables.append(replace(_table("labels", self._answers, _answer_rows(self._answers)), scales=self._scales))
        if self._marks:
            spans = _table("spans", self._marks, _span_rows(self._marks))
            tables.append(replace(spans, generic_questions=frozenset({UNNAMED_SPANS})))
        return tables


def _table(task: str, entries: Mapping[_Key, _Entry], rows: pl.DataFrame) -> FileJudgments:
    roles = {key.coder: entry.stamp.role for key, entry in entries.items() if entry.stamp.role != "coder"}
    return FileJudgments(rows["file"][0], rows, task=task, roles=roles)


def _frame(columns: Mapping[str, Sequence[Any]], kinds: Mapping[str, Any]) -> pl.DataFrame:
    plain = {name: pl.String if kinds[name] == pl.Categorical else kinds[name] for name in columns}
    return pl.DataFrame(dict(columns), plain, strict=False).cast({name: kinds[name] for name in columns})


def _annotations(entries: Mapping[_Key, _Entry], labels: Sequence[str | None]) -> pl.DataFrame:
    stamps = [own.stamp for own in entries.values()]
    columns: dict[str, Sequence[Any]] = dict(zip(_Key._fields, zip(*entries, strict=True), strict=True))
    columns |= {name: [getattr(stamp, name) for stamp in stamps] for name in ("file", "line")}
    columns |= {
        "label": labels,
        "skipped": [own.content is None for own in entries.values()],
        "text": [own.text for own in entries.values()],
        "tool_id": [own.tool_id and tidy(own.tool_id) for own in stamps],
        "team": [own.fields.get("team") if own.role == "coder" else None for own in stamps],
        "date": [own.time and own.time.isoformat(" ") for own in stamps],
        SECONDS_SPENT: [own.seconds if own.seconds and 0 < own.seconds < 1e9 else None for own in stamps],
    }
    rows = _frame(columns, _COLUMNS)
    return rows if rows[SECONDS_SPENT].count() else rows.drop(SECONDS_SPENT)


def _cell(labels: Sequence[str] | None) -> str | None:
    """As a table would have it, so that any --scale can read it."""
    if labels is None:
        return None
    return labels[0] if len(labels) == 1 else json.dumps(labels, ensure_ascii=False)


def _answer_rows(entries: Mapping[_Key, _Entry]) -> pl.DataFrame:
    return _annotations(entries, [_cell(own.content) for own in entries.values()])


def _span_rows(entries: Mapping[_Key, _Entry]) -> pl.DataFrame:
    documents = _annotations(entries, [None] * len(entries)).with_columns(
        measured_in=pl.Series([own.measured_in for own in entries.values()], dtype=pl.Categorical),
        end=pl.Series([own.length for own in entries.values()], dtype=pl.Float64, strict=False),
    )
    fragments = [
        (index, number, start, end, span.label or None, span.line or entry.stamp.line)
        for index, entry in enumerate(entries.values())
        # Numbered by place, so that the order of a file changes nothing.
        for number, span in enumerate(sorted(entry.content or (), key=lambda own: own[:2]), 1)
        for start, end in span.fragments
    ]
    names = ("index", "span", "start", "end", "label", "line")
    columns = dict(zip(names, zip(*fragments, strict=True) if fragments else [()] * len(names), strict=True))
    spans = _frame(columns, {"index": pl.UInt32, **_COLUMNS, **SPAN_COLUMNS})
    owners = documents.select(*_Key._fields, "file", "skipped")[spans["index"]]
    return pl.concat([documents, owners.hstack(spans.drop("index"))], how="diagonal")
