"""Which rounds and measures an analysis was asked for."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from agree.analyses.common.analysis import MeasureFacts
from agree.core.columns import distinct
from agree.core.errors import AgreeError
from agree.core.measure import Measure, Scope
from agree.core.settings import Settings
from agree.core.study import Question, Study, require
from agree.core.text import quote, quoted
from agree.tasks.common.sample import Sample

# A function that returns the measures to score on a sample in one scope.
ChooseMeasures = Callable[[Sample, Scope], Sequence[Measure[Any]]]


def questions_and_rounds(
    study: Study, settings: Settings, with_redone: bool = False
) -> list[tuple[Question, list[str]]]:
    """Return the chosen questions, each with its rounds in order, or with the one that `--round` selects."""
    if not study.rounds:
        raise AgreeError("There are no coders' annotations to analyse. Name their files, or import them first.")
    if settings.round:
        require("round", settings.round, study.rounds)
    chosen = [
        (question, [name for name in study.rounds_of(question.name) if settings.round in (None, name)])
        for question in study.chosen_questions(settings.question)
    ]
    if not any(rounds for _, rounds in chosen):
        where = f" in round {quote(settings.round)}" if settings.round else ""
        raise AgreeError(f"No coder answered {quoted(question.name for question, _ in chosen)}{where}.")
    return [(question, rounds if with_redone else sampled(study, rounds)) for question, rounds in chosen if rounds]


def sampled(study: Study, rounds: Sequence[str]) -> list[str]:
    """Leave out the rounds in which stale annotations were redone, if there are others."""
    return [name for name in rounds if not study.rounds[name].redo] or list(rounds)


def until_last_by_people(study: Study, question: Question, rounds: list[str]) -> list[str]:
    """Return the rounds up to the last in which a person worked, or all if only models and references did."""
    coders = set(study.with_role("coder"))
    by_people = [name for name in rounds if coders & set(distinct(study.rows(name, question.name)["coder"]))]
    return rounds[: rounds.index(by_people[-1]) + 1] if by_people else rounds


def current_rounds(study: Study, rounds: Sequence[str]) -> list[str]:
    """Return the rounds under the latest round's guideline, without training rounds."""
    regular = [name for name in rounds if not study.rounds[name].training]
    if not regular:
        raise AgreeError(f"There are only training rounds ({quoted(rounds)}). Choose one with --round.")
    return [name for name in regular if study.rounds[name].guideline == study.rounds[regular[-1]].guideline]


def with_role(study: Study, sample: Sample, *roles: str) -> list[str]:
    return [name for name in sample.coders if study.coders[name].role in roles]


class MeasureChoice:
    """Filters measures by `--measure`, and records all that it is offered, so that `check` can refuse other names."""

    def __init__(self, names: Iterable[str]) -> None:
        self._wanted = {name.lower() for name in names}
        self._offered: dict[str, Measure[Any]] = {}

    def __call__(self, sample: Sample, scope: Scope) -> Sequence[Measure[Any]]:
        return self.among(sample.measures(scope))

    def among(self, measures: Sequence[Measure[Any]]) -> list[Measure[Any]]:
        self._offered |= {measure.name: measure for measure in measures if measure.name not in self._offered}
        return [measure for measure in measures if self.wants(measure.name) and (self._wanted or not measure.costly)]

    def wants(self, name: str) -> bool:
        return not self._wanted or name in self._wanted

    def check(self, also: Iterable[str] = ()) -> None:
        names = [*self._offered, *sorted(set(also) - set(self._offered))]
        if unknown := sorted(self._wanted - set(names)):
            raise AgreeError(
                f"--measure {unknown[0]} is not among the measures that apply here: {', '.join(names)}. "
                "Others need another --task or --scale, or a --reference."
            )

    def facts(self, names: Iterable[str]) -> list[MeasureFacts]:
        measures = (self._offered[name] for name in names if name in self._offered)
        return [MeasureFacts(m.name, m.title, m.citation, m.higher_is_better) for m in measures]
