"""Peshkov and Prévot's damage: add, remove or shift a share of the boundaries.

Each possible error gets, once, the rate from which it is made.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from agree.core.counts import Floats, Ints, Mask, edges_of, runs
from agree.core.measure import Measure, Scope
from agree.core.text import counted
from agree.tasks.common.sample import MOST_OPEN_RATE, Copies, Damage, View
from agree.tasks.segments import measures as registry
from agree.tasks.segments.corpus import Board
from agree.tasks.segments.measures.gaps import GHD
from agree.tasks.segments.segmentations import MICROSECONDS, Axis, Tracks
from agree.tasks.segments.views import Matchups

_MOST_SEGMENTS = 2_000
_MOST_AMPLITUDES = 4
_MOST_SPLITS = 6
ADD = Damage("add", "added", "adding {} more boundaries", open_ended=True)
REMOVE = Damage("remove", "removed", "removing {} of the boundaries")


def widest_shift(tracks: Tracks, axis: Axis) -> int:
    """Half the mean length of a segment."""
    return max(1, int(axis.sizes(tracks.lengths).sum()) // (2 * max(len(tracks.end), 1)))


def reach_phrase(positions: int, axis: Axis, at_most: bool = False) -> str:
    size = f"{positions * axis.step / MICROSECONDS:g} s" if axis.in_frames else counted(positions, axis.noun)
    return f"up to {size}" if at_most and (positions > 1 or axis.in_frames) else size


@dataclass(frozen=True, eq=False)
class _Plan:
    """The segments that a damaged copy may have. From its rate, a row comes, goes, or moves by `moves`."""

    tracks: Tracks
    from_rate: Floats
    moves: Ints | None = None


class SegmentTrial:
    charted = ("boundary_similarity", "boundary_f1", "unit_f1", "cohen_kappa", "windowdiff", "windowdiff_time")

    def __init__(self, board: Board, chosen: Mask, token_times: Ints | None, repeats: int, seed: int) -> None:
        self._seed, self._token_times = seed, token_times
        slots, first = np.unique(board.slot, return_index=True)
        self._first_token = edges_of(board.tracks.lengths[first])[:-1][np.searchsorted(slots, board.slot)]
        sources = np.flatnonzero(chosen)
        whole = board.tracks.take(sources).distinct
        self._extent = int((whole.lengths - 1)[np.unique(board.slot[sources], return_index=True)[1]].sum())
        kept, tracks = _sampled(whole, np.random.default_rng(seed))
        self.share_used = len(tracks.end) / max(len(whole.end), 1)
        copies = np.tile(np.arange(len(kept)), repeats)
        repeat_of, self._sources = np.repeat(np.arange(repeats), len(kept)), sources[kept][copies]
        self._axis = board.axis
        self._original = self._timed(tracks.take(copies))
        # Each coder is damaged in turn, so the rate holds for each of them in each repeat.
        self._owner = np.unique(repeat_of * (board.coder.max() + 1) + board.coder[self._sources], return_inverse=True)[
            1
        ]
        self._boundaries = np.bincount(self._owner, self._original.segments - 1)
        both = np.tile(np.arange(len(copies)), 2)
        self._board = Board(
            board.axis, self._original, np.repeat([0, 1], len(copies)), both, repeat_of[both], np.ones_like(both)
        )
        widest = widest_shift(whole, board.axis)
        amplitudes = (
            np.arange(1, widest + 1) if widest <= _MOST_AMPLITUDES else np.geomspace(1, widest, _MOST_AMPLITUDES)
        )
        self._shifts = {self._shift(size): size for size in np.round(amplitudes).astype(int).tolist()}
        self.damages: Sequence[Damage] = [REMOVE, ADD, *self._shifts] if self._boundaries.any() else []
        self._plans: dict[Damage, _Plan] = {}

    def _shift(self, size: int) -> Damage:
        reach = reach_phrase(size, self._axis)
        return Damage(f"shift-{size}", f"shifted by {reach}", f"shifting {{}} of the boundaries by {reach}")

    def measures(self, scope: Scope) -> Sequence[Measure[Any]]:
        return registry.measures(self._board, scope)

    def can_read(self, measure: Measure[Any], view: View) -> bool:
        """A total over other documents is another total."""
        return measure is not GHD or (isinstance(view, Matchups) and view.slot_gaps == self._extent)

    def damaged(self, damage: Damage, rate: float) -> Copies:
        if damage not in self._plans:
            rng = np.random.default_rng([self._seed, self.damages.index(damage)])
            planners = {ADD: self._additions, REMOVE: self._removals}
            self._plans[damage] = (
                planners[damage](rng) if damage in planners else self._moves(self._shifts[damage], rng)
            )
        plan = self._plans[damage]
        due = plan.from_rate < rate
        if plan.moves is not None:
            copy = replace(plan.tracks, end=plan.tracks.end + plan.moves * due)
        else:
            copy = plan.tracks.with_judgments(due | np.isinf(plan.from_rate) if damage == ADD else ~due)
            # What is joined with speech, or cut out of it, is no pause.
            copy = (
                replace(copy, pause=copy.pause & (np.diff(np.flatnonzero(~due), prepend=-1) == 1))
                if damage == REMOVE
                else copy
            )
        count = len(copy)
        board = replace(self._board, tracks=self._original.followed_by(self._timed(copy)))
        view = Matchups(board, np.arange(count), np.arange(count) + count, self._extent)
        room = np.bincount(self._owner[plan.tracks.track_of], np.isfinite(plan.from_rate), len(self._boundaries))
        return Copies(view, view, float(np.minimum(room, rate * self._boundaries).sum() / self._boundaries.sum()))

    def _timed(self, tracks: Tracks) -> Tracks:
        """A boundary's time is that of its token's end, or the start of its frame."""
        if self._axis.in_frames:
            return replace(tracks, time=(tracks.end - 1) * self._axis.step)
        if self._token_times is None:
            return tracks
        return replace(
            tracks, time=self._token_times[self._first_token[self._sources][tracks.track_of] + tracks.end - 1]
        )

    def _rates(self, tracks: Tracks, able: Mask, priority: Floats, rng: np.random.Generator) -> Floats:
        """A coder's k-th error comes at about k over their boundaries. A random start keeps the mean count exact."""
        rows = np.flatnonzero(able)
        owner = self._owner[tracks.track_of[rows]]
        order = np.lexsort((priority[rows], owner))
        rows, owner = rows[order], owner[order]
        rank = np.arange(len(rows)) - np.searchsorted(owner, owner)
        rates = np.full(len(able), np.inf)
        rates[rows] = (rank + rng.random(len(self._boundaries))[owner]) / np.maximum(self._boundaries[owner], 1e-9)
        return rates

    def _removals(self, rng: np.random.Generator) -> _Plan:
        tracks = self._original
        return _Plan(tracks, self._rates(tracks, tracks.is_boundary, rng.random(len(tracks.end)), rng))

    def _additions(self, rng: np.random.Generator) -> _Plan:
        """Each segment is split in two before any is split again."""
        tracks = self._original
        passes = np.zeros(len(tracks.end))
        for number in range(1, _MOST_SPLITS + 1):
            starts = tracks.starts_of(tracks.end)
            copies = 1 + (tracks.end - starts > 1)
            rows = np.repeat(np.arange(len(copies)), copies)
            is_new = np.append(rows[1:] == rows[:-1], False)
            end = tracks.end[rows]
            end[is_new] = rng.integers(starts[rows[is_new]] + 1, end[is_new])
            tracks = replace(tracks.rows(rows, np.searchsorted(rows, tracks.edges)), end=end)
            passes = np.where(is_new, number, passes[rows])
            if (np.bincount(self._owner[tracks.track_of], passes > 0) >= MOST_OPEN_RATE * self._boundaries).all():
                break
        real = self._original.types[self._original.is_boundary]
        tracks = replace(tracks, types=np.where(passes > 0, rng.choice(real, len(passes)), tracks.types))
        return _Plan(tracks, self._rates(tracks, passes > 0, passes + rng.random(len(passes)), rng))

    def _moves(self, size: int, rng: np.random.Generator) -> _Plan:
        """A boundary moves left or right into a free gap, and crosses no other."""
        tracks = self._original
        behind = tracks.end - tracks.starts_of(tracks.end)
        ahead = np.roll(behind, -1)
        priority, wish = rng.random(len(behind)), rng.choice([-size, size], len(behind))
        moves = np.zeros_like(wish)
        for side in (wish, -wish, wish):
            room = np.where(
                side > 0, ahead + np.minimum(np.roll(moves, -1), 0), behind - np.maximum(np.roll(moves, 1), 0)
            )
            tried = np.where(tracks.is_boundary & (moves == 0) & (room > size), side, 0)
            collide = (tried > 0) & (np.roll(tried, -1) < 0) & (ahead <= 2 * size)
            yields = priority > np.roll(priority, -1)
            moves += np.where((collide & yields) | np.roll(collide & ~yields, 1), 0, tried)
        return _Plan(tracks, self._rates(tracks, moves != 0, priority, rng), moves)


def _sampled(tracks: Tracks, rng: np.random.Generator) -> tuple[Ints, Tracks]:
    """Some of the tracks, and of long ones only the start, so that a trial's time has a bound."""
    if len(tracks.end) <= _MOST_SEGMENTS:
        return np.arange(len(tracks)), tracks
    counts = np.minimum(tracks.segments, max(_MOST_SEGMENTS // len(tracks), _MOST_SEGMENTS // 10))
    order = rng.permutation(len(tracks))
    kept = np.sort(order[np.cumsum(counts[order]) <= _MOST_SEGMENTS])
    return kept, tracks.rows(runs(tracks.edges[kept], counts[kept]), edges_of(counts[kept]))
