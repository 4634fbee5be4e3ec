"""Print, after clearing the progress line. Results go to standard output, and warnings and errors to standard error."""

import sys
from typing import Any

import agree
from agree.cli.progress_line import waiting


def show(returned: Any, **how: Any) -> None:
    """Print what a call returned. The arguments are those of `agree.show`."""
    waiting.stop()
    agree.show(returned, **how)


def print_sentence(sentence: str) -> None:
    from reports.document import Text
    from reports.terminal import print_blocks

    waiting.stop()
    print_blocks([Text(sentence)])


def print_error(message: str) -> None:
    from reports.plain import printable

    waiting.stop()
    print(printable(message), file=sys.stderr)
