"""The parts of the labels task."""

from agree.tasks.common.task import Task
from agree.tasks.labels.pages import PAGES
from agree.tasks.labels.sample import label_sample
from agree.tasks.labels.storage import LabelStorage

TASK = Task(storage=LabelStorage(), sample=label_sample, pages=PAGES)
