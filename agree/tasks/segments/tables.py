"""What the segmentations are like: their sizes, their lengths, and how they were read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from agree.core.counts import Floats, Ints
from agree.core.results import JsonRows
from agree.tasks.segments import errors
from agree.tasks.segments.building import PlacedSegments, snapped_boundaries
from agree.tasks.segments.corpus import SegmentCorpus
from agree.tasks.segments.gathering import SegmentJudgments
from agree.tasks.segments.passages import disputed_passages
from agree.tasks.segments.sample import SegmentSample
from agree.tasks.segments.segmentations import MICROSECONDS, Segmentations

_BINS = 24
_ROUND_WIDTHS = (1, 2, 5)


def tables(
    sample: SegmentSample, coders: Sequence[str], references: Sequence[str], passages: bool
) -> dict[str, JsonRows]:
    corpus, names = sample.corpus, sample.submissions.names
    views = sample.views_by_reference(coders, references)
    tables = {
        "segment_settings": [_settings_row(sample.judgments, sample.placed)],
        "segment_statistics": _statistics(corpus, names),
        "segment_lengths": _length_counts(corpus, sample.submitted_by(coders or references)),
        "boundary_errors": [row for name, view in views.items() for row in errors.by_coder(view, names, name)],
    }
    if passages:
        group = views[None] if len(views[None].firsts) else sample.group(sample.coders)
        tables["disputed_passages"] = disputed_passages(group, sample.judgments, sample.placed)
    return tables


def _settings_row(judgments: SegmentJudgments, placed: PlacedSegments) -> dict[str, Any]:
    axis, timed, snapped = placed.axis, placed.segmentations.time is not None, snapped_boundaries(judgments)
    has_base = judgments.rows["marked_at"].null_count() < judgments.rows.height
    return {
        "unit": axis.noun,
        "near_miss": axis.near_miss,
        "step": axis.step / MICROSECONDS if timed else None,
        "tolerance": axis.tolerance / MICROSECONDS if timed and axis.tolerance is not None else None,
        "boundary_types": list(axis.type_values),
        "snapped": snapped.height if has_base else None,
        "largest_snap": (snapped["moved"].max() or 0.0) if has_base else None,
    }


def _statistics(corpus: SegmentCorpus, names: Sequence[str]) -> JsonRows:
    """For each coder, the figures of Peshkov and Prévot's Table 1."""
    segmentations, rows = corpus.segmentations, []

    def by_coder(values: Ints | Floats | None = None) -> Floats:
        return np.bincount(corpus.coder, values, len(names)).astype(np.float64)

    documents, segments, sizes = (
        by_coder(),
        by_coder(segmentations.counts),
        by_coder(corpus.axis.sizes(segmentations.lengths)),
    )
    pauses = by_coder(np.bincount(segmentations.submission_of, segmentations.pause))
    seconds = (
        None if segmentations.time is None else by_coder(segmentations.time[segmentations.edges[1:] - 1] / MICROSECONDS)
    )
    for coder in np.flatnonzero(documents).tolist():
        counts = {"documents": documents, "segments": segments, "pauses": pauses, "positions": sizes}
        row = {"coder": names[coder], **{key: int(own[coder]) for key, own in counts.items()}}
        duration = None if seconds is None else float(seconds[coder])
        row |= {"mean_length": float(sizes[coder] / segments[coder]), "seconds": duration}
        rows.append(row | {"mean_seconds": duration and duration / float(segments[coder])})
    return rows


def _length_counts(corpus: SegmentCorpus, chosen: Ints) -> JsonRows:
    """Segments by length: in seconds for continuous time, and else in positions. The last bin may be open."""
    segmentations: Segmentations = corpus.segmentations.take(chosen)
    if not len(segmentations):
        return []
    in_seconds = corpus.axis.in_frames and segmentations.time is not None
    ends = segmentations.time if in_seconds and segmentations.time is not None else segmentations.end
    lengths = ends - segmentations.starts_of(ends)
    # A few very long segments must not squeeze all the others into one bar.
    usual = np.quantile(lengths, 0.98)
    width = next(w * 10**power for power in range(14) for w in _ROUND_WIDTHS if w * 10**power * _BINS >= usual)
    counts = np.bincount(np.clip((lengths - 1) // width, 0, _BINS)).tolist()
    scale = MICROSECONDS if in_seconds else 1
    return [
        {
            "over": index * width / scale,
            "up_to": (index + 1) * width / scale if index < _BINS else None,
            "segments": count,
        }
        for index, count in enumerate(counts)
    ]
