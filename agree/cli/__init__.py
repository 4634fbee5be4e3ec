"""The command line: parse, call the API, print. Data libraries load only when a command runs."""

import atexit
import gc
import io
import os
import sys

import typer

from agree import AgreeError
from agree.cli import analysis_commands, campaign_commands
from agree.cli.app import BEHAVIOUR, app
from agree.cli.printing import print_error
from agree.cli.progress_line import waiting

__all__ = ["analysis_commands", "campaign_commands", "evald_main", "main"]


def main() -> None:
    _run(app, "agree")


def evald_main() -> None:
    """Run `agree evald` as a program of its own."""
    alone = typer.Typer(**BEHAVIOUR)
    alone.command()(analysis_commands.evald)
    _run(alone, "evald")


def _spare_the_processor() -> None:
    """Turn down garbage collection and BLAS threads. A command makes few cycles, and multiplies small matrices."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)


def _run(program: typer.Typer, name: str) -> None:
    _spare_the_processor()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Redirected output on Windows is otherwise in a code page with no κ.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    waiting.start()
    try:
        program(prog_name=name)
    except AgreeError as error:
        print_error(f"Error: {error}")
        sys.exit(2)
    finally:
        waiting.stop()
