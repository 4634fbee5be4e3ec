"""From IOB1, IOB2, BIOES or BILOU tags to spans."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agree.core.errors import AgreeError
from agree.core.notices import locate
from agree.core.text import quote
from agree.formats.tools.annotations import Span, ToolAnnotations

_TAG = re.compile(r"O|[BIESLU](?:[-_].+)?", re.IGNORECASE)
# A Cyrillic or Greek O, typed on the wrong keyboard.
_OTHER_OS = ("\u041e", "\u043e", "\u039f")


class Token(NamedTuple):
    line: int
    cells: Sequence[str]
    starts_sentence: bool


def is_tag(cell: str) -> bool:
    return cell in _OTHER_OS or bool(_TAG.fullmatch(cell))


def tagged_spans(tokens: Sequence[Token], column: int, name: str, collector: ToolAnnotations) -> list[Span]:
    """A tag that continues nothing starts a span, as in IOB1 and in seqeval's default mode."""
    found: list[tuple[int, int, str, int]] = []
    orphans, is_open = [], False
    for position, token in enumerate(tokens):
        tag = token.cells[column] if column < len(token.cells) else ""
        if not is_tag(tag):
            raise AgreeError(
                f"{locate(name, token.line)}: {quote(tag) if tag else 'an empty cell'} is no tag. Write O, or B, I, E, "
                "S, L or U with a hyphen and the label, such as B-PER."
            )
        if tag in _OTHER_OS:
            collector.note("Tags typed as a Cyrillic or Greek O, and read as O", name, token.line)
        prefix, label = "O" if tag in _OTHER_OS else tag[0].upper(), tag[2:].strip()
        if prefix in "IEL" and is_open and found[-1][2] == label and not token.starts_sentence:
            found[-1] = (found[-1][0], position + 1, *found[-1][2:])
        elif prefix != "O":
            found.append((position, position + 1, label, token.line))
            orphans += [token.line] * (prefix in "IEL")
        is_open = prefix in "BI"
    # In IOB1 nearly every span starts so.
    for line in orphans if 2 * len(orphans) <= len(found) else ():
        collector.note("Tags that continue no span, and start one", name, line)
    return [Span(((start, end),), label, line=line) for start, end, label, line in found]
