"""The kinds of annotation that can be scored. A new task is a folder, and a line here.

The help of the commands reads this, so it must load no data library. A task's code is imported when it is first used.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agree.tasks.common.sample import Sample
    from agree.tasks.common.task import Task


@dataclass(frozen=True)
class TaskEntry:
    # The module that defines `TASK`.
    module: str
    # A dataclass of the options that only this task has.
    options: type | None = None


TASKS = {
    "labels": TaskEntry("agree.tasks.labels.task"),
    "segments": TaskEntry("agree.tasks.segments.task"),
    "dependencies": TaskEntry("agree.tasks.dependencies.task"),
    "spans": TaskEntry("agree.tasks.spans.task"),
}


def task_named(name: str) -> "Task[Sample]":
    task: Task[Sample] = import_module(TASKS[name].module).TASK
    return task
