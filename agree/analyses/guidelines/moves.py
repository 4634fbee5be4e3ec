"""On what was annotated again under a new guideline: which label became which."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from agree.analyses.coders.repeats import successive_votes
from agree.core.counts import Ints
from agree.core.results import JsonRows
from agree.tasks.common.votes import NONE, Votes

SAME_CODER, MAJORITY = "same coder", "majority"
_NEARLY_ALL = 0.75
_A_PART = 0.1
_FEWEST = 5


def moves(votes: Votes, rounds_before: int) -> JsonRows:
    """Commonest first. `votes` have the rounds of the old version and then those of the new."""
    answers = votes.answers
    basis, old, new = _answers_then_and_now(votes, rounds_before)
    if not answers.labels or not len(old):
        return []
    rows = pl.DataFrame({"old": answers.kind[old], "new": answers.kind[new], "moved": old != new})
    counts = rows.group_by(rows.columns).len("count").with_columns(of=pl.col("count").sum().over("old"))
    is_late = votes.round[votes.point] >= rounds_before
    known_before, known_after = (set(np.unique(votes.kind[own]).tolist()) for own in (~is_late, is_late))
    found = counts.filter("moved").sort(-pl.col("count").cast(int), "old", "new").drop("moved").rows()
    single = {kind for kind, name in enumerate(answers.kinds) if name in answers.labels}
    table: JsonRows = []
    for first, second, count, total in found:
        row: dict[str, Any] = {"from": answers.kinds[first], "to": answers.kinds[second], "count": count, "of": total}
        row |= {"difference": answers.detail if first == second else None, "basis": basis, "looks_like": None}
        if count >= _FEWEST and first != second and {first, second} <= single:
            if first not in known_after and count >= _NEARLY_ALL * total:
                row["looks_like"] = "merge" if second in known_before else "rename"
            elif second not in known_before and count >= _A_PART * total:
                row["looks_like"] = "split"
        table.append(row | {"still_used": first in known_after, "new_label": second not in known_before})
    joined = Counter(row["to"] for row in table if row["looks_like"] in ("rename", "merge"))
    return [
        row | {"looks_like": "merge"} if row["looks_like"] == "rename" and joined[row["to"]] > 1 else row
        for row in table
    ]


def _answers_then_and_now(votes: Votes, rounds_before: int) -> tuple[str, Ints, Ints]:
    """Each coder's own, or the majority's if nobody did anything twice."""
    first, second = successive_votes(votes)
    is_late = votes.round >= rounds_before
    across = ~is_late[votes.point[first]] & is_late[votes.point[second]]
    if across.any():
        return SAME_CODER, votes.answer[first[across]], votes.answer[second[across]]
    points = np.flatnonzero(votes.majority != NONE)
    points = points[np.lexsort((votes.round[points], votes.location[points]))]
    across = (np.diff(votes.location[points]) == 0) & ~is_late[points[:-1]] & is_late[points[1:]]
    old, new = votes.majority[points[:-1][across]], votes.majority[points[1:][across]]
    marked = (old != votes.answers.blank) | (new != votes.answers.blank)
    return MAJORITY, old[marked], new[marked]
