"""Cut what is too large for a page into parts."""

import math
from collections.abc import Sequence


def even_parts(count: int, max_length: int) -> list[range]:
    """Cut `range(count)` into the fewest parts no longer than `max_length`, all of nearly the same length."""
    parts = math.ceil(count / max_length)
    return [range(count * index // parts, count * (index + 1) // parts) for index in range(parts)]


def parts_that_fit(sizes: Sequence[float], room: float) -> list[range]:
    """Cut the indexes of `sizes` into parts, each with as many as fit into `room`, and at least one."""
    parts, start, used = [], 0, 0.0
    for index, size in enumerate(sizes):
        if index > start and used + size > room + 1e-6:
            parts.append(range(start, index))
            start, used = index, 0.0
        used += size
    return [*parts, range(start, len(sizes))]
