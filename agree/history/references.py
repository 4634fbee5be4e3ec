"""A reference without a round serves every round, although the labels may have changed between them."""

from collections.abc import Mapping, Sequence

import polars as pl

from agree.core.columns import distinct, rename
from agree.core.study import CHANGES, LabelNote, Study

# The columns that hold labels.
_NAMED = ("label", "boundary")
UNCLEAR = "a split or merge of labels leaves open what they would be there (give the reference that round)"


def references_for(study: Study, round_name: str, question: str) -> pl.DataFrame:
    """The judgments without a round, under this round's label names. Those are `unclear` that could have several."""
    rows = pl.concat([study.rows(None, question), *_lent(study, round_name, question)]).with_columns(unclear=False)
    names = [own.name for own in study.guidelines]
    if not rows.height or (version := study.rounds[round_name].guideline) not in names:
        return rows
    steps, place = [own.notes(question, *CHANGES) for own in study.guidelines], names.index(version)
    made_under, joined = _version_of(rows, study, question, steps), study.relabelled.get((round_name, question), {})
    chain = [_targets(steps[index], forwards=False) for index in range(made_under, place, -1)]
    for index, step in enumerate(steps[: place + 1]):
        # A reference may have grown over several versions, so a retired name is mapped whatever else it holds.
        living = {own.new_label for own in step} if index <= made_under else set()
        chain.append({old: new for old, new in _targets(step, forwards=True).items() if old not in living})
    meanings = {label: {label} for label in _names(rows)}
    for targets in (*chain, {old: [new] for old, new in joined.items()}):
        meanings = {label: {new for old in own for new in targets.get(old, [old])} for label, own in meanings.items()}
    doubtful = [label for label, own in meanings.items() if len(own) > 1]
    unclear = pl.any_horizontal(pl.col(name).is_in(doubtful).fill_null(False) for name in _NAMED if name in rows)
    renames = {label: min(own) for label, own in meanings.items() if len(own) == 1}
    return rows.with_columns((rename(rows[name], renames) for name in _NAMED if name in rows), unclear=unclear)


def _lent(study: Study, round_name: str, question: str) -> list[pl.DataFrame]:
    """A tool's curation and predictions belong to no week. The latest serve each round that has their text."""
    others = [name for name, own in study.coders.items() if own.role in ("reference", "model")]
    lasting = [name for name in study.round_order if study.rounds[name].item_scope == "campaign"]
    if not others or not study.judgments["tool_id"].count() or round_name not in lasting:
        return []
    own, work = study.rows(round_name, question), ["coder", "document", "item"]
    rows = study.judgments.filter(pl.col("coder").is_in(others), pl.col("round").is_in(lasting), question=question)
    rows = rows.join(pl.concat([own, study.rows(None, question)]), on=work, how="anti")
    fitting = rows.drop_nulls("tool_id").join(own, on=[*work[1:], "text"], how="semi", nulls_equal=True)
    place = pl.col("round").cast(pl.String).cast(pl.Enum(lasting))
    latest = fitting.filter(place == place.max().over(work))
    return [rows.join(latest, on=["round", *work], how="semi").with_columns(round=pl.lit(None, pl.Categorical))]


def _names(rows: pl.DataFrame) -> set[str]:
    return {label for name in _NAMED if name in rows for label in distinct(rows[name])}


def _targets(step: Sequence[LabelNote], forwards: bool) -> Mapping[str, list[str]]:
    targets: dict[str, list[str]] = {}
    for own in step:
        source, target = (own.label, own.new_label or "")[:: 1 if forwards else -1]
        targets.setdefault(source, []).append(target)
    return targets


def _version_of(rows: pl.DataFrame, study: Study, question: str, steps: Sequence[Sequence[LabelNote]]) -> int:
    """The latest that brought in a label which the reference uses, or else the first."""
    used, earlier, found = _names(rows), set[str](), 0
    for index, (version, step) in enumerate(zip(study.guidelines, steps, strict=True)):
        earlier |= {own.label for own in step}
        found = index if used & ({own.new_label for own in step} - earlier) else found
        for name in (name for name, own in study.rounds.items() if own.guideline == version.name):
            earlier.update(_names(study.rows(name, question)) if any(steps) else ())
    return found
