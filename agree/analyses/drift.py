"""Has agreement stayed below its earlier level? One low week is no alarm, as some week always is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agree.analyses.panel import panel
from agree.analyses.two_rounds import RoundChange, Side, headline_only
from agree.errors import AgreeError
from agree.results import Result
from agree.settings import Settings
from agree.study import Question, Study
from agree.tasks import sample

LEAST_DROP = 0.05
ONE_SIDED_LEVEL = 0.025
RECENT = 2
_POOL = "the earlier rounds"


@dataclass(frozen=True)
class Drift:
    """The last two rounds that aren't training, each against the pool of those before them."""

    baseline: Sequence[str]
    changes: Sequence[Result] = ()
    caveats: Sequence[str] = ()
    # Why the alarm can't be judged, if it can't.
    undefined: str | None = None

    @property
    def low(self) -> list[bool]:
        return [
            row.value is not None and row.value <= -LEAST_DROP and (row.extra["p"] or 1) < ONE_SIDED_LEVEL
            for row in self.changes
        ]

    @property
    def alarm(self) -> bool:
        return not self.undefined and all(self.low)

    def to_dict(self) -> dict[str, Any]:
        recent = [
            {"round": row.extra["between"][1], "change": row.value, "p": row.extra["p"], "low": low}
            for row, low in zip(self.changes, self.low, strict=True)
        ]
        level = self.changes[0].extra["sides"][0]["value"] if self.changes else None
        return {"alarm": self.alarm, "undefined": self.undefined, "baseline": list(self.baseline)} | {
            "baseline_value": level,
            "recent": recent,
        }


def drift(
    study: Study, question: Question, rounds: Sequence[str], recent: Sequence[Side], settings: Settings
) -> Drift | None:
    """`recent` are the last of `rounds` that aren't training. None until there is a round before them."""
    baseline = [name for name in rounds if not study.rounds[name].training][:-RECENT]
    if not baseline:
        return None
    settings = settings.overridden(alternative="less", resamples=0)
    try:
        pooled = sample(study, question, baseline, settings)
        pool = Side(_POOL, pooled, panel(study, pooled, settings))
        comparisons = [RoundChange(question.name, [pool, side], settings) for side in recent]
        changes = [own.rows(headline_only)[0] for own in comparisons]
    except AgreeError as refusal:
        # Rounds that can each be scored may be too large, or too unlike, to pool.
        return Drift(baseline, undefined=f"the earlier rounds can't be pooled. {str(refusal).rstrip('.')}")
    untested = (row.undefined or row.extra["note"] for row in changes if _untested(row))
    return Drift(baseline, changes, comparisons[-1].caveats(), next(untested, None))


def _untested(row: Result) -> bool:
    """A round that lies too little below the pool needs no test."""
    return row.value is None or (row.value <= -LEAST_DROP and (row.extra["p"] is None or row.verdict is not None))
