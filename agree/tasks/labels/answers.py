"""From stored judgments to one answer per coder, item and round."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import polars as pl
from scipy import sparse

from agree.core import limits
from agree.core.columns import codes, distinct
from agree.core.counts import Ints, cells
from agree.core.errors import AgreeError
from agree.core.notices import Notice, at_rows, line_noun
from agree.core.study import NOTHING_MARKED, ORDERED_SCALES, Question, Study
from agree.core.text import as_number, listing, natural_key, quote, quoted, set_name
from agree.history.references import UNCLEAR, references_for
from agree.tasks.labels.scheme import MOST_NUMERIC_LABELS, Scheme

ANSWER = ["round", "coder", "document", "item"]
# When conflicts are this many and the majority, the table has been misread, and what is left is no fair sample.
_MANY_CONFLICTS = 50


def gather(study: Study, question: Question, rounds: Sequence[str]) -> tuple[pl.DataFrame, list[Notice]]:
    """The rounds' answers, joined by those without a round on the items that each round holds."""
    parts = []
    notices: list[Notice] = []
    for name in rounds:
        own = study.rows(name, question.name)
        parts.append(_standing(own, question, notices))
        if not (roundless := references_for(study, name, question.name).filter(~pl.col("skipped"))).height:
            continue
        served = roundless.join(own, on=["document", "item"], how="semi")
        left_out = f"Reference answers left out of round {quote(name)}"
        unclear = served.filter("unclear").join(parts[-1], on=ANSWER[1:], how="anti")
        notices += at_rows(f"{left_out}, as {UNCLEAR}", unclear)
        served = served.join(unclear, on=ANSWER[1:], how="anti").drop("unclear")
        overruled = served.join(parts[-1], on=ANSWER[1:], how="semi")
        overruled = overruled.join(parts[-1], on=[*ANSWER[1:], "label"], how="anti", nulls_equal=True)
        notices += at_rows(f"{left_out}, whose own reference differs (to correct that, give it --round)", overruled)
        served = served.join(parts[-1], on=ANSWER[1:], how="anti")
        if study.rounds[name].item_scope != "campaign":
            notices += at_rows(f"{left_out}, whose ids are its own (give the reference that round)", served)
            continue
        if declared := study.label_sets.get((name, question.name)):
            outside = served.filter(pl.col("label").is_not_null() & ~pl.col("label").is_in(declared))
            notices += at_rows(f"{left_out}, whose label set lacks their label", outside)
            served = served.join(outside, on=ANSWER[1:], how="anti")
        parts.append(served.with_columns(round=pl.lit(name, pl.Categorical)))
    return pl.concat(parts), notices


def _standing(rows: pl.DataFrame, question: Question, notices: list[Notice]) -> pl.DataFrame:
    """The answers, without those that their coder took back by skipping the item later."""
    answered, skips = rows.filter(~pl.col("skipped")), rows.filter("skipped").drop_nulls("time")
    if not skips.height or question.scale == "set":
        return answered
    last_skip = skips.group_by(ANSWER).agg(skipped_at=pl.col("time").max())
    answered = answered.join(last_skip, on=ANSWER, how="left")
    withdrawn = (pl.col("time") < pl.col("skipped_at")).fill_null(False)
    notices += at_rows("Answers left out because their coder later gave no answer", answered.filter(withdrawn))
    return answered.filter(~withdrawn).drop("skipped_at")


def without_repeats(rows: pl.DataFrame, question: Question) -> tuple[pl.DataFrame, list[Notice]]:
    """The latest answer counts. Answers that conflict and can't be put in order are left out."""
    repeated = pl.len().over(ANSWER) > 1
    once, repeats = rows.filter(~repeated), rows.filter(repeated).sort("time", "file", "line")
    time = pl.col("time")
    latest = repeats.filter(time.is_null() | (time == time.max().over(ANSWER)))
    conflicts = latest.filter(pl.col("label").n_unique().over(ANSWER) > 1)
    if conflicts.height >= _MANY_CONFLICTS and 2 * conflicts.height > rows.height:
        one = conflicts.join(conflicts.sort("file", "line").head(1), on=ANSWER, how="semi")
        raise AgreeError(
            f"Most answers to {quote(question.name)} repeat an item and coder with another label, as at "
            f"{_conflicts(one, question)[0].where}. Say what tells "
            "them apart with --round-col, --question-col, --document-col, --date-col or --pattern, or add --scale set."
        )
    settled = repeats.join(conflicts, on=ANSWER, how="anti", maintain_order="left")
    last = pl.struct(ANSWER).is_last_distinct()
    reason = f"Repeated answers to {quote(question.name)} that count once, as the coder's latest"
    return (
        pl.concat([once, settled.filter(last)]),
        at_rows(reason, settled.filter(~last)) + _conflicts(conflicts, question),
    )


def _conflicts(conflicts: pl.DataFrame, question: Question) -> list[Notice]:
    reason = (
        f"Answers to {quote(question.name)} left out because one coder answered an item in different ways "
        "and no timestamp says which came last (keep one row, or name --date-col or --round-col)"
    )
    grouped = conflicts.sort("file", "line").group_by(ANSWER).agg("label", "file", "line")
    notices = []
    for _, coder, _, item, labels, files, lines in grouped.iter_rows():
        places = [
            f"{'' if file == files[0] else file + ' '}{line_noun(file)} {line}"
            for file, line in zip(files, lines, strict=True)
        ]
        place = f"{listing(places, 6)}: {quote(coder)} gave item {quote(item)} {quoted(dict.fromkeys(labels), 6)}"
        notices.append(Notice(reason, files[0], place, len(lines)))
    return notices


def declared_labels(study: Study, question: Question, rounds: Sequence[str]) -> tuple[str, ...]:
    """The label set of these rounds. On an ordered scale, pooled rounds must agree on the order."""
    sets = [study.label_sets.get((name, question.name), ()) for name in rounds]
    widest = max(sets, key=len)
    if question.scale not in ORDERED_SCALES:
        return tuple(dict.fromkeys(label for labels in (widest, *sets) for label in labels))
    if any(labels != tuple(label for label in widest if label in labels) for labels in sets):
        raise AgreeError(
            f"Rounds {quoted(rounds)} have different scales for {quote(question.name)}, "
            "so they can't be pooled. Choose one with --round."
        )
    return widest


def single_scheme(
    rows: pl.DataFrame, scale: str, declared: Sequence[str], non_coders: Sequence[str]
) -> tuple[Scheme, Ints]:
    """The scheme of one-label answers, and each row's answer in it."""
    given = distinct(rows["label"])
    labels = [*declared, *sorted(set(given) - set(declared))]
    numbers = pl.Series(map(as_number, labels), dtype=pl.Float64)
    values = np.arange(1.0, len(labels) + 1)
    by_position = scale == "ordinal" and len(labels) == len(declared)
    if scale in ORDERED_SCALES and numbers.has_nulls() and len(labels) > len(declared):
        raise AgreeError(f"The labels {quoted(labels)} have no declared order in this round. Give it with --labels.")
    if scale in ORDERED_SCALES and not by_position and not numbers.has_nulls():
        order = numbers.arg_sort()
        labels, values = [labels[index] for index in order], numbers.gather(order).to_numpy()
    elif not declared:
        labels.sort(key=natural_key if numbers.has_nulls() else lambda label: as_number(label) or 0)
    answers = codes(rows["label"], labels)
    if non_coders and not declared:
        given = distinct(rows["label"].filter(~rows["coder"].is_in(non_coders)))
    offered = pl.Series(labels, dtype=pl.String).is_in(list(declared or given)).to_numpy()
    scored = np.ones(len(labels), bool)
    if scale in ORDERED_SCALES and not declared and len(labels) > MOST_NUMERIC_LABELS:
        # A model's fine values must not cost the coders their labels.
        scored = offered & (len(given) <= MOST_NUMERIC_LABELS)
    members = sparse.eye_array(len(labels), format="csc")[:, np.flatnonzero(scored)]
    return Scheme(scale, tuple(labels), tuple(compress(labels, scored)), members, values, offered), answers


def set_scheme(rows: pl.DataFrame, question: Question, declared: Sequence[str]) -> tuple[pl.DataFrame, Scheme, Ints]:
    """One row for each coder's union of labels, the scheme of those sets, and each row's answer in it."""
    labels = [*declared, *sorted(set(distinct(rows["label"])) - set(declared), key=natural_key)]
    member = pl.Series("member", codes(rows["label"], labels)).set(rows["label"].is_null(), None)
    united = rows.with_columns(member).group_by(ANSWER)
    sets = united.agg(pl.col("member").drop_nulls().unique().sort(), pl.col("time").max())
    kinds = sets.select("member").unique().sort("member").with_row_index("answer")
    if kinds.height > limits.DISTANCES:
        raise AgreeError(
            f"{quote(question.name)} has {kinds.height:,} different sets of labels in one round; the limit is "
            f"{limits.DISTANCES:,}. Merge rare labels, or split the question."
        )
    sets = sets.join(kinds, on="member")
    contents: list[list[int]] = kinds["member"].to_list()
    names = tuple(set_name(labels[index] for index in members) or NOTHING_MARKED for members in contents)
    owners = np.repeat(np.arange(len(contents)), np.array([len(members) for members in contents], np.intp))
    held = np.array([index for members in contents for index in members], np.intp)
    members = cells(owners, held, (len(contents), len(labels))).tocsc()
    scheme = Scheme("set", names, tuple(labels), members, np.arange(len(names), dtype=float), np.ones(len(names), bool))
    return sets, scheme, sets["answer"].to_numpy().astype(np.intp)
