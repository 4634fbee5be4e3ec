"""Which measures apply to which segmentations. The first of each list leads."""

from typing import Any

from agree.core.measure import Measure
from agree.tasks.common.measures import MeasuresByScope
from agree.tasks.segments.corpus import SegmentCorpus
from agree.tasks.segments.measures.gaps import COHEN, GHD
from agree.tasks.segments.measures.per_label import GROUP_LABEL_MEASURES, REFERENCE_LABEL_MEASURES
from agree.tasks.segments.measures.retrieval import RETRIEVAL_MEASURES
from agree.tasks.segments.measures.similarity import (
    BOUNDARY_KAPPA,
    BOUNDARY_PI,
    BOUNDARY_SIMILARITY,
    GROUP_SIMILARITY,
    SEGMENTATION_SIMILARITY,
)
from agree.tasks.segments.measures.windows import TIMED_WINDOW_MEASURES, WINDOW_MEASURES


def measures(corpus: SegmentCorpus) -> MeasuresByScope:
    timed_tokens = corpus.segmentations.time is not None and not corpus.axis.in_frames
    pairs: list[Measure[Any]] = [
        BOUNDARY_SIMILARITY,
        *RETRIEVAL_MEASURES,
        COHEN,
        SEGMENTATION_SIMILARITY,
        *WINDOW_MEASURES,
        *(TIMED_WINDOW_MEASURES if timed_tokens else ()),
        GHD,
    ]
    return {
        "all": [GROUP_SIMILARITY, BOUNDARY_PI, BOUNDARY_KAPPA],
        "label": GROUP_LABEL_MEASURES if corpus.axis.labels else (),
        "pair": pairs,
        "reference": pairs,
        "reference_label": REFERENCE_LABEL_MEASURES if corpus.axis.labels else (),
        "pooled": pairs,
    }
