"""The command line: parse, call the API, print. Data libraries load only when a command runs."""

import io
import sys

from agree.cli import analysing, keeping
from agree.cli.app import app
from agree.cli.printing import print_error
from agree.errors import AgreeError

__all__ = ["analysing", "keeping", "main"]


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Redirected output on Windows is otherwise in a code page with no κ.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="agree")
    except AgreeError as error:
        print_error(f"Error: {error}")
        sys.exit(2)
