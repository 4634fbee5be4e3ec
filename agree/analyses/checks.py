"""Signs that the data are not what their owner thinks."""

import re
from collections.abc import Iterable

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
    rows = study.judgments.lazy()
    problems = _alike(rows, "coder", study.coders, "Coders", "--ignore-case or `agree coder set --same-as` joins them")
    problems += _alike(rows, "round", study.rounds, "Rounds", "correct the files")
    for name, question in study.questions.items():
        if question.scale not in ("interval", "ratio"):
            own, remedy = rows.filter(question=name), "--ignore-case joins cases, and an ordered --scale joins numbers"
            labels = {
                x for round_name in (None, *study.rounds) for x in distinct(study.rows(round_name, name)["label"])
            }
            problems += _alike(own, "label", labels, f"Labels of {quote(name)}", remedy)
    return problems


def _likeness(name: str) -> float | str:
    """What `Very good`, `very_good` and `very good.` have in common, and `1` with `1.0`."""
    number = as_number(name)
    # Long ids lose digits as floats.
    if number is not None and len(name) < 16:
        return number
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", name.casefold()).rstrip(".,; ")


def _alike(rows: pl.LazyFrame, column: str, names: Iterable[str], subject: str, remedy: str) -> list[Problem]:
    spellings: dict[float | str, list[str]] = {}
    for name in sorted(names):
        spellings.setdefault(_likeness(name), []).append(name)
    groups = [group for group in spellings.values() if len(group) > 1]
    if not groups:
        return []
    found = rows.filter(pl.col(column).is_in([name for group in groups for name in group])).collect()
    place = {name: first_place(part) for (name,), part in found.partition_by(column, as_dict=True).items()}
    reason = f"{subject} that differ only in letter case or spelling, and count as different ({remedy})"
    return [
        Problem(reason, place=listing(f"{quote(name)} in {place[name]}" for name in group), count=len(group))
        for group in groups
    ]


def overlap_problems(sample: Sample, question: str, round_name: str) -> list[Problem]:
    """Coders whose ids match nobody else's have usually been given different ids for the same items."""
    if len(sample.coders) < 2:
        return []
    shared = sample.coverage @ (np.ones(len(sample.coders)) @ sample.coverage > 1)
    alone = [name for name, count in zip(sample.coders, shared, strict=True) if not count]
    reason = f"Coders who share no {sample.units.noun} with anyone, and so add nothing to observed agreement"
    place = f"{quoted(alone, 6)} on {quote(question)} in round {quote(round_name)}"
    return [Problem(reason, place=place, count=len(alone))] if alone else []
