"""Annotation tools' exports. A reader takes all its files at once, and fills a `Work`."""

from collections.abc import Callable, Sequence
from typing import Protocol

from agree.formats.sources import Source
from agree.formats.tools import bio, brat, cas, doccano, inception, label_studio, prodigy, pygamma, webanno_tsv
from agree.formats.tools.shelf import Shelf
from agree.formats.tools.work import Work
from agree.settings import Settings


class Reader(Protocol):
    # In lower case. Other files are looked at only when the user names them.
    ENDINGS: tuple[str, ...]

    def recognises(self, source: Source, head: str) -> bool:
        """From the start of the file, with no NUL bytes and nothing but ASCII."""

    def read(self, sources: Sequence[Source], shelf: Shelf, settings: Settings, work: Work) -> None: ...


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
_HEAD_BYTES = 500_000


def _format_of(source: Source, settings: Settings) -> str | None:
    flagged = settings.format if "format" in settings.flags else None
    if flagged and flagged not in READERS:
        return None
    # The signs are ASCII, which this leaves of UTF-16 too.
    head = source.head(_HEAD_BYTES).replace(b"\0", b"").decode("ascii", "ignore")
    fitting = (name for name, own in READERS.items() if source.vouched or source.ending in own.ENDINGS)
    found = next((name for name in fitting if READERS[name].recognises(source, head)), None)
    if settings.format not in READERS or settings.format == "inception":
        return found
    asked = source.ending in READERS[settings.format].ENDINGS or (source.named and bool(flagged))
    return settings.format if asked and (flagged or not found) else None if flagged else found


def read_exports(sources: Sequence[Source], shelf: Shelf, settings: Settings) -> Work:
    """The files that it reads, and their companions, are claimed on the shelf."""
    work, formats = Work(), {source.name: _format_of(source, settings) for source in sources}
    for name, reader in READERS.items():
        if own := [source for source in sources if formats[source.name] == name and source.name not in shelf.claimed]:
            reader.read(own, shelf, settings, work)
            shelf.claim(own)
    return work
