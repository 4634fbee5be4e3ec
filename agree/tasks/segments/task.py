"""The parts of the segments task."""

from agree.tasks.common.task import Task
from agree.tasks.segments.pages import PAGES
from agree.tasks.segments.sample import segment_sample
from agree.tasks.segments.storage import SegmentStorage

TASK = Task(storage=SegmentStorage(), sample=segment_sample, pages=PAGES)
