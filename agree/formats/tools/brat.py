"""brat's standoff format: X.ann beside X.txt. It stores neither coder nor time."""

import re
from collections.abc import Sequence

from agree.core.errors import AgreeError
from agree.core.notices import Notice, locate
from agree.core.settings import Settings
from agree.core.text import quote
from agree.formats.files.found import FoundFiles
from agree.formats.files.sources import SourceFile
from agree.formats.tools.annotations import UNNAMED_SPANS, Span, Stamp, ToolAnnotations
from agree.formats.tools.format import ToolFormat
from agree.history import content_id

_SPAN = re.compile(r"T\S*[ \t]+(\S+) +([0-9]{1,18} +[0-9]{1,18}(?: *; *[0-9]{1,18} +[0-9]{1,18})*) *(?:\t(.*)| (.+))?")
_OTHER = re.compile(r"(?:([REAMN#])[0-9]\S*|(\*))[ \t]")
_KINDS = {
    "R": "relations",
    "E": "events",
    "A": "attributes",
    "M": "attributes",
    "N": "normalisations",
    "*": "equivalences",
    "#": "notes",
}
_CONFIGURATION = ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf")


def recognises(source: SourceFile, head: str) -> bool:
    return source.ending == ".ann" or bool(re.match(r"\s*T[0-9]+\t\S+ [0-9]+ [0-9]+[\t;]", head))


def read(sources: Sequence[SourceFile], all_files: FoundFiles, settings: Settings, collector: ToolAnnotations) -> None:
    texts = {source.name: _text_of(source, all_files) for source in sources}
    _check_coders([source for source in sources if "coder" not in source.fields], texts, settings)
    by_coder = _named_after_coders(sources)
    for source in sources:
        content = all_files.text(source)
        spans = _spans(content, source.name, collector)
        if not spans:
            meaning = "not annotated" if settings.skip_empty else "finished with nothing marked (see --skip-empty)"
            collector.notices.append(Notice(f"brat files with no span, which count as {meaning}", source.name))
        if spans or not settings.skip_empty:
            # Two annotations made apart never come out as the same bytes.
            stamp = Stamp(source.name, 1, source.stem, source.fields, tool_id=content_id(content.encode()))
            document = source.fields.get("document", "" if by_coder or "coder" not in source.fields else source.stem)
            collector.marks(stamp, UNNAMED_SPANS, document, spans, texts[source.name])


def _named_after_coders(sources: Sequence[SourceFile]) -> bool:
    """As opposed to their texts. One name settles nothing: the coder `a` may have a `data.ann`."""
    owners = {(source.fields.get("coder", source.stem), source.stem) for source in sources}
    return all(coder in stem for coder, stem in owners) and len({stem for _, stem in owners}) == len(owners)


def _text_of(source: SourceFile, all_files: FoundFiles) -> str:
    found = (all_files.beside(source, source.path.stem + ending) for ending in (".txt", ".TXT"))
    if not (companion := next(filter(None, found), None)):
        raise AgreeError(f"{source.name} has no {source.path.stem}.txt beside it. Copy the text there too.")
    all_files.claim(filter(None, (all_files.beside(source, name, above=1) for name in _CONFIGURATION)))
    return all_files.text(companion)


def _check_coders(unnamed: Sequence[SourceFile], texts: dict[str, str], settings: Settings) -> None:
    """Files can be named after their coders only if each is another version of one text."""
    unnamed = [source for source in unnamed if "document" not in source.fields and source.stem != settings.reference]
    owners = {(source.fields.get("round"), source.stem) for source in unnamed}
    versions = {(source.fields.get("round"), "".join(texts[source.name].split())) for source in unnamed}
    if len(owners) < len(unnamed) or len(versions) > len({name for name, _ in versions}):
        raise AgreeError(
            f"{unnamed[0].name} and {unnamed[-1].name} don't say who annotated them, as brat stores no "
            "coder. Give each "
            "coder a folder with their own copy of the texts, and add --pattern '{coder}/{document}.ann', or "
            "--pattern '{round}/{coder}/{document}.ann'."
        )


def _spans(content: str, name: str, collector: ToolAnnotations) -> list[Span]:
    spans = []
    # A covered text may hold a bare CR, so only a file with no LF has its lines end in CR.
    for number, line in enumerate(content.split("\n" if "\n" in content else "\r"), 1):
        line = line.removesuffix("\r").lstrip()
        if found := _SPAN.fullmatch(line):
            edges = list(map(int, re.findall("[0-9]+", found[2])))
            covered = found[3] or found[4]
            fragments = tuple(zip(edges[::2], edges[1::2], strict=True))
            in_order = list(fragments) == sorted(fragments)
            spans.append(
                Span(fragments, found[1], covered if covered and covered.strip() and in_order else None, number)
            )
        elif other := _OTHER.match(line):
            collector.unscored(_KINDS[other[1] or other[2]], name)
        elif line.strip():
            raise AgreeError(
                f"{locate(name, number)}: {quote(line)} is no line of brat's. A span has an id such as T1, a tab, the "
                "label with its start and end, a tab, and the text."
            )
    return spans


FORMAT = ToolFormat(shared_endings=(".ann",), recognises=recognises, reader=read)
