"""From a study to the sample that an analysis works on."""

from collections.abc import Sequence

from agree.core.settings import Settings
from agree.core.study import Question, Study
from agree.tasks.common.sample import Sample
from agree.tasks.registry import task_named


def sample_of(study: Study, question: Question, rounds: Sequence[str], settings: Settings) -> Sample:
    """Return one question's judgments in these rounds, arranged by its task for counting."""
    return task_named(question.task).sample(study, question, rounds, settings)
