"""What the segmentations are like: their sizes, their lengths, and how they were read."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from agree.core.counts import Floats, Ints, Mask
from agree.core.notices import Notice
from agree.core.results import JsonRows
from agree.core.text import quote
from agree.tasks.segments.corpus import Board
from agree.tasks.segments.building import Built
from agree.tasks.segments.gathering import Pieces
from agree.tasks.segments.segmentations import MICROSECONDS, Tracks

_BINS = 24
_ROUND_WIDTHS = (1, 2, 5)


def _snapped(pieces: Pieces) -> pl.DataFrame:
    """The boundaries that were moved, with the distance."""
    moved = (pl.col("marked_at") - pl.col("end")).abs().round(6).alias("moved")
    return pieces.rows.select("file", "line", "marked_at", moved).filter(pl.col("moved") > 0)


def snapping_problems(pieces: Pieces, question: str) -> list[Notice]:
    if pieces.rows["marked_at"].null_count() == pieces.rows.height or not (snapped := _snapped(pieces)).height:
        return []
    farthest = snapped.sort("moved", pl.col("file").cast(pl.String), "marked_at", descending=[True, False, False]).row(
        0, named=True
    )
    place = (
        f"the farthest by {farthest['moved'] * 1000:.1f} ms, from {farthest['marked_at']:.3f} s in {farthest['file']}"
    )
    return [
        Notice(f"Boundaries of {quote(question)} snapped to the nearest token edge", place=place, count=snapped.height)
    ]


def settings_row(pieces: Pieces, built: Built) -> dict[str, Any]:
    axis, timed, snapped = built.axis, built.tracks.time is not None, _snapped(pieces)
    has_base = pieces.rows["marked_at"].null_count() < pieces.rows.height
    return {
        "unit": axis.noun,
        "near_miss": axis.near_miss,
        "step": axis.step / MICROSECONDS if timed else None,
        "tolerance": axis.tolerance / MICROSECONDS if timed and axis.tolerance is not None else None,
        "boundary_types": list(axis.type_values),
        "snapped": snapped.height if has_base else None,
        "largest_snap": (snapped["moved"].max() or 0.0) if has_base else None,
    }


def statistics(board: Board, names: Sequence[str]) -> JsonRows:
    """For each coder, the figures of Peshkov and Prévot's Table 1."""
    tracks, rows = board.tracks, []

    def by_coder(values: Ints | Floats | None = None) -> Floats:
        return np.bincount(board.coder, values, len(names)).astype(np.float64)

    documents, segments, sizes = by_coder(), by_coder(tracks.segments), by_coder(board.axis.sizes(tracks.lengths))
    pauses = by_coder(np.bincount(tracks.track_of, tracks.pause))
    seconds = None if tracks.time is None else by_coder(tracks.time[tracks.edges[1:] - 1] / MICROSECONDS)
    for coder in np.flatnonzero(documents).tolist():
        counts = {"documents": documents, "segments": segments, "pauses": pauses, "positions": sizes}
        row = {"coder": names[coder], **{key: int(own[coder]) for key, own in counts.items()}}
        duration = None if seconds is None else float(seconds[coder])
        row |= {"mean_length": float(sizes[coder] / segments[coder]), "seconds": duration}
        rows.append(row | {"mean_seconds": duration and duration / float(segments[coder])})
    return rows


def length_counts(board: Board, chosen: Mask) -> JsonRows:
    """Segments by length: in seconds for continuous time, and else in positions. The last bin may be open."""
    tracks: Tracks = board.tracks.take(np.flatnonzero(chosen))
    if not len(tracks):
        return []
    in_seconds = board.axis.in_frames and tracks.time is not None
    ends = tracks.time if in_seconds and tracks.time is not None else tracks.end
    lengths = ends - tracks.starts_of(ends)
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
