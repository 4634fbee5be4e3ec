"""Collect rows, tables and warnings into `Results`."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict

from agree.analyses.common.checks import overlap_notices, study_notices
from agree.analyses.common.samples import sample_of
from agree.analyses.common.selection import MeasureChoice
from agree.core import progress
from agree.core.notices import as_warnings
from agree.core.results import JsonRows, Result, Results
from agree.core.settings import Settings
from agree.core.study import Question, Study
from agree.core.text import listing, quote
from agree.history.edits import first_answers
from agree.tasks.common.sample import Sample


class Findings:
    """`study` is what gets scored, and `edited` also has the coders' later corrections."""

    def __init__(self, study: Study, settings: Settings) -> None:
        self.study, self.edited, self.settings = first_answers(study), study, settings
        self.rows: list[Result] = []
        self.tables: dict[str, JsonRows] = {}
        self.notices = study_notices(self.study, settings)
        self.notes: list[str] = []
        self._nouns: dict[str, dict[str, str]] = {}
        self.choice = MeasureChoice(settings.measure)

    def sample(self, question: Question, rounds: list[str], relabelled: Study | None = None) -> Sample:
        """A sample, with its problems noted."""
        progress.say(f"Scoring {quote(question.name)}, round {listing(rounds, 2)}")
        found = sample_of(relabelled or self.study, question, rounds, self.settings)
        self.notices += [*found.notices, *overlap_notices(found, question.name, ", ".join(rounds))]
        self._nouns[question.name] = {"counted": found.units.noun, "labelled": found.labelled}
        return found

    def add_tables(self, tables: Mapping[str, JsonRows], question: str, round_name: str | None) -> None:
        for name, rows in tables.items():
            self.tables.setdefault(name, []).extend({"question": question, "round": round_name} | row for row in rows)

    def note(self, question: str, round_name: str | None, text: str | None) -> None:
        if text:
            where = f"{quote(question)}, round {quote(round_name)}" if round_name else quote(question)
            self.notes.append(f"{where}: {text}.")

    def results(self, also: Iterable[str] = ()) -> Results:
        """`also` names the measures that the analysis has of its own."""
        self.choice.check(also)
        notices = sorted(set(self.notices))
        measures, questions = (dict.fromkeys(getattr(row, key) for row in self.rows) for key in ("measure", "question"))
        questions = questions or dict.fromkeys(self._nouns)
        tables = self.tables | {
            "questions": [asdict(self.study.questions[name]) | self._nouns[name] for name in questions],
            "measures": self.choice.table(measures),
            "problems": [asdict(notice) for notice in notices],
        }
        warnings = [*as_warnings(notices), *dict.fromkeys(self.notes)]
        return Results(self.rows, tables, warnings, {**self.study.options, **self.settings.record()})
