"""A guideline's text: read from Markdown, plain text or Word, and cut into sections."""

import io
import re
import zipfile
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from agree.core import limits
from agree.core.errors import AgreeError
from agree.core.text import tidy
from agree.formats.files.decoding import decode
from agree.formats.files.sources import ZIP_FAULTS, check_unpacked_size, file_source

_UNSUPPORTED_ENDINGS = (".doc", ".pdf", ".odt", ".rtf", ".pages", ".xlsx")
_LONGEST_HEADING = 60
_LOWEST_LEVEL = 9


class _Heading(NamedTuple):
    level: int
    title: str
    first_line: int
    next_line: int


@dataclass(frozen=True)
class Section:
    # From the top level down; empty for what precedes the first heading.
    headings: tuple[str, ...]
    # Without line breaks and bold marks, which don't change what a guideline says.
    sentences: tuple[str, ...]


def read_guideline(file: Path) -> str:
    if file.suffix.lower() in _UNSUPPORTED_ENDINGS:
        raise AgreeError(f"{file}: a guideline is read as Markdown, plain text or .docx. Save it as one of those.")
    data = file_source(file).read()
    name = str(file)
    text = _from_word(data, name) if file.suffix.lower() == ".docx" else decode(data, name, None)[0]
    if len(text) > limits.GUIDELINE_CHARACTERS:
        raise AgreeError(f"{file} has {len(text):,} characters; the limit is {limits.GUIDELINE_CHARACTERS:,}.")
    return "\n".join(text.splitlines())


def _from_word(data: bytes, name: str) -> str:
    import docx
    from docx.exceptions import PythonDocxError
    from docx.oxml.exceptions import XmlchemyError

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_unpacked_size(archive, name)
        return _as_markdown(docx.Document(io.BytesIO(data)))
    # python-docx checks little, so a part that is missing or misnamed surfaces only when it is used.
    except (LookupError, SyntaxError, AttributeError, TypeError, PythonDocxError, XmlchemyError, *ZIP_FAULTS) as error:
        message = f"{name} can't be opened as a Word document. Save it again as .docx, with no password."
        raise AgreeError(message) from error


def _as_markdown(document: Any) -> str:
    """Return a Word document as Markdown, with tracked changes accepted. A table gives its paragraphs one by one."""
    from docx.text.paragraph import Paragraph

    paragraphs = []
    for element in document.element.body.xpath(".//w:p[not(ancestor::w:p)]"):
        runs = element.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]")
        text = " ".join("".join(run.text for run in runs).split())
        style = Paragraph(element, document).style
        styles = [style, style.base_style] if style else []
        names = [style.name or "" for style in styles if style is not None]
        level = next((int(name[-1]) for name in names if re.fullmatch(r"(?i)heading [1-9]", name)), 0)
        if text and not any(name.lower().startswith("toc") for name in names):
            paragraphs.append(f"{'#' * min(level, 6)} {text}" if level else re.sub(r"^([#`~<])", r"\\\1", text))
    return "\n\n".join(paragraphs)


def sections(text: str) -> list[Section]:
    lines = text.split("\n")
    headings = _markdown_headings(text) or _plain_headings(lines)
    stops = [*(heading.first_line for heading in headings), len(lines)]
    parts = [Section((), _sentences(lines[: stops[0]]))]
    open_headings: list[_Heading] = []
    for heading, stop in zip(headings, stops[1:], strict=True):
        open_headings = [*(outer for outer in open_headings if outer.level < heading.level), heading]
        titles = tuple(tidy(outer.title) for outer in open_headings)
        parts.append(Section(titles, _sentences(lines[heading.next_line : stop])))
    return [section for section in parts if section.headings or section.sentences]


def _markdown_headings(text: str) -> list[_Heading]:
    from markdown_it import MarkdownIt

    return [
        _Heading(int(token.tag[1]), "".join(part.content for part in inline.children or ()), *token.map)
        for token, inline in pairwise(MarkdownIt().parse(text))
        if token.type == "heading_open" and token.map
    ]


def _plain_headings(lines: list[str]) -> list[_Heading]:
    """Find short lines that open a paragraph and aren't sentences. Numbered or upper-case ones rank higher."""
    headings = []
    for index, line in enumerate(map(str.strip, lines)):
        after_gap = index == 0 or not lines[index - 1].strip()
        if after_gap and 0 < len(line) <= _LONGEST_HEADING and line[-1] not in '.,;!?"”' and line[0] not in "-*•":
            number = re.match(r"[0-9]+(\.[0-9]+)*", line)
            unnumbered_level = 1 if line.isupper() else _LOWEST_LEVEL
            level = number[0].count(".") + 1 if number else unnumbered_level
            headings.append(_Heading(level, line.rstrip(":"), index, index + 1))
    return headings


def _sentences(lines: list[str]) -> tuple[str, ...]:
    paragraphs = re.split(r"\n\s*\n|\n(?=\s*(?:[-*•+|]|[0-9]+[.)])\s)", "\n".join(lines).replace("**", ""))
    flat = (" ".join(tidy(paragraph).split()) for paragraph in paragraphs)
    return tuple(sentence for paragraph in flat for sentence in re.split(r"(?<=[.!?。]) ", paragraph) if sentence)
