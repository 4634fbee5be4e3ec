"""What the tasks share whose coders annotate whole documents."""

from collections.abc import Sequence

import polars as pl

from agree.core.columns import distinct
from agree.core.notices import Notice, at_rows
from agree.core.study import SUBMISSION, Question, Study
from agree.core.text import quote
from agree.history.references import UNCLEAR, references_for

DEFAULT_STEP = 0.05


def declared_labels(study: Study, question: Question, rounds: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(label for name in rounds for label in study.label_sets.get((name, question.name), ())))


def rows_of_rounds(study: Study, question: Question, rounds: Sequence[str], notices: list[Notice]) -> pl.DataFrame:
    return pl.concat(
        part
        for name in rounds
        for part in (study.rows(name, question.name), served_rows(study, question, name, notices))
    )


def scored_names(study: Study) -> frozenset[str]:
    """Those who are scored against a reference. An adjudicator is not."""
    return frozenset((*study.with_role("coder"), *study.with_role("model")))


def served_rows(study: Study, question: Question, round_name: str, notices: list[Notice]) -> pl.DataFrame:
    """The work without a round on the documents that this round holds, unless its coder has their own there."""
    roundless, own = references_for(study, round_name, question.name), study.rows(round_name, question.name)
    if not roundless.height:
        return roundless.drop("unclear")
    served = roundless.join(own, on="document", how="semi").join(own, on=["document", "coder"], how="anti")
    reason = f"Reference labels that are scored as they stand in round {quote(round_name)}, although {UNCLEAR}"
    notices += at_rows(reason, served.filter("unclear"))
    return served.drop("unclear").with_columns(round=pl.lit(round_name, pl.Categorical))


def single_versions(rows: pl.DataFrame, notices: list[Notice]) -> pl.DataFrame:
    """Two names that were joined later can leave a coder with two files for one document."""
    owners = rows.select(*SUBMISSION, "file").unique() if len(distinct(rows["file"])) > 1 else rows.head(0)
    if not owners.select(SUBMISSION).is_duplicated().any():
        return rows
    last = pl.col("file").cast(pl.String) == pl.col("file").cast(pl.String).max().over(SUBMISSION)
    for (file,) in owners.filter(~last).select("file").unique().rows():
        notices.append(Notice("Files left out of a document for which their coder has another, later by name", file))
    return rows.filter(last)
