"""Find the headings for links and for the table of contents. A heading is identified by its index among the blocks."""

from collections.abc import Sequence

from reports.document import Block, Heading

_MOST_ENTRIES = 60


def headings_by_key(blocks: Sequence[Block]) -> dict[str | None, int]:
    """Return the index of the first heading with each key."""
    last_first = reversed(list(enumerate(blocks)))
    return {block.key: index for index, block in last_first if isinstance(block, Heading) and block.key}


def headings_after(blocks: Sequence[Block], start: int) -> list[tuple[int, Heading]]:
    """Return the headings after a block, with their indexes. If they are very many, only the top level is listed."""
    headings = [(index, block) for index, block in enumerate(blocks) if index > start and isinstance(block, Heading)]
    if len(headings) <= _MOST_ENTRIES:
        return headings
    top = min(heading.level for _, heading in headings)
    return [(index, heading) for index, heading in headings if heading.level == top]
