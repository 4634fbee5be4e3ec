"""Which label became which, on what was annotated again under a new guideline."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from agree.analyses.coders.repeats import successive_votes
from agree.core.counts import Ints
from agree.core.records import json_key
from agree.tasks.common.votes import NONE, Votes

SAME_CODER, MAJORITY = "same coder", "majority"
_LEAST_RENAMED_SHARE = 0.75
_LEAST_SPLIT_SHARE = 0.1
_FEWEST_CASES = 5


@dataclass(frozen=True, kw_only=True)
class Move:
    """How often one kind of answer became another."""

    old: str = field(metadata=json_key("from"))
    new: str = field(metadata=json_key("to"))
    count: int
    # How often the old one was annotated again.
    total: int = field(metadata=json_key("of"))
    # What changed if the kind did not, such as a word's head.
    difference: str | None
    # `SAME_CODER` or `MAJORITY`.
    basis: str
    # `rename`, `merge` or `split`.
    looks_like: str | None
    still_used: bool
    is_new_label: bool = field(metadata=json_key("new_label"))
    # Whether the guideline version declares this change.
    recorded: bool


def moves(votes: Votes, rounds_before: int, recorded: Collection[tuple[str, str | None]]) -> list[Move]:
    """Return the moves, commonest first. `votes` have the rounds of the old version and then those of the new."""
    answers = votes.answers
    basis, old_answers, new_answers = _answers_then_and_now(votes, rounds_before)
    if not answers.labels or not len(old_answers):
        return []
    pairs = pl.DataFrame({"old": answers.kind[old_answers], "new": answers.kind[new_answers]})
    counts = pairs.with_columns(moved=old_answers != new_answers).group_by("old", "new", "moved").len("count")
    counts = counts.with_columns(total=pl.col("count").sum().over("old")).filter("moved").drop("moved")
    is_late = votes.round[votes.point] >= rounds_before
    used_before, used_after = (set(np.unique(votes.kind[period]).tolist()) for period in (~is_late, is_late))
    single_labels = {kind for kind, name in enumerate(answers.kinds) if name in answers.labels}
    table = []
    for old, new, count, total in counts.sort(-pl.col("count").cast(int), "old", "new").rows():
        looks_like = None
        if count >= _FEWEST_CASES and old != new and {old, new} <= single_labels:
            if old not in used_after and count >= _LEAST_RENAMED_SHARE * total:
                looks_like = "merge" if new in used_before else "rename"
            elif new not in used_before and count >= _LEAST_SPLIT_SHARE * total:
                looks_like = "split"
        move = Move(
            old=answers.kinds[old],
            new=answers.kinds[new],
            count=count,
            total=total,
            difference=answers.detail if old == new else None,
            basis=basis,
            looks_like=looks_like,
            still_used=old in used_after,
            is_new_label=new not in used_before,
            recorded=(answers.kinds[old], answers.kinds[new]) in recorded,
        )
        table.append(move)
    # Several labels that take one name are merged.
    sources = Counter(move.new for move in table if move.looks_like in ("rename", "merge"))
    return [
        replace(move, looks_like="merge") if move.looks_like == "rename" and sources[move.new] > 1 else move
        for move in table
    ]


def _answers_then_and_now(votes: Votes, rounds_before: int) -> tuple[str, Ints, Ints]:
    """Return the basis, and the old and new answers: each coder's, or the majority's if nobody did anything twice."""
    first, second = successive_votes(votes)
    is_late = votes.round >= rounds_before
    across = ~is_late[votes.point[first]] & is_late[votes.point[second]]
    if across.any():
        return SAME_CODER, votes.answer[first[across]], votes.answer[second[across]]
    points = np.flatnonzero(votes.majority != NONE)
    points = points[np.lexsort((votes.round[points], votes.location[points]))]
    across = (np.diff(votes.location[points]) == 0) & ~is_late[points[:-1]] & is_late[points[1:]]
    old, new = votes.majority[points[:-1][across]], votes.majority[points[1:][across]]
    marked = (old != votes.answers.unmarked) | (new != votes.answers.unmarked)
    return MAJORITY, old[marked], new[marked]
