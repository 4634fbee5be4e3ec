"""Agreement within and between teams, round by round."""

from collections.abc import Sequence

from agree.analyses.coders.teams import BETWEEN, WITHIN, TeamAgreement, TeamChange, TeamEstimate
from agree.analyses.common.differences import HIGHER, LOWER, UNCLEAR
from agree.core import figures
from agree.core.figures import DASH, round_name
from agree.core.text import capitalised
from reports.document import Block, Heading, Table, Text

_NOTABLE = 0.05
_MOVES: dict[str | None, str] = {HIGHER: "rose", LOWER: "fell", UNCLEAR: "went, with no clear change,"}


def _moved(row: TeamChange, with_test: bool) -> str:
    if row.value is None:
        return f"{row.teams} teams it can't be compared"
    test = f" ({figures.p_phrase(row.p_adjusted)})" if with_test and row.verdict in _MOVES else ""
    return (
        f"{row.teams} teams it {_MOVES.get(row.verdict, 'went, untested,')} from "
        f"{' to '.join(figures.sides(row))}{test}"
    )


def _changes(agreement: TeamAgreement, with_tests: bool) -> str | None:
    rows, tests = agreement.estimates, agreement.changes
    if not tests:
        return None
    first, last = map(round_name, tests[0].between)
    return (
        f"{capitalised(rows[-1].title)} from {first} to {last}: "
        f"{'; '.join(_moved(row, with_tests) for row in tests)}.{_peak(rows)}"
    )


def _peak(rows: Sequence[TeamEstimate]) -> str:
    """A rise that the last round hides."""
    within = [row for row in rows if row.teams == WITHIN and row.value is not None]
    best = max(within, key=lambda row: row.value or 0, default=None)
    if best is None or (best.value or 0) - _NOTABLE <= max(own.value or 0 for own in (within[0], within[-1])):
        return ""
    return f" In between, within teams it climbed to {figures.value(best)} in {round_name(best.round)}."


def parting(agreement: TeamAgreement) -> str | None:
    """For page one, when the teams end clearly apart. If the gap has opened, it says how."""
    levels = {row.teams: row for row in agreement.estimates}
    within, between = levels.get(WITHIN), levels.get(BETWEEN)
    if not (within and between) or within.low is None or between.high is None or within.low <= between.high:
        return None
    moves = {row.teams: row.verdict for row in agreement.changes}
    closing = moves.get(WITHIN) == LOWER or moves.get(BETWEEN) == HIGHER
    if not closing and (moves.get(WITHIN) == HIGHER or moves.get(BETWEEN) == LOWER):
        return _changes(agreement, False)
    return (
        f"In {round_name(within.round)}, {within.title} is {figures.with_interval(within)} within teams, and "
        f"only {figures.with_interval(between)} between them."
    )


def pages(agreement: TeamAgreement) -> list[Block]:
    rows = agreement.estimates
    if not rows:
        return []
    cells: dict[str, list[str]] = {}
    for row in rows:
        cells.setdefault(row.round or "", []).append(DASH if row.value is None else figures.with_interval(row))
    reading = (
        f"{capitalised(rows[0].title)} with its 95% interval, pooled over the pairs of coders in "
        "one team, and "
        "over those in different teams. A gap means that each team has habits of its own."
    )
    if rows[0].chance_corrected:
        reading += (
            " Within teams it is the mean of each team's own value, so a habit that a team shares counts as chance."
        )
    caveats = agreement.changes[-1].caveats if agreement.changes else ()
    said = [_changes(agreement, True) or "", *(f"{capitalised(caveat)}." for caveat in caveats)]
    table = Table(["Round", "Within teams", "Between teams"], [[name, *own] for name, own in cells.items()], "lrr")
    return [Heading("Teams", 2), Text(reading), table, *[Text(" ".join(said))] * any(said)]
