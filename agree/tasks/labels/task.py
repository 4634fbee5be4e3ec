"""The parts of the labels task."""

from agree.tasks.common.task import DamageModel, Task
from agree.tasks.labels.damage import LabelTrial, error_kinds
from agree.tasks.labels.measures import measures
from agree.tasks.labels.pages import PAGES
from agree.tasks.labels.sample import LabelSample, label_sample
from agree.tasks.labels.storage import STORAGE, ScaleRules
from agree.tasks.labels.votes import label_votes

TASK: Task[LabelSample] = Task(
    storage=STORAGE,
    label_rules=ScaleRules(),
    sample=label_sample,
    measures=lambda sample: measures(sample.scheme),
    votes=label_votes,
    damage=DamageModel(trial=LabelTrial, error_kinds=error_kinds),
    pages=PAGES,
)
