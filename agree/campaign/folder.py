"""Where a campaign's settings and database are."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import URL

from agree.errors import AgreeError
from agree.settings import SETTINGS_FILE, Settings, load
from db.engine import describe, parse_url, sqlite_path, sqlite_url
from db.errors import StorageError
from db.store import Store, open_store
from db.upgrade import holds_campaign

DATABASE_FILE = "agree.db"


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except StorageError as error:
        raise AgreeError(str(error)) from error


@dataclass(frozen=True)
class Folder:
    path: Path
    other_settings: Path | None = None
    # Whether to use the folder's own SQLite file whatever the environment or the settings say.
    local: bool = False

    @property
    def settings_file(self) -> Path:
        return self.path / SETTINGS_FILE

    def own_settings(self) -> Settings:
        return load({}, self.settings_file if self.settings_file.exists() else None)

    def settings(self, flags: Mapping[str, object]) -> Settings:
        return load(flags, self.other_settings or (self.settings_file if self.settings_file.exists() else None))

    @property
    def url(self) -> URL:
        default = sqlite_url(self.path / DATABASE_FILE)
        if self.local:
            return default
        with _as_refusal():
            if written := os.environ.get("AGREE_DATABASE_URL"):
                return parse_url(written)
            written = self.settings({}).database_url or self.own_settings().database_url
            url = parse_url(written) if written else default
        path = sqlite_path(url)
        return sqlite_url(self.path / path) if written and path else url

    def exists(self) -> bool:
        with _as_refusal():
            return holds_campaign(self.url)

    @contextmanager
    def open(self, writes: bool = False, create: bool = False) -> Iterator[Store]:
        if create:
            try:
                self.path.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise AgreeError(f"The folder {self.path} can't be made ({error.strerror}).") from error
        elif not self.exists():
            raise AgreeError(
                f"There is no campaign in {describe(self.url)}. Name the files to read, start a campaign with "
                "`agree import FILES`, or point to one with `agree -C DIR`."
            )
        with _as_refusal(), open_store(self.url, writes) as store:
            yield store
