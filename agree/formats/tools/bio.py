"""A token a line, with columns of tags: a file for each coder, or a column."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from agree.core.errors import AgreeError
from agree.core.notices import locate
from agree.core.settings import Settings
from agree.core.text import name_key, quote, quoted, tidy
from agree.formats.files.found import FoundFiles
from agree.formats.files.patterns import fields_of
from agree.formats.files.sources import SourceFile
from agree.formats.format import Candidate, Evidence
from agree.formats.tables import workbook
from agree.formats.tables.grid import Grid
from agree.formats.tables.layout import USUAL_NAMES, wide_expression
from agree.formats.tools.annotations import UNNAMED_SPANS, Stamp, ToolAnnotations
from agree.formats.tools.format import ToolFormat
from agree.formats.tools.tags import Token, is_tag, tagged_spans

_TAG_ENDINGS = (".bio", ".iob", ".iob2", ".conll")
_SEPARATORS = ("\t", ";", ",", "|", " ")
_SAMPLE_LINES = 2_000
_MOSTLY = 0.8
_NEW_DOCUMENT = re.compile(r"-DOCSTART-|# ?newdoc(?: id *= *(.+))?")
_ALL_QUOTED = re.compile(r'(?:"(?:[^"\t]|"")*+"(?:\t|$))++')
_TOKEN_NAMES = ("token", "word", "form", "text")
_CONLL_2003_COLUMNS = 4
Rows = Sequence[tuple[int, Sequence[str]]]


def _cells(line: str, separator: str) -> list[str]:
    """A quotation mark is a token, so quoting goes only with a spreadsheet's separators, or with every cell."""
    if separator == " ":
        return re.findall(r"[^ \t]+", line)
    if separator == "\t" and not ("\t" in line and _ALL_QUOTED.fullmatch(line)):
        cells = line.split("\t")
    else:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip(" ") for cell in cells]


def _tag_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    """The first only if a header puts the tokens elsewhere. Single letters are classes, unless an O is among them."""
    rows = [row for row in rows if any(row) and not row[0].startswith(("#", "-DOCSTART-"))]
    found, first = [], 0 if rows and any(name_key(cell) in _TOKEN_NAMES for cell in rows[0][1:]) else 1
    for index, column in enumerate(zip_longest(*(row[:100] for row in rows), fillvalue="")):
        tags, written_cells = [cell.upper() for cell in column[1:] if is_tag(cell)], sum(map(bool, column[1:]))
        typical = ("O" in tags and (2 * tags.count("O") >= len(tags) or any(own[1:] for own in tags))) or (
            bool(tags) and all(own[1:] for own in tags) and {"B", "I"} <= {own[0] for own in tags}
        )
        found += [index] * bool(index >= first and typical and len(tags) >= _MOSTLY * written_cells)
    return found


def _separator(lines: Sequence[str]) -> str | None:
    """The one that sets most tags apart: in `Ada, B-PER, O` a space would find only the last."""

    def tags(separator: str) -> int:
        rows = [_cells(line[:2_000], separator) for line in lines[:_SAMPLE_LINES]]
        return sum(is_tag(row[index]) for index in _tag_columns(rows) for row in rows if index < len(row))

    found = {separator: tags(separator) for separator in _SEPARATORS}
    # Between tabs, a token may hold any of the others.
    best = "\t" if found["\t"] else max(found, key=found.__getitem__)
    return best if found[best] else None


def recognises(source: SourceFile, head: str) -> bool:
    """A table with ids or coders has an answer in each row, whatever its labels look like."""
    if not re.search(r'[\s;,|]"?(O|[BIob]-\S+)"?[\s;,|]', head[:20_000] + "\n") or re.match(
        r"\s*[\[{<]\s*[\"{?a-z]", head
    ):
        return False
    lines = head.splitlines()[:200]
    if not (separator := _separator(lines)):
        return False
    # Bare letters could be any classes, so the format is guessed only from whole tags, or from nothing but O.
    top, *rows = (_cells(line, separator) for line in lines)
    tags = {
        row[index]
        for index in _tag_columns([top, *rows]) or [-1]
        for row in rows
        if index < len(row) > 0 and is_tag(row[index])
    }
    if tags != {"O"} and not any(own[1:] for own in tags) and source.ending not in _TAG_ENDINGS:
        return False
    first = next((row for line in lines if len(row := _cells(line, separator)) > 1 and line[0] != "#"), [""])
    keys, owners = set(map(name_key, first)), {*USUAL_NAMES["coder"][0]}
    has_ids = keys & {name for tier in USUAL_NAMES["item"] for name in tier} and not keys & {"token", "word", "form"}
    is_tree = len(first) == 10 and first[6].isdecimal()
    return not (is_tree or has_ids or keys & owners)


@dataclass(frozen=True)
class _Layout:
    header: Sequence[str]
    word: int
    # A column, its question, and its coder if that isn't the file's.
    tags: Sequence[tuple[int, str, str | None]]
    document: int | None
    sentence: int | None


def _sheet(source: SourceFile, all_files: FoundFiles, settings: Settings) -> Grid:
    """The one that `--sheet` names, or else the one with tags."""
    grids = workbook.read_workbook(all_files.read(source), source.name, settings)
    if settings.sheet:
        fitting = [grid for grid, _ in workbook.named_sheets(grids, settings.sheet, source.name)]
    else:
        tagged = [grid for grid in grids if _tag_columns(grid.cells.head(_SAMPLE_LINES).fill_null("").rows())]
        fitting = [grid for grid in tagged if not grid.hidden] or tagged or grids[:1]
        all_files.notices += workbook.passed_over([grid for grid in grids if grid is not fitting[0]], source.name)
    if len(fitting) > 1:
        titles = quoted(grid.sheet or "" for grid in fitting)
        raise AgreeError(f"{source.name} has the sheets {titles}, and tags are read from one. Name it with --sheet.")
    all_files.notices += fitting[0].notices
    return fitting[0]


def _rows(source: SourceFile, all_files: FoundFiles, settings: Settings) -> Rows:
    if source.ending in workbook.ENDINGS:
        grid = _sheet(source, all_files, settings)
        return list(zip(grid.lines, grid.cells.fill_null("").rows(), strict=True))
    lines = re.split(r"\r\n|\r|\n", all_files.text(source))
    separator = settings.delimiter or _separator(lines) or ("\t" if any("\t" in line for line in lines) else " ")
    try:
        return [(number, _cells(line, separator)) for number, line in enumerate(lines, 1)]
    except (csv.Error, ValueError) as error:
        raise AgreeError(f"{source.name} can't be split at {separator!r} ({error}). Save it with tabs.") from error


def _column(name: str, header: Sequence[str], source: SourceFile, option: str) -> int:
    keys = list(map(name_key, header))
    if name_key(name) in keys:
        return keys.index(name_key(name))
    if name.isdecimal() and 0 < int(name) <= len(header):
        return int(name) - 1
    raise AgreeError(f"{source.name} has no column {quote(name)}. Its columns are {quoted(header)}. Correct {option}.")


def _is_header(row: Sequence[str], columns: Sequence[int]) -> bool:
    """In `token A B` the B is a coder, as the A shows."""
    tags = [is_tag(cell) or bool(re.match(r"[^\W\d]-\w", cell)) for cell in row]
    names_tokens = any(name_key(cell) in _TOKEN_NAMES for cell in row)
    return not any(tags[1:]) or (names_tokens and any(row[at] and not tags[at] for at in columns if at < len(row)))


def _layout(rows: Rows, source: SourceFile, settings: Settings, collector: ToolAnnotations) -> tuple[_Layout, Rows]:
    """And the rows under the header, if there is one."""
    sample = [row for _, row in rows[:_SAMPLE_LINES]]
    columns = _tag_columns(sample) or [max(map(len, sample), default=1) - 1]
    wide = (
        index
        for index, row in enumerate(sample)
        if len(row) > max(columns[0], 1) and row[columns[0]] and not row[0].startswith("#")
    )
    if (top := next(wide, None)) is None:
        raise AgreeError(f"{source.name} has no column of tags. Each line needs a token and a tag such as O or B-PER.")
    named = _is_header(sample[top], columns)
    # A coder may have had only the later documents.
    for index in range(len(sample[top]) if named else 0):
        if not any(index < len(row) and row[index] for row in sample[top + 1 :]):
            later = (row for _, row in rows[_SAMPLE_LINES:] if index < len(row) and row[index])
            if index in _tag_columns([sample[top], *islice(later, _SAMPLE_LINES)]):
                columns = sorted({*columns, index})
    header = [tidy(cell) if named else str(index) for index, cell in enumerate(sample[top], 1)]
    for number, row in rows[:top]:
        if any(row) and not row[0].startswith(("#", "-DOCSTART-")):
            collector.note("Rows above the header, passed over", source.name, number)
    body = [*((number, row) for number, row in rows[:top] if row and row[0].startswith("#")), *rows[top + named :]]
    keys = list(map(name_key, header))
    documents = [keys.index(name) for tier in USUAL_NAMES["document"] for name in tier if name in keys]
    document = (
        _column(settings.document_col, header, source, "--document-col")
        if settings.document_col
        else next(iter(documents), None)
    )
    sample_rows = [
        row for _, row in islice(body, _SAMPLE_LINES) if len(row) >= len(header) and not row[0].startswith("#")
    ]
    sentence = next(
        (index for index, key in enumerate(keys) if re.fullmatch("sent(ence)?(id|no|nr|num|#)?", key)), None
    )
    free = [index for index in range(len(header)) if index not in (*columns, document, sentence)]
    worded = [index for index in free if keys[index] in _TOKEN_NAMES] or [
        index for index in free if not all(re.fullmatch(r"[0-9.-]*", row[index]) for row in sample_rows)
    ]
    word = _column(settings.text_col, header, source, "--text-col") if settings.text_col else next(iter(worded), 0)
    return _Layout(header, word, _chosen(header, columns, named, source, settings), document, sentence), body


def _chosen(
    header: Sequence[str], columns: Sequence[int], named: bool, source: SourceFile, settings: Settings
) -> list[tuple[int, str, str | None]]:
    unnamed = UNNAMED_SPANS
    if settings.label_col:
        return [(_column(name, header, source, "--label-col"), name, None) for name in settings.label_col]
    matches = [
        (index, fields_of(match))
        for index in range(0 if 0 in columns else 1, len(header))
        for pattern in settings.wide
        if (match := re.fullmatch(wide_expression(pattern, loosely=True), header[index]))
        and (index in columns or "*" not in pattern)
    ]
    if matches:
        return [
            (index, fields.get("question", unnamed), fields.get("coder", header[index]))
            for index, fields in matches
            if index in columns or not fields
        ]
    if "wide" in settings.flags and source.stem != settings.reference:
        raise AgreeError(f"No column of {source.name} matches --wide {quoted(settings.wide)}. It has {quoted(header)}.")
    classic = not named and len(header) == _CONLL_2003_COLUMNS and list(columns) == [2, 3]
    if len(columns) > 1 and not classic:
        names = [header[index] if index < len(header) else str(index + 1) for index in columns]
        raise AgreeError(
            f"{source.name} has tags in the columns {quoted(names)}. If they are layers, name each that you "
            "want, such as "
            f"--label-col {names[0]}. If they are coders, add {' '.join(f'--wide {name}' for name in names)}."
        )
    return [(columns[-1], unnamed, None)]


def _documents(rows: Rows, layout: _Layout) -> Iterator[tuple[str | None, list[Token]]]:
    """Each with its name, if the file gives one."""
    name, tokens, after_break, sentence = None, list[Token](), True, ""
    for line, cells in rows:
        tagged = any(index < len(cells) and is_tag(cells[index]) for index, _, _ in layout.tags)
        start = _NEW_DOCUMENT.fullmatch(cells[0] if tagged else " ".join(cells).strip()) if cells else None
        own = (
            cells[layout.document]
            if layout.document is not None and layout.document < len(cells) and not start
            else None
        )
        is_comment = (
            bool(cells)
            and cells[0].startswith("#")
            and not tagged
            and (cells[0] != "#" or len(cells) != len(layout.header))
        )
        if start or (own and not is_comment and own != name):
            yield name, tokens
            name, tokens = own or (start and start[1]), []
        if start or is_comment or not any(cells):
            after_break = True
        else:
            number = cells[layout.sentence] if layout.sentence is not None and layout.sentence < len(cells) else ""
            tokens.append(Token(line, cells, after_break or number not in ("", sentence)))
            after_break, sentence = False, number or sentence
    yield name, tokens


def _check_tokens(first: tuple[str, list[Token], list[str]], second: tuple[str, list[Token], list[str]]) -> None:
    if first[2] == second[2]:
        return
    at = next(index for index, (a, b) in enumerate(zip_longest(first[2], second[2])) if a != b)
    places = (
        f"{locate(name, tokens[at].line)} has {quote(words[at])}" if at < len(words) else f"{name} has ended"
        for name, tokens, words in (first, second)
    )
    raise AgreeError(
        f"{', but '.join(places)}. Tags are compared line by line, so the tokens must be the same. If the files are "
        "different documents, say so with --pattern '{coder}/{document}.*'."
    )


def read(sources: Sequence[SourceFile], all_files: FoundFiles, settings: Settings, collector: ToolAnnotations) -> None:
    seen: dict[tuple[str | None, str], tuple[str, list[Token], list[str]]] = {}
    for source in sources:
        layout, rows = _layout(_rows(source, all_files, settings), source, settings, collector)
        parts = [own for own in _documents(rows, layout) if own[1]]
        base = source.fields.get("document", source.stem if layout.tags[0][2] else "")
        if len({name for name, _ in parts if name}) < sum(bool(name) for name, _ in parts):
            raise AgreeError(
                f"{source.name} has the rows of one document in several places. Keep each document's together."
            )
        for number, (name, tokens) in enumerate(parts, 1):
            document = name or (f"{base} {number}".strip() if len(parts) > 1 else base)
            words = [
                re.sub(r"\s", "\xa0", tidy(own.cells[layout.word] if layout.word < len(own.cells) else "")) or "_"
                for own in tokens
            ]
            own = source.name, tokens, words
            _check_tokens(seen.setdefault((source.fields.get("round"), document), own), own)
            for column, question, coder in layout.tags:
                if coder and not any(column < len(token.cells) and token.cells[column] for token in tokens):
                    collector.note(
                        "Documents in which a coder's column is empty, and count as not annotated",
                        source.name,
                        tokens[0].line,
                    )
                    continue
                stamp = Stamp(
                    source.name, tokens[0].line, source.stem, source.fields | ({"coder": coder} if coder else {})
                )
                collector.marks(
                    stamp,
                    question,
                    document,
                    tagged_spans(tokens, column, source.name, collector),
                    " ".join(words),
                    "tokens",
                )


class _BioFormat(ToolFormat):
    def evidence(self, candidate: Candidate, in_settings: bool) -> Evidence:
        """Tags can be scored as labels too, token by token, so an option of labels leaves the file to be a table."""
        settings = candidate.settings
        if not in_settings and (settings.scale or settings.task == "labels" or settings.item_col):
            return Evidence.NONE
        return super().evidence(candidate, in_settings)


FORMAT = _BioFormat(shared_endings=(*_TAG_ENDINGS, ".tsv", ".txt", ".csv", ".tab"), recognises=recognises, reader=read)
