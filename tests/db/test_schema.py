import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

import agree
from db import upgrade
from db.engine import transaction
from db.errors import StorageError
from db.schema import exists_in, metadata
from db.store import open_store
from tests.helpers import long_frame, values

ROOT = Path(__file__).parents[2]
WEEK = long_frame({"ann": "xyxy", "ben": "xyyy"})
LATER = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "later", "{head}"

def upgrade():
    recreate = "always" if op.get_context().dialect.name == "sqlite" else "never"
    with op.batch_alter_table("submissions", recreate=recreate) as table:
        table.add_column(sa.Column("remark", sa.Text))
    {then}
"""


def sql(statement, file="agree.db"):
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def structure(url):
    with transaction(url, writes=False) as connection:
        inspector = inspect(connection)
        kinds = ("columns", "foreign_keys", "indexes", "unique_constraints", "check_constraints")
        return {
            table: [inspector.get_pk_constraint(table)]
            + [sorted(map(repr, getattr(inspector, f"get_{kind}")(table))) for kind in kinds]
            for table in inspector.get_table_names()
        }


@pytest.mark.filterwarnings("ignore:autogenerate skipping metadata-specified expression-based index")
def test_the_migrations_build_what_the_models_describe_and_a_new_campaign_gets(database, monkeypatch):
    agree.Campaign("new").init()
    monkeypatch.setenv("AGREE_DATABASE_URL", database.address())
    config = Config(ROOT / "alembic.ini")
    for step, revision in ((command.upgrade, "head"), (command.downgrade, "base"), (command.upgrade, "head")):
        step(config, revision)
    assert structure(database.url()) == structure(database.url("new"))
    with transaction(database.url(), writes=False) as connection:
        options = {"compare_server_default": True, "include_object": lambda part, *_: exists_in(database.kind, part)}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == upgrade.HEAD == ScriptDirectory(upgrade.MIGRATIONS).get_current_head()


def test_foreign_keys_are_enforced(database):
    with pytest.raises(StorageError, match=r"(?i)FOREIGN KEY"), open_store(database.url(), writes=True) as store:
        store.add("items", pl.DataFrame({"document_id": 99, "name": "orphan"}))


def test_a_name_is_stored_once(database):
    with pytest.raises(StorageError, match=r"(?i)UNIQUE"), open_store(database.url(), writes=True) as store:
        store.add("documents", pl.DataFrame({"name": ["same", "same"]}))


def test_an_old_schema_is_upgraded_on_opening(database, monkeypatch):
    monkeypatch.setenv("AGREE_DATABASE_URL", database.address())
    command.upgrade(Config(ROOT / "alembic.ini"), "0001")
    monkeypatch.delenv("AGREE_DATABASE_URL")
    agree.Campaign().import_files(WEEK)
    assert values(agree.Campaign()) == values(WEEK)


def add_migration(monkeypatch, then=""):
    shutil.copytree(upgrade.MIGRATIONS, "migrations")
    Path("migrations/versions/later.py").write_text(LATER.format(head=upgrade.HEAD, then=then))
    monkeypatch.setattr(upgrade, "MIGRATIONS", Path("migrations").resolve())
    monkeypatch.setattr(upgrade, "HEAD", "later")


def test_an_older_database_is_backed_up_and_upgraded_whole(monkeypatch):
    agree.Campaign().import_files(WEEK)
    old = upgrade.HEAD
    add_migration(monkeypatch)
    assert values(agree.Campaign()) == values(WEEK)
    assert sql("SELECT version_num FROM alembic_version") == [("later",)]
    assert sql("SELECT version_num FROM alembic_version", f"agree.db.{old}.backup") == [(old,)]


def test_a_failed_upgrade_changes_nothing(database, monkeypatch):
    agree.Campaign().import_files(WEEK)
    before = structure(database.url())
    add_migration(monkeypatch, then="op.execute('SELECT * FROM nowhere')")
    with pytest.raises(agree.AgreeError, match="nowhere"):
        agree.Campaign().status()
    assert structure(database.url()) == before


def test_a_newer_database_is_refused_by_name(database):
    agree.Campaign().init()
    database.sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(agree.AgreeError, match="has schema 9999"):
        agree.Campaign().status()
