"""Parse and describe database URLs. No message quotes the URL as it was given, since it may hold a password."""

import re
from contextlib import suppress
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from db.errors import StorageError

# Signs of a password that has slipped into another part of the URL.
_STRAY_AT_SIGN = re.compile(r"@.*@|\?.*@", re.DOTALL)
_SEPARATORS = re.compile(r"[@:;=&]")


def sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


def parse_url(text: str) -> URL:
    with suppress(ArgumentError, ValueError):
        url = make_url(text.strip())
        if url.get_backend_name() == "sqlite" and url.database and not (url.host or url.username):
            return sqlite_url(Path(url.database))
        if url.get_backend_name() in ("postgres", "postgresql") and not _is_ambiguous(text, url):
            return url.set(drivername="postgresql+psycopg")
    raise StorageError(
        "The database URL is not valid. It looks like sqlite:///agree.db or postgresql://USER:PASSWORD@HOST/NAME. "
        "In a password, write @ as %40, ? as %3F, & as %26 and % as %25."
    )


def _is_ambiguous(text: str, url: URL) -> bool:
    """Return whether part of a password may have been read as the host or the database's name."""
    host = re.sub(r"^[0-9a-fA-F:.]+$", "", url.host or "")
    return bool(_STRAY_AT_SIGN.search(text) or _SEPARATORS.search(host + (url.database or "")))


def sqlite_path(url: URL) -> Path | None:
    return Path(url.database) if url.get_backend_name() == "sqlite" and url.database else None


def describe(url: URL) -> str:
    """Name a database for a message, without the user and the password."""
    return str(sqlite_path(url) or URL.create("postgresql", host=url.host, port=url.port, database=url.database))
