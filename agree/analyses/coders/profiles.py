"""Each coder's profile, and who is out of line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from agree.analyses.coders.deviation import CoderDeviation, deviations, ever_flagged, gaps, with_latest
from agree.analyses.coders.habits import label_habits, typical_confusions
from agree.analyses.coders.repeats import self_agreement
from agree.analyses.coders.similarity import alike_groups, may_be_careful, possible_copies
from agree.analyses.coders.teams import TeamAgreement, Teams
from agree.analyses.common.analysis import Analysis, SideTables, results_of
from agree.analyses.common.differences import corrected
from agree.analyses.common.estimates import bare, estimate
from agree.analyses.common.findings import Findings
from agree.analyses.common.panel import CROWD, panel
from agree.analyses.common.samples import sample_of
from agree.analyses.common.selection import current_rounds, questions_and_rounds, with_role
from agree.analyses.rounds.comparison import RoundChange, RoundSample
from agree.core import progress
from agree.core.errors import AgreeError
from agree.core.estimates import Difference, Subject
from agree.core.measure import Scope
from agree.core.records import to_json
from agree.core.results import JsonRows, Results
from agree.core.settings import Settings
from agree.core.study import SECONDS_SPENT, Question, Study
from agree.core.text import listing, named, quote
from agree.history import in_original_rounds, joined_rounds, label_mapping
from agree.tasks.common.sample import Sample
from agree.tasks.common.views import View
from agree.tasks.common.votes import Votes

_FIGURE = ("measure", "value", "low", "high", "items", "undefined")


@dataclass(frozen=True)
class Profiles:
    """One question's coders, over the rounds under the current guideline."""

    question: Question
    # None when several rounds are pooled.
    round: str | None
    deviations: Sequence[CoderDeviation]
    teams: TeamAgreement
    tables: dict[str, JsonRows]

    @property
    def rows(self) -> Sequence[CoderDeviation]:
        return self.deviations

    def side_tables(self) -> SideTables:
        return [(self.round, self.tables | {"teams": self.teams.rows})]


class CoderProfiles(Analysis[Profiles]):
    """The outcome of `coders`."""


def profile_coders(study: Study, settings: Settings) -> Results:
    return results_of(coder_profiles(study, settings))


def coder_profiles(study: Study, settings: Settings, focus: str | None = None) -> CoderProfiles:
    findings = Findings(study, settings.overridden(measure=(), alternative="two-sided"))
    study = findings.study
    questions = []
    for question, rounds in questions_and_rounds(study, settings):
        current = rounds if settings.round else current_rounds(study, rounds)
        mapped = label_mapping(study, question.name, rounds, joins_splits=False).applied(study)
        profiler = Profiler(findings, question, current, focus)
        for name in rounds:
            sample = findings.sample(question, [name], mapped)
            profiler.add(RoundSample(name, sample, panel(study, sample, settings)))
        if not profiler.has_anyone:
            raise AgreeError(f"Only a reference answered {quote(question.name)}, so there is no coder to profile.")
        questions.append(profiler.profiles())
    return findings.analysis(CoderProfiles, questions)


class Profiler:
    """Takes one question's rounds in order. The `current` ones are pooled, and all of them give the trends."""

    def __init__(
        self, findings: Findings, question: Question, current: Sequence[str], focus: str | None = None
    ) -> None:
        """The coder in `focus` gets all figures, even in a crowd."""
        self._focus = focus
        self._findings, self._question, self._current = findings, question, list(current)
        self._study, self._settings = findings.study, findings.settings
        self._round = current[0] if len(current) == 1 else None
        self._teams = Teams(findings, question.name)
        # For each round: the people who worked in it, and their gaps.
        self._gaps: dict[str, tuple[Sequence[str], pl.DataFrame]] = {}
        self._latest: Sample | None = None
        self._copies_by_round: dict[str, JsonRows] = {}
        self._by_round: dict[str, dict[str, dict[str, Any]]] = {}
        self._rounds: list[str] = []
        # Each coder's first and last round, without training rounds.
        self._ends: dict[str, list[RoundSample]] = {}
        self.has_anyone = False

    def add(self, side: RoundSample, with_intervals: bool = True) -> None:
        self._teams.add(side)
        people, sample = side.people.coders, side.sample
        if side.round in self._current:
            self._gaps[side.round] = people, gaps(sample, people, self._settings)
            self._latest = sample
            if len(self._current) > 1:
                tried = 1 if side.round == self._current[-1] else len(self._current) - 1
                self._copies_by_round[side.round] = self._copies_in(sample, rounds=tried)
            self.has_anyone |= bool(people or with_role(self._study, sample, "model"))
        has_trend = len(self._study.rounds_of(self._question.name)) > 1 and not self._settings.round
        has_trend = has_trend and 1 < len(people) <= CROWD
        self._rounds += [side.round] * has_trend
        for name in people if has_trend else ():
            figure = self._figure(sample, "pair", _with_colleagues(side, name), with_intervals)
            self._by_round.setdefault(name, {})[side.round] = figure
            if figure["value"] is not None and not self._study.rounds[side.round].training:
                self._ends[name] = [*self._ends.get(name, [])[:1], side]

    def profiles(self) -> Profiles:
        progress.say("Profiling the coders")
        question, settings, notes = self._question, self._settings, self._findings
        joined, rounds = joined_rounds(self._study, question.name, self._current)
        sample = (
            self._latest if self._latest and len(self._current) == 1 else sample_of(joined, question, rounds, settings)
        )
        if joined is not self._study:
            self._join_gaps(joined, rounds)
        people, models, references = (with_role(self._study, sample, role) for role in ("coder", "model", "reference"))
        everyone = sample.votes([*people, *models, *references])
        copies = self._copies(sample, everyone)
        rows = self._marking_outvoted(self._deviations(people, sample.units.assigned), copies, sample)
        detailed = people
        if len(people) > CROWD:
            detailed = [row.coders[0] for row in rows if ever_flagged(row)][:CROWD]
            detailed = [self._focus] if self._focus in people else detailed
            notes.note(question.name, self._round, f"with over {CROWD} coders, only flagged ones get all figures")
        votes = everyone.among(np.isin(sample.coders, [*people, *models])[everyone.coder])
        confusions: JsonRows = []
        for subjects in (detailed, *([name] for name in models)):
            among = votes.among(np.isin(sample.coders, [*people, *subjects])[votes.coder])
            confusions += typical_confusions(sample, among, subjects)
        habits = label_habits(sample, votes, people, settings)
        for pair in copies:
            notes.note(question.name, pair.get("round", self._round), copy_warning(pair, votes.noun))
        # A model's measurements may be finer than any person's, which is no habit.
        finer = models if question.scale in ("interval", "ratio") else []
        teams = self._teams.agreement()
        profiled = {*people, *models}
        tables = {
            "coders": self._volumes(sample, detailed, votes.noun),
            "label_mix": [own for own in habits.mix if own["coder"] not in finer],
            "label_use": [
                own for own in habits.use if (own["verdict"] or len(people) <= CROWD) and own["coder"] not in finer
            ],
            "coder_confusions": confusions,
            "self_agreement": [own for own in self_agreement(sample, votes) if own["coder"] in profiled],
            "coder_trends": self._trends(people),
            "coder_groups": alike_groups(sample, people, settings),
            "possible_copies": copies,
        }
        return Profiles(question, self._round, rows, teams, tables)

    def _join_gaps(self, joined: Study, rounds: Sequence[str]) -> None:
        """A colleague who gets to an old item makes it comparable, but not recent work of the others."""
        samples = ((name, sample_of(joined, self._question, [name], self._settings)) for name in rounds)
        rows = pl.concat(
            gaps(own, with_role(joined, own, "coder"), self._settings).with_columns(round=pl.lit(name, pl.Categorical))
            for name, own in samples
        )
        rows = in_original_rounds(self._study, self._question.name, self._current, rows)
        self._gaps = {name: (who, rows.filter(round=name).drop("round")) for name, (who, _) in self._gaps.items()}

    def _deviations(self, people: Sequence[str], noun: str) -> list[CoderDeviation]:
        question = self._question.name
        rows = deviations({name: table for name, (_, table) in self._gaps.items()}, people, noun, question)
        worked = [(name, present, table) for name, (present, table) in self._gaps.items() if present]
        alone = (deviations({name: table}, present, noun, question) for name, present, table in reversed(worked))
        return with_latest(rows, alone) if len(worked) > 1 else rows

    def _copies_in(self, sample: Sample, votes: Votes | None = None, rounds: int = 1) -> JsonRows:
        people, models, references = (with_role(self._study, sample, role) for role in ("coder", "model", "reference"))
        votes = sample.votes([*people, *models, *references]) if votes is None else votes
        return possible_copies(sample, votes, people, references, rounds)

    def _copies(self, sample: Sample, everyone: Votes) -> JsonRows:
        """Honest rounds hide copying in the others, so a pair that pooling misses is named with its last such round."""
        latest = self._latest or sample
        found = {
            tuple(own["coders"]): own | {"round": name, "ongoing": name == self._current[-1]}
            for name, rows in self._copies_by_round.items()
            for own in rows
        }
        for own in self._copies_in(sample, everyone):
            found[tuple(own["coders"])] = own | {"ongoing": set(own["coders"]) <= set(latest.coders)}
        return sorted(found.values(), key=lambda own: not own["ongoing"])

    def _marking_outvoted(self, rows: list[CoderDeviation], copies: JsonRows, sample: Sample) -> list[CoderDeviation]:
        """Copies outvote an honest colleague, so each flag is tested again with each group of them as one."""
        people = [row.coders[0] for row in rows]
        pairs = [own for own in copies if set(own["coders"]) <= set(people) and not may_be_careful(own, len(people))]
        suspects = {name for own in pairs for name in own["coders"]}
        if not pairs or not any(ever_flagged(row) and row.coders[0] not in suspects for row in rows):
            return rows
        counted_once = set(people) - {own["coders"][1] for own in pairs}

        def flagged(round_gaps: Mapping[str, pl.DataFrame]) -> set[str]:
            present = [name for name in people if any(name in table["coder"] for table in round_gaps.values())]
            again = deviations(round_gaps, present, sample.units.assigned, self._question.name)
            return {row.coders[0] for row in again if row.flagged}

        def without_copies(own: Sample) -> set[str]:
            return flagged({"": gaps(own, [name for name in own.coders if name in counted_once], self._settings)})

        # Where copying shows only in single rounds, the others need no correction.
        by_round = self._copies_by_round if all("round" in own for own in pairs) else {}
        honest = {name: self._gaps[name][1] for name, found in by_round.items() if not found}
        standing = suspects | without_copies(sample) | (flagged(honest) if honest else set())
        last = honest.get(self._current[-1])
        standing |= without_copies(self._latest or sample) if last is None else flagged({self._current[-1]: last})
        return [
            replace(row, outvoted=True) if ever_flagged(row) and row.coders[0] not in standing else row for row in rows
        ]

    def _figure(self, sample: Sample, scope: Scope, view: View, with_interval: bool = True) -> dict[str, Any]:
        settings = self._settings if with_interval else self._settings.overridden(resamples=0)
        lead = sample.measures(scope)[0]
        # A pair's lack of shared items is worded otherwise than a group's.
        subject = Subject(self._question.name, self._round, scope, () if scope == "all" else ("",))
        [row] = estimate(bare([lead]), view, sample.units, subject, settings)
        return {"title": lead.title} | {key: getattr(row, key) for key in _FIGURE}

    def _volumes(self, sample: Sample, detailed: Sequence[str], point: str) -> JsonRows:
        """A model is compared with the people, and is nobody's colleague."""
        people, models, references = (with_role(self._study, sample, role) for role in ("coder", "model", "reference"))
        is_person = np.isin(sample.coders, people)
        raters = is_person.astype(float) @ sample.coverage
        annotated = sample.coverage @ sample.assignment_sizes
        shared = np.where(is_person, *(sample.coverage @ (sample.assignment_sizes * (raters > own)) for own in (1, 0)))
        rows, pace = [], _pace(self._study, self._question, self._current)
        places = {name: place for place, name in enumerate(sample.coders)}
        for name in (*people, *models):
            place, known, full = places[name], self._study.coders[name], name in (*detailed, *models)
            others = [other for other in people if other != name] if full else []
            without = name in detailed and len(others) > 1
            rows.append(
                {"coder": name, "role": known.role, "team": known.team, "decides": point, "counted": sample.units.noun}
                | {"annotated": int(annotated[place]), "shared": int(shared[place])}
                | pace.get(name, {"median_seconds": None, "timed": 0})
                | {
                    "with_colleagues": self._figure(sample, "pair", sample.pair(others, name))
                    if full and others
                    else None
                }
                | {"team_without": self._figure(sample, "all", sample.group(others)) if without else None}
                | {
                    "against": {
                        own: self._figure(sample, "reference", sample.pair([own], name)) for own in references if full
                    }
                }
            )
        return rows

    def _trends(self, people: Sequence[str]) -> JsonRows:
        """Agreement with colleagues in each round, and its test from the coder's first round to their last."""
        tests: dict[str, Difference] = {}
        for name in people:
            ends = self._ends.get(name, [])
            if len(ends) == 2 and len({side.sample.measures("pair")[0].name for side in ends}) == 1:
                change = RoundChange(self._question.name, ends, self._settings)
                views = [_with_colleagues(side, name) for side in ends]
                [tests[name]] = change.compare(ends[0].sample.measures("pair")[:1], views)
        judged = dict(zip(tests, corrected(list(tests.values())), strict=True))
        absent = dict.fromkeys(("title", *_FIGURE)) | {"items": 0, "undefined": "they were not in this round"}
        keys = ("between", "value", "low", "high", "p", "p_adjusted", "verdict")
        return [
            {"coder": name, "title": next(reversed(self._by_round[name].values()))["title"]}
            | {"rounds": [{"round": own} | self._by_round[name].get(own, absent) for own in self._rounds]}
            | {"change": {key: to_json(getattr(judged[name], key)) for key in keys} if name in judged else None}
            for name in people
            if name in self._by_round
        ]


def _pace(study: Study, question: Question, rounds: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Time per item or document. The median, as a tool's clock runs on over lunch."""
    if SECONDS_SPENT not in study.judgments:
        return {}
    rows = (
        pl.concat(study.rows(name, question.name) for name in rounds)
        .filter(~pl.col("skipped"))
        .drop_nulls(SECONDS_SPENT)
    )
    timed = (
        rows.unique(["round", "coder", "document", "item"])
        .group_by("coder")
        .agg(pl.col(SECONDS_SPENT).median(), pl.len())
    )
    return {coder: {"median_seconds": seconds, "timed": count} for coder, seconds, count in timed.rows()}


def _with_colleagues(side: RoundSample, name: str) -> View:
    return side.sample.pair([other for other in side.people.coders if other != name], name)


def copy_warning(pair: dict[str, Any], noun: str) -> str:
    usual = (
        ""
        if pair["usual"] is None
        else f", where each differs from the others on {pair['usual']:.0%} or more, on average"
    )
    mistakes = f", and share {pair['shared_mistakes']:,} mistakes" if pair["shared_mistakes"] else ""
    return (
        f"{listing(map(named, pair['coders']))} differ on {pair['differing']:,} of {pair['shared']:,} {noun}s{usual}"
        f"{mistakes}. One may have copied the other, or both a third; if so, agreement is overstated"
    )
