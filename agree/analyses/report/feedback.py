"""What one coder may see: their own figures, and their colleagues only as a group."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from agree.analyses.adjudication.disputes import Adjudication
from agree.analyses.coders.deviation import CoderDeviation
from agree.analyses.coders.profiles import coder_profiles
from agree.analyses.common.analysis import SideTables, as_result, json_tables
from agree.analyses.common.samples import sample_of
from agree.analyses.common.selection import current_rounds, questions_and_rounds
from agree.analyses.report.anonymity import anonymous
from agree.core.columns import distinct
from agree.core.errors import AgreeError
from agree.core.results import JsonRows, Results
from agree.core.settings import Settings
from agree.core.study import Question, Study, require
from agree.core.text import quote
from agree.history import as_adjudicated, as_scored
from agree.tasks.common.votes import NONE

_OWN_TABLES = ("coders", "label_use", "label_mix", "coder_confusions", "self_agreement", "coder_trends")
MOST_POINTS = 2_000


@dataclass(frozen=True)
class PrivateProfile:
    """One coder's share of a question's profiles. A model has no deviation."""

    question: Question
    round: str | None
    deviation: CoderDeviation | None
    tables: Mapping[str, JsonRows]

    @property
    def rows(self) -> list[CoderDeviation]:
        return [self.deviation] if self.deviation else []

    def side_tables(self) -> SideTables:
        return [(self.round, self.tables)]


@dataclass(frozen=True)
class Feedback:
    """Everything on one coder's sheet. It has no notices, since those may name colleagues."""

    questions: Sequence[PrivateProfile]
    title: str | None
    cited_settings: Mapping[str, Any]

    def results(self) -> Results:
        rows = [as_result(row) for profile in self.questions for row in profile.rows]
        return Results(rows, json_tables(self.questions), [], self.cited_settings)


def feedback(study: Study, settings: Settings, name: str) -> Feedback:
    if study.coders[require("coder", name, study.coders)].role not in ("coder", "model"):
        raise AgreeError(f"{quote(name)} has the role {study.coders[name].role}, and feedback is for coders.")
    study, settings = anonymous(study, settings, kept=name)
    scored, latest = as_scored(study), {}
    for question, rounds in questions_and_rounds(scored, settings):
        current = rounds if settings.round else current_rounds(scored, rounds)
        if own := [each for each in current if name in distinct(scored.rows(each, question.name)["coder"])]:
            latest[question] = own[-1]
    if not latest:
        raise AgreeError(f"{quote(name)} has no work in these rounds. Name one in which they have with --round.")
    everyone = coder_profiles(study, settings.overridden(question=tuple(asked.name for asked in latest)), focus=name)
    questions = []
    for profiles in everyone.questions:
        tables = {key: [row for row in profiles.tables[key] if row["coder"] == name] for key in _OWN_TABLES}
        # How the team does without someone is for the manager.
        tables["coders"] = [row | {"team_without": None} for row in tables["coders"]]
        tables["own_disagreements"] = _differing(study, profiles.question, latest[profiles.question], settings, name)
        deviation = next((row for row in profiles.deviations if row.coders == (name,)), None)
        questions.append(PrivateProfile(profiles.question, profiles.round, deviation, tables))
    return Feedback(questions, settings.title, everyone.cited_settings)


def _differing(study: Study, question: Question, round_name: str, settings: Settings, name: str) -> JsonRows:
    """Where over half of the colleagues gave one other answer, worst first."""
    study = as_adjudicated(study, question.name, round_name)
    adjudication = Adjudication(study, sample_of(study, question, [round_name], settings), question.name, round_name)
    votes, disputed = adjudication.votes, adjudication.ranked()
    outvoted = (votes.coder == adjudication.sample.coders.index(name)) & (votes.overruled_by != NONE)

    def private(row: dict[str, Any]) -> dict[str, Any]:
        others = Counter(answer for coder, answer in row["answers"].items() if coder != name)
        [(answer, count)] = others.most_common(1)
        return (
            {"question": question.name, "round": round_name}
            | {key: row[key] for key in ("document", "item", "place", "text", "decision")}
            | {"given": row["answers"][name], "by_colleagues": answer, "agreeing": count, "colleagues": others.total()}
        )

    return list(map(private, adjudication.rows(disputed[np.isin(disputed, votes.point[outvoted])][:MOST_POINTS])))
