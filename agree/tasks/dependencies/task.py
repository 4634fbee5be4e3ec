"""The parts of the dependencies task."""

from agree.tasks.common.task import DamageModel, Task
from agree.tasks.dependencies.damage import TreeTrial, error_kinds
from agree.tasks.dependencies.measures import measures
from agree.tasks.dependencies.pages import PAGES
from agree.tasks.dependencies.sample import TreeSample, tree_sample
from agree.tasks.dependencies.storage import STORAGE
from agree.tasks.dependencies.tables import tables
from agree.tasks.dependencies.votes import tree_votes

TASK: Task[TreeSample] = Task(
    storage=STORAGE,
    sample=tree_sample,
    measures=lambda sample: measures(sample.corpus.bank),
    votes=tree_votes,
    damage=DamageModel(trial=TreeTrial, error_kinds=error_kinds),
    tables=tables,
    pages=PAGES,
)
