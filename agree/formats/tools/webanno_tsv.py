"""WebAnno TSV 3, as INCEpTION and WebAnno write it: a row for each token, and a column for each feature."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from agree.core.errors import AgreeError
from agree.core.notices import locate
from agree.core.settings import Settings
from agree.core.text import quote
from agree.formats.files.found import FoundFiles
from agree.formats.files.sources import SourceFile
from agree.formats.tools.annotations import ToolAnnotations
from agree.formats.tools.format import ToolFormat
from agree.formats.tools.layers import Document, Layer, Mark, is_internal, read_standalone, short_name
from agree.formats.tools.offsets import converter

_FORMAT = "#FORMAT=WebAnno TSV 3"
_ROW = re.compile(r"[0-9]+-[0-9]+(?:\.[0-9]+)?\t([0-9]{1,12})-([0-9]{1,12})\t")
_NUMBERED = re.compile(r"((?:\\.|[^\\])*)\[([0-9]+)\]", re.DOTALL)
_TEXT_ESCAPE = re.compile(r"\\([\\tnrfb])")
_VALUE_ESCAPE = re.compile(r"\\([\\tnrfb\[\]|_;*]|->)")
_CONTROLS = dict(zip("tnrfb", "\t\n\r\f\b", strict=True))
_NO_VALUE = ("_", "*", "")
# What lies between sentences is padded with spaces: at most this many, and ten for each character of the file.
_PADDING = 100_000


class _Columns(NamedTuple):
    """Where one layer stands among a row's cells."""

    kind: str
    name: str
    cells: slice
    # Counted within the layer. A slot's targets follow its roles.
    features: dict[str, int]
    roles: list[int]


class _Row(NamedTuple):
    line: int
    start: int
    end: int
    token: str
    cells: list[str]


@dataclass
class _Sentence:
    lines: list[str] = field(default_factory=list)
    rows: list[_Row] = field(default_factory=list)


def recognises(source: SourceFile, head: str) -> bool:
    return head.lstrip().startswith(_FORMAT)


def read(sources: Sequence[SourceFile], all_files: FoundFiles, settings: Settings, collector: ToolAnnotations) -> None:
    read_standalone(sources, lambda source: parse(all_files.text(source), source.name), all_files, settings, collector)


def parse(content: str, file: str) -> Document:
    if not content.lstrip().startswith(_FORMAT):
        raise _refusal(file, 1, f"it doesn't begin with {quote(_FORMAT)}")
    header, sentences = _split_file(content, file)
    text = _text(sentences, _PADDING + 10 * len(content), file)
    rows, to_points = [row for sentence in sentences for row in sentence.rows], converter(text)
    if any(map(str.isalnum, text[to_points(max(row.end for row in rows)) :])):
        raise _refusal(file, rows[-1].line, "the file ends in the middle of a sentence")
    document = Document(text, {}, Counter())
    for columns in header:
        marked_rows = [row for row in rows if set(row.cells[columns.cells]) != {"_"}]
        name = short_name(columns.name)
        if columns.kind == "RL":
            count = sum(len(_split(row.cells[columns.cells][-1], "|")) for row in marked_rows)
            document.unscored[f"relations of {name}"] += count
        elif columns.kind == "CH":
            links = {
                link
                for row in marked_rows
                for link in re.findall(r"->([0-9]+-[0-9]+)", "\t".join(row.cells[columns.cells]))
            }
            document.unscored[f"chain links of {name}"] += len(links)
        elif not is_internal(columns.name):
            marks, slots = _spans(columns, marked_rows, file)
            marks = [own._replace(start=to_points(own.start), end=to_points(own.end)) for own in marks]
            document.layers[columns.name] = Layer(list(columns.features), marks)
            document.unscored[f"slots of {name}"] += slots
    return document


def _refusal(file: str, line: int, fault: str) -> AgreeError:
    return AgreeError(f"{locate(file, line)}: {fault}. Export it again as WebAnno TSV 3, and leave it unedited.")


def _split_file(content: str, file: str) -> tuple[list[_Columns], list[_Sentence]]:
    header: list[_Columns] = []
    sentences: list[_Sentence] = []
    lines = content.split("\n" if "\n" in content else "\r")
    for number, line in enumerate((own.removesuffix("\r") for own in lines), 1):
        width = header[-1].cells.stop if header else 0
        if line.startswith("#Text="):
            if not sentences or sentences[-1].rows:
                sentences.append(_Sentence())
            sentences[-1].lines.append(line.removeprefix("#Text="))
        elif line.startswith(("#T_SP=", "#T_RL=", "#T_CH=")):
            columns = _columns(line.rstrip(), width)
            if sentences or not columns.name or any(own.name == columns.name for own in header):
                raise _refusal(file, number, "a layer must be named once, and before the first sentence")
            header.append(columns)
        elif line.strip() and not line.startswith("#"):
            row = _row(line, number, width, file)
            if not sentences:
                raise _refusal(file, number, "no #Text= line comes before this token")
            sentences[-1].rows.append(row)
    if not (sentences and sentences[-1].rows):
        raise _refusal(file, content.rstrip().count("\n") + 1, "the file ends where tokens should follow")
    return header, sentences


def _columns(line: str, first: int) -> _Columns:
    name, *parts = line[6:].rstrip("|").split("|")
    roles = [index for index, part in enumerate(parts) if part.startswith("ROLE_")]
    features = {part: index for index, part in enumerate(parts) if index not in roles and index - 1 not in roles}
    width = max(len(parts), 1, *(role + 2 for role in roles))
    return _Columns(line[3:5], name, slice(first, first + width), features, roles)


def _row(line: str, number: int, width: int, file: str) -> _Row:
    if not (found := _ROW.match(line)):
        raise _refusal(file, number, f"{quote(line)} doesn't begin with a token's number and offsets, such as 1-1 0-4")
    token, *cells = line[found.end() :].rstrip("\t").split("\t")
    # With no layer at all, some versions still write one empty column.
    if len(cells) != width and (width or cells != ["_"]):
        raise _refusal(file, number, f"the row has {len(cells) + 3} columns, and the header calls for {width + 3}")
    start, end = int(found[1]), int(found[2])
    if end < start:
        raise _refusal(file, number, f"the token ends at {end}, before its start at {start}")
    return _Row(number, start, end, token, cells)


def _unescaped(written: str, escape: re.Pattern[str] = _VALUE_ESCAPE) -> str:
    return escape.sub(lambda found: _CONTROLS.get(found[1], found[1]), written)


def _units(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def _text(sentences: Sequence[_Sentence], padding: int, file: str) -> str:
    parts, length = [], 0
    for sentence in sentences:
        first = sentence.rows[0]
        if (gap := first.start - length) < 0:
            raise _refusal(file, first.line, f"the sentence starts at {first.start}, inside the one before it")
        if (padding := padding - gap) < 0:
            raise _refusal(file, first.line, f"the offset {first.start:,} lies far beyond the text")
        parts += [" " * gap, _sentence_text(sentence, file)]
        length = first.start + len(_units(parts[-1])) // 2
    return "".join(parts)


def _sentence_text(sentence: _Sentence, file: str) -> str:
    """From the first token on. Older versions escape more and leave CR LF bare, so the tokens decide."""
    misfits = []
    for escape, line_end in ((_TEXT_ESCAPE, "\n"), (_VALUE_ESCAPE, "\n"), (_VALUE_ESCAPE, "\r\n")):
        text = _unescaped(line_end.join(sentence.lines), escape)
        text = text[max(text.find(sentence.rows[0].token), 0) :] if text[:1].isspace() else text
        units, origin = _units(text), sentence.rows[0].start
        if not (misfit := next(_misfits(sentence.rows, units, origin), None)):
            covered = len(units[: 2 * (max(row.end for row in sentence.rows) - origin)].decode("utf-16-le", "replace"))
            return text[:covered] + text[covered:].rstrip()
        misfits.append(misfit)
    row = max(misfits)
    raise _refusal(file, row.line, f"the #Text= line doesn't have {quote(row.token)} at {row.start}-{row.end}")


def _misfits(rows: Sequence[_Row], units: bytes, origin: int) -> Iterator[_Row]:
    for row in rows:
        found = units[2 * (row.start - origin) : 2 * (row.end - origin)]
        inside = origin <= row.start and 2 * (row.end - origin) <= len(units)
        if not inside or (found != _units(row.token) and found != _units(_unescaped(row.token))):
            yield row


def _split(cell: str, separator: str) -> list[str]:
    cuts = [found.start() for found in re.finditer(r"\\.|[|;]", cell) if found[0] == separator]
    return [cell[start + 1 : end] for start, end in zip((-1, *cuts), (*cuts, len(cell)), strict=True)]


def _entries(cell: str) -> dict[str | int, str]:
    """Stacked annotations by their `[N]`, or by their place in the cell if they have none."""
    numbered = [(entry, _NUMBERED.fullmatch(entry)) for entry in _split(cell, "|")]
    return {found[2] if found else place: found[1] if found else entry for place, (entry, found) in enumerate(numbered)}


def _spans(columns: _Columns, rows: Sequence[_Row], file: str) -> tuple[list[Mark], int]:
    """With offsets in UTF-16 units, and the number of links to other annotations."""
    marks: dict[str | tuple[int, int], Mark] = {}
    slots = 0
    for row in rows:
        cells = row.cells[columns.cells]
        stacks = {own: _entries(cells[at]) for own, at in columns.features.items() if cells[at] not in _NO_VALUE}
        keys = next(iter(stacks.values()), None) or _entries(cells[0])
        if any(stack.keys() != keys.keys() for stack in stacks.values()):
            raise _refusal(file, row.line, f"the columns of {short_name(columns.name)} list different annotations")
        targets = [_split(cells[role + 1], "|") for role in columns.roles]
        for place, key in enumerate(keys):
            values = {own: (_unescaped(stack[key]),) for own, stack in stacks.items() if stack[key] not in _NO_VALUE}
            mark = Mark(row.start, row.end, values, row.line)
            known = marks.setdefault(key if isinstance(key, str) else (row.line, key), mark)
            if known is mark:
                slots += sum(
                    own[:1].isdigit()
                    for stack in targets
                    for cell in stack[place : place + 1]
                    for own in cell.split(";")
                )
            elif known.values != values:
                raise _refusal(file, row.line, f"the annotation [{key}] has other values than on line {known.line}")
            else:
                marks[str(key)] = known._replace(start=min(known.start, row.start), end=max(known.end, row.end))
    return list(marks.values()), slots


FORMAT = ToolFormat(shared_endings=(".tsv",), recognises=recognises, reader=read)
