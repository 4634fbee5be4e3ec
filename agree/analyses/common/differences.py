"""What the comparisons of coders and of rounds share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agree.analyses.common.estimates import TOO_FEW, with_extra
from agree.core.results import Result
from agree.core.settings import Settings
from agree.core.text import counted, quote
from agree.stats.corrections import holm
from agree.stats.randomization import SIGNIFICANCE, Design, Outcome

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


def tested(row: Result, outcome: Outcome, ways: int | None, settings: Settings) -> Result:
    """`ways` is how many reassignments the design allows, where they are few."""
    row = with_extra(row, p=outcome.p, test=outcome.method, reassignments=outcome.reassignments)
    tails = 2 if settings.alternative == "two-sided" else 1
    if ways and min(outcome.p, tails / ways) >= SIGNIFICANCE:
        note = f"with only {counted(row.n, row.unit)} to reassign, no difference can reach p < {SIGNIFICANCE}"
        return with_extra(replace(row, verdict=TOO_FEW), note=note)
    return row


def too_few_to_tell(rows: Sequence[Result]) -> str | None:
    return next((row.extra["note"] for row in rows if row.verdict == TOO_FEW and row.extra["p"] is not None), None)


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
            row = replace(rows[index], verdict=direction if p < SIGNIFICANCE else rows[index].verdict or UNCLEAR)
            rows[index] = with_extra(row, p_adjusted=p)
    return rows
