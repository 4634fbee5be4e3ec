"""In a tool, coders go back and correct old annotations, often after a meeting on just those.

Such edits are no independent work, and only the ones that changed come with the next export. Scored with a round's new
work, they would raise its agreement, and make whoever corrected nothing look out of line.
"""

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

import polars as pl

from agree.columns import distinct
from agree.formats.repeated import ANNOTATION, matching, tool_answers
from agree.problems import Problem
from agree.study import Study
from agree.text import quote, quoted

_ITEM = ["question", "document", "item"]
_ANSWER = ["round", *_ITEM, "coder"]
# Of items that are simply asked again, more than a tenth get the same answer from everyone, both times.
_PICKED_SHARE = 0.9
_LEFT_OUT = (
    "Earlier annotations that their coders edited or did again. They count in the disagreements and the final data, "
    "but in no score or verdict (the latest export alone, as in `agree score FILE`, scores them)"
)
_SCORED = (
    "Earlier annotations that their coders edited or did again, in a round with no new work to compare. They are "
    "scored, but corrections are not independent work, and say little about the guideline"
)


class _Kind(Enum):
    BESIDE_NEW_WORK = auto()
    SECOND_PASS = auto()
    ALONE = auto()


def first_answers(study: Study) -> Study:
    """Without the edits. A round of only edits is a second pass if all coders took part, and else counts as redone."""
    if not (found := list(_rounds_with_edits(study))):
        return study
    rounds, problems, rows = dict(study.rounds), list(study.problems), study.judgments
    for name, edits, kind in found:
        if kind is _Kind.ALONE:
            rounds[name] = replace(rounds[name], redo=True)
        reason = _LEFT_OUT if kind is _Kind.BESIDE_NEW_WORK else _SCORED
        problems.append(Problem(reason, place=f"in round {quote(name)}", count=_count(edits)))
    if dropped := [edits for _, edits, kind in found if kind is _Kind.BESIDE_NEW_WORK]:
        rows = matching(rows, pl.concat(dropped), _ANSWER, keep=False)
    passes = frozenset(name for name, _, kind in found if kind is _Kind.SECOND_PASS)
    return replace(study, judgments=rows, rounds=rounds, problems=tuple(problems), second_passes=passes)


def without_edited_training(study: Study) -> tuple[Study, list[Problem]]:
    """A correction doesn't turn an exercise into data, though a second pass by all coders does."""
    training = [name for name, own in study.rounds.items() if own.training]
    found = [
        edits.filter(pl.col("first_round").is_in(training))
        for name, edits, kind in (_rounds_with_edits(study) if training else ())
        if kind is not _Kind.SECOND_PASS and name not in training
    ]
    if not found or (edits := pl.concat(found)).is_empty():
        return study, []
    reason, rounds = "Edits of a training round's annotations, left out with it", quoted(distinct(edits["round"]), 5)
    problem = Problem(reason, place=f"made in {rounds}", count=_count(edits))
    return replace(study, judgments=matching(study.judgments, edits, _ANSWER, keep=False)), [problem]


def _count(edits: pl.DataFrame) -> int:
    return edits.select("round", "coder", "document", "tool_id").n_unique()


def _rounds_with_edits(study: Study) -> Iterator[tuple[str, pl.DataFrame, _Kind]]:
    if len(study.rounds) < 2 or not study.judgments["tool_id"].count():
        return
    work = study.judgments.filter(pl.col("coder").is_in(study.with_role("coder")))
    if (all_edits := _edits(study, work)).is_empty():
        return
    answers = work.filter(~pl.col("skipped")).select(_ANSWER).unique()
    for name in distinct(all_edits["round"]):
        edits = all_edits.filter(round=name)
        new = matching(answers.filter(round=name), edits, _ANSWER, keep=False)
        if not new.drop("coder").is_duplicated().any() and _mostly_by_all(edits.filter(~pl.col("skipped")), answers):
            yield name, edits, _Kind.SECOND_PASS
        else:
            yield name, edits, _Kind.BESIDE_NEW_WORK if new.height else _Kind.ALONE


def _edits(study: Study, work: pl.DataFrame) -> pl.DataFrame:
    """Without a time, nothing marked may have meant not yet seen, so what follows it is a first answer."""
    lasting = [name for name in study.round_order if study.rounds[name].item_scope == "campaign"]
    redone = [name for name in lasting if study.rounds[name].redo]
    answers = tool_answers(work.filter(pl.col("round").is_in(lasting)), "span" in work)
    place = pl.col("round").cast(pl.String).cast(pl.Enum(lasting))
    first = pl.when(~pl.col("skipped") & (~pl.col("is_empty") | pl.col("time").is_not_null())).then("place").min()
    answers = answers.with_columns(place=place.to_physical())
    again = (
        answers.with_columns(first=first.over(*_ITEM, "coder", "on_text"), first_of_id=first.over(ANNOTATION))
        .filter(pl.col("place") > pl.col("first"), ~pl.col("round").is_in(redone))
        .with_columns(first_round=pl.col("first").replace_strict(dict(enumerate(lasting)), return_dtype=pl.String))
    )
    same_id = (pl.col("place") > pl.col("first_of_id")).fill_null(False)
    anew = again.filter(~same_id).partition_by("round", "question")
    return pl.concat([again.filter(same_id), *(own for own in anew if _were_picked(own, answers))])


def _were_picked(anew: pl.DataFrame, answers: pl.DataFrame) -> bool:
    """Some tools give a correction a new id. Corrections show in that their items were disputed, or have changed."""
    so_far = matching(answers.filter(pl.col("place") <= anew["place"][0]), anew, _ITEM)
    differ = so_far.group_by(_ITEM).agg(pl.col("said").n_unique() > 1)["said"]
    return differ.sum() > _PICKED_SHARE * len(differ)


def _mostly_by_all(edits: pl.DataFrame, answers: pl.DataFrame) -> bool:
    editors, coders = (own.group_by(_ITEM).agg(pl.col("coder").n_unique()) for own in (edits, answers))
    by_all = editors.filter(pl.col("coder") > 1).join(coders, on=editors.columns, how="semi")
    return 2 * by_all.height > editors.height
