"""In a tool, coders go back and correct old annotations, often after a meeting on just those.

Such edits are no independent work, and only the ones that changed come with the next export. Scored with a round's new
work, they would raise its agreement, and make whoever corrected nothing look out of line.
"""

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

import polars as pl

from agree.core.columns import distinct
from agree.core.notices import Notice
from agree.core.study import Study
from agree.core.text import quote, quoted
from agree.history.repeats import ANNOTATION, matching, of_latest_answer, tool_answers

_ITEM = ["question", "document", "item"]
_ANSWER = ["round", *_ITEM, "coder"]
# Nearly all corrections are on items that were disputed or have changed, and they leave some of a batch alone.
_WITH_A_REASON, _WHOLE_BATCH = 0.8, 0.9
_LEFT_OUT = (
    "Earlier annotations that their coders edited or did again. They count in the disagreements and the final data, "
    "but in no score or verdict (the latest export alone, as in `agree score FILE`, scores them)"
)
_SCORED = (
    "Earlier annotations that their coders edited or did again, in a round with no new work to compare. They are "
    "scored, but corrections are not independent work, and say little about the guideline"
)
_ASKED_AGAIN = (
    "Annotations under a new id of items that their coders had done before. They look asked again, so they are scored; "
    "if they are corrections, agreement is overstated"
)


class _Kind(Enum):
    BESIDE_NEW_WORK = auto()
    ALONE = auto()
    SECOND_PASS = auto()
    SOME_ASKED_AGAIN = auto()
    MOST_ASKED_AGAIN = auto()


_REASONS = {_Kind.BESIDE_NEW_WORK: _LEFT_OUT, _Kind.ALONE: _SCORED, _Kind.SECOND_PASS: _SCORED}


def first_answers(study: Study) -> Study:
    """Without the edits. A round of only edits counts as redone, unless all coders went over most of a batch."""
    if not (found := list(_second_answers(study))):
        return study
    rounds, notices, rows = dict(study.rounds), list(study.notices), study.judgments
    for name, answers, kind in found:
        if kind is _Kind.ALONE:
            rounds[name] = replace(rounds[name], redo=True)
        reason = _REASONS.get(kind, _ASKED_AGAIN)
        notices.append(Notice(reason, place=f"in round {quote(name)}", count=_count(answers)))
    if dropped := [edits for _, edits, kind in found if kind is _Kind.BESIDE_NEW_WORK]:
        rows = matching(rows, pl.concat(dropped), _ANSWER, keep=False)
    passes = frozenset(name for name, _, kind in found if kind in (_Kind.SECOND_PASS, _Kind.MOST_ASKED_AGAIN))
    return replace(study, judgments=rows, rounds=rounds, notices=tuple(notices), second_passes=passes)


def without_edited_training(study: Study) -> tuple[Study, list[Notice]]:
    """A correction doesn't turn an exercise into data, though a second pass by all coders does."""
    training = [name for name, own in study.rounds.items() if own.training]
    found = [
        edits.filter(pl.col("first_round").is_in(training))
        for name, edits, kind in (_second_answers(study) if training else ())
        if kind in (_Kind.BESIDE_NEW_WORK, _Kind.ALONE) and name not in training
    ]
    if not found or (edits := pl.concat(found)).is_empty():
        return study, []
    reason, rounds = "Edits of a training round's annotations, left out with it", quoted(distinct(edits["round"]), 5)
    notice = Notice(reason, place=f"made in {rounds}", count=_count(edits))
    return replace(study, judgments=matching(study.judgments, edits, _ANSWER, keep=False)), [notice]


def _count(edits: pl.DataFrame) -> int:
    """Annotations. One may answer several questions, on an item and on a document of the same name."""
    return edits.select("round", "coder", "tool_id", pl.concat_str("document", "item")).n_unique()


def _second_answers(study: Study) -> Iterator[tuple[str, pl.DataFrame, _Kind]]:
    if len(study.rounds) < 2 or not study.judgments["tool_id"].count():
        return
    work = study.judgments.filter(pl.col("coder").is_in(study.with_role("coder")))
    dated = _with_first_rounds(study, work)
    redone = [name for name, own in study.rounds.items() if own.redo]
    if (again := dated.filter(pl.col("place") > pl.col("first"), ~pl.col("round").is_in(redone))).is_empty():
        return
    answers = work.filter(~pl.col("skipped")).select(_ANSWER).unique()
    for name in distinct(again["round"]):
        edits, own = again.filter(round=name), answers.filter(round=name)
        if (anew := edits.filter(~pl.col("is_edit"))).height and not _are_corrections(anew, dated):
            edits = edits.filter("is_edit")
            yield name, anew, _Kind.MOST_ASKED_AGAIN if 2 * anew.height > own.height else _Kind.SOME_ASKED_AGAIN
        if edits.is_empty():
            continue
        new = matching(own, edits, _ANSWER, keep=False)
        given, is_compared = edits.filter(~pl.col("skipped")), new.drop("coder").is_duplicated().any()
        if not is_compared and 2 * _share_of_batch(given, dated) > 1 and _mostly_by_all(given, answers):
            yield name, edits, _Kind.SECOND_PASS
        else:
            yield name, edits, _Kind.BESIDE_NEW_WORK if new.height else _Kind.ALONE


def _with_first_rounds(study: Study, work: pl.DataFrame) -> pl.DataFrame:
    """Without a time, nothing marked may have meant not yet seen, so what follows it is a first answer."""
    lasting = [name for name in study.round_order if study.rounds[name].item_scope == "campaign"]
    first = pl.when(~pl.col("skipped") & (~pl.col("is_empty") | pl.col("time").is_not_null())).then("place").min()
    return (
        tool_answers(work.filter(pl.col("round").is_in(lasting)), "span" in work)
        .with_columns(place=pl.col("round").cast(pl.String).cast(pl.Enum(lasting)).to_physical())
        .with_columns(of_latest_answer("on_text", [*_ITEM, "coder"]))
        .with_columns(
            first=first.over(*_ITEM, "coder", "on_text"),
            is_edit=pl.col("skipped") | (pl.col("place") > first.over(ANNOTATION)).fill_null(False),
        )
        .with_columns(first_round=pl.lit(pl.Series(lasting, dtype=pl.String)).gather(pl.col("first")))
    )


def _share_of_batch(again: pl.DataFrame, answers: pl.DataFrame) -> float:
    """Of what these coders did in the rounds that first had these answers."""
    batches = again.select("question", "coder", place="first").unique()
    return again.height / max(matching(answers.filter(~pl.col("skipped")), batches, batches.columns).height, 1)


def _are_corrections(anew: pl.DataFrame, answers: pl.DataFrame) -> bool:
    """Some tools give a correction a new id. A dispute or a change in any of its questions is a reason for one."""
    if _share_of_batch(anew, answers) > _WHOLE_BATCH:
        return False
    so_far = matching(answers.filter(pl.col("place") <= anew["place"][0]), anew, _ITEM)
    differing = so_far.group_by(_ITEM).agg(pl.col("said").n_unique() > 1).filter("said")
    return _count(matching(anew, differing, _ITEM)) > _WITH_A_REASON * _count(anew)


def _mostly_by_all(edits: pl.DataFrame, answers: pl.DataFrame) -> bool:
    editors, coders = (own.group_by(_ITEM).agg(pl.col("coder").n_unique()) for own in (edits, answers))
    by_all = editors.filter(pl.col("coder") > 1).join(coders, on=editors.columns, how="semi")
    return 2 * by_all.height > editors.height
