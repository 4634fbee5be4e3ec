"""Keep out of the scores the edits that coders make to old annotations, often after a meeting on just those.

Such edits are no independent work, and only the ones that changed come with the next export. Scored with a round's new
work, they would raise its agreement, and make whoever corrected nothing look out of line.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

import polars as pl

from agree.core.columns import distinct
from agree.core.notices import Notice
from agree.core.study import Study
from agree.core.text import quote, quoted
from agree.history import common
from agree.history.common import ANSWER, QUESTION_ITEM, ROUND_ANSWER, matching, not_matching
from agree.history.repeats import ANNOTATION, tool_answers

# Corrections are nearly all on disputed or changed items, and cover only part of a batch (a coder's work in a round).
_LEAST_SHARE_DISPUTED = 0.8
_MOST_SHARE_OF_BATCH = 0.9


class _Kind(Enum):
    """How a round's second answers are interpreted."""

    # Edits in a round that also has new work. They are not scored.
    EDITS_BESIDE_NEW_WORK = auto()
    # Edits in a round that has nothing else. It counts as a redo.
    EDITS_ALONE = auto()
    # Edits by all coders of most of a batch, with no new work that two of them share.
    SECOND_PASS = auto()
    # Answers under new ids that don't look like corrections: SOME if they are at most half of their round, else MOST.
    SOME_ASKED_AGAIN = auto()
    MOST_ASKED_AGAIN = auto()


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
_REASONS = {_Kind.EDITS_BESIDE_NEW_WORK: _LEFT_OUT, _Kind.EDITS_ALONE: _SCORED, _Kind.SECOND_PASS: _SCORED}


@dataclass(frozen=True)
class _SecondAnswers:
    """Answers in one round to items that their coders had answered in an earlier one."""

    round: str
    rows: pl.DataFrame
    kind: _Kind

    @property
    def notice(self) -> Notice:
        reason = _REASONS.get(self.kind, _ASKED_AGAIN)
        return Notice(reason, place=f"in round {quote(self.round)}", count=_count_annotations(self.rows))


def as_scored(study: Study) -> Study:
    """Return the study without the edits that came with new work, and with its rounds of only edits marked."""
    groups = list(_second_answers(study))
    if not groups:
        return study
    rows, rounds = study.judgments, dict(study.rounds)
    if edits := [group.rows for group in groups if group.kind is _Kind.EDITS_BESIDE_NEW_WORK]:
        rows = not_matching(rows, pl.concat(edits), ROUND_ANSWER)
    for group in groups:
        if group.kind is _Kind.EDITS_ALONE:
            rounds[group.round] = replace(rounds[group.round], redo=True)
    passes = frozenset(group.round for group in groups if group.kind in (_Kind.SECOND_PASS, _Kind.MOST_ASKED_AGAIN))
    notices = (*study.notices, *(group.notice for group in groups))
    return replace(study, judgments=rows, rounds=rounds, notices=notices, second_passes=passes)


def without_edited_training(study: Study) -> tuple[Study, list[Notice]]:
    """Drop later edits of a training round, since an edited exercise is still no data. A second pass by all stays."""
    training = [name for name in study.rounds if study.rounds[name].training]
    if not training:
        return study, []
    parts = [
        group.rows.filter(pl.col("first_round").is_in(training))
        for group in _second_answers(study)
        if group.kind in (_Kind.EDITS_BESIDE_NEW_WORK, _Kind.EDITS_ALONE) and group.round not in training
    ]
    if not any(part.height for part in parts):
        return study, []
    edits = pl.concat(parts)
    reason = "Edits of a training round's annotations, left out with it"
    notice = Notice(reason, place=f"made in {quoted(distinct(edits['round']), 5)}", count=_count_annotations(edits))
    return replace(study, judgments=not_matching(study.judgments, edits, ROUND_ANSWER)), [notice]


def _count_annotations(answers: pl.DataFrame) -> int:
    """Count each annotation once, even if it answers several questions, some on an item and some on a document."""
    return answers.select("round", "coder", "tool_id", pl.concat_str("document", "item")).n_unique()


def _second_answers(study: Study) -> Iterator[_SecondAnswers]:
    """Find and classify the second answers of each round that is not a redo."""
    if len(study.rounds) < 2 or not common.has_tool_ids(study.judgments):
        return
    judgments = study.judgments.filter(pl.col("coder").is_in(study.with_role("coder")))
    timeline = _timeline(study, judgments)
    redos = [name for name in study.rounds if study.rounds[name].redo]
    second_answers = timeline.filter(pl.col("round_index") > pl.col("first_index"), ~pl.col("round").is_in(redos))
    if second_answers.is_empty():
        return
    answers = judgments.filter(~pl.col("skipped")).select(ROUND_ANSWER).unique()
    for name in distinct(second_answers["round"]):
        edits, round_answers = second_answers.filter(round=name), answers.filter(round=name)
        under_new_ids = edits.filter(~pl.col("is_edit"))
        if under_new_ids.height and not _are_corrections(under_new_ids, timeline):
            edits = edits.filter("is_edit")
            are_most = 2 * under_new_ids.height > round_answers.height
            yield _SecondAnswers(name, under_new_ids, _Kind.MOST_ASKED_AGAIN if are_most else _Kind.SOME_ASKED_AGAIN)
        if edits.height:
            new_work = not_matching(round_answers, edits, ROUND_ANSWER)
            yield _SecondAnswers(name, edits, _kind_of_edits(edits, new_work, answers, timeline))


def _timeline(study: Study, judgments: pl.DataFrame) -> pl.DataFrame:
    """Return the `tool_answers`, each with the round in which its coder first answered that item on that text.

    `is_edit` marks the answers that are certainly edits: skips, and those whose annotation an earlier round has.
    """
    rounds = common.rounds_sharing_items(study)
    # An empty answer with no time may only mean that the coder hadn't seen the item, so it is not their first answer.
    is_answer = ~pl.col("skipped") & (~pl.col("is_empty") | pl.col("time").is_not_null())
    has_earlier_version = pl.col("round_index") > common.first_round_index(is_answer, ANNOTATION)
    return (
        tool_answers(judgments.filter(pl.col("round").is_in(rounds)), comparable_to=judgments)
        .with_columns(round_index=common.round_index(rounds))
        .with_columns(common.text_of_latest_answer(ANSWER))
        .with_columns(
            first_index=common.first_round_index(is_answer, [*ANSWER, "text_digest"]),
            is_edit=pl.col("skipped") | has_earlier_version.fill_null(False),
        )
        .with_columns(first_round=pl.lit(pl.Series(rounds, dtype=pl.String)).gather(pl.col("first_index")))
    )


def _kind_of_edits(edits: pl.DataFrame, new_work: pl.DataFrame, answers: pl.DataFrame, timeline: pl.DataFrame) -> _Kind:
    edits = edits.filter(~pl.col("skipped"))
    has_shared_new_work = new_work.drop("coder").is_duplicated().any()
    if not has_shared_new_work and _share_of_batch(edits, timeline) > 0.5 and _mostly_by_all(edits, answers):
        return _Kind.SECOND_PASS
    return _Kind.EDITS_BESIDE_NEW_WORK if new_work.height else _Kind.EDITS_ALONE


def _share_of_batch(answers: pl.DataFrame, timeline: pl.DataFrame) -> float:
    """Return these second answers as a share of all that their coders did in the rounds of the first answers."""
    batches = answers.select("question", "coder", round_index="first_index").unique()
    return answers.height / max(matching(timeline.filter(~pl.col("skipped")), batches, batches.columns).height, 1)


def _are_corrections(under_new_ids: pl.DataFrame, timeline: pl.DataFrame) -> bool:
    """Say whether these second answers look like corrections, to which some tools give a new id.

    They do if they cover only part of a batch, and nearly all are on items with differing answers to some question.
    """
    if _share_of_batch(under_new_ids, timeline) > _MOST_SHARE_OF_BATCH:
        return False
    so_far = timeline.filter(pl.col("round_index") <= under_new_ids["round_index"][0])
    by_item = matching(so_far, under_new_ids, QUESTION_ITEM).group_by(QUESTION_ITEM)
    disputed = by_item.agg(differs=pl.col("answer_digest").n_unique() > 1).filter("differs")
    on_disputed = matching(under_new_ids, disputed, QUESTION_ITEM)
    return _count_annotations(on_disputed) > _LEAST_SHARE_DISPUTED * _count_annotations(under_new_ids)


def _mostly_by_all(edits: pl.DataFrame, answers: pl.DataFrame) -> bool:
    """Say whether most edited items have several coders, all of whom edited them."""
    editors, coders = (rows.group_by(QUESTION_ITEM).agg(pl.col("coder").n_unique()) for rows in (edits, answers))
    by_all = editors.filter(pl.col("coder") > 1).join(coders, on=editors.columns, how="semi")
    return 2 * by_all.height > editors.height
