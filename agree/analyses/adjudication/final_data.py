"""Check an adjudicator's decisions, and make the final data set from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from agree.analyses.adjudication.disputes import AGREED, OK, Adjudication
from agree.analyses.common.samples import sample_of
from agree.analyses.common.selection import questions_and_rounds
from agree.analyses.guidelines.revisions import known_labels
from agree.core.columns import tidy
from agree.core.errors import AgreeError
from agree.core.notices import Notice, as_warnings, first_place, locate
from agree.core.points import TIED
from agree.core.settings import Settings
from agree.core.study import DECIDED, DECISIONS, Question, Study, require
from agree.core.text import as_number, counted, quote, set_members, spelled
from agree.history import as_adjudicated, by_precedence, joined_rounds, label_mapping, without_edited_training
from agree.tasks.common.units import UnitSet
from agree.tasks.common.votes import ADJUDICATED, BASES, MAJORITY, NONE, PLACE, SINGLE, TIE, UNANIMOUS

# What narrows a score must not narrow the data set.
_UNFILTERED = {"exclude": (), "exclude_punctuation": False, "ignore_subtypes": False, "shorter_than": None}


def _adjudication(study: Study, question: Question, round_name: str, settings: Settings) -> Adjudication:
    whole = settings.overridden(**_UNFILTERED, flags=settings.flags | set(_UNFILTERED))
    return Adjudication(study, sample_of(study, question, [round_name], whole), question.name, round_name)


def checked_decisions(study: Study, sheet: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """From rows with `DECIDED`, `decision`, `file` and `line`. Each gets its `answer`, spelt as the coders' are.

    It is `novel` if its label is none that the campaign knows.
    """
    parts = [DECISIONS.to_frame().with_columns(file=pl.lit(""), line=pl.lit(0, pl.UInt32), novel=False)]
    for (round_name, name), rows in sheet.partition_by("round", "question", as_dict=True).items():
        try:
            question = study.questions[require("question", str(name), study.questions)]
            require("round", str(round_name), study.rounds_of(question.name))
        except AgreeError as refusal:
            raise AgreeError(
                f"{first_place(rows)}: {refusal} Import the coders' files before the decisions."
            ) from refusal
        parts.append(
            _checked(
                _adjudication(
                    as_adjudicated(study, question.name, str(round_name)), question, str(round_name), settings
                ),
                rows,
                known_labels(study, question.name),
            ).select(parts[0].columns)
        )
    decided = pl.concat(parts)
    if (twice := decided.filter(pl.col("answer").n_unique().over(DECIDED) > 1).sort(*DECIDED, "file", "line")).height:
        places = [
            locate(*own)
            for own in twice.unique([*DECIDED, "answer"], keep="first", maintain_order=True)
            .select("file", "line")
            .rows()
        ]
        raise AgreeError(f"{places[0]} and {places[1]} decide the same thing in different ways. Keep one.")
    return decided.unique(DECIDED, keep="first", maintain_order=True)


def _checked(adjudication: Adjudication, rows: pl.DataFrame, labels: Sequence[str]) -> pl.DataFrame:
    points = np.flatnonzero(adjudication.votes.voters)
    known = adjudication.votes.points.described(points).select(PLACE).with_columns(point=points)
    keys = [f"written_{name}" for name in PLACE]
    known = known.with_columns(
        tidy(known[name]).fill_null("").alias(key) for name, key in zip(PLACE, keys, strict=True)
    )
    rows = (
        adjudication.votes.points.current(rows)
        .rename(dict(zip(PLACE, keys, strict=True)))
        .join(known, on=keys, how="left", maintain_order="left")
    )
    if (strays := rows.filter(pl.col("point").is_null())).height:
        what = " ".join(filter(None, strays.select(keys).row(0)))
        raise AgreeError(
            f"{first_place(strays)}: round {quote(strays['round'][0])} has no {adjudication.votes.noun} "
            f"{quote(what)}. Leave "
            "the other columns as they were written. If the annotations have changed since, write the sheet again."
        )
    listed = adjudication.votes.answers.names
    spelling = {name.casefold(): name for name in listed} | {name: name for name in listed}
    answers = []
    for point, written, suggested, file, line in rows.select("point", "decision", "suggested", "file", "line").rows():
        label = spelling.get(written) or spelling.get(written.casefold()) or spelled(written, labels)
        if label and written.casefold() == OK and label not in (written, suggested):
            raise AgreeError(
                f"{locate(file, line)}: {quote(written)} could be the label or accept the suggestion. "
                f"Write {label} or {AGREED}."
            )
        meant = written if label else _shortcut(adjudication, point, written, suggested, locate(file, line))
        answer = (
            spelling.get(meant)
            or spelling.get(meant.casefold())
            or adjudication.votes.points.understood(point, meant, labels)
        )
        if answer is None:
            raise AgreeError(
                f"{locate(file, line)}: {quote(written)} is no decision. Write {adjudication.votes.answers.form}; "
                f"or a coder's name for their answer, or {adjudication.accepting} for the suggested one."
            )
        answers.append(answer)
    known_ends = (*labels, *adjudication.votes.answers.labels)
    novel = [
        bool(adjudication.votes.answers.detail) and own not in spelling and not own.endswith(known_ends)
        for own in answers
    ]
    return rows.with_columns(answer=pl.Series(answers), novel=pl.Series(novel))


def _shortcut(adjudication: Adjudication, point: int, written: str, suggested: str, place: str) -> str:
    """A coder's name stands for their answer, and `ok` for what the sheet suggested. A number is no name."""
    votes, coders = adjudication.votes, adjudication.sample.coders
    if written.casefold() in (OK, AGREED):
        if not suggested or suggested.startswith(TIED):
            raise AgreeError(
                f"{place}: there is a tie, so no suggestion to accept. Write the answer, or a coder's name."
            )
        return suggested
    name = spelled(written, adjudication.people)
    if name is None or (as_number(written) is not None and votes.points.understood(point, written, ())):
        return written
    xx_votes = slice(votes.edges[point], votes.edges[point + 1])
    given = dict(zip(votes.coder[xx_votes].tolist(), votes.answer[xx_votes].tolist(), strict=True))
    if coders.index(name) not in given:
        raise AgreeError(
            f"{place}: {quote(name)} has no answer for this {votes.noun}. Write the answer, or another name."
        )
    return votes.answers.names[int(given[coders.index(name)])]


def final_data(study: Study, settings: Settings) -> tuple[pl.DataFrame, list[str]]:
    """One answer for everything, from the latest round that has it, without training rounds; and warnings."""
    tables = []
    study, notices = (study, []) if settings.round else without_edited_training(study)
    for question, rounds in questions_and_rounds(study, settings, with_redone=True):
        rounds = by_precedence(study, [name for name in rounds if settings.round or not study.rounds[name].training])
        mapping = label_mapping(study, question.name, rounds, joins_splits=False, to_newest=True)
        mapped, rounds = joined_rounds(apart := mapping.applied(study), question.name, rounds)
        # Answers that joined a colleague's later one are older than their round's version.
        retired = [] if mapped is apart else mapping.retired_by_splits
        later, own = _Later(), []
        adjudications = {name: _adjudication(mapped, question, name, settings) for name in rounds}
        for adjudication in (adjudications[name] for name in rounds if not study.rounds[name].redo):
            later.shared.add(adjudication.sample.units, np.flatnonzero(adjudication.coders_on_unit > 1))
        for name in reversed(rounds):
            where, version = f"{quote(question.name)}, round {quote(name)}", study.rounds[name].guideline
            rows = _settled(adjudications[name], later, study.rounds[name].redo, where, notices)
            if outdated := _with_labels(rows, [*mapping.split_away(version), *retired], question):
                reason = "Answers with a label that was split since, and not done again (see `agree compare --stale`)"
                notices.append(Notice(reason, place=where, count=outdated))
            own.append(rows.select(pl.lit(question.name).alias("question"), pl.lit(name).alias("round"), pl.all()))
        tables += own[::-1]
    if not tables:
        raise AgreeError(
            "There are only training rounds, which are no part of the final data set. Choose one with --round."
        )
    for name in study.with_role("reference"):
        if study.judgments.filter(coder=name)["tool_id"].count():
            remedy = f"if it is the curated version, run `agree coder set {name} --role adjudication`"
            notices.append(Notice(f"The reference {quote(name)} takes no part in the final data; {remedy}."))
    table = pl.concat([own.cast(pl.String) for own in tables], how="diagonal")
    table = table.select(pl.exclude("basis"), "basis")
    return table, [*as_warnings(notices), *_open_matters(table)]


@dataclass(frozen=True)
class _Later:
    """The units of later rounds, and those of them that only one coder did; and those with several coders
    in any round that is no redo."""

    units: UnitSet = field(default_factory=UnitSet)
    alone: UnitSet = field(default_factory=UnitSet)
    shared: UnitSet = field(default_factory=UnitSet)


def _settled(adjudication: Adjudication, later: _Later, redo: bool, where: str, notices: list[Notice]) -> pl.DataFrame:
    votes, units = adjudication.votes, adjudication.sample.units
    points, is_redone = np.arange(len(votes.unit)), later.units.among(units)
    described = votes.points.described(points) if adjudication.stored.height else None
    decided, majority = adjudication.decisions(points, described), adjudication.named(votes.majority)
    is_decided, undisputed = decided.is_not_null().to_numpy(), votes.leaders[1][1] == 0
    # The stretches of a document stand or fall together.
    whole = np.arange(len(units)) if units.lengths is None or units.document_of is None else units.document_of
    alone = (adjudication.coders_on_unit == 1) & ~np.isin(whole, whole[votes.unit[is_decided]]) & ~is_redone
    # A redo comes back coder by coder, and the first to return it must not overrule the others.
    waiting = alone & later.shared.among(units) & redo
    is_redone |= waiting
    stands = ~is_redone[votes.unit]
    cases = [is_decided, votes.voters == 1, votes.majority == NONE, undisputed]
    doubts = np.select(cases, [ADJUDICATED, SINGLE, TIE, UNANIMOUS], MAJORITY)
    overruling = (decided != majority).fill_null(False).to_numpy() & undisputed & (votes.voters > 1)
    counts = {
        "Decisions left out because the annotations changed since, so that they fit nothing": (
            0 if described is None else adjudication.stored.join(described, on=PLACE, how="anti").height
        ),
        "Decisions left out because a later round has the same item (--round gives the earlier one)": is_decided
        & ~stands,
        f"Redone {units.assigned}s left out until a second coder has returned them in the same round": len(
            np.unique(whole[waiting])
        ),
        "Decisions that stand against what all the coders say": overruling & stands,
        "Answers of several coders that give way to a single coder's in a later round": (
            later.alone.among(units)[votes.unit] & (votes.voters > 1)
        ),
    }
    notices += [Notice(why, place=where, count=count) for why, own in counts.items() if (count := int(np.sum(own)))]
    notices += adjudication.sample.notices
    # An item that only a reference or a model has is no part of the coders' data.
    is_present = is_decided | (votes.voters > 0)
    later.units.add(units, adjudication.covered[~waiting[adjudication.covered]])
    later.alone.add(units, np.flatnonzero(alone & ~waiting))
    rows = votes.points.settled(decided.fill_null(majority), doubts)
    # A row without a point, such as a document's last segment, goes with its document.
    redone = units.table["document"].filter(is_redone).cast(pl.String)
    kept = pl.Series(is_present & stands).gather(rows["point"])
    kept = kept.fill_null(~rows["document"].cast(pl.String).is_in(redone.implode()))
    return rows.with_columns(basis=pl.Series(BASES).gather(rows["doubt"])).filter(kept).drop("point", "doubt")


def _with_labels(rows: pl.DataFrame, labels: Sequence[str], question: Question) -> int:
    counts = rows["label"].drop_nulls().value_counts().rows() if labels else []
    return sum(n for own, n in counts if set(set_members(own) if question.scale == "set" else [own]) & set(labels))


def _open_matters(table: pl.DataFrame) -> Sequence[str]:
    said = []
    if ties := table.filter(basis=BASES[TIE]).height:
        said.append(
            f"The data have {counted(ties, 'tie')}, with no answer. Decide in the sheet of `agree disagreements`."
        )
    if "fault" in table and (faults := table["fault"].count()):
        said.append(
            f"The data have {counted(faults, 'tree')} with a cycle or several roots, as the coders drew them or "
            "from deciding word by word; see `fault`."
        )
    return said
