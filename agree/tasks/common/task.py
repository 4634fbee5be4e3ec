"""What a task consists of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agree.core.settings import Settings
from agree.core.study import Question, Study
from agree.tasks.common.pages import Pages
from agree.tasks.common.sample import Sample
from agree.tasks.common.storage import Storage


@dataclass(frozen=True, kw_only=True)
class Task:
    storage: Storage
    sample: Callable[[Study, Question, Sequence[str], Settings], Sample]
    pages: Pages
