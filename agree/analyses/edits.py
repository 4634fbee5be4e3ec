"""In a tool, coders go back and correct old annotations, often after a meeting on just those.

Such edits are no independent work, and only the ones that changed come with the next export. Scored with a round's new
work, they would raise its agreement, and make whoever corrected nothing look out of line.
"""

from dataclasses import replace

import polars as pl

from agree.columns import distinct
from agree.formats.repeated import ANNOTATION, matching, tool_answers
from agree.problems import Problem
from agree.study import Study
from agree.text import quote

_ITEM = ["question", "document", "item"]
_ANSWER = ["round", *_ITEM, "coder"]
_LEFT_OUT = (
    "Earlier annotations that their coders edited. They count in the disagreements and the final data, but in no score "
    "or verdict (the latest export alone, as in `agree score FILE`, scores the work as it stands)"
)
_SCORED = (
    "Earlier annotations that their coders edited, in a round with no new work to compare. They are scored, but are "
    "not independent work, so agreement there says little about the guideline"
)


def first_answers(study: Study) -> Study:
    """Without the edits. A round of only edits is a second pass if all coders took part, and else counts as redone."""
    if len(study.rounds) < 2 or not study.judgments["tool_id"].count():
        return study
    work = study.judgments.filter(pl.col("coder").is_in(study.with_role("coder")), ~pl.col("skipped"))
    if (all_edits := _edits(study, work)).is_empty():
        return study
    answers = work.select(_ANSWER).unique()
    rounds, problems, dropped = dict(study.rounds), list[Problem](), [all_edits.clear()]
    for name in distinct(all_edits["round"]):
        edits = all_edits.filter(round=name)
        new = matching(answers.filter(round=name), edits, _ANSWER, keep=False)
        second_pass = not new.drop("coder").is_duplicated().any() and _mostly_by_all(edits, answers)
        if left_out := bool(new.height) and not second_pass:
            dropped.append(edits)
        elif not second_pass:
            rounds[name] = replace(rounds[name], redo=True)
        count = edits.select("coder", "document", "tool_id").n_unique()
        problems.append(Problem(_LEFT_OUT if left_out else _SCORED, place=f"in round {quote(name)}", count=count))
    rows = matching(study.judgments, pl.concat(dropped), _ANSWER, keep=False)
    return replace(study, judgments=rows, rounds=rounds, problems=(*study.problems, *problems))


def _edits(study: Study, work: pl.DataFrame) -> pl.DataFrame:
    """Without a time, nothing marked may have meant not yet seen, so what follows it is a first answer."""
    lasting = [name for name in study.round_order if study.rounds[name].item_scope == "campaign"]
    redone = [name for name in lasting if study.rounds[name].redo]
    answers = tool_answers(work.filter(pl.col("round").is_in(lasting)), "span" in work)
    place = pl.col("round").cast(pl.String).cast(pl.Enum(lasting)).to_physical()
    first = pl.when(~pl.col("is_empty") | pl.col("time").is_not_null()).then(place).min()
    return answers.filter(place > first.over(ANNOTATION), ~pl.col("round").is_in(redone))


def _mostly_by_all(edits: pl.DataFrame, answers: pl.DataFrame) -> bool:
    editors, coders = (own.group_by(_ITEM).agg(pl.col("coder").n_unique()) for own in (edits, answers))
    by_all = editors.filter(pl.col("coder") > 1).join(coders, on=editors.columns, how="semi")
    return 2 * by_all.height > editors.height
