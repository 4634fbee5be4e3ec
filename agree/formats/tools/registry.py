"""Which tool wrote a file. A reader takes all its files at once, and fills a `ToolAnnotations`."""

from collections.abc import Sequence
from typing import Protocol

from agree.core.settings import Settings
from agree.formats.files.decoding import ascii_of
from agree.formats.files.found import FoundFiles
from agree.formats.files.sources import Source
from agree.formats.tools import bio, brat, cas, doccano, inception, label_studio, prodigy, pygamma, webanno_tsv
from agree.formats.tools.annotations import ToolAnnotations


class Reader(Protocol):
    # In lower case. Other files are looked at only when the user names them.
    ENDINGS: tuple[str, ...]

    def recognises(self, source: Source, head: str) -> bool:
        """From the start of the file, with no NUL bytes and nothing but ASCII."""

    def read(self, sources: Sequence[Source], shelf: FoundFiles, settings: Settings, work: ToolAnnotations) -> None: ...


# A project comes first, as it holds files of other formats.
READERS: dict[str, Reader] = {
    "inception": inception,
    "webanno-tsv": webanno_tsv,
    "cas": cas,
    "brat": brat,
    "label-studio": label_studio,
    "prodigy": prodigy,
    "doccano": doccano,
    "bio": bio,
    "pygamma": pygamma,
}
ENDINGS = {ending for reader in READERS.values() for ending in reader.ENDINGS}
_TABLE_ENDINGS = (".csv", ".tsv", ".jsonl", ".json")
_HEAD_BYTES = 500_000


def _format_of(source: Source, settings: Settings) -> str | None:
    flagged = settings.format if "format" in settings.flags else None
    if flagged and flagged not in READERS:
        return None
    if not flagged and "task" in settings.flags and settings.task in ("segments", "dependencies"):
        return None
    head = ascii_of(source.head(_HEAD_BYTES))
    fitting = (name for name, own in READERS.items() if source.picked_by_user or source.ending in own.ENDINGS)
    found = next((name for name in fitting if READERS[name].recognises(source, head)), None)
    # Tags can be scored as labels too, token by token.
    if (
        found == "bio"
        and settings.format != found
        and (settings.scale or settings.task == "labels" or settings.item_col)
    ):
        return None
    if settings.format not in READERS or settings.format == "inception":
        return found
    has_ending = source.ending in READERS[settings.format].ENDINGS
    if flagged:
        return flagged if has_ending or source.named else None
    # A remembered format must not take a table that comes later.
    return found or (settings.format if has_ending and source.ending not in _TABLE_ENDINGS else None)


def read_exports(sources: Sequence[Source], shelf: FoundFiles, settings: Settings) -> ToolAnnotations:
    """The files that it reads, and their companions, are claimed on the shelf."""
    work, formats = ToolAnnotations(), {source.name: _format_of(source, settings) for source in sources}
    for name, reader in READERS.items():
        if own := [source for source in sources if formats[source.name] == name and source.name not in shelf.claimed]:
            reader.read(own, shelf, settings, work)
            shelf.claim(own)
    return work
