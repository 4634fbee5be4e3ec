"""What one task alone shows or says. The shared sections look it up by the question's task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from agree.analyses.review import QuestionReview
from agree.results import Result, Table
from agree.sections.tasks import labels, segments
from reports.document import Block


@dataclass(frozen=True)
class Wording:
    # How to read the headline's values.
    scale: str
    # The question's sentences in the methods.
    method: Callable[[QuestionReview], str]
    pages: Callable[[QuestionReview], list[Block]] = lambda _: []
    # What `score` adds, from the latest round's rows and tables, and the measures' titles.
    summary: Callable[[Sequence[Result], Mapping[str, Table], Mapping[str, str]], list[Block]] = lambda *_: []


TASK_WORDING = {
    "labels": Wording(labels.SCALE, labels.method),
    "segments": Wording(segments.SCALE, segments.method, segments.pages, segments.summary),
}
