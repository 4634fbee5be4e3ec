"""What the comparisons of coders and of rounds share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agree.analyses.estimates import with_extra
from agree.results import Result
from agree.settings import Settings
from agree.stats.corrections import holm
from agree.stats.randomization import SIGNIFICANCE, Design, Outcome
from agree.text import quote

HIGHER, LOWER, UNCLEAR = "higher", "lower", "no clear difference"


def design_of(settings: Settings) -> Design:
    return Design(settings.permutations, settings.alternative, settings.seed)


def difference_row(blank: Result, between: Sequence[str], first: Result, second: Result) -> Result:
    """Second minus first, not yet tested, with each side's own figures."""
    sides = [
        {"name": name, **{key: side[key] for key in ("value", "low", "high", "items")}}
        for name, side in zip(between, (first, second), strict=True)
    ]
    row = replace(blank, kind="test", measure=first.measure, label=first.label)
    row = with_extra(row, between=list(between), p=None, p_adjusted=None, sides=sides)
    if first.value is not None and second.value is not None:
        return replace(row, value=second.value - first.value)
    name, side = (between[0], first) if first.value is None else (between[1], second)
    return replace(row, undefined=f"for {quote(name)}, {side.undefined}")


def tested(row: Result, outcome: Outcome) -> Result:
    return with_extra(row, p=outcome.p, test=outcome.method, reassignments=outcome.reassignments)


def corrected(rows: Sequence[Result]) -> list[Result]:
    """Holm within each measure: overall rows across questions, and per-label rows across all labels."""
    families: dict[tuple[Any, ...], list[int]] = {}
    for index, row in enumerate(rows):
        if row.extra["p"] is not None:
            families.setdefault((row.measure, row.label is None), []).append(index)
    rows = list(rows)
    for members in families.values():
        for index, p in zip(members, holm([rows[index].extra["p"] for index in members]), strict=True):
            direction = HIGHER if (rows[index].value or 0) > 0 else LOWER
            row = replace(rows[index], verdict=direction if p < SIGNIFICANCE else UNCLEAR)
            rows[index] = with_extra(row, p_adjusted=p)
    return rows
