"""Files, folders, zips and globs, as a flat list of files with their pattern fields."""

import glob
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from agree.core import limits
from agree.core.errors import AgreeError
from agree.core.notices import Notice
from agree.core.settings import SETTINGS_FILE, Settings
from agree.core.text import listing, quote, tidy
from agree.formats.files.patterns import fields_of, path_pattern

# A damaged directory can also give a negative offset, an undecodable name or another compression.
ZIP_FAULTS = (zipfile.BadZipFile, RuntimeError, EOFError, ValueError, OSError, zlib.error, lzma.LZMAError)
UNKNOWN_FORMAT = "Files passed over because their format is not known"
# What lies beside annotations of recordings, and is never read for them.
_MEDIA = {".wav", ".mp3", ".flac", ".ogg", ".m4a", ".mp4", ".mov", ".avi", ".pfsx", ".aup3", ".pdf"}


@dataclass(frozen=True)
class Source:
    # As the user would write it.
    name: str
    # From the root, for patterns. A zip counts as a folder without its ending.
    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]
    # Whether the user named this very file.
    named: bool = False
    # Whether the user's options say that it holds annotations, whatever its ending.
    picked_by_user: bool = False
    fields: dict[str, str] = field(default_factory=dict)
    # As it was named, unless it lies in a zip; and then that zip's path from the root.
    on_disk: Path | None = None
    archive: PurePosixPath | None = None

    @property
    def ending(self) -> str:
        return self.path.suffix.lower()

    @property
    def stem(self) -> str:
        return tidy(self.path.stem)

    def read(self) -> bytes:
        if self.size > limits.FILE_BYTES:
            raise AgreeError(f"{self.name} has {self.size:,} bytes; the limit is {limits.FILE_BYTES:,}. Split it.")
        return self.head(-1)

    def head(self, size: int) -> bytes:
        try:
            with self.open() as file:
                return file.read(size)
        except ZIP_FAULTS as error:
            cause = str(getattr(error, "strerror", None) or error)[:200]
            raise AgreeError(f"{self.name} can't be read ({cause}).") from error


def find_files(paths: Sequence[Path], settings: Settings, open_zips: ExitStack) -> list[Source]:
    """In name order. A zip in a folder may be a copy of its neighbours, so only a pattern for zips opens it."""
    found: dict[PurePosixPath, Source] = {}
    for path in paths:
        for source in _expand(path, open_zips):
            wanted = source.on_disk and source.ending == ".zip" and (settings.pattern or "").lower().endswith(".zip")
            for own in members(source, open_zips) if wanted else [source]:
                if own.named or own.path not in found:
                    found[own.path] = own
                check_number(len(found), str(path))
    return sorted(found.values(), key=lambda source: source.name)


def choose_sources(
    found: Sequence[Source], paths: Sequence[Path], settings: Settings, endings: Collection[str], any_ending: bool
) -> tuple[list[Source], list[Notice]]:
    """The files to read, and a count of those passed over."""
    pattern = path_pattern(settings.pattern) if settings.pattern else None
    # A pattern that spells out an ending vouches for it.
    spelled_out = bool(settings.pattern and Path(settings.pattern).suffix[1:].isalnum())
    spelled_out &= not (settings.pattern or "").lower().endswith(".zip")
    sources, notices = [], []
    for source in found:
        if _is_link(source):
            notices.append(Notice("Links to folders, which are not followed", place=source.name))
            continue
        places = (tidy(path.as_posix()) for path in (source.path, source.archive) if path and pattern)
        match = next(filter(None, map(pattern.search, places)), None) if pattern else None
        if pattern and not match and source.stem != settings.reference:
            if not source.named:
                notices.append(Notice("Files passed over because they miss --pattern", place=source.name))
                continue
            if "pattern" in settings.flags:
                raise AgreeError(f"{source.name} doesn't match --pattern {quote(settings.pattern or '')}.")
            notices.append(Notice("Files read without the pattern in the settings, which they miss", source.name))
        picked_by_user = source.named or bool((spelled_out and match) or (any_ending and (match or not pattern)))
        if source.ending in endings or (picked_by_user and (source.named or source.ending not in _MEDIA)):
            fields = fields_of(match) if match else {}
            if source.named and "round" in settings.flags and "pattern" not in settings.flags:
                # A correction may lie anywhere, so a remembered pattern doesn't outrank --round.
                fields.pop("round", None)
            sources.append(replace(source, fields=fields, picked_by_user=picked_by_user))
        else:
            notices.append(Notice(UNKNOWN_FORMAT, place=source.name))
    if not sources:
        wanted = (
            f"matches --pattern {quote(settings.pattern)}" if settings.pattern else "has a known format (see --format)"
        )
        present = listing((source.name for source in found if not _is_link(source)), 5)
        links = [source.name for source in found if _is_link(source)]
        hint = f" Links to folders are followed only if you name them: {listing(links, 3)}." if links else ""
        raise AgreeError(f"No file in {listing(map(str, paths), 3)} {wanted}. The files there are: {present}.{hint}")
    return sources, notices


def _is_link(source: Source) -> bool:
    return bool(source.on_disk and source.on_disk.is_dir())


def check_number(files: int, name: str) -> None:
    if files > limits.FILES:
        raise AgreeError(f"{name} brings the files to more than the limit of {limits.FILES:,}. Name a smaller folder.")


def _expand(path: Path, open_zips: ExitStack, named: bool = True) -> Iterator[Source]:
    try:
        if path.is_dir():
            for file in path.rglob("*"):
                # A linked folder isn't entered, and is listed only to be counted.
                listed = file.is_file() or (file.is_symlink() and file.is_dir())
                if listed and not _is_litter(file.relative_to(path).parts):
                    yield file_source(file)
        elif path.exists() and path.suffix.lower() == ".zip":
            yield from members(file_source(path), open_zips)
        elif path.exists():
            yield file_source(path, named)
        elif named and (matches := glob.glob(str(path), recursive=True)):  # noqa: PTH207 (takes absolute patterns)
            for match in map(Path, matches):
                if not _is_litter([match.name]):
                    yield from _expand(match, open_zips, named=False)
        else:
            raise AgreeError(f"{path} doesn't exist, and as a glob it matches nothing.")
    except OSError as error:
        raise AgreeError(f"{path} can't be read ({error.strerror}).") from error


def _is_litter(parts: Sequence[str]) -> bool:
    """Hidden files, Office's lock files, macOS's resource forks and a campaign's own are nobody's annotations."""
    return any(part.startswith((".", "~$", "agree.db", SETTINGS_FILE)) or part == "__MACOSX" for part in parts)


def _absolute(path: Path) -> PurePosixPath:
    return PurePosixPath(path.parent.resolve().as_posix(), path.name)


def file_source(path: Path, named: bool = False) -> Source:
    name = str(path).encode(errors="backslashreplace").decode()
    return Source(
        name,
        _absolute(path),
        path.stat().st_size if path.exists() else 0,
        lambda: path.open("rb"),
        named,
        on_disk=path,
    )


def members(source: Source, open_zips: ExitStack, unpacked: int = 0) -> Iterator[Source]:
    """Members are read in memory. `zipfile` stops at each one's declared size, so the limit holds.

    `unpacked` counts the bytes of the export that this zip lies in.
    """
    try:
        archive = open_zips.enter_context(zipfile.ZipFile(source.on_disk or io.BytesIO(source.read())))
    except ZIP_FAULTS as error:
        raise AgreeError(f"{source.name} is not a readable zip ({str(error)[:200]}). Pack it again.") from error
    check_unpacked_size(archive, source.name, unpacked)
    for member in archive.infolist():
        inner = PurePosixPath(member.filename.replace("\\", "/").lstrip("/"))
        if member.filename and not member.is_dir() and not _is_litter([part for part in inner.parts if part != ".."]):
            full, opener = source.path.with_suffix("") / inner, partial(archive.open, member)
            yield Source(
                f"{source.name}/{inner}", full, member.file_size, opener, archive=source.archive or source.path
            )


def check_unpacked_size(archive: zipfile.ZipFile, name: str, unpacked: int = 0) -> None:
    size = unpacked + sum(member.file_size for member in archive.infolist())
    if size > limits.UNPACKED_BYTES:
        raise AgreeError(f"{name} unpacks to {size:,} bytes; the limit is {limits.UNPACKED_BYTES:,}. Split it.")
