"""The drift alarm in words."""

from agree.analyses.rounds.drift import LEAST_DROP, ONE_SIDED_LEVEL, Drift
from agree.core import figures
from agree.core.figures import round_name
from agree.core.text import capitalised, counted, listing
from reports.document import Block, Text


def _recent_against_baseline(drift: Drift, with_tests: bool = False) -> str:
    recent = [
        f"{figures.number(row.value)} in {round_name(row.round)}"
        + (f" ({figures.p_phrase(row.p)})" if with_tests and row.p is not None else "")
        for row in drift.recent
    ]
    first, *later = drift.baseline
    where = f"the {counted(len(drift.baseline), 'round')} before" if later else round_name(first)
    return f"{listing(recent)}, against {figures.number(drift.baseline_value)} in {where}"


def alarm(drift: Drift | None) -> str | None:
    if not drift or not drift.alarm:
        return None
    return f"Agreement has been clearly below its earlier level twice in a row: {_recent_against_baseline(drift)}."


def paragraph(drift: Drift | None) -> list[Block]:
    if not drift:
        return []
    if drift.undefined:
        has_values = drift.recent and all(row.change is not None for row in drift.recent)
        levels = f" The values are {_recent_against_baseline(drift)}." if has_values else ""
        return [Text(f"Drift can't be judged: {drift.undefined}.{levels}")]
    levels = _recent_against_baseline(drift, with_tests=any(row.low for row in drift.recent))
    caveats = [f"{capitalised(caveat)}." for caveat in drift.caveats]
    sentences = [f"Drift alarm: {levels}.", *caveats] if drift.alarm else [f"No drift alarm: {levels}."]
    rule = (
        f"The alarm needs each of the last two rounds to lie {LEAST_DROP} or more below the pool of the earlier ones, "
        f"with a one-sided p < {ONE_SIDED_LEVEL}. Training rounds are left out, and so are old rounds with a very "
        "different label mix."
    )
    return [Text(" ".join([*sentences, rule]))]
