"""Numbers as they are printed."""

from collections.abc import Sequence

from agree.core.estimates import SIGNIFICANCE, Difference, Estimate, Row, Window
from agree.core.text import named
from reports.document import Table

DASH = "–"
# Only a distance gets this large.
_LARGE = 10


def number(value: float | None, digits: int = 2, signed: bool = False) -> str:
    if value is None:
        return DASH
    rounded = round(value, digits) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''}.{digits}f}".replace("-", "−")


def _digits(row: Row) -> int:
    """A third digit where two would pass for perfection, or seem to contradict a subtraction."""
    if row.value is None:
        return 2
    if abs(row.value) >= _LARGE:
        return 1
    if isinstance(row, Difference):
        first, second = (round(side.value or 0, 2) for side in row.sides)
        return 2 if round(second - first, 2) == round(row.value, 2) else 3
    return 3 if 0.995 <= row.value < 1 else 2


def value(row: Row) -> str:
    return "undefined" if row.value is None else number(row.value, _digits(row), signed=row.kind == "test")


def sides(row: Difference) -> list[str]:
    """The two values of which a test row is the difference."""
    return [number(side.value) for side in row.sides]


def interval(row: Row, digits: int | None = None) -> str:
    if row.low is None:
        return DASH
    digits = digits or (min(_digits(row), 2) if row.kind == "test" else _digits(row))
    if row.kind != "test":
        return f"{number(row.low, digits)} to {number(row.high, digits)}"
    # It matters on which side of zero a change's bound lies.
    bounds = ((own, 3 if own and round(own, 3) and not round(own, digits) else digits) for own in (row.low, row.high))
    return " to ".join(number(own, places, signed=True) for own, places in bounds)


def with_interval(row: Row) -> str:
    """`0.71 (0.62 to 0.79)`."""
    return value(row) if row.low is None else f"{value(row)} ({interval(row)})"


def against_target(row: Estimate, *bars: float) -> str:
    """The same for a verdict, whose bounds must not round onto or across the target, or any further bar."""
    if row.low is None or row.high is None:
        return value(row)
    bars += () if row.target is None else (row.target,)
    gaps = [(bound, bar) for bound in (row.low, row.high) for bar in bars if bound != bar]
    digits = _digits(row)
    while digits < 4 and any((round(bound, digits) - bar) * (bound - bar) <= 0 for bound, bar in gaps):
        digits += 1
    return f"{value(row)} (95% interval {interval(row, digits)})"


def percent(share: float | None) -> str:
    if share is None:
        return DASH
    return f"{share:.1%}" if 0.995 <= share < 1 or 0 < share < 0.005 else f"{share:.0%}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return DASH
    return f"{seconds:.{seconds < 10:d}f} s" if seconds < 100 else f"{seconds / 60:,.1f} min"


def p_value(p: float | None) -> str:
    if p is None:
        return DASH
    if p < SIGNIFICANCE <= round(p, 3):
        return f"< {SIGNIFICANCE}"
    return "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_phrase(p: float | None) -> str:
    shown = p_value(p)
    return f"p\xa0{shown}" if shown.startswith("<") else f"p\xa0=\xa0{shown}"


def rounded_up(amount: int) -> int:
    """To two significant digits: an estimate of how much is needed is no finer."""
    step = int(10 ** max(len(str(amount)) - 2, 0))
    return -(-amount // step) * step


def window(used: Window | None) -> str:
    """`3 tokens`, or `2 to 4 tokens` where it differs by document or pair."""
    if used is None:
        return DASH
    sizes = " to ".join(f"{size:,}" for size in dict.fromkeys((used.shortest, used.longest)))
    unit = used.unit if sizes == "1" else f"{used.unit}s"
    step = "" if used.step is None else f" of {used.step * 1000:g} ms"
    return f"{sizes} {unit}{step}"


def without_empty_columns(table: Table) -> Table:
    kept = [index for index in range(len(table.header)) if any(row[index] != DASH for row in table.rows)]
    rows = [[row[index] for index in kept] for row in table.rows]
    return Table([table.header[index] for index in kept], rows, "".join(table.align[index] for index in kept))


def round_name(name: str | None) -> str:
    """`round 3`, but `week 3` and `round “pilot”`."""
    name = name or ""
    if name.lower().startswith(("round", "week")):
        return name
    return f"round {name}" if name[:1].isdigit() else f"round {named(name)}"


def round_span(rounds: Sequence[str]) -> str:
    """`round 1 to round 3`."""
    return " to ".join(map(round_name, dict.fromkeys([*rounds[:1], *rounds[-1:]])))
