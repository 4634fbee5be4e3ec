"""Results go to standard output; warnings and errors go to standard error."""

import sys
from collections.abc import Iterable

from agree.cli.progress_line import waiting
from reports.document import Block, Text
from reports.plain import printable


def print_error(message: str) -> None:
    waiting.stop()
    print(printable(message), file=sys.stderr)


def print_warnings(warnings: Iterable[str]) -> None:
    waiting.stop()
    for warning in warnings:
        print_error(f"Warning: {warning}")


def show(blocks: Iterable[Block] | str) -> None:
    from reports.terminal import print_blocks

    waiting.stop()
    print_blocks([Text(blocks)] if isinstance(blocks, str) else blocks)
