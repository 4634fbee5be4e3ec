"""Signs that the data are not what their owner thinks."""

from collections.abc import Callable, Hashable, Iterable

import numpy as np
import polars as pl

from agree.columns import distinct
from agree.formats.identity import text_problems
from agree.problems import Problem, first_place
from agree.settings import Settings
from agree.study import Study
from agree.tasks.base import Sample
from agree.text import as_number, listing, name_key, natural_key, quote, quoted


def study_problems(study: Study, settings: Settings) -> list[Problem]:
    """What reading skipped, and names that may have been split by their spelling."""
    problems = [*study.problems, *spelling_problems(study), *text_problems(study)]
    if unanswered := [name for name in study.questions if not study.rounds_of(name)]:
        problems.append(Problem(f"Only the reference answers {quoted(unanswered)}; check the names of its columns."))
    by_name = sorted(study.rounds, key=natural_key)
    if study.round_order != by_name and not all(study.rounds[name].date for name in study.round_dates):
        problems.append(
            Problem(
                f"The rounds are ordered by their timestamps, as {quoted(study.round_order)}, not by name. "
                "If that is wrong, name the right column with --date-col, or use `agree round set --date`."
            )
        )
    known = {name_key(name) for name in study.questions}
    if not settings.question and (unknown := [n for n in settings.questions if name_key(n) not in known]):
        problems.append(Problem(f"The settings for {quoted(unknown)} match no question in these data."))
    return problems


def spelling_problems(study: Study) -> list[Problem]:
    rows = study.judgments
    kept_apart = "that differ only in letter case count as different"
    problems = _alike(rows, "coder", study.coders, str.casefold, f"Coders {kept_apart} (--ignore-case joins them)")
    problems += _alike(rows, "round", study.rounds, str.casefold, f"Rounds {kept_apart}")
    used = rows.select("question", "label").unique().partition_by("question", as_dict=True)
    for (question,), part in used.items():
        if study.questions[str(question)].scale in ("interval", "ratio"):
            continue
        labels, of = distinct(part["label"]), f"Labels of {quote(str(question))}"
        own = rows.lazy().filter(pl.col("question") == question)
        problems += _alike(own, "label", labels, str.casefold, f"{of} {kept_apart} (--ignore-case joins them)")
        reason = f"{of} that spell one number in several ways count as different (an ordered --scale joins them)"
        problems += _alike(own, "label", labels, _as_number, reason)
    return problems


def _as_number(label: str) -> float | str:
    number = as_number(label)
    return label if number is None else number


def _alike(
    rows: pl.DataFrame | pl.LazyFrame, column: str, names: Iterable[str], key: Callable[[str], Hashable], reason: str
) -> list[Problem]:
    spellings: dict[Hashable, list[str]] = {}
    for name in sorted(names):
        spellings.setdefault(key(name), []).append(name)
    groups = [group for group in spellings.values() if len(group) > 1]
    if not groups:
        return []
    found = rows.lazy().filter(pl.col(column).is_in([name for group in groups for name in group])).collect()
    place = {name: first_place(part) for (name,), part in found.partition_by(column, as_dict=True).items()}
    return [
        Problem(reason, place=listing(f"{quote(name)} in {place[name]}" for name in group), count=len(group))
        for group in groups
    ]


def overlap_problems(sample: Sample, question: str, round_name: str) -> list[Problem]:
    """Coders whose ids match nobody else's have usually been given different ids for the same items."""
    if len(sample.coders) < 2:
        return []
    shared = sample.coverage @ (np.asarray(sample.coverage.sum(axis=0)) > 1)
    alone = [name for name, count in zip(sample.coders, shared, strict=True) if not count]
    reason = f"Coders who share no {sample.units.noun} with anyone, and so add nothing to observed agreement"
    place = f"{quoted(alone, 6)} on {quote(question)} in round {quote(round_name)}"
    return [Problem(reason, place=place, count=len(alone))] if alone else []
