"""All the files that were found, for a reader that needs more than one of them."""

import hashlib
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import PurePosixPath

from agree.core.notices import Notice
from agree.formats.files.decoding import decode
from agree.formats.files.sources import Source, check_number, file_source, members


class FoundFiles:
    """A file that is read or claimed here is left to no other reader, and isn't counted as passed over."""

    def __init__(self, found: Iterable[Source], encoding: str | None, open_zips: ExitStack) -> None:
        self._found = {source.path: source for source in found}
        self._unpacked = sum(source.size for source in self._found.values() if source.archive)
        self._encoding, self._open_zips = encoding, open_zips
        self.claimed: set[str] = set()
        self.checksums: dict[str, str] = {}
        self.notices: list[Notice] = []

    def claim(self, sources: Iterable[Source]) -> None:
        self.claimed.update(source.name for source in sources)

    def read(self, source: Source) -> bytes:
        data = source.read()
        self.claim([source])
        self.checksums[source.name] = hashlib.sha256(data).hexdigest()
        return data

    def text(self, source: Source) -> str:
        """Without a byte-order mark, and with its line ends as they are."""
        if not (data := self.read(source)):
            return ""
        text, notices = decode(data, source.name, self._encoding)
        self.notices += notices
        return text

    def under(self, folder: PurePosixPath) -> list[Source]:
        """In name order, whatever the pattern."""
        return sorted((own for own in self._found.values() if folder in own.path.parents), key=lambda own: own.name)

    def beside(self, source: Source, name: str, above: int = 0) -> Source | None:
        """The nearest file of this name in the source's folder, or in one up to `above` levels higher."""
        for level, folder in enumerate(source.path.parents[: above + 1]):
            if found := self._found.get(folder / name):
                return found
            if source.on_disk:
                near = (
                    source.on_disk.parents if level < len(source.on_disk.parents) else source.on_disk.resolve().parents
                )
                if (near[level] / name).is_file():
                    return file_source(near[level] / name)
        return None

    def unzipped(self, source: Source) -> list[Source]:
        """The files of a zip within an export, which can then be found `beside` one another."""
        inner = list(members(source, self._open_zips, self._unpacked))
        self._unpacked += sum(own.size for own in inner)
        self._found |= {own.path: own for own in inner}
        check_number(len(self._found), source.name)
        self.claim([source, *inner])
        return inner
