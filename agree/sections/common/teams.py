"""Agreement within and between teams, round by round."""

from collections.abc import Sequence

from agree.analyses.coders.teams import BETWEEN, WITHIN, TeamAgreement, TeamChange, TeamEstimate
from agree.analyses.common.differences import HIGHER, LOWER, UNCLEAR
from agree.core import figures
from agree.core.figures import DASH, round_name
from agree.core.text import capitalised
from reports.document import Block, Heading, Table, Text

_NOTABLE_RISE = 0.05
_VERBS: dict[str | None, str] = {HIGHER: "rose", LOWER: "fell", UNCLEAR: "went, with no clear change,"}


def _moved(row: TeamChange, with_test: bool) -> str:
    if row.value is None:
        return f"{row.teams} teams it can't be compared"
    test = f" ({figures.p_phrase(row.p_adjusted)})" if with_test and row.verdict in _VERBS else ""
    verb = _VERBS.get(row.verdict, "went, untested,")
    return f"{row.teams} teams it {verb} from {' to '.join(figures.sides(row))}{test}"


def _changes(agreement: TeamAgreement, with_tests: bool) -> str:
    first, last = map(round_name, agreement.changes[0].between)
    moves = "; ".join(_moved(row, with_tests) for row in agreement.changes)
    return f"{capitalised(agreement.estimates[-1].title)} from {first} to {last}: {moves}.{_peak(agreement.estimates)}"


def _peak(rows: Sequence[TeamEstimate]) -> str:
    """Mention a peak of agreement within teams that lies well above both the first round and the last."""
    within = [row for row in rows if row.teams == WITHIN and row.value is not None]
    best = max(within, key=lambda row: row.value or 0, default=None)
    if best is None or (best.value or 0) - _NOTABLE_RISE <= max(within[0].value or 0, within[-1].value or 0):
        return ""
    return f" In between, within teams it climbed to {figures.value(best)} in {round_name(best.round)}."


def teams_apart(agreement: TeamAgreement) -> str | None:
    """Tell page one if agreement ends clearly higher within teams than between them, and how the gap opened."""
    latest = {row.teams: row for row in agreement.estimates}
    within, between = latest.get(WITHIN), latest.get(BETWEEN)
    if not (within and between) or within.low is None or between.high is None or within.low <= between.high:
        return None
    verdicts = {row.teams: row.verdict for row in agreement.changes}
    closing = verdicts.get(WITHIN) == LOWER or verdicts.get(BETWEEN) == HIGHER
    if not closing and (verdicts.get(WITHIN) == HIGHER or verdicts.get(BETWEEN) == LOWER):
        return _changes(agreement, with_tests=False)
    values = f"{figures.with_interval(within)} within teams, and only {figures.with_interval(between)} between them"
    return f"In {round_name(within.round)}, {within.title} is {values}."


def pages(agreement: TeamAgreement) -> list[Block]:
    rows = agreement.estimates
    if not rows:
        return []
    cells: dict[str, list[str]] = {}
    for row in rows:
        cells.setdefault(row.round or "", []).append(DASH if row.value is None else figures.with_interval(row))
    caption = (
        f"{capitalised(rows[0].title)} with its 95% interval, pooled over the pairs of coders in one team, and "
        "over those in different teams. A gap means that each team has habits of its own."
    )
    if rows[0].chance_corrected:
        caption += " Within teams it is the mean of each team's own value,"
        caption += " so a habit that a team shares counts as chance."
    table = Table(["Round", "Within teams", "Between teams"], [[name, *pair] for name, pair in cells.items()], "lrr")
    blocks: list[Block] = [Heading("Teams", 2), Text(caption), table]
    if agreement.changes:
        caveats = "".join(f" {capitalised(caveat)}." for caveat in agreement.changes[-1].caveats)
        blocks.append(Text(_changes(agreement, with_tests=True) + caveats))
    return blocks
