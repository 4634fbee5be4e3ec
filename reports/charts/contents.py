"""Which heading a link leads to, and which ones the contents list. Headings go by their index among the blocks."""

from collections.abc import Sequence

from reports.document import Block, Heading

_MOST_ENTRIES = 60


def headings_by_key(blocks: Sequence[Block]) -> dict[str | None, int]:
    """Of headings that share a key, the first."""
    return {own.key: index for index, own in reversed(list(enumerate(blocks))) if isinstance(own, Heading) and own.key}


def headings_after(blocks: Sequence[Block], start: int) -> list[tuple[int, Heading]]:
    """Of very many, only the top level."""
    found = [(index, own) for index, own in enumerate(blocks) if index > start and isinstance(own, Heading)]
    top = min((own.level for _, own in found), default=1)
    return found if len(found) <= _MOST_ENTRIES else [(index, own) for index, own in found if own.level == top]
