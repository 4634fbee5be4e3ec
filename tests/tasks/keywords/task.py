"""The parts of the keywords task: its sample, its one measure and its votes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from agree import history
from agree.core.columns import codes, distinct
from agree.core.counts import Ints, Mask
from agree.core.notices import Notice
from agree.core.settings import Settings
from agree.core.study import Question, Study
from agree.tasks.common.document_sample import DocumentSample
from agree.tasks.common.document_votes import DocumentVotes
from agree.tasks.common.measures import Shares, proportion
from agree.tasks.common.submissions import number_submissions
from agree.tasks.common.task import Task
from agree.tasks.common.views import SubmissionPairs
from agree.tasks.common.votes import Points, Votes, plain_answers
from tests.tasks.keywords.options import KeywordOptions
from tests.tasks.keywords.storage import STORAGE


@dataclass(frozen=True, eq=False)
class KeywordPairs(SubmissionPairs):
    """What a measure is given: the submissions in `firsts` against those in `seconds`."""

    sample: "KeywordSample"


@dataclass(frozen=True, eq=False, kw_only=True)
class KeywordSample(DocumentSample[KeywordPairs]):
    keywords: list[str]
    # Whether a submission (row) has a keyword (column).
    has_keyword: Mask

    def compare(self, firsts: Ints, seconds: Ints, symmetric: bool) -> KeywordPairs:
        return KeywordPairs(firsts, seconds, self, symmetric=symmetric)


def keyword_sample(study: Study, question: Question, rounds: Sequence[str], settings: Settings) -> KeywordSample:
    notices: list[Notice] = []
    rows = history.document_judgments(study, question, rounds, notices)
    if top := settings.task_options(KeywordOptions, question.name).top:
        rows = rows.filter(pl.col("rank") <= top)
    units, submissions, submission_of_row = number_submissions("document", rows, study, rounds)
    keywords = distinct(rows["label"])
    has_keyword = np.zeros((len(submissions), len(keywords)), bool)
    has_keyword[submission_of_row, codes(rows["label"], keywords)] = True
    return KeywordSample(
        study=study,
        question=question,
        rounds=rounds,
        units=units,
        submissions=submissions,
        input_notices=notices,
        keywords=keywords,
        has_keyword=has_keyword,
    )


@proportion("dice", "Dice coefficient", "Dice 1945", undefined="nobody gave a keyword")
def dice(pairs: KeywordPairs) -> Shares:
    first, second = pairs.sample.has_keyword[pairs.firsts], pairs.sample.has_keyword[pairs.seconds]
    units = pairs.sample.submissions.first_unit[pairs.firsts]
    return units, 2 * (first & second).sum(axis=1), first.sum(axis=1) + second.sum(axis=1)


@dataclass(frozen=True)
class KeywordPoints(Points):
    """A point is a keyword that somebody gave a document."""

    places: pl.DataFrame

    def described(self, points: Ints) -> pl.DataFrame:
        return self.places[points].cast(pl.String)


def keyword_votes(sample: KeywordSample, coders: Sequence[str], prevailing: Sequence[str]) -> Votes:
    """Everyone who has the document votes yes or no on each of its keywords."""
    chosen, width = sample.submitted_by(coders), len(sample.keywords)
    row, keyword = np.nonzero(sample.has_keyword[chosen])
    keys, location = np.unique(sample.submissions.first_unit[chosen[row]] * width + keyword, return_inverse=True)
    voting = DocumentVotes(sample.submissions, chosen, location, chosen[row])
    unit, keyword = np.divmod(keys[voting.location], width)
    places = sample.units.table[unit].select("document", "item", place=pl.Series(sample.keywords)[keyword], text=None)
    return voting.votes("keyword", plain_answers(["no", "yes"], unmarked=0), KeywordPoints(places), np.ones_like(row))


TASK: Task[KeywordSample] = Task(
    storage=STORAGE,
    sample=keyword_sample,
    measures=lambda sample: {"all": [dice], "pair": [dice], "reference": [dice]},
    votes=keyword_votes,
)
