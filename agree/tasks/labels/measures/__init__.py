"""Which measures apply to which kind of answer. The first of each list leads."""

from typing import Any

from agree.core.measure import Measure, Scope
from agree.core.study import ORDERED_SCALES
from agree.tasks.common.measures import MeasuresByScope
from agree.tasks.labels.measures.alpha import ALPHA_BY_SCALE
from agree.tasks.labels.measures.group_kappas import AC1, AC2, AGREEMENT, BENNETT, CONGER, FLEISS
from agree.tasks.labels.measures.icc import ICCS
from agree.tasks.labels.measures.light import LIGHT
from agree.tasks.labels.measures.pair_kappas import ACCURACY, COHEN, LINEAR, PAIR_AGREEMENT, QUADRATIC, SCOTT
from agree.tasks.labels.measures.per_label import GROUP_LABEL_MEASURES, REFERENCE_LABEL_MEASURES
from agree.tasks.labels.scheme import Scheme


def measures(scheme: Scheme) -> MeasuresByScope:
    ordered = scheme.scale in ORDERED_SCALES
    categories = not scheme.is_continuous
    # S and AC1 need the number of possible answers, which sets don't have in any useful sense.
    closed = categories and scheme.scale != "set"
    pairs: list[tuple[Measure[Any], bool]] = [
        (QUADRATIC, ordered),
        (LINEAR, ordered and categories),
        (COHEN, categories),
        (SCOTT, categories),
        (PAIR_AGREEMENT, True),
    ]
    candidates: dict[Scope, list[tuple[Measure[Any], bool]]] = {
        "all": [
            (ALPHA_BY_SCALE[scheme.scale], True),
            (AGREEMENT, True),
            (FLEISS, categories),
            (CONGER, categories),
            (LIGHT, categories),
            (BENNETT, closed),
            (AC1, closed),
            (AC2, closed and ordered),
            *((icc, ordered) for icc in ICCS),
        ],
        "label": [(measure, bool(scheme.labels)) for measure in GROUP_LABEL_MEASURES],
        "pair": pairs,
        "reference": [(ACCURACY, True), *pairs] if categories else [*pairs, (ACCURACY, True)],
        "reference_label": [(measure, bool(scheme.labels)) for measure in REFERENCE_LABEL_MEASURES],
    }
    return {scope: [measure for measure, applies in listed if applies] for scope, listed in candidates.items()}
