"""Check an adjudicator's decisions, and make the final data set from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from agree.analyses.disputes import ACCEPTING, Docket
from agree.analyses.edits import without_edited_training
from agree.analyses.relabelling import relabelling
from agree.analyses.revisions import known_labels
from agree.analyses.selection import by_precedence, questions_and_rounds
from agree.analyses.standing import joined_rounds, until
from agree.columns import tidy
from agree.errors import AgreeError
from agree.formats.decisions import TIED
from agree.problems import Problem, as_warnings, first_place, locate
from agree.settings import Settings
from agree.study import DECIDED, DECISIONS, Question, Study, require
from agree.tasks import sample
from agree.tasks.ballots import ADJUDICATED, BASES, MAJORITY, NONE, PLACE, SINGLE, TIE, UNANIMOUS
from agree.tasks.base import Seen
from agree.text import as_number, counted, quote, set_members, spelled

# What narrows a score must not narrow the data set.
_UNFILTERED = {"exclude": (), "exclude_punctuation": False, "ignore_subtypes": False, "shorter_than": None}


def _docket(study: Study, question: Question, round_name: str, settings: Settings) -> Docket:
    whole = settings.overridden(**_UNFILTERED, flags=settings.flags | set(_UNFILTERED))
    return Docket(study, sample(study, question, [round_name], whole), question.name, round_name)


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
                _docket(until(study, question.name, str(round_name)), question, str(round_name), settings),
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


def _checked(docket: Docket, rows: pl.DataFrame, labels: Sequence[str]) -> pl.DataFrame:
    points = np.flatnonzero(docket.ballots.voters)
    known = docket.ballots.points.described(points).select(PLACE).with_columns(point=points)
    keys = [f"written_{name}" for name in PLACE]
    known = known.with_columns(
        tidy(known[name]).fill_null("").alias(key) for name, key in zip(PLACE, keys, strict=True)
    )
    rows = (
        docket.ballots.points.current(rows)
        .rename(dict(zip(PLACE, keys, strict=True)))
        .join(known, on=keys, how="left", maintain_order="left")
    )
    if (strays := rows.filter(pl.col("point").is_null())).height:
        what = " ".join(filter(None, strays.select(keys).row(0)))
        raise AgreeError(
            f"{first_place(strays)}: round {quote(strays['round'][0])} has no {docket.ballots.noun} "
            f"{quote(what)}. Leave "
            "the other columns as they were written. If the annotations have changed since, write the sheet again."
        )
    listed = docket.ballots.answers.names
    spelling = {name.casefold(): name for name in listed} | {name: name for name in listed}
    answers = []
    for point, written, suggested, file, line in rows.select("point", "decision", "suggested", "file", "line").rows():
        label = spelling.get(written) or spelling.get(written.casefold()) or spelled(written, labels)
        if label and written.casefold() == ACCEPTING[0] and label not in (written, suggested):
            raise AgreeError(
                f"{locate(file, line)}: {quote(written)} could be the label or accept the suggestion. "
                f"Write {label} or {ACCEPTING[1]}."
            )
        meant = written if label else _shortcut(docket, point, written, suggested, locate(file, line))
        answer = (
            spelling.get(meant)
            or spelling.get(meant.casefold())
            or docket.ballots.points.understood(point, meant, labels)
        )
        if answer is None:
            raise AgreeError(
                f"{locate(file, line)}: {quote(written)} is no decision. Write {docket.ballots.answers.form}; "
                f"or a coder's name for their answer, or {docket.accepting} for the suggested one."
            )
        answers.append(answer)
    known_ends = (*labels, *docket.ballots.answers.labels)
    novel = [
        bool(docket.ballots.answers.detail) and own not in spelling and not own.endswith(known_ends) for own in answers
    ]
    return rows.with_columns(answer=pl.Series(answers), novel=pl.Series(novel))


def _shortcut(docket: Docket, point: int, written: str, suggested: str, place: str) -> str:
    """A coder's name stands for their answer, and `ok` for what the sheet suggested. A number is no name."""
    ballots, coders = docket.ballots, docket.sample.coders
    if written.casefold() in ACCEPTING:
        if not suggested or suggested.startswith(TIED):
            raise AgreeError(
                f"{place}: there is a tie, so no suggestion to accept. Write the answer, or a coder's name."
            )
        return suggested
    name = spelled(written, docket.people)
    if name is None or (as_number(written) is not None and ballots.points.understood(point, written, ())):
        return written
    votes = slice(ballots.edges[point], ballots.edges[point + 1])
    given = dict(zip(ballots.coder[votes].tolist(), ballots.answer[votes].tolist(), strict=True))
    if coders.index(name) not in given:
        raise AgreeError(
            f"{place}: {quote(name)} has no answer for this {ballots.noun}. Write the answer, or another name."
        )
    return ballots.answers.names[int(given[coders.index(name)])]


def final_data(study: Study, settings: Settings) -> tuple[pl.DataFrame, list[str]]:
    """One answer for everything, from the latest round that has it, without training rounds; and warnings."""
    tables = []
    study, problems = (study, []) if settings.round else without_edited_training(study)
    for question, rounds in questions_and_rounds(study, settings, with_redone=True):
        rounds = by_precedence(study, [name for name in rounds if settings.round or not study.rounds[name].training])
        mapping = relabelling(study, question.name, rounds, joins_splits=False, to_newest=True)
        mapped, rounds = joined_rounds(apart := mapping.applied(study), question.name, rounds)
        # Answers that joined a colleague's later one are older than their round's version.
        retired = [] if mapped is apart else mapping.retired_by_splits
        later, own = _Later(), []
        dockets = {name: _docket(mapped, question, name, settings) for name in rounds}
        for docket in (dockets[name] for name in rounds if not study.rounds[name].redo):
            later.shared.add(docket.sample.units, np.flatnonzero(docket.coders_on_unit > 1))
        for name in reversed(rounds):
            where, version = f"{quote(question.name)}, round {quote(name)}", study.rounds[name].guideline
            rows = _settled(dockets[name], later, study.rounds[name].redo, where, problems)
            if outdated := _with_labels(rows, [*mapping.split_away(version), *retired], question):
                reason = "Answers with a label that was split since, and not done again (see `agree compare --stale`)"
                problems.append(Problem(reason, place=where, count=outdated))
            own.append(rows.select(pl.lit(question.name).alias("question"), pl.lit(name).alias("round"), pl.all()))
        tables += own[::-1]
    if not tables:
        raise AgreeError(
            "There are only training rounds, which are no part of the final data set. Choose one with --round."
        )
    for name in study.with_role("reference"):
        if study.judgments.filter(coder=name)["tool_id"].count():
            remedy = f"if it is the curated version, run `agree coder set {name} --role adjudication`"
            problems.append(Problem(f"The reference {quote(name)} takes no part in the final data; {remedy}."))
    table = pl.concat([own.cast(pl.String) for own in tables], how="diagonal")
    table = table.select(pl.exclude("basis"), "basis")
    return table, [*as_warnings(problems), *_open_matters(table)]


@dataclass(frozen=True)
class _Later:
    """The units of later rounds, and those of them that only one coder did; and those with several coders
    in any round that is no redo."""

    units: Seen = field(default_factory=Seen)
    alone: Seen = field(default_factory=Seen)
    shared: Seen = field(default_factory=Seen)


def _settled(docket: Docket, later: _Later, redo: bool, where: str, problems: list[Problem]) -> pl.DataFrame:
    ballots, units = docket.ballots, docket.sample.units
    points, is_redone = np.arange(len(ballots.unit)), later.units.among(units)
    described = ballots.points.described(points) if docket.stored.height else None
    decided, majority = docket.decisions(points, described), docket.named(ballots.majority)
    is_decided, undisputed = decided.is_not_null().to_numpy(), ballots.leaders[1][1] == 0
    # The stretches of a document stand or fall together.
    whole = np.arange(len(units)) if units.lengths is None or units.document_of is None else units.document_of
    alone = (docket.coders_on_unit == 1) & ~np.isin(whole, whole[ballots.unit[is_decided]]) & ~is_redone
    # A redo comes back coder by coder, and the first to return it must not overrule the others.
    waiting = alone & later.shared.among(units) & redo
    is_redone |= waiting
    stands = ~is_redone[ballots.unit]
    cases = [is_decided, ballots.voters == 1, ballots.majority == NONE, undisputed]
    doubts = np.select(cases, [ADJUDICATED, SINGLE, TIE, UNANIMOUS], MAJORITY)
    overruling = (decided != majority).fill_null(False).to_numpy() & undisputed & (ballots.voters > 1)
    counts = {
        "Decisions left out because the annotations changed since, so that they fit nothing": (
            0 if described is None else docket.stored.join(described, on=PLACE, how="anti").height
        ),
        "Decisions left out because a later round has the same item (--round gives the earlier one)": is_decided
        & ~stands,
        f"Redone {units.assigned}s left out until a second coder has returned them in the same round": len(
            np.unique(whole[waiting])
        ),
        "Decisions that stand against what all the coders say": overruling & stands,
        "Answers of several coders that give way to a single coder's in a later round": (
            later.alone.among(units)[ballots.unit] & (ballots.voters > 1)
        ),
    }
    problems += [Problem(why, place=where, count=count) for why, own in counts.items() if (count := int(np.sum(own)))]
    problems += docket.sample.problems
    # An item that only a reference or a model has is no part of the coders' data.
    is_present = is_decided | (ballots.voters > 0)
    later.units.add(units, docket.covered[~waiting[docket.covered]])
    later.alone.add(units, np.flatnonzero(alone & ~waiting))
    rows = ballots.points.settled(decided.fill_null(majority), doubts)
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
