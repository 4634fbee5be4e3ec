"""Leave an annotation in the round that had it first, although a tool exports its whole project each week."""

import hashlib
from dataclasses import replace

import polars as pl

from agree.core.notices import Notice
from agree.core.study import Study
from agree.core.text import counted, natural_key
from agree.history.common import ANSWER, QUESTION_ITEM, ROUND_ANSWER, has_tool_ids, matching, not_matching, round_index
from agree.history.task_columns import answer_digests

# The columns that stay the same when a coder edits an annotation.
ANNOTATION = [*ANSWER, "lasting_id", "text_digest"]
# The columns that a repeat has in common with its original.
_REPEAT_KEY = [*ANSWER, "tool_id", "answer_digest"]
_CONTENT_ID_PREFIX = "sha256:"


def content_id(data: bytes) -> str:
    """Make an annotation id for a tool that keeps a file for each coder and document, and gives it no id."""
    return _CONTENT_ID_PREFIX + hashlib.sha256(data).hexdigest()[:16]


def tool_answers(rows: pl.DataFrame, comparable_to: pl.DataFrame) -> pl.DataFrame:
    """Return the `answer_digests` with a `lasting_id`: the tool's id, unless that changes with every edit."""
    lasting_id = pl.when(~pl.col("tool_id").str.starts_with(_CONTENT_ID_PREFIX)).then("tool_id")
    return answer_digests(rows, comparable_to).with_columns(lasting_id=lasting_id)


def in_first_rounds(study: Study) -> Study:
    """Return a study of several weeks' exports without its repeats, as importing the exports would leave it."""
    if len(study.rounds) < 2:
        return study
    rows = without_repeats(study.judgments, study.judgments.clear(), sorted(study.rounds, key=natural_key))
    if rows.height == study.judgments.height:
        return study
    notice = Notice(repeat_note(study.judgments.height - rows.height))
    return replace(study.with_judgments(rows), notices=(*study.notices, notice))


def repeat_note(repeated: int) -> str:
    return f"{counted(repeated, 'judgment')} with the same annotation id and answer stay in their first round."


def without_repeats(rows: pl.DataFrame, stored: pl.DataFrame, order: list[str]) -> pl.DataFrame:
    """Drop the annotations that a stored round has, or an earlier round of these rows. `order` names all rounds."""
    if not has_tool_ids(rows):
        return rows
    delivered = tool_answers(rows, comparable_to=rows)
    seen = tool_answers(stored, comparable_to=rows)
    repeats = delivered.clear()
    for index, name in enumerate((*order, None)):
        answers = delivered.filter(pl.col("round").eq_missing(name))
        if answers.height:
            repeats = pl.concat([repeats, _repeats(answers, seen, order[: index + 1])])
            seen = pl.concat([seen, not_matching(answers, repeats, ["round", *_REPEAT_KEY])])
    # Of the rows of an answer on a whole document, only one has the tool's id.
    rows = not_matching(rows, repeats.filter(item=""), ROUND_ANSWER)
    return not_matching(rows, repeats, [*ROUND_ANSWER, "tool_id"])


def _repeats(answers: pl.DataFrame, seen: pl.DataFrame, rounds: list[str]) -> pl.DataFrame:
    """Return the repeats among the answers of the last of these rounds."""
    originals = _repeatable(seen, answers, rounds)
    is_empty = pl.col("is_empty")
    # A question added since the last export has an empty answer in each old annotation. Those are repeats too.
    untouched = matching(answers.filter(is_empty).drop_nulls("time"), originals, ["coder", "tool_id", "time"])
    untouched = not_matching(untouched, originals.filter(~is_empty), [*ANSWER, "tool_id"])
    repeats = pl.concat([matching(answers, originals, _REPEAT_KEY), untouched])
    repeats = not_matching(repeats, originals, ["round", *_REPEAT_KEY])
    # An empty answer with no time may have meant "not seen yet", so it is no repeat if the item now has new work.
    marked_elsewhere = seen.filter(~is_empty, pl.col("round").ne_missing(answers["round"][0]))
    new_work = not_matching(not_matching(answers, repeats, _REPEAT_KEY), marked_elsewhere, [*ANSWER, "text_digest"])
    counted_again = matching(repeats.filter(is_empty, pl.col("time").is_null()), new_work, QUESTION_ITEM)
    return not_matching(repeats, counted_again, _REPEAT_KEY)


def _repeatable(seen: pl.DataFrame, answers: pl.DataFrame, rounds: list[str]) -> pl.DataFrame:
    """Return the answers seen so far, without those that an edit in these rounds replaced.

    Going back to a replaced answer is a new edit. But one with its old time comes from an older export, so it is kept.
    """
    position = round_index(rounds)
    is_replaced = (position < position.max().over(ANNOTATION)).fill_null(False)
    in_older_export = matching(seen.filter(is_replaced).drop_nulls("time"), answers, [*_REPEAT_KEY, "time"])
    return pl.concat([seen.filter(~is_replaced), in_older_export])
