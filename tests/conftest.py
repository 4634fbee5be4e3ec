import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from agree.cli import main


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("AGREE_DATABASE_URL", raising=False)


@pytest.fixture
def write():
    def write_file(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write_file


@pytest.fixture
def run(monkeypatch, capsys):
    """Run `agree` with these arguments, in this process."""

    def run_command(arguments):
        monkeypatch.setattr(sys, "argv", ["agree", *shlex.split(arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = capsys.readouterr()
        return SimpleNamespace(status=stopped.value.code, out=printed.out, err=printed.err)

    return run_command
