import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import agree
from db import upgrade
from db.engine import sqlite_url, transaction
from db.errors import StorageError
from db.schema import metadata
from db.store import open_store
from tests.helpers import long_frame, values

ROOT = Path(__file__).parents[2]
URL = sqlite_url(Path("agree.db"))
WEEK = long_frame({"ann": "xyxy", "ben": "xyyy"})
LATER = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "later", "{head}"

def upgrade():
    with op.batch_alter_table("submissions", recreate="always") as table:
        table.add_column(sa.Column("remark", sa.Text))
    {then}
"""


def sql(statement, file="agree.db"):
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def test_alembic_upgrade_head_builds_what_the_models_describe():
    command = [sys.executable, "-m", "alembic", "-c", str(ROOT / "alembic.ini"), "upgrade", "head"]
    subprocess.run(command, check=True)
    with transaction(URL, writes=False) as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == upgrade.HEAD == ScriptDirectory(upgrade.MIGRATIONS).get_current_head()
    assert agree.Campaign().import_files(WEEK).stored == 8


def test_foreign_keys_are_enforced():
    with pytest.raises(StorageError, match="FOREIGN KEY"), open_store(URL, writes=True) as store:
        store.add_row("items", document_id=99, name="orphan")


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


def test_a_failed_upgrade_changes_nothing(monkeypatch):
    agree.Campaign().import_files(WEEK)
    before = sql("SELECT sql FROM sqlite_master")
    add_migration(monkeypatch, then="op.execute('SELECT * FROM nowhere')")
    with pytest.raises(agree.AgreeError, match="nowhere"):
        agree.Campaign().status()
    assert sql("SELECT sql FROM sqlite_master") == before


def test_a_newer_database_is_refused_by_name():
    agree.Campaign().init()
    sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(agree.AgreeError, match=r"agree\.db has schema 9999"):
        agree.Campaign().status()


def test_a_damaged_database_gives_a_message(write):
    write("agree.db", "this is not a database" * 100)
    with pytest.raises(agree.AgreeError, match=r"agree\.db can't be used"):
        agree.score(agree.Campaign())
