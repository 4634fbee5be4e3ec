"""What one coder may see: their own figures, and their colleagues only as a group."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from agree.analyses.adjudication.disputes import Adjudication
from agree.analyses.coders.profiles import profile_coders
from agree.analyses.common.samples import sample_of
from agree.analyses.common.selection import current_rounds, questions_and_rounds
from agree.analyses.report.anonymity import anonymous
from agree.core.columns import distinct
from agree.core.errors import AgreeError
from agree.core.results import JsonRows, Results
from agree.core.settings import Settings
from agree.core.study import Question, Study, require
from agree.core.text import quote
from agree.history.across_rounds import joined_until
from agree.history.edits import first_answers
from agree.tasks.common.votes import NONE

_OWN_TABLES = ("coders", "label_use", "label_mix", "coder_confusions", "self_agreement", "coder_trends")
MOST_POINTS = 2_000


def feedback(study: Study, settings: Settings, name: str) -> Results:
    if study.coders[require("coder", name, study.coders)].role not in ("coder", "model"):
        raise AgreeError(f"{quote(name)} has the role {study.coders[name].role}, and feedback is for coders.")
    study, settings = anonymous(study, settings, kept=name)
    scored, latest = first_answers(study), {}
    for question, rounds in questions_and_rounds(scored, settings):
        current = rounds if settings.round else current_rounds(scored, rounds)
        if own := [each for each in current if name in distinct(scored.rows(each, question.name)["coder"])]:
            latest[question] = own[-1]
    if not latest:
        raise AgreeError(f"{quote(name)} has no work in these rounds. Name one in which they have with --round.")
    found = profile_coders(study, settings.overridden(question=tuple(own.name for own in latest)), focus=name)
    tables = {key: [row for row in found.tables[key] if row["coder"] == name] for key in _OWN_TABLES}
    # How the team does without someone is for the manager.
    tables["coders"] = [row | {"team_without": None} for row in tables["coders"]]
    tables["own_disagreements"] = [row for own in latest.items() for row in _differing(study, *own, settings, name)]
    return replace(found, results=[row for row in found.results if row.coders == (name,)], tables=tables, warnings=[])


def _differing(study: Study, question: Question, round_name: str, settings: Settings, name: str) -> JsonRows:
    """Where over half of the colleagues gave one other answer, worst first."""
    study = joined_until(study, question.name, round_name)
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
