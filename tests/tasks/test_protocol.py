"""What a new task gets from the shared classes, tried on one in which coders give each document some keywords."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

from agree.analyses.agreement.calibration import calibrate
from agree.analyses.agreement.score import score
from agree.core.columns import codes, distinct
from agree.core.settings import Settings
from agree.core.study import JUDGMENTS, Coder, Question, Round, Study
from agree.tasks.common.document_sample import DocumentSample
from agree.tasks.common.document_votes import DocumentVotes
from agree.tasks.common.measures import proportion
from agree.tasks.common.submissions import number_submissions
from agree.tasks.common.task import Task
from agree.tasks.common.views import SubmissionPairs
from agree.tasks.common.votes import Points, plain_answers
from agree.tasks.registry import TASKS, TaskEntry, task_named


@dataclass(frozen=True, eq=False)
class KeywordPairs(SubmissionPairs):
    sample: "KeywordSample"


@dataclass(frozen=True, eq=False, kw_only=True)
class KeywordSample(DocumentSample[KeywordPairs]):
    keywords: list[str]
    # Whether a submission (row) has a keyword (column).
    given: np.ndarray

    def compare(self, firsts, seconds, symmetric):
        return KeywordPairs(firsts, seconds, self, symmetric=symmetric)


def keyword_sample(study, question, rounds, settings):
    rows = pl.concat(study.rows(name, question.name) for name in rounds)
    units, submissions, submission = number_submissions("document", rows, study, rounds)
    keywords = distinct(rows["label"])
    given = np.zeros((len(submissions), len(keywords)), bool)
    given[submission, codes(rows["label"], keywords)] = True
    return KeywordSample(
        study=study,
        question=question,
        rounds=rounds,
        units=units,
        submissions=submissions,
        keywords=keywords,
        given=given,
    )


@proportion("dice", "Dice coefficient", "Dice 1945", undefined="nobody gave a keyword")
def dice(pairs):
    first, second = pairs.sample.given[pairs.firsts], pairs.sample.given[pairs.seconds]
    units = pairs.sample.submissions.first_unit[pairs.firsts]
    return units, 2 * (first & second).sum(axis=1), first.sum(axis=1) + second.sum(axis=1)


@dataclass(frozen=True)
class KeywordPoints(Points):
    places: pl.DataFrame

    def described(self, points):
        return self.places[points].cast(pl.String)


def keyword_votes(sample, coders, prevailing):
    chosen, count = sample.submitted_by(coders), len(sample.keywords)
    row, keyword = np.nonzero(sample.given[chosen])
    keys, location = np.unique(sample.submissions.first_unit[chosen[row]] * count + keyword, return_inverse=True)
    voting = DocumentVotes(sample.submissions, chosen, location, chosen[row])
    unit, keyword = np.divmod(keys[voting.location], count)
    places = sample.units.table[unit].select("document", "item", place=pl.Series(sample.keywords)[keyword], text=None)
    return voting.votes("keyword", plain_answers(["no", "yes"], blank=0), KeywordPoints(places), np.ones_like(row))


TASK = Task(
    storage=task_named("labels").storage,
    sample=keyword_sample,
    measures=lambda _: {"all": [dice], "pair": [dice], "reference": [dice]},
    votes=keyword_votes,
)
KEYWORDS = {
    "ann": {"one": "cat dog", "two": "owl"},
    "ben": {"one": "cat", "two": "owl"},
    "cy": {"one": "cat dog"},
}


@pytest.fixture
def study(monkeypatch):
    monkeypatch.setitem(TASKS, "keywords", TaskEntry(__name__))
    rows = [
        {"round": "1", "question": "q", "coder": coder, "document": document, "item": "", "label": keyword}
        | {"skipped": False, "file": "keywords.csv"}
        for coder, documents in KEYWORDS.items()
        for document, keywords in documents.items()
        for keyword in keywords.split()
    ]
    return Study(
        judgments=pl.DataFrame(rows, JUDGMENTS),
        questions={"q": Question("q", "keywords")},
        coders={name: Coder(name) for name in KEYWORDS},
        rounds={"1": Round("1")},
    )


@pytest.fixture
def sample(study):
    return TASK.sample(study, study.questions["q"], ["1"], Settings())


def test_a_measure_is_scored_for_the_group_and_each_pair(study):
    values = {row.coders: row.value for row in score(study, Settings()).results}
    assert values == pytest.approx({(): 10 / 12, ("ann", "ben"): 4 / 5, ("ann", "cy"): 1, ("ben", "cy"): 2 / 3})


def test_everyone_with_the_document_votes_on_each_keyword(sample):
    votes = sample.votes(sample.coders)
    assert votes.voters.tolist() == [3, 3, 2]
    final = votes.points.settled(pl.Series(votes.answers.names)[votes.majority], np.zeros(3, int))
    assert final.select("document", "place", "label").rows() == [
        ("one", "cat", "yes"),
        ("one", "dog", "yes"),
        ("two", "owl", "yes"),
    ]


def test_a_coders_disagreement_comes_from_the_votes(sample):
    disagreement = sample.coder_disagreement(sample.coders)
    assert np.bincount(disagreement.coder, disagreement.observed).tolist() == [1, 2, 1]
    assert np.bincount(disagreement.coder, disagreement.possible).tolist() == [5, 5, 4]


def test_a_part_has_only_the_coders_of_its_documents(sample):
    assert [part.coders for part in sample.split(np.arange(2), 2)] == [["ann", "ben", "cy"], ["ann", "ben"]]


def test_a_task_without_damage_has_no_curves(study, sample):
    assert not calibrate(study, Settings()).results
    assert not sample.error_kinds([("ann", "ben")], against_reference=False)
