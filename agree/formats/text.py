"""The simple kind of format: a text file that holds judgments of one task, and is read on its own.

def parse(text: str, file: str) -> Iterator[Row]:
    for line, written in enumerate(text.splitlines(), 1):
        item, label = written.split("=")
        yield {"line": line, "item": item, "label": label}

FORMAT = TextFormat(tasks=("labels",), endings=(".answers",), parse=parse)
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from agree.core.columns import tidy
from agree.core.errors import AgreeError
from agree.core.settings import Settings
from agree.formats.contents import FileContents, file_judgments
from agree.formats.files.decoding import decode
from agree.formats.files.sources import SourceFile
from agree.formats.format import Format, flagged_task
from agree.tasks.registry import task_named

# One judgment, with some columns of `JUDGMENTS` and any that the task adds. `file_judgments` fills in the rest.
Row = Mapping[str, object]


@dataclass(frozen=True, kw_only=True)
class TextFormat(Format):
    """A format of one task, which needs only a function from a file's text to its rows."""

    # Gets the text, whose lines end in "\n", and the file's name. It refuses a file with an `AgreeError`.
    parse: Callable[[str, str], Iterable[Row]]

    def read(self, source: SourceFile, data: bytes, settings: Settings, contents: FileContents) -> None:
        [task] = self.tasks
        if flagged_task(settings) not in (None, task):
            raise AgreeError(f"{source.name} holds {task}. Drop --task {settings.task}.")
        text, notices = decode(data, source.name, settings.encoding)
        parsed = self.parse(re.sub(r"\r\n?", "\n", text), source.name)
        rows = pl.DataFrame([{"line": number, **row} for number, row in enumerate(parsed, 1)], infer_schema_length=None)
        contents.add(file_judgments(_as_in_a_table(rows, task), task, source.name, source.stem, source.fields, notices))


def _as_in_a_table(rows: pl.DataFrame, task: str) -> pl.DataFrame:
    """Trim and normalise the names and labels. Where coders answer on items, an empty label is a skip."""
    names = (name for name in ("round", "question", "coder", "document", "item", "label") if name in rows)
    rows = rows.with_columns(tidy(rows[name].cast(pl.String)) for name in names)
    if "label" in rows and "skipped" not in rows and not task_named(task).storage.whole_documents:
        return rows.with_columns(skipped=pl.col("label").is_null())
    return rows
