"""Has agreement stayed below its earlier level? One low week is no alarm, as some week always is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agree.analyses.agreement.score import headline
from agree.analyses.common.panel import panel
from agree.analyses.common.samples import sample_of
from agree.analyses.rounds.comparison import RoundChange, RoundSample, headline_only, sides_of
from agree.core.errors import AgreeError
from agree.core.estimates import Difference, Estimate, Subject
from agree.core.settings import Settings
from agree.core.study import Question, Study
from agree.core.text import quote
from agree.history import label_mapping

LEAST_DROP = 0.05
ONE_SIDED_LEVEL = 0.025
RECENT = 2
MOST_POOLING_GAIN = 0.02


@dataclass(frozen=True)
class Drift:
    """The last two rounds that aren't training, each against the pool of those before them."""

    baseline: Sequence[str]
    changes: Sequence[Difference] = ()
    caveats: Sequence[str] = ()
    # Why the alarm can't be judged, if it can't.
    undefined: str | None = None

    @property
    def low(self) -> list[bool]:
        return [row.value is not None and row.value <= -LEAST_DROP and _clearly_lower(row) for row in self.changes]

    @property
    def alarm(self) -> bool:
        return not self.undefined and all(self.low)

    def to_dict(self) -> dict[str, Any]:
        recent = [
            {"round": row.between[1], "change": row.value, "p": row.p, "low": low}
            for row, low in zip(self.changes, self.low, strict=True)
        ]
        level = self.changes[0].sides[0].value if self.changes else None
        return {"alarm": self.alarm, "undefined": self.undefined, "baseline": list(self.baseline)} | {
            "baseline_value": level,
            "recent": recent,
        }


def drift(
    study: Study, question: Question, headlines: Sequence[Estimate], recent: Sequence[RoundSample], settings: Settings
) -> Drift | None:
    """`headlines` are each round's, and `recent` the last rounds that aren't training. None until one precedes them."""
    earlier = [row for row in headlines if not study.rounds[str(row.round)].training][:-RECENT]
    if not earlier:
        return None
    if mapping := label_mapping(study, question.name, [str(row.round) for row in headlines]):
        study = mapping.applied(study)
        recent = sides_of(study, question, [side.round for side in recent], settings)
    try:
        baseline, pool = _baseline(study, question, earlier, settings)
        changes = [_change(question, pool, side, settings) for side in recent]
    except AgreeError as refusal:
        # Rounds that can each be scored may be too large, or too unlike, to pool.
        return Drift([], undefined=f"the earlier rounds can't be pooled. {str(refusal).rstrip('.')}")
    caveats = [
        f"from the baseline to round {quote(side.round)}, {caveat}"
        for side in recent
        for caveat in RoundChange(question.name, [pool, side], settings).caveats()
    ]
    return Drift(baseline, changes, caveats, next(filter(None, map(_why_untested, changes)), None))


def _baseline(
    study: Study, question: Question, earlier: Sequence[Estimate], settings: Settings
) -> tuple[list[str], RoundSample]:
    """Rounds with unlike label mixes lower chance agreement when pooled, and so score above any of them.

    While they do, the older half is dropped.
    """
    while True:
        names = [str(row.round) for row in earlier]
        pooled = sample_of(study, question, names, settings)
        people = panel(study, pooled, settings)
        value = headline(pooled, people, Subject(question.name, None), settings.overridden(resamples=0)).value
        own = [(row.value, row.items) for row in earlier if row.value is not None]
        mean = sum(level * items for level, items in own) / sum(items for _, items in own) if own else -1
        if len(earlier) == 1 or value is None or value - mean <= MOST_POOLING_GAIN:
            return names, RoundSample("baseline", pooled, people)
        earlier = earlier[len(earlier) // 2 :]


def _change(question: Question, pool: RoundSample, side: RoundSample, settings: Settings) -> Difference:
    """Intervals are needed only where perfect agreement leaves no test."""
    settings = settings.overridden(alternative="less")
    row = RoundChange(question.name, [pool, side], settings.overridden(resamples=0)).rows(headline_only)[0]
    if row.sides[0].value == 1:
        return RoundChange(question.name, [pool, side], settings).rows(headline_only)[0]
    return row


def _why_untested(row: Difference) -> str | None:
    """A round that lies too little below the baseline needs no test."""
    if row.value is None:
        known = row.sides[0].value is not None
        return f"round {quote(row.between[1])} has no value" if known else "the earlier rounds have no value"
    if row.value <= -LEAST_DROP and (row.verdict or (row.p is None and row.high is None)):
        return str(row.note)
    return None


def _clearly_lower(row: Difference) -> bool:
    p = row.p
    return bool(p < ONE_SIDED_LEVEL) if p is not None else row.high is not None and row.high < 0
