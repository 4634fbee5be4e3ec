"""What to discuss first: the points on which coders differ, worst first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from agree.analyses.common.analysis import Analysis, SideTables, results_of
from agree.analyses.common.findings import Findings
from agree.analyses.common.selection import questions_and_rounds, until_last_by_people, with_role
from agree.analyses.rounds.comparison import RoundSample
from agree.core import progress
from agree.core.counts import Ints
from agree.core.results import JsonRows, Results
from agree.core.settings import Settings
from agree.core.study import DECIDED, Question, Study
from agree.core.text import spelled
from agree.history import as_adjudicated
from agree.tasks.common.sample import Sample
from agree.tasks.common.votes import NONE, PLACE, Answers

# The words that accept a suggestion. The second is for where the first is a label.
ACCEPTING = ("ok", "agreed")
_TO_DISCUSS = 6


class Adjudication:
    """One round of a question: the coders' votes, and what has been decided."""

    def __init__(self, study: Study, sample: Sample, question: str, round_name: str) -> None:
        self.sample, self.people = sample, with_role(study, sample, "coder")
        adjudicators = with_role(study, sample, "adjudication")
        everyone = sample.votes([*self.people, *adjudicators], adjudicators)
        self.accepting = ACCEPTING[bool(spelled(ACCEPTING[0], everyone.answers.labels))]
        self.covered = everyone.covered
        is_person = np.isin(sample.coders, self.people)[everyone.coder]
        self.votes, self._adjudicators = everyone.among(is_person), everyone.among(~is_person)
        stored = study.decisions.filter(round=round_name, question=question).drop(DECIDED[:2])
        self.stored = everyone.points.current(stored).unique(PLACE, keep="last", maintain_order=True)
        self._names = pl.Series([*everyone.answers.names, None], dtype=pl.String)

    def named(self, answers: Ints) -> pl.Series:
        """`NONE` is null."""
        return self._names.gather(answers % len(self._names))

    def decisions(self, points: Ints, described: pl.DataFrame | None = None) -> pl.Series:
        """For each point: the decision from a sheet, else the answer of a coder who adjudicates, else null."""
        by_role = self.named(self._adjudicators.majority[points])
        if not self.stored.height:
            return by_role
        places = self.votes.points.described(points) if described is None else described
        return places.join(self.stored, on=PLACE, how="left", maintain_order="left")["answer"].fill_null(by_role)

    @cached_property
    def coders_on_unit(self) -> Ints:
        votes, coders = self.votes, np.zeros(len(self.sample.units), np.intp)
        if votes.annotated is None:
            np.maximum.at(coders, votes.unit, votes.voters)
        for name in self.people if votes.annotated is not None else ():
            coders[self.sample.votes([name]).covered] += 1
        return coders

    def ranked(self) -> Ints:
        """The disputed points. A sentence's words stay together."""
        votes, units = self.votes, self.sample.units
        points = np.flatnonzero(votes.leaders[1][1] > 0)
        if not len(points):
            return points
        share = (np.bincount(votes.point, votes.dissent, len(votes.unit)) / np.maximum(votes.voters, 1))[points]
        # A confusion that is common is a matter for the guideline, and a rare one is a slip.
        rivals = np.sort(votes.answers.kind[votes.leaders[0][:, points]], axis=0)
        _, confusion, often = np.unique(
            rivals[0] * len(votes.answers.kinds) + rivals[1], return_inverse=True, return_counts=True
        )
        group, distance = points, share
        if units.lengths is None:
            group, own = votes.unit[points], self.sample.coder_disagreement(self.people)
            coders = np.bincount(own.unit, minlength=len(units))
            distance = (np.bincount(own.unit, own.observed, len(units)) / np.maximum(coders * (coders - 1), 1))[group]
        keys = [
            np.bincount(group, key)[group] / np.bincount(group)[group]
            for key in (often[confusion], votes.voters[points])
        ]
        return points[np.lexsort((points, group, *(-np.round(key, 9) for key in (*keys, distance))))]

    def rows(self, points: Ints) -> JsonRows:
        votes, described = self.votes, self.votes.points.described(points)
        table = described.with_columns(
            suggested=self.named(votes.majority[points]), decision=self.decisions(points, described)
        )
        coders, names, edges, rows = self.sample.coders, votes.answers.names, votes.edges, table.to_dicts()
        blank = None if votes.answers.blank == NONE else names[votes.answers.blank]
        for rank, (row, point) in enumerate(zip(rows, points.tolist(), strict=True), 1):
            xx_votes = slice(edges[point], edges[point + 1])
            given = {
                coders[c]: names[a]
                for c, a in zip(votes.coder[xx_votes].tolist(), votes.answer[xx_votes].tolist(), strict=True)
            }
            row |= {
                "rank": rank,
                "answers": given,
                "tied": _tied(list(given.values()), blank) if row["suggested"] is None else [],
            }
            if votes.answers.faults:
                row["kind"] = _faults(votes.answers, votes.answer[xx_votes])
        return rows

    def summary(self, disputed: Ints) -> dict[str, Any]:
        votes = self.votes
        undecided = self.decisions(disputed).is_null().to_numpy()
        return {"decides": votes.noun, "compared": int((votes.voters > 1).sum()), "disputed": len(disputed)} | {
            "undecided": int(undecided.sum()),
            "tied": int((undecided & (votes.majority[disputed] == NONE)).sum()),
            "form": votes.answers.form,
            "accepting": self.accepting,
        }

    def first_to_discuss(self, disputed: Ints, most: int) -> JsonRows:
        """Undecided, and one from each item or sentence."""
        points = disputed[self.decisions(disputed).is_null().to_numpy()]
        return self.rows(points[np.sort(np.unique(self.votes.unit[points], return_index=True)[1])[:most]])


def _faults(answers: Answers, given: Ints) -> str:
    marks = np.unique(given[given != answers.blank])
    kinds = len(np.unique(answers.kind[marks]))
    return ", ".join(compress(answers.faults or (), (answers.blank in given, kinds > 1, len(marks) > kinds)))


def _tied(answers: Sequence[str], blank: str | None) -> list[str]:
    marks = [answer for answer in answers if answer != blank]
    most = max(map(marks.count, set(marks)))
    return sorted(
        own for own in set(answers) if marks.count(own) == most or (own == blank and 2 * len(marks) == len(answers))
    )


@dataclass(frozen=True)
class Disagreements:
    """One round's count of disputed points, and a list of all of them or of the first to discuss."""

    question: Question
    round: str
    tables: Mapping[str, JsonRows]
    # Every disputed point, where `tables` has only the first and a report lists all in a sheet.
    all_points: Sequence[Mapping[str, Any]] = ()
    rows: tuple[()] = ()

    def side_tables(self) -> SideTables:
        return [(self.round, self.tables)]


class Disputes(Analysis[Disagreements]):
    """The outcome of `disagreements`."""


def to_discuss(findings: Findings, question: Question, latest: RoundSample, lists_all: bool) -> Disagreements:
    """Returns a report's part on disagreements."""
    progress.say("Ranking the disagreements")
    joined = as_adjudicated(findings.edited, question.name, latest.round)
    sample = latest.sample if joined is findings.study else findings.sample(question, [latest.round], joined)
    adjudication = Adjudication(joined, sample, question.name, latest.round)
    disputed = adjudication.ranked()
    first = adjudication.first_to_discuss(disputed, _TO_DISCUSS)
    tables = {"disputed": [adjudication.summary(disputed)], "disagreements": first}
    return Disagreements(question, latest.round, tables, adjudication.rows(disputed) if lists_all else ())


def disagreements(study: Study, settings: Settings) -> Results:
    findings = Findings(study, settings.overridden(measure=()))
    questions = []
    for question, rounds in questions_and_rounds(study, settings, with_redone=True):
        rounds = until_last_by_people(study, question, rounds)
        joined = as_adjudicated(study, question.name, rounds[-1])
        adjudication = Adjudication(joined, findings.sample(question, rounds[-1:], joined), question.name, rounds[-1])
        disputed = adjudication.ranked()
        tables = {"disagreements": adjudication.rows(disputed), "disputed": [adjudication.summary(disputed)]}
        questions.append(Disagreements(question, rounds[-1], tables))
    return results_of(findings.analysis(Disputes, questions))
