"""Bring a database to the current schema."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, Connection, inspect, text

from db.engine import describe, sqlite_path, transaction
from db.errors import StorageError

# The newest migration. Knowing it spares every command the half second that importing Alembic takes.
HEAD = "0005"
MIGRATIONS = Path(__file__).with_name("migrations")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def holds_campaign(url: URL) -> bool:
    path = sqlite_path(url)
    if path and not path.exists():
        return False
    with transaction(url, writes=False) as connection:
        return _revision(connection) is not None


def upgrade(url: URL) -> None:
    """Create the schema, or upgrade it after copying an SQLite file. A newer schema is refused."""
    with transaction(url, writes=False) as connection:
        if _revision(connection) == HEAD:
            return
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    # SQLite alters a table by copying and dropping it, which would cascade if keys were enforced.
    with transaction(url, writes=True, foreign_keys=False) as connection:
        found = _revision(connection)
        if found is not None and found not in known:
            raise StorageError(
                f"The database {describe(url)} has schema {found}, from a newer release of agree; "
                f"this one knows up to {HEAD}. Upgrade agree to open it."
            )
        if found not in (None, HEAD) and (path := sqlite_path(url)):
            _back_up(path, path.with_name(f"{path.name}.{found}.backup"))
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def _back_up(path: Path, copy: Path) -> None:
    try:
        with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
    except sqlite3.Error as error:
        raise StorageError(f"{path} needs an upgrade, but its backup {copy} can't be written ({error}).") from error
