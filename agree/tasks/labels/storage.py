"""Labels need no columns beyond `JUDGMENTS`: a row is one answer, or one member of a set."""

from agree.tasks.common.label_rules import LabelRules
from agree.tasks.common.storage import JudgmentTable, Storage

STORAGE = Storage(tables=[JudgmentTable("label_judgments")], whole_documents=False)


class ScaleRules(LabelRules):
    has_scale = True
