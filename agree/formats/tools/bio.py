"""A token a line, with IOB1, IOB2, BIOES or BILOU tags: a file for each coder, or a column."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from agree.core.errors import AgreeError
from agree.core.notices import locate
from agree.core.settings import Settings
from agree.core.text import name_key, quote, quoted, tidy
from agree.formats.files.found import FoundFiles
from agree.formats.files.sources import SourceFile
from agree.formats.format import Candidate, Certainty
from agree.formats.tables import workbook
from agree.formats.tables.grid import Grid
from agree.formats.tables.layout import USUAL_NAMES
from agree.formats.tools import bio_layout
from agree.formats.tools.annotations import Origin, ToolAnnotations
from agree.formats.tools.bio_layout import BioLayout, NumberedRows, cell_at, is_tag, split_line, tag_columns
from agree.formats.tools.format import ToolFormat
from agree.formats.tools.offsets import FileSpan

_TAG_ENDINGS = (".bio", ".iob", ".iob2", ".conll")
_ANY_TAG = re.compile(r'[\s;,|]"?(O|[BIob]-\S+)"?[\s;,|]')
_JSON_OR_XML = re.compile(r"\s*[\[{<]\s*[\"{?a-z]")
_NEW_DOCUMENT = re.compile(r"-DOCSTART-|# ?newdoc(?: id *= *(.+))?")


class _TokenRow(NamedTuple):
    line: int
    cells: Sequence[str]
    word: str
    starts_sentence: bool


def recognises(source: SourceFile, head: str) -> bool:
    if not _ANY_TAG.search(head[:20_000] + "\n") or _JSON_OR_XML.match(head):
        return False
    lines = head.splitlines()[:200]
    separator = bio_layout.find_separator(lines)
    if not separator:
        return False
    rows = [split_line(line, separator) for line in lines]
    columns = tag_columns(rows) or [-1]
    tags = {row[index] for index in columns for row in rows[1:] if row and is_tag(cell_at(row, index))}
    # Bare letters could be any classes, so the format is guessed only from whole tags, or from nothing but O.
    if tags != {"O"} and not any(tag[1:] for tag in tags) and source.ending not in _TAG_ENDINGS:
        return False
    first = next((row for line, row in zip(lines, rows, strict=True) if len(row) > 1 and line[0] != "#"), [""])
    keys = set(map(name_key, first))
    # A file with a column of ids or coders is a table of labels, even if its labels look like tags.
    has_ids = keys & {name for names in USUAL_NAMES["item"] for name in names} and not keys & {"token", "word", "form"}
    has_coders = keys.intersection(USUAL_NAMES["coder"][0])
    is_tree = len(first) == 10 and first[6].isdecimal()
    return not (is_tree or has_ids or has_coders)


def read(sources: Sequence[SourceFile], all_files: FoundFiles, settings: Settings, collector: ToolAnnotations) -> None:
    first_copies: dict[tuple[str | None, str], tuple[str, list[_TokenRow]]] = {}
    for source in sources:
        file = source.name
        layout, rows = bio_layout.find_layout(_rows(source, all_files, settings), source, settings, collector)
        documents = [(name, tokens) for name, tokens in _documents(rows, layout) if tokens]
        names = [name for name, _ in documents if name]
        if len(set(names)) < len(names):
            raise AgreeError(f"{file} has the rows of one document in several places. Keep each document's together.")
        stem = source.fields.get("document", source.stem if layout.tags[0].coder else "")
        for number, (name, tokens) in enumerate(documents, 1):
            document = name or (f"{stem} {number}".strip() if len(documents) > 1 else stem)
            first_copy = first_copies.setdefault((source.fields.get("round"), document), (file, tokens))
            _check_same_words(first_copy, (file, tokens))
            text = " ".join(token.word for token in tokens)
            for column, question, coder in layout.tags:
                if coder and not any(cell_at(token.cells, column) for token in tokens):
                    reason = "Documents in which a coder's column is empty, and count as not annotated"
                    collector.note(reason, file, tokens[0].line)
                    continue
                origin = Origin(file, tokens[0].line, source.stem, source.fields | ({"coder": coder} if coder else {}))
                spans = _spans(tokens, column, file, collector)
                collector.add_spans(origin, question, document, spans, text, unit="tokens")


def _sheet(source: SourceFile, all_files: FoundFiles, settings: Settings) -> Grid:
    """Return the sheet that --sheet names, or else the one with tags."""
    grids = workbook.read_workbook(all_files.read(source), source.name, settings)
    if settings.sheet:
        fitting = [grid for grid, _ in workbook.named_sheets(grids, settings.sheet, source.name)]
    else:
        tagged = [grid for grid in grids if tag_columns(grid.cells.head(bio_layout.SAMPLE_LINES).fill_null("").rows())]
        fitting = [grid for grid in tagged if not grid.hidden] or tagged or grids[:1]
        all_files.notices += workbook.passed_over([grid for grid in grids if grid is not fitting[0]], source.name)
    if len(fitting) > 1:
        titles = quoted(grid.sheet or "" for grid in fitting)
        raise AgreeError(f"{source.name} has the sheets {titles}, and tags are read from one. Name it with --sheet.")
    all_files.notices += fitting[0].notices
    return fitting[0]


def _rows(source: SourceFile, all_files: FoundFiles, settings: Settings) -> NumberedRows:
    if source.ending in workbook.ENDINGS:
        grid = _sheet(source, all_files, settings)
        return list(zip(grid.lines, grid.cells.fill_null("").rows(), strict=True))
    text = all_files.text(source)
    lines = re.split(r"\r\n|\r|\n", text)
    separator = settings.delimiter or bio_layout.find_separator(lines) or ("\t" if "\t" in text else " ")
    try:
        return [(number, split_line(line, separator)) for number, line in enumerate(lines, 1)]
    except (csv.Error, ValueError) as error:
        raise AgreeError(f"{source.name} can't be split at {separator!r} ({error}). Save it with tabs.") from error


def _documents(rows: NumberedRows, layout: BioLayout) -> Iterator[tuple[str | None, list[_TokenRow]]]:
    """Yield each document's name, if the file gives one, and its tokens."""
    name = None
    tokens: list[_TokenRow] = []
    sentence = ""
    after_break = True
    for line, cells in rows:
        first = cells[0] if cells else ""
        is_tagged = any(is_tag(cell_at(cells, column.at)) for column in layout.tags)
        marker = _NEW_DOCUMENT.fullmatch(first if is_tagged else " ".join(cells).strip())
        is_comment = first.startswith("#") and not is_tagged and (first != "#" or len(cells) != len(layout.header))
        row_document = cell_at(cells, layout.document)
        if marker or (row_document not in ("", name) and not is_comment):
            yield name, tokens
            name = marker[1] if marker else row_document
            tokens = []
        if marker or is_comment or not any(cells):
            after_break = True
        else:
            # The words are joined with spaces, so they may contain none.
            word = re.sub(r"\s", "\xa0", tidy(cell_at(cells, layout.word))) or "_"
            row_sentence = cell_at(cells, layout.sentence) or sentence
            tokens.append(_TokenRow(line, cells, word, starts_sentence=after_break or row_sentence != sentence))
            sentence = row_sentence
            after_break = False
    yield name, tokens


def _check_same_words(*copies: tuple[str, list[_TokenRow]]) -> None:
    """Refuse two copies of a document, each given with its file's name, unless they have the same tokens."""
    first, second = ([token.word for token in tokens] for _, tokens in copies)
    if first == second:
        return
    at = next(index for index, (word, other) in enumerate(zip_longest(first, second)) if word != other)
    places = (
        f"{locate(file, tokens[at].line)} has {quote(tokens[at].word)}" if at < len(tokens) else f"{file} has ended"
        for file, tokens in copies
    )
    raise AgreeError(
        f"{', but '.join(places)}. Tags are compared line by line, so the tokens must be the same. If the files are "
        "different documents, say so with --pattern '{coder}/{document}.*'."
    )


def _spans(tokens: Sequence[_TokenRow], column: int, file: str, collector: ToolAnnotations) -> list[FileSpan]:
    """Turn tags into spans. A tag that continues nothing starts a span, as in IOB1 and in seqeval's default mode."""
    spans: list[FileSpan] = []
    orphan_lines = []
    is_open = False
    for position, token in enumerate(tokens):
        tag = cell_at(token.cells, column)
        if not is_tag(tag):
            raise AgreeError(
                f"{locate(file, token.line)}: {quote(tag) if tag else 'an empty cell'} is no tag. Write O, or B, I, E, "
                "S, L or U with a hyphen and the label, such as B-PER."
            )
        if tag in bio_layout.OTHER_OS:
            collector.note("Tags typed as a Cyrillic or Greek O, and read as O", file, token.line)
            tag = "O"
        prefix, label = tag[0].upper(), tag[2:].strip()
        if prefix in "IEL" and is_open and spans[-1].label == label and not token.starts_sentence:
            [(start, _)] = spans[-1].fragments
            spans[-1] = FileSpan(((start, position + 1),), label, line=spans[-1].line)
        elif prefix != "O":
            spans.append(FileSpan(((position, position + 1),), label, line=token.line))
            if prefix in "IEL":
                orphan_lines.append(token.line)
        is_open = prefix in "BI"
    # In IOB1 nearly every span starts with an I tag, so such tags are reported only if they start at most half.
    if 2 * len(orphan_lines) <= len(spans):
        for line in orphan_lines:
            collector.note("Tags that continue no span, and start one", file, line)
    return spans


class _BioFormat(ToolFormat):
    def certainty(self, candidate: Candidate, in_settings: bool) -> Certainty:
        """Leave the file to the table reader if the options ask for labels, since tags can be scored as labels too."""
        settings = candidate.settings
        if not in_settings and (settings.scale or settings.task == "labels" or settings.item_col):
            return Certainty.NONE
        return super().certainty(candidate, in_settings)


FORMAT = _BioFormat(shared_endings=(*_TAG_ENDINGS, ".tsv", ".txt", ".csv", ".tab"), recognises=recognises, reader=read)
