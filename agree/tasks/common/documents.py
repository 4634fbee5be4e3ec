"""What the tasks share whose coders annotate whole documents."""

from collections.abc import Sequence

from agree.core.study import Question, Study

# The length of a frame in seconds, where time is continuous and no --step is given.
DEFAULT_STEP = 0.05


def declared_labels(study: Study, question: Question, rounds: Sequence[str]) -> tuple[str, ...]:
    """Return the labels that were declared for any of these rounds, in the order of their first mention."""
    return tuple(dict.fromkeys(label for name in rounds for label in study.label_sets.get((name, question.name), ())))
