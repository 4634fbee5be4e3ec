"""Connections whose transactions cover everything, schema changes included."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from db.errors import StorageError

_LOCK_SECONDS = 30


def sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


def parse_url(text: str) -> URL:
    try:
        return make_url(text)
    except (ArgumentError, ValueError):
        # The text may hold a password, so it isn't quoted.
        raise StorageError("The database URL is not valid. It looks like sqlite:///agree.db.") from None


def sqlite_path(url: URL) -> Path | None:
    return Path(url.database) if url.get_backend_name() == "sqlite" and url.database else None


def describe(url: URL) -> str:
    return str(sqlite_path(url) or url.set(query={}).render_as_string(hide_password=True))


def make_engine(url: URL, foreign_keys: bool = True) -> Engine:
    is_sqlite = url.get_backend_name() == "sqlite"
    try:
        engine = create_engine(url, poolclass=NullPool, connect_args={"timeout": _LOCK_SECONDS} if is_sqlite else {})
    except (ArgumentError, ImportError) as error:
        raise StorageError(f"{describe(url)} needs a database driver that isn't installed ({error}).") from error
    if is_sqlite:

        @event.listens_for(engine, "connect")
        def configure(driver: Any, _: object) -> None:
            # Left to itself, the driver begins no transaction for reads or schema changes.
            driver.isolation_level = None
            driver.execute(f"PRAGMA foreign_keys = {'ON' if foreign_keys else 'OFF'}")

        @event.listens_for(engine, "begin")
        def begin(connection: Connection) -> None:
            connection.exec_driver_sql(
                "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
            )

    return engine


@contextmanager
def transaction(url: URL, writes: bool, foreign_keys: bool = True) -> Iterator[Connection]:
    """A writer takes its lock first, so that what it reads stays true until it commits."""
    try:
        with make_engine(url, foreign_keys).execution_options(writes=writes).begin() as connection:
            yield connection
    except DBAPIError as error:
        cause = str(error.orig).strip().partition("\n")[0]
        advice = "Another command is using it; try again." if "locked" in cause else "Nothing was changed."
        raise StorageError(f"The database {describe(url)} can't be used ({cause}). {advice}") from error
