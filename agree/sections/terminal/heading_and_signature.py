"""The heading of each question, and the last line, in what the terminal prints of an analysis."""

from agree.core.settings import Settings
from agree.core.study import Question
from agree.version import VERSION
from reports.document import Heading, Text


def question_heading(question: Question) -> Heading:
    kind = f"{question.scale} scale" if question.scale else question.task
    return Heading(question.name if kind == question.name else f"{question.name} ({kind})")


def signature(settings: Settings) -> Text:
    return Text(f"\nagree {VERSION}, seed {settings.seed}. Add --json for every figure.", quiet=True)
