"""What a score means on these data: damage the annotations at known rates, and read the curves backwards."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from agree.analyses.agreement.score import Choice
from agree.analyses.common.analysis import Analysis, SideTables, results_of
from agree.analyses.common.estimates import statistic_of, value_of
from agree.analyses.common.findings import Findings
from agree.analyses.common.panel import Panel, panel
from agree.analyses.common.selection import questions_and_rounds
from agree.analyses.rounds.comparison import RoundSample
from agree.core import progress
from agree.core.counts import Counts, Floats
from agree.core.estimates import Row
from agree.core.measure import Measure, Scope
from agree.core.records import OMIT_NONE
from agree.core.results import JsonRows, Results
from agree.core.settings import Settings
from agree.core.study import Question, Study
from agree.tasks.common.damage import MOST_OPEN_RATE, Damage, Trial
from agree.tasks.common.sample import Pairs, Sample
from agree.tasks.common.views import View

DEFAULT_REPEATS = 10
PERCENTS = range(1, 50)
# Curves are read between these, so that a report, which scores no others, reads the same as the command.
_KNOTS = range(1, 50, 4)
_BEYOND = range(55, 101, 5)
# For the readings alone, since the rate of a row is a share.
_OVER_ALL = range(110, 100 * MOST_OPEN_RATE + 1, 10)
# A curve ends where the data have no room for this share of the damage.
_ROOM = 0.97
_EDGE = 1e-9
NO_DAMAGES = "its task defines no kinds of damage, so there are no curves to read a score from"


@dataclass(frozen=True)
class _Observed:
    """Real scores: among the coders, or against the reference that `reference` names."""

    reference: str | None
    values: Mapping[str, float | None]


@dataclass(frozen=True, kw_only=True)
class CurvePoint(Row):
    """A measure's mean over the repeats, at one rate of one kind of damage to the annotations of `damaged`."""

    damaged: Sequence[str]
    damage: str = ""
    rate: float = 0.0
    interval: str | None = field(default=None, metadata=OMIT_NONE)


@dataclass(frozen=True)
class Calibration:
    question: Question
    round: str
    rows: Sequence[CurvePoint] = ()
    tables: Mapping[str, JsonRows] = field(default_factory=dict)
    # The measures' titles, by name.
    titles: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    task_has_damages: bool = True

    def side_tables(self) -> SideTables:
        return [(self.round, self.tables)]


class Calibrations(Analysis[Calibration]):
    """The outcome of `calibrate`."""


def calibrate(study: Study, settings: Settings) -> Results:
    findings = Findings(study, settings)
    questions = []
    for question, rounds in questions_and_rounds(findings.study, settings):
        sample = findings.sample(question, rounds[-1:])
        latest = RoundSample(rounds[-1], sample, panel(findings.study, sample, settings))
        questions.append(calibration(question, latest, findings.choice, settings))
        for note in questions[-1].notes:
            findings.note(question.name, latest.round, note)
    return results_of(findings.analysis(Calibrations, questions))


def calibration(question: Question, latest: RoundSample, choice: Choice | None, settings: Settings) -> Calibration:
    """The reference is damaged, or without one each coder in turn. With no `choice`, only what a report draws."""
    sample, people = latest.sample, latest.people
    reference = settings.reference if settings.reference in people.references else next(iter(people.references), None)
    sources = [reference] if reference else list(people.coders or sample.coders)
    repeats = settings.repeats or DEFAULT_REPEATS
    trial = sample.trial(sources, repeats, settings.seed)
    of_groups, of_pairs = (
        _chosen(sample, trial, choice, scope) for scope in ("all", "reference" if reference else "pair")
    )
    scorer = _Scorer(of_groups, of_pairs)
    if not (trial.damages or trial.charted):
        return Calibration(question, latest.round, notes=[NO_DAMAGES], task_has_damages=False)
    if not scorer.measures:
        return Calibration(question, latest.round)
    if not trial.damages:
        why = "there is nothing to damage, as no annotation makes a distinction"
        return Calibration(question, latest.round, notes=[why])
    against = [pair for pair in people.reference_pairs if pair[0] == reference]
    observed = _observed(sample, people, trial, scorer, reference, against)
    undamaged = CurvePoint(question.name, latest.round, measure="", n=repeats, unit="repeat", damaged=sources)
    rows, readings, notes = [], [], []
    for damage in trial.damages:
        progress.say(f"Calibrating: {damage.title}")
        curve = dict(_curve(trial, damage, scorer, PERCENTS if choice else _KNOTS, observed))
        rows += [
            _averaged(replace(undamaged, measure=name, damage=damage.name, rate=percent / 100), values)
            for percent, at in curve.items()
            if 0 < percent <= 100
            for name, values in at.items()
        ]
        readings += [
            _reading(measure, damage, curve, real)
            for real in observed
            for measure in (scorer.of_pairs if real.reference else scorer.measures)
            if real.values.get(measure.name) is not None
        ]
        if max(curve) < PERCENTS[-1]:
            notes.append(f"the curve of {damage.name} ends at {max(curve)}%, as the data have no room for more")
    kinds = [
        {"reference": real.reference, **asdict(kind)}
        for real in observed
        for kind in sample.error_kinds(against if real.reference else people.pairs, bool(real.reference))
    ]
    damages = [asdict(damage) | {"damaged": sources, "share_used": trial.share_used} for damage in trial.damages]
    tables = {"damages": damages, "readings": readings, "error_kinds": kinds}
    measures = (*scorer.measures, *sample.measures("reference"), *sample.measures("all"))
    titles = {measure.name: measure.title for measure in measures}
    return Calibration(question, latest.round, rows, tables, titles, notes)


def _chosen(sample: Sample, trial: Trial, choice: Choice | None, scope: Scope) -> list[Measure[Any]]:
    names = {measure.name for measure in choice(sample, scope)} if choice else trial.charted
    return [measure for measure in trial.measures(scope) if measure.name in names]


class _Scorer:
    """A measure that both a group and a pair have is scored as the group's."""

    def __init__(self, of_groups: Sequence[Measure[Any]], of_pairs: Sequence[Measure[Any]]) -> None:
        self.of_groups, self.of_pairs = of_groups, of_pairs
        names = {measure.name for measure in of_groups}
        self.measures = [*of_groups, *(measure for measure in of_pairs if measure.name not in names)]

    def by_repeat(self, group: View, pair: View) -> dict[str, Floats]:
        sums: dict[object, Floats] = {}
        values = {}
        for index, measure in enumerate(self.measures):
            view = group if index < len(self.of_groups) else pair
            if measure.counts not in sums:
                counts = measure.counts(view).per_unit()
                sums[measure.counts] = counts.dense(0, counts.patterns.shape[0])[counts.pattern_of]
            values[measure.name] = measure.value(sums[measure.counts], view)
        return values


def _totals(measures: Sequence[Measure[Any]], view: View, trial: Trial) -> dict[str, float | None]:
    measures = [measure for measure in measures if trial.can_read(measure, view)]
    counts: dict[object, Counts] = {count: count(view) for count in {measure.counts for measure in measures}}
    return {measure.name: value_of(statistic_of(measure, view), counts[measure.counts]) for measure in measures}


def both_ways(pairs: Pairs) -> Pairs:
    """Among coders neither is the reference, so each serves as it in turn."""
    return [*pairs, *((second, first) for first, second in pairs)]


def _observed(
    sample: Sample, people: Panel, trial: Trial, scorer: _Scorer, reference: str | None, against: Pairs
) -> list[_Observed]:
    observed = []
    if len(people.coders) > 1:
        among = {measure.name for measure in sample.measures("pair")}
        of_pairs = [measure for measure in scorer.measures[len(scorer.of_groups) :] if measure.name in among]
        values = _totals(of_pairs, sample.pooled(both_ways(people.pairs)), trial) if people.pairs and of_pairs else {}
        observed.append(_Observed(None, _totals(scorer.of_groups, sample.group(people.coders), trial) | values))
    if against:
        observed.append(_Observed(reference, _totals(scorer.of_pairs, sample.pooled(against), trial)))
    return observed


def _curve(
    trial: Trial, damage: Damage, scorer: _Scorer, percents: Sequence[int], observed: Sequence[_Observed]
) -> Iterator[tuple[int, dict[str, Floats]]]:
    """Each measure's values in each repeat, from no damage up. It goes on past 49% until it meets the real scores."""
    latest: dict[str, Floats] = {}
    done = 0
    for percent in (0, *percents, *_BEYOND, *(_OVER_ALL if damage.open_ended else ())):
        if percent > PERCENTS[-1] and all(
            _is_past(measure, _mean(latest[measure.name]), real.values.get(measure.name))
            for real in observed
            for measure in scorer.measures
        ):
            return
        for tried in range(percent, done - (percent == 0), -1):
            if (copies := trial.damaged(damage, tried / 100)).rate >= _ROOM * tried / 100:
                yield tried, (latest := scorer.by_repeat(copies.group, copies.pair))
                done = tried
                break
        if done < percent:
            return


def _mean(values: Floats) -> float | None:
    defined = values[np.isfinite(values)]
    return float(defined.mean()) if len(defined) else None


def _is_past(measure: Measure[Any], damaged: float | None, real: float | None) -> bool:
    if damaged is None or real is None:
        return True
    return damaged <= real + _EDGE if measure.higher_is_better else damaged >= real - _EDGE


def _averaged(row: CurvePoint, values: Floats) -> CurvePoint:
    if (mean := _mean(values)) is None:
        return replace(row, undefined="the damaged copies leave it without a value")
    defined = values[np.isfinite(values)]
    low, high = min(float(defined.min()), mean), max(float(defined.max()), mean)
    return replace(row, value=mean, low=low, high=high, n=len(defined), interval="range of the repeats")


def _reading(
    measure: Measure[Any], damage: Damage, curve: Mapping[int, Mapping[str, Floats]], real: _Observed
) -> dict[str, Any]:
    """The lowest rate that gives the real score. With none, `highest_rate` and `value_there` say how far it got."""
    value = real.values[measure.name] or 0.0
    knots = [percent for percent in curve if percent in (0, *_KNOTS, max(curve)) or percent > PERCENTS[-1]]
    points = [(percent / 100, mean) for percent in knots if (mean := _mean(curve[percent][measure.name])) is not None]
    rate = None
    for (before, was), (after, now) in zip(points[:1] + points, points, strict=False):
        if _is_past(measure, now, value):
            rate = (
                after if abs(now - was) < _EDGE else before + (after - before) * min(1.0, (value - was) / (now - was))
            )
            break
    highest, there = points[-1] if points and rate is None else (None, None)
    keys = {"reference": real.reference, "measure": measure.name, "observed": value, "damage": damage.name}
    return keys | {"rate": rate, "highest_rate": highest, "value_there": there}
