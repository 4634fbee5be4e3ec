"""In a tool, an annotation stands until it is edited, so an item's coders may have done it in different rounds.

A round's score has only that round's work. Judging coders, disagreements and the final data need it all together.
"""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from agree.core.notices import Notice
from agree.core.study import DECIDED, Study
from agree.core.text import quote
from agree.history.relabelling import relabelling
from agree.history.repeats import of_latest_answer

_ITEM = ["document", "item"]


def _done(study: Study, question: str, rounds: Sequence[str]) -> pl.DataFrame:
    """Who did what on which text, in the rounds that can be joined. A skip counts if it withdraws an answer."""
    joinable = [own for own in map(study.rounds.__getitem__, rounds) if own.item_scope == "campaign"]
    joinable = [own for own in joinable if not own.training and not own.redo]
    parts = [
        study.rows(own.name, question)
        .drop_nulls("tool_id")
        .select("round", "coder", *_ITEM, "skipped", pl.col("text").hash(), place=place)
        for place, own in enumerate(joinable)
    ]
    if len(parts) < 2:
        return pl.DataFrame()
    first_answer = pl.when(~pl.col("skipped")).then("place").min().over(*_ITEM, "text", "coder")
    done = pl.concat(parts).unique().with_columns(of_latest_answer("text", [*_ITEM, "coder"]))
    return done.filter(~pl.col("skipped") | (pl.col("place") > first_answer))


def _moves(study: Study, question: str, rounds: Sequence[str]) -> pl.DataFrame:
    """The work that joins its colleagues' in the `last` round, and whether it is its coder's latest there."""
    if not study.judgments["tool_id"].count() or not (done := _done(study, question, rounds)).height:
        return pl.DataFrame()
    same = [*_ITEM, "text"]
    done = done.with_columns(last=pl.col("round").sort_by("place").last().over(same))
    # An item that all its coders did again is an ordinary repeat.
    is_recent = (pl.col("round") == pl.col("last")) & ~pl.col("skipped")
    is_partial = is_recent.sum().over(same) < pl.col("coder").n_unique().over(same)
    done = done.with_columns(stands=pl.col("place") == pl.col("place").max().over(*same, "coder"))
    return done.filter(is_partial, pl.col("round") != pl.col("last")).with_columns(
        question=pl.lit(question, pl.Categorical)
    )


def in_own_rounds(study: Study, question: str, rounds: Sequence[str], rows: pl.DataFrame) -> pl.DataFrame:
    """Rows on a coder's work on an item, from joined rounds, each with the `round` in which the coder did it."""
    keys, moves = ["round", "coder", *_ITEM], _moves(study, question, rounds).filter("stands")
    origins = moves.select("coder", *_ITEM, origin="round", round="last").unique(keys)
    rows = rows.join(origins, on=keys, how="left", maintain_order="left")
    return rows.with_columns(round=pl.coalesce("origin", "round")).drop("origin")


def _together(study: Study, question: str, rounds: Sequence[str]) -> Study:
    """Each coder's latest work on an item, and its decisions, in the last of these rounds that has the item."""
    if not (moves := _moves(study, question, rounds)).height:
        return study
    keys = ["round", "question", *_ITEM]
    rows = study.judgments.join(
        moves.select(*keys, "coder", "last", "stands").unique([*keys, "coder"]),
        on=[*keys, "coder"],
        how="left",
        maintain_order="left",
    )
    rows = (
        rows.filter(pl.col("stands").fill_null(True))
        .with_columns(round=pl.coalesce("last", "round"))
        .drop("last", "stands")
    )
    decisions = study.decisions.join(
        moves.select(*keys, "last").unique(keys).cast(pl.String), on=keys, how="left", maintain_order="left"
    )
    decisions = decisions.sort(pl.col("last").is_null(), maintain_order=True).with_columns(
        round=pl.coalesce("last", "round")
    )
    return replace(
        study, judgments=rows, decisions=decisions.drop("last").unique(DECIDED, keep="last", maintain_order=True)
    )


def joined_rounds(study: Study, question: str, rounds: Sequence[str]) -> tuple[Study, list[str]]:
    """The study with each item's work together, and the rounds that still have any."""
    joined = _together(study, question, rounds)
    return joined, [name for name in rounds if joined.rows(name, question).height]


def joined_until(study: Study, question: str, round_name: str) -> Study:
    """The study with the earlier work on this round's items in it, under this round's label names."""
    rounds = study.rounds_of(question)
    rounds = rounds[: rounds.index(round_name) + 1]
    if (joined := _together(study, question, rounds)) is study:
        return study
    mapping = relabelling(study, question, rounds, joins_splits=False)
    return _together(mapping.applied(study), question, rounds) if mapping else joined


def continues_earlier_work(study: Study, question: str, round_name: str) -> bool:
    moves = _moves(study, question, study.rounds_of(question))
    return not moves.is_empty() and round_name in moves["last"]


def split_work_notices(study: Study) -> list[Notice]:
    notices = []
    for question in study.questions if study.judgments["tool_id"].count() else ():
        if (done := _done(study, question, study.rounds_of(question))).height:
            done = done.filter(pl.col("coder").is_in(study.with_role("coder")), ~pl.col("skipped"))
            alone = done.filter(
                pl.len().over("round", *_ITEM) == 1, pl.col("coder").n_unique().over(*_ITEM, "text") > 1
            )
            reason = (
                "Items or documents that one coder did alone in a round, and others in another, and so add nothing to "
                "that round's score (the latest export alone, as in `agree score FILE`, compares all the work)"
            )
            count = alone.select(_ITEM).n_unique() if alone.height else 0
            notices += [Notice(reason, place=f"in {quote(question)}", count=count)] * bool(count)
    return notices
