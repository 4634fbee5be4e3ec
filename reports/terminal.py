"""Blocks as terminal text."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text as RichText

from reports.document import Block, Heading, Table, Text
from reports.plain import printable

_PIPE_WIDTH = 160


def _literal(text: str, style: str = "") -> RichText:
    """Wrap a string so that Rich doesn't read it as markup."""
    return RichText(printable(text), style)


def print_blocks(blocks: Iterable[Block]) -> None:
    """Print the headings, text and tables. The other blocks are only for pages."""
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    for index, block in enumerate(blocks):
        match block:
            case Heading():
                console.print(_literal(f"\n{block.text}" if index else block.text, "bold"), soft_wrap=True)
            case Text():
                console.print(_literal(block.text, "dim" if block.quiet else ""), soft_wrap=not console.is_terminal)
            case Table():
                console.print(_table(block))


def _table(block: Table) -> RichTable:
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, align in zip(block.header, block.align, strict=True):
        table.add_column(_literal(name), justify="right" if align == "r" else "left", overflow="fold")
    for row in block.rows:
        table.add_row(*map(_literal, row))
    return table
