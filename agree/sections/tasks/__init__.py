"""What one task alone shows or says. The shared sections look it up by the question's task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from agree.analyses.review import QuestionReview
from agree.results import Result, Table
from agree.sections.tasks import dependencies, labels, segments, spans
from reports.document import Block


@dataclass(frozen=True)
class Wording:
    # How to read the headline's values.
    scale: Callable[[QuestionReview], str]
    # The question's sentences in the methods.
    method: Callable[[QuestionReview], str]
    pages: Callable[[QuestionReview], list[Block]] = lambda _: []
    # What `score` adds, from the latest round's rows and tables, and the measures' titles.
    summary: Callable[[Sequence[Result], Mapping[str, Table], Mapping[str, str]], list[Block]] = lambda *_: []
    # What confusions count, if it is not the unit.
    confused: str | None = None
    # How many labels are charted, where the task's own pages have more on them.
    most_labels: int | None = None
    # How the other measures of all coders differ from the headline; None where the task's own pages have them all.
    others: str | None = "are for comparison with published figures; they allow for chance in different ways"
    most_curves: int | None = None


TASK_WORDING = {
    "labels": Wording(lambda _: labels.SCALE, labels.method),
    "segments": Wording(lambda _: segments.SCALE, segments.method, segments.pages, segments.summary),
    "dependencies": Wording(
        dependencies.scale,
        dependencies.method,
        dependencies.pages,
        dependencies.summary,
        "word",
        12,
        None,
        3,
    ),
    "spans": Wording(
        lambda _: spans.SCALE,
        spans.method,
        spans.pages,
        spans.summary,
        "span",
        20,
        "give credit for overlap, and unitizing α allows for chance; it weighs a span by the square of its length",
    ),
}
