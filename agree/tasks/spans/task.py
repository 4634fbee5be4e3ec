"""The parts of the spans task."""

from agree.tasks.common.task import Task
from agree.tasks.spans.pages import PAGES
from agree.tasks.spans.sample import span_sample
from agree.tasks.spans.storage import SpanStorage

TASK = Task(storage=SpanStorage(), sample=span_sample, pages=PAGES)
