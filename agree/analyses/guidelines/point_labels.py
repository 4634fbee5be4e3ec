"""Agreement on one label, straight from the votes, for labels that a task has no measure of, such as boundary types."""

from dataclasses import dataclass

import numpy as np

from agree.core.counts import Counts, Floats, from_columns
from agree.core.measure import Evidence, Measure, divide, share
from agree.tasks.common.votes import Votes


@dataclass(frozen=True, eq=False)
class PointLabel:
    """For each point with two coders: how many gave the label, and those votes weighted by the others' dissent."""

    votes: Votes
    given: Floats
    contested: Floats
    raw_agreement: float | None = None


def point_labels(votes: Votes) -> dict[str, PointLabel]:
    shared = votes.among(votes.voters[votes.point] > 1)
    given, contested = shared.by_point().tocsc(), shared.contested().tocsc()
    return {
        label: PointLabel(shared, given[:, [index]].toarray().ravel(), contested[:, [index]].toarray().ravel())
        for index, label in enumerate(votes.answers.labels)
    }


def _counts(view: PointLabel) -> Counts:
    units = np.unique(view.votes.unit[view.votes.point])
    columns = (np.bincount(view.votes.unit, by_point)[units] for by_point in (view.contested, view.given))
    return from_columns(units, *columns)


def _evidence(view: PointLabel) -> Evidence:
    support = int(np.count_nonzero(view.given))
    return Evidence(support, int(np.count_nonzero(view.contested)), support)


POINT_AGREEMENT: Measure[PointLabel] = share(
    "specific_agreement",
    "specific agreement",
    "Cicchetti and Feinstein 1990",
    _counts,
    lambda sums, _: 1 - divide(sums[..., 0], sums[..., 1]),
    _evidence,
    "nobody gave it where two coders annotated",
)
