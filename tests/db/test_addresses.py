"""Database URLs, and the passwords in them."""

import socket
import sys
import traceback
from pathlib import Path

import pytest
from pypdf import PdfReader

import agree
from db import engine
from tests.helpers import csv_text, long_frame, values

WEEK = {"ann": "xyxy", "ben": "xyyy"}


@pytest.fixture
def closed_port():
    """The test's own port, on which nothing listens."""
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        yield unused_socket


def refusal():
    """The message, and everything that hangs on the exception, shown or not."""
    with pytest.raises(agree.AgreeError) as caught:
        agree.Campaign().import_files(long_frame(WEEK))
    error, said = caught.value, "".join(traceback.format_exception(caught.value))
    while error := error.__cause__ or error.__context__:
        said += repr(error)
    return str(caught.value), said


def test_the_environment_overrides_the_folder(monkeypatch):
    monkeypatch.setenv("AGREE_DATABASE_URL", "sqlite:///elsewhere.db")
    agree.Campaign().import_files(long_frame(WEEK))
    assert (Path("elsewhere.db").exists(), Path("agree.db").exists()) == (True, False)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:s3cret@{server}/x",
        "postgres://me:%73%33cret%40s3cret@{server}/x",
        "postgresql://{server}/x?password=s3cret",
        "postgresql://{server}/x?password=a&s3cret=b",
        "postgresql://{server}/x?password=a@s3cret",
        "postgresql://{server}/x&password=s3cret",
        "postgresql://{server}/x?connect_timeout=s3cret",
        "postgresql://me:a@s3cret@{server}/x",
        "postgresql://me:a@s3cret/s3cret@{server}/x",
        "postgresql://me;s3cret@{server}/x",
        "postgresql://me:s3cret/x",
        "postgresql:///me:s3cret@{server}/x",
        "postgresql:/me:s3cret@{server}/x",
        "mysql://me:s3cret@{server}/x",
        "sqlite://me:s3cret@{server}/x",
        "password=s3cret",
    ],
)
def test_no_refusal_holds_the_password(url, closed_port, monkeypatch):
    monkeypatch.setenv("AGREE_DATABASE_URL", url.format(server=f"127.0.0.1:{closed_port.getsockname()[1]}"))
    message, said = refusal()
    assert "URL" in message or "driver" in message
    assert "cret" not in said


@pytest.mark.parametrize(
    "line", ["database_url = {}", 'database_url = "{}', 'database_ulr = "{}"', "{}", 'database_url = ["{}"]']
)
def test_a_malformed_settings_file_gives_no_password_away(line, write):
    write("agree.toml", line.format("postgresql:/me:s3cret@nowhere"))
    message, said = refusal()
    assert "agree.toml" in message
    assert "cret" not in said


def test_without_the_driver_the_extra_is_named(closed_port, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.setenv("AGREE_DATABASE_URL", f"postgres://127.0.0.1:{closed_port.getsockname()[1]}/driverless")
    assert 'pip install ".[postgres]"' in refusal()[0]


def test_a_server_that_never_answers_is_given_up_on(closed_port, monkeypatch):
    pytest.importorskip("psycopg")
    closed_port.listen()
    monkeypatch.setattr(engine, "CONNECT_SECONDS", 2)
    monkeypatch.setenv("AGREE_DATABASE_URL", f"postgres://127.0.0.1:{closed_port.getsockname()[1]}/silent")
    assert "/silent can't be reached: the server doesn't answer" in refusal()[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"password": "s3cret"}, "user name or password"), ({"database": "absent"}, "no such database")],
)
def test_the_servers_refusal_is_explained(postgres, monkeypatch, change, cause):
    url = postgres.server.set(**change)
    monkeypatch.setenv("AGREE_DATABASE_URL", url.render_as_string(hide_password=False))
    message, said = refusal()
    assert cause in message
    assert url.password not in said


def test_a_working_password_reaches_no_output_and_no_table(postgres, write, run):
    url = postgres.address().replace("postgresql:", "postgres:")
    write("agree.toml", settings := f'# Was {url}\ndatabase_url = "{url}"\n')
    Path("agree.toml").chmod(0o600)
    write("week.csv", csv_text(WEEK))
    commands = ("import week.csv --missing ? --json", "status --json", "score --json", "export", "report -o out.pdf")
    done = [run(command) for command in commands]
    assert [command.status for command in done] == [0] * len(commands)
    assert values(agree.Campaign()) == values("week.csv")
    pages = "".join(page.extract_text() for page in PdfReader("out.pdf").pages).replace("\n", "")
    assert postgres.server.password not in f"{done} {pages} {postgres.dump()}"
    assert Path("agree.toml").stat().st_mode & 0o777 == 0o600
    assert run("undo").status == 0
    assert (Path("agree.toml").read_text(), Path("agree.db").exists()) == (settings, False)
