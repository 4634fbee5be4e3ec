"""The two kinds of database behind one face. On PostgreSQL, each campaign of a test gets a schema of its own."""

import secrets
from pathlib import Path

from db.engine import transaction
from db.schema import metadata
from db.store import open_store
from db.urls import parse_url, sqlite_url


class Sqlite:
    kind = "sqlite"

    def url_of(self, file):
        return sqlite_url(file)

    def url(self, folder="."):
        return self.url_of(Path(folder, "agree.db"))

    def address(self, folder="."):
        """As a user would write it."""
        return self.url(folder).render_as_string(hide_password=False).replace("+psycopg", "")

    def sql(self, statement, folder="."):
        with transaction(self.url(folder), writes=True, foreign_keys=False) as connection:
            result = connection.exec_driver_sql(statement)
            return [tuple(row) for row in result] if result.returns_rows else None

    def dump(self, folder="."):
        """Every row, for telling whether anything changed."""
        with open_store(self.url(folder)) as store:
            return {name: store.table(name).rows() for name in metadata.tables}


class Postgres(Sqlite):
    kind = "postgresql"

    def __init__(self, server):
        self.server, self.schemas = parse_url(server), {}

    def url_of(self, file):
        if file.absolute() not in self.schemas:
            self.schemas[file.absolute()] = name = f"test_{secrets.token_hex(8)}"
            self._on_server(f"CREATE SCHEMA {name}")
        return self.server.update_query_dict({"options": f"-csearch_path={self.schemas[file.absolute()]}"})

    def close(self):
        for name in self.schemas.values():
            self._on_server(f"DROP SCHEMA {name} CASCADE")

    def _on_server(self, statement):
        with transaction(self.server, writes=True) as connection:
            connection.exec_driver_sql(statement)
