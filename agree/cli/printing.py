"""Print, after clearing the progress line. Results go to standard output, and warnings and errors to standard error."""

import sys
from typing import Any

import agree
from agree.cli.progress_line import indicator


def show(returned: Any, **options: Any) -> None:
    """Print what a call returned. The arguments are those of `agree.show`."""
    indicator.stop()
    agree.show(returned, **options)


def print_sentence(sentence: str) -> None:
    from reports.document import Text
    from reports.terminal import print_blocks

    indicator.stop()
    print_blocks([Text(sentence)])


def print_error(message: str) -> None:
    from reports.plain import printable

    indicator.stop()
    print(printable(message), file=sys.stderr)
