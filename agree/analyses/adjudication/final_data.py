"""Make the final data set: one answer for each point, from the coders' votes and the decisions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from agree import history
from agree.analyses.adjudication.disputes import Adjudication, adjudication_of
from agree.analyses.common.selection import questions_and_rounds
from agree.core.errors import AgreeError
from agree.core.notices import Notice, as_warnings
from agree.core.settings import Settings
from agree.core.study import Question, Study
from agree.core.text import counted, quote, set_members
from agree.tasks.common.units import UnitSet
from agree.tasks.common.votes import ADJUDICATED, BASES, MAJORITY, NONE, PLACE, SINGLE, TIE, UNANIMOUS

# The reasons of the notices, each of which comes with a count.
_UNMATCHED = "Decisions left out because the annotations changed since, so that they fit nothing"
_SUPERSEDED = "Decisions left out because a later round has the same item (--round gives the earlier one)"
_WAITING = "Redone {}s left out until a second coder has returned them in the same round"
_OVERRULING = "Decisions that stand against what all the coders say"
_GIVING_WAY = "Answers of several coders that give way to a single coder's in a later round"
_SPLIT_SINCE = "Answers with a label that was split since, and not done again (see `agree compare --stale`)"


@dataclass(frozen=True)
class _Coverage:
    """The units that a question's other rounds have. It grows as the rounds are settled, latest first."""

    later: UnitSet = field(default_factory=UnitSet)
    later_by_one_coder: UnitSet = field(default_factory=UnitSet)
    # In any round other than a redo.
    by_several_coders: UnitSet = field(default_factory=UnitSet)


def final_data(study: Study, settings: Settings) -> tuple[pl.DataFrame, list[str]]:
    """Return the final data and the warnings. Each answer is from the latest round that has it, training aside."""
    study, notices = (study, []) if settings.round else history.without_edited_training(study)
    tables = []
    for question, rounds in questions_and_rounds(study, settings, with_redone=True):
        rounds = [name for name in rounds if settings.round or not study.rounds[name].training]
        tables += _question_tables(study, question, history.by_precedence(study, rounds), settings, notices)
    if not tables:
        raise AgreeError(
            "There are only training rounds, which are no part of the final data set. Choose one with --round."
        )
    for name in study.with_role("reference"):
        if study.judgments.filter(coder=name)["tool_id"].count():
            remedy = f"if it is the curated version, run `agree coder set {name} --role adjudication`"
            notices.append(Notice(f"The reference {quote(name)} takes no part in the final data; {remedy}."))
    table = pl.concat(tables, how="diagonal").select(pl.exclude("basis"), "basis")
    return table, [*as_warnings(notices), *_unresolved(table)]


def _question_tables(
    study: Study, question: Question, rounds: list[str], settings: Settings, notices: list[Notice]
) -> list[pl.DataFrame]:
    """Return a table for each round, and add to the notices."""
    mapping = history.label_mapping(study, question.name, rounds, joins_splits=False, to_newest=True)
    mapped = mapping.applied(study)
    joined, rounds = history.joined_rounds(mapped, question.name, rounds)
    # Joining moves answers into later rounds, so any round may then have labels that a split has retired.
    retired = [] if joined is mapped else mapping.retired_by_splits
    # Options that restrict what is scored must not drop anything from the final data.
    adjudications = {name: adjudication_of(joined, question, name, settings.without_narrowing()) for name in rounds}
    coverage = _Coverage()
    for adjudication in (adjudications[name] for name in rounds if not study.rounds[name].redo):
        coverage.by_several_coders.add(adjudication.sample.units, np.flatnonzero(adjudication.coders_on_unit > 1))
    tables = []
    for name in reversed(rounds):
        rows, counts = _final_rows(adjudications[name], coverage, study.rounds[name].redo)
        where = f"{quote(question.name)}, round {quote(name)}"
        notices += [Notice(reason, place=where, count=int(count)) for reason, count in counts.items() if count]
        notices += adjudications[name].sample.notices
        if outdated := _count_labels(rows, [*mapping.split_away(study.rounds[name].guideline), *retired], question):
            notices.append(Notice(_SPLIT_SINCE, place=where, count=outdated))
        rows = rows.select(pl.lit(question.name).alias("question"), pl.lit(name).alias("round"), pl.all())
        tables.append(rows.cast(pl.String))
    return tables[::-1]


def _final_rows(adjudication: Adjudication, coverage: _Coverage, redo: bool) -> tuple[pl.DataFrame, dict[str, int]]:
    """Return the round's rows that no later round replaces, and the counts for notices. Add its units to `coverage`."""
    votes, units = adjudication.votes, adjudication.sample.units
    points = np.arange(len(votes.unit))
    described = votes.points.described(points) if adjudication.stored.height else None
    decisions, majority = adjudication.decisions(points, described), adjudication.named(votes.majority)
    is_decided = decisions.is_not_null().to_numpy()
    _, (_, runner_up_votes) = votes.leaders
    is_undisputed = runner_up_votes == 0
    # The stretches of a document are kept or left out together.
    assignment = np.arange(len(units)) if units.lengths is None or units.document_of is None else units.document_of
    has_decision = np.isin(assignment, assignment[votes.unit[is_decided]])
    in_later_round = coverage.later.among(units)
    by_one_coder = (adjudication.coders_on_unit == 1) & ~has_decision & ~in_later_round
    # A redo comes back coder by coder, and the first to return it must not overrule the others.
    is_waiting = by_one_coder & coverage.by_several_coders.among(units) & redo
    is_left_out = in_later_round | is_waiting
    is_kept = ~is_left_out[votes.unit]
    overrules = (decisions != majority).fill_null(False).to_numpy() & is_undisputed & (votes.voters > 1)
    counts = {
        _UNMATCHED: 0 if described is None else adjudication.stored.join(described, on=PLACE, how="anti").height,
        _SUPERSEDED: np.sum(is_decided & ~is_kept),
        _WAITING.format(units.assigned): len(np.unique(assignment[is_waiting])),
        _OVERRULING: np.sum(overrules & is_kept),
        _GIVING_WAY: np.sum(coverage.later_by_one_coder.among(units)[votes.unit] & (votes.voters > 1)),
    }
    coverage.later.add(units, adjudication.covered[~is_waiting[adjudication.covered]])
    coverage.later_by_one_coder.add(units, np.flatnonzero(by_one_coder & ~is_waiting))
    cases = [is_decided, votes.voters == 1, votes.majority == NONE, is_undisputed]
    doubts = np.select(cases, [ADJUDICATED, SINGLE, TIE, UNANIMOUS], MAJORITY)
    rows = votes.points.final_rows(decisions.fill_null(majority), doubts)
    # An item that only a reference or a model has is no part of the coders' data.
    is_final = pl.Series(is_kept & (is_decided | (votes.voters > 0))).gather(rows["point"])
    # A row without a point, such as a document's last segment, goes with its document.
    documents_left_out = units.table["document"].filter(is_left_out).cast(pl.String)
    is_final = is_final.fill_null(~rows["document"].cast(pl.String).is_in(documents_left_out.implode()))
    rows = rows.with_columns(basis=pl.Series(BASES).gather(rows["doubt"]))
    return rows.filter(is_final).drop("point", "doubt"), counts


def _count_labels(rows: pl.DataFrame, labels: Sequence[str], question: Question) -> int:
    """Count the rows whose answer has any of these labels."""
    counts = rows["label"].drop_nulls().value_counts().rows() if labels else []
    is_set = question.scale == "set"
    return sum(count for answer, count in counts if set(set_members(answer) if is_set else [answer]) & set(labels))


def _unresolved(table: pl.DataFrame) -> Iterator[str]:
    """Warn of the ties and the malformed trees in the final data."""
    if ties := table.filter(basis=BASES[TIE]).height:
        yield f"The data have {counted(ties, 'tie')}, with no answer. Decide in the sheet of `agree disagreements`."
    if "fault" in table and (faults := table["fault"].count()):
        yield (
            f"The data have {counted(faults, 'tree')} with a cycle or several roots, as the coders drew them or "
            "from deciding word by word; see `fault`."
        )
