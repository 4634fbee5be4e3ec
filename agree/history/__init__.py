"""Say which judgment counts when work is delivered twice, corrected, edited or spread over rounds.

Other packages use only the names below, as `history.as_scored(study)`. The rules apply in this order.

When files are read or imported (`sort_delivery`, `in_first_rounds`):

1. An annotation that another round has, with the same tool's id and the same answer, is a repeat. It stays in the
   round that had it first (repeats.py).
2. A submission that is stored already is unchanged. One that differs replaces the stored one as a whole, unless all
   its answers are empty (deliveries.py).

When a study is scored (`as_scored`):

3. A coder's first answer counts. An edit in a later round is left out, unless that round has no new work. Items that
   seem to have been handed out again, and not corrected, count as new work (edits.py).

When coders are judged, disagreements are listed or the final data is made (`as_adjudicated`, `joined_rounds`):

4. An annotation from a tool holds until its coder edits it, so each coder's latest work on an item joins that of
   their colleagues in the last round that has the item (across_rounds.py).
5. In the final data, answers under a later guideline version win, and within a version those of a redo round do
   (`by_precedence`). Edits of a training round are left out with that round (`without_edited_training`).

When rounds under different guideline versions are put together (`label_mapping`):

6. Labels go by their names in the latest of those versions (relabelling.py).

When a task gathers the judgments of some rounds (`item_judgments`, `document_judgments`):

7. A reference without a round, and a tool's latest curation and predictions, apply to each round that has their item
   or document, unless the round has that work itself (references.py).
8. Of a coder's several answers to an item in one round the latest counts, and a later skip withdraws it. Of their
   several files for a document, the last by name counts (within_round.py).
"""

from agree.history.across_rounds import (
    as_adjudicated,
    by_precedence,
    continues_earlier_work,
    in_original_rounds,
    joined_rounds,
    split_work_notices,
)
from agree.history.deliveries import Delivery, new_decisions, sort_delivery
from agree.history.edits import as_scored, without_edited_training
from agree.history.references import document_judgments, document_references, item_judgments
from agree.history.relabelling import LabelMapping, label_changes, label_mapping
from agree.history.repeats import content_id, in_first_rounds
from agree.history.within_round import latest_answers, latest_files

__all__ = [
    "Delivery",
    "LabelMapping",
    "as_adjudicated",
    "as_scored",
    "by_precedence",
    "content_id",
    "continues_earlier_work",
    "document_judgments",
    "document_references",
    "in_first_rounds",
    "in_original_rounds",
    "item_judgments",
    "joined_rounds",
    "label_changes",
    "label_mapping",
    "latest_answers",
    "latest_files",
    "new_decisions",
    "sort_delivery",
    "split_work_notices",
    "without_edited_training",
]
