"""The parts of the dependencies task."""

from agree.tasks.common.task import Task
from agree.tasks.dependencies.pages import PAGES
from agree.tasks.dependencies.sample import tree_sample
from agree.tasks.dependencies.storage import TreeStorage

TASK = Task(storage=TreeStorage(), sample=tree_sample, pages=PAGES)
