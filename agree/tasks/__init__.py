"""The kinds of annotation that can be scored. A task is a function from a study to a `Sample`."""

from collections.abc import Callable, Sequence

from agree.settings import Settings
from agree.study import Question, Study
from agree.tasks.base import Sample
from agree.tasks.dependencies.sample import tree_sample
from agree.tasks.labels.sample import label_sample
from agree.tasks.segments.sample import segment_sample
from agree.tasks.spans.sample import span_sample

TASKS: dict[str, Callable[[Study, Question, Sequence[str], Settings], Sample]] = {
    "labels": label_sample,
    "segments": segment_sample,
    "dependencies": tree_sample,
    "spans": span_sample,
}


def sample(study: Study, question: Question, rounds: Sequence[str], settings: Settings) -> Sample:
    """One question's annotations in these rounds."""
    return TASKS[question.task](study, question, rounds, settings)
