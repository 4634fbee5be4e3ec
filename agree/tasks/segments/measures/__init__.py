"""Which measures apply to which segmentations. The first of each list leads."""

from typing import Any

from agree.core.measure import Measure, Scope
from agree.tasks.segments.corpus import Board
from agree.tasks.segments.measures.gaps import COHEN, GHD
from agree.tasks.segments.measures.per_label import GROUP_LABEL_MEASURES, REFERENCE_LABEL_MEASURES
from agree.tasks.segments.measures.retrieval import RETRIEVAL_MEASURES
from agree.tasks.segments.measures.similarity import BOUNDARY_KAPPA, BOUNDARY_PI, BOUNDARY_SIMILARITY, GROUP_SIMILARITY, SEGMENTATION_SIMILARITY
from agree.tasks.segments.measures.windows import TIMED_WINDOW_MEASURES, WINDOW_MEASURES


def measures(board: Board, scope: Scope) -> list[Measure[Any]]:
    if scope == "all":
        return [GROUP_SIMILARITY, BOUNDARY_PI, BOUNDARY_KAPPA]
    if scope == "pair_label":
        return []
    if scope in ("label", "reference_label"):
        return [*(GROUP_LABEL_MEASURES if scope == "label" else REFERENCE_LABEL_MEASURES)] if board.axis.labels else []
    timed_tokens = board.tracks.time is not None and not board.axis.in_frames
    timed = TIMED_WINDOW_MEASURES if timed_tokens else ()
    return [BOUNDARY_SIMILARITY, *RETRIEVAL_MEASURES, COHEN, SEGMENTATION_SIMILARITY, *WINDOW_MEASURES, *timed, GHD]
