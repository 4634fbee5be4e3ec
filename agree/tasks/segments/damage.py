"""Peshkov and Prévot's damage: add, remove or shift a share of the boundaries.

Each possible error gets, once, the rate from which it is made.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from agree.core.counts import Floats, Ints, Mask, edges_of, runs
from agree.core.measure import Measure
from agree.core.text import counted
from agree.tasks.common.damage import MOST_OPEN_RATE, Copies, Damage, Trial
from agree.tasks.common.views import View
from agree.tasks.segments.corpus import SegmentCorpus
from agree.tasks.segments.measures.gaps import GHD
from agree.tasks.segments.sample import SegmentSample
from agree.tasks.segments.segmentations import MICROSECONDS, Axis, Segmentations
from agree.tasks.segments.views import SegmentPairs

_MOST_SEGMENTS = 2_000
_MOST_AMPLITUDES = 4
_MOST_SPLITS = 6
ADD = Damage("add", "added", "adding {} more boundaries", open_ended=True)
REMOVE = Damage("remove", "removed", "removing {} of the boundaries")


def widest_shift(segmentations: Segmentations, axis: Axis) -> int:
    """Half the mean length of a segment."""
    return max(1, int(axis.sizes(segmentations.lengths).sum()) // (2 * max(len(segmentations.end), 1)))


def reach_phrase(positions: int, axis: Axis, at_most: bool = False) -> str:
    size = f"{positions * axis.step / MICROSECONDS:g} s" if axis.in_frames else counted(positions, axis.noun)
    return f"up to {size}" if at_most and (positions > 1 or axis.in_frames) else size


@dataclass(frozen=True, eq=False)
class _Plan:
    """The segments that a damaged copy may have. From its rate, a row comes, goes, or moves by `moves`."""

    segmentations: Segmentations
    from_rate: Floats
    moves: Ints | None = None


class SegmentTrial(Trial):
    charted = ("boundary_similarity", "boundary_f1", "unit_f1", "cohen_kappa", "windowdiff", "windowdiff_time")

    def __init__(self, sample: SegmentSample, coders: Sequence[str], repeats: int, seed: int) -> None:
        super().__init__(sample.measures_by_scope)
        corpus, sources = sample.corpus, sample.submitted_by(coders)
        self._seed, self._token_times = seed, sample.placed.token_times
        assignments, first = np.unique(corpus.assignment, return_index=True)
        self._first_token = edges_of(corpus.segmentations.lengths[first])[:-1][
            np.searchsorted(assignments, corpus.assignment)
        ]
        whole = corpus.segmentations.take(sources).distinct
        self._extent = int((whole.lengths - 1)[np.unique(corpus.assignment[sources], return_index=True)[1]].sum())
        kept, segmentations = _sampled(whole, np.random.default_rng(seed))
        self.share_used = len(segmentations.end) / max(len(whole.end), 1)
        copies = np.tile(np.arange(len(kept)), repeats)
        repeat_of, self._sources = np.repeat(np.arange(repeats), len(kept)), sources[kept][copies]
        self._axis = corpus.axis
        self._original = self._timed(segmentations.take(copies))
        # Each coder is damaged in turn, so the rate holds for each of them in each repeat.
        self._owner = np.unique(
            repeat_of * (corpus.coder.max() + 1) + corpus.coder[self._sources], return_inverse=True
        )[1]
        self._boundaries = np.bincount(self._owner, self._original.counts - 1)
        both = np.tile(np.arange(len(copies)), 2)
        self._corpus = SegmentCorpus(
            corpus.axis, self._original, np.repeat([0, 1], len(copies)), both, repeat_of[both], np.ones_like(both)
        )
        widest = widest_shift(whole, corpus.axis)
        amplitudes = (
            np.arange(1, widest + 1) if widest <= _MOST_AMPLITUDES else np.geomspace(1, widest, _MOST_AMPLITUDES)
        )
        self._shifts = {self._shift(size): size for size in np.round(amplitudes).astype(int).tolist()}
        self.damages = [REMOVE, ADD, *self._shifts] if self._boundaries.any() else []
        self._plans: dict[Damage, _Plan] = {}

    def _shift(self, size: int) -> Damage:
        reach = reach_phrase(size, self._axis)
        return Damage(f"shift-{size}", f"shifted by {reach}", f"shifting {{}} of the boundaries by {reach}")

    def can_read(self, measure: Measure[Any], view: View) -> bool:
        """A total over other documents is another total."""
        return measure is not GHD or (isinstance(view, SegmentPairs) and view.assignment_gaps == self._extent)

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
            copy = replace(plan.segmentations, end=plan.segmentations.end + plan.moves * due)
        else:
            copy = plan.segmentations.only(due | np.isinf(plan.from_rate) if damage == ADD else ~due)
            # What is joined with speech, or cut out of it, is no pause.
            copy = (
                replace(copy, pause=copy.pause & (np.diff(np.flatnonzero(~due), prepend=-1) == 1))
                if damage == REMOVE
                else copy
            )
        count = len(copy)
        corpus = replace(self._corpus, segmentations=self._original.followed_by(self._timed(copy)))
        view = SegmentPairs(np.arange(count), np.arange(count) + count, corpus, self._extent)
        room = np.bincount(
            self._owner[plan.segmentations.submission_of], np.isfinite(plan.from_rate), len(self._boundaries)
        )
        return Copies(view, view, float(np.minimum(room, rate * self._boundaries).sum() / self._boundaries.sum()))

    def _timed(self, segmentations: Segmentations) -> Segmentations:
        """A boundary's time is that of its token's end, or the start of its frame."""
        if self._axis.in_frames:
            return replace(segmentations, time=(segmentations.end - 1) * self._axis.step)
        if self._token_times is None:
            return segmentations
        return replace(
            segmentations,
            time=self._token_times[
                self._first_token[self._sources][segmentations.submission_of] + segmentations.end - 1
            ],
        )

    def _rates(self, segmentations: Segmentations, able: Mask, priority: Floats, rng: np.random.Generator) -> Floats:
        """A coder's k-th error comes at about k over their boundaries. A random start keeps the mean count exact."""
        rows = np.flatnonzero(able)
        owner = self._owner[segmentations.submission_of[rows]]
        order = np.lexsort((priority[rows], owner))
        rows, owner = rows[order], owner[order]
        rank = np.arange(len(rows)) - np.searchsorted(owner, owner)
        rates = np.full(len(able), np.inf)
        rates[rows] = (rank + rng.random(len(self._boundaries))[owner]) / np.maximum(self._boundaries[owner], 1e-9)
        return rates

    def _removals(self, rng: np.random.Generator) -> _Plan:
        segmentations = self._original
        return _Plan(
            segmentations,
            self._rates(segmentations, segmentations.is_boundary, rng.random(len(segmentations.end)), rng),
        )

    def _additions(self, rng: np.random.Generator) -> _Plan:
        """Each segment is split in two before any is split again."""
        segmentations = self._original
        passes = np.zeros(len(segmentations.end))
        for number in range(1, _MOST_SPLITS + 1):
            starts = segmentations.starts_of(segmentations.end)
            copies = 1 + (segmentations.end - starts > 1)
            rows = np.repeat(np.arange(len(copies)), copies)
            is_new = np.append(rows[1:] == rows[:-1], False)
            end = segmentations.end[rows]
            end[is_new] = rng.integers(starts[rows[is_new]] + 1, end[is_new])
            segmentations = replace(segmentations.rows(rows, np.searchsorted(rows, segmentations.edges)), end=end)
            passes = np.where(is_new, number, passes[rows])
            if (
                np.bincount(self._owner[segmentations.submission_of], passes > 0) >= MOST_OPEN_RATE * self._boundaries
            ).all():
                break
        real = self._original.types[self._original.is_boundary]
        segmentations = replace(
            segmentations, types=np.where(passes > 0, rng.choice(real, len(passes)), segmentations.types)
        )
        return _Plan(segmentations, self._rates(segmentations, passes > 0, passes + rng.random(len(passes)), rng))

    def _moves(self, size: int, rng: np.random.Generator) -> _Plan:
        """A boundary moves left or right into a free gap, and crosses no other."""
        segmentations = self._original
        behind = segmentations.end - segmentations.starts_of(segmentations.end)
        ahead = np.roll(behind, -1)
        priority, wish = rng.random(len(behind)), rng.choice([-size, size], len(behind))
        moves = np.zeros_like(wish)
        for side in (wish, -wish, wish):
            room = np.where(
                side > 0, ahead + np.minimum(np.roll(moves, -1), 0), behind - np.maximum(np.roll(moves, 1), 0)
            )
            tried = np.where(segmentations.is_boundary & (moves == 0) & (room > size), side, 0)
            collide = (tried > 0) & (np.roll(tried, -1) < 0) & (ahead <= 2 * size)
            yields = priority > np.roll(priority, -1)
            moves += np.where((collide & yields) | np.roll(collide & ~yields, 1), 0, tried)
        return _Plan(segmentations, self._rates(segmentations, moves != 0, priority, rng), moves)


def _sampled(segmentations: Segmentations, rng: np.random.Generator) -> tuple[Ints, Segmentations]:
    """Some of the submissions, and of long ones only the start, so that a trial's time has a bound."""
    if len(segmentations.end) <= _MOST_SEGMENTS:
        return np.arange(len(segmentations)), segmentations
    counts = np.minimum(segmentations.counts, max(_MOST_SEGMENTS // len(segmentations), _MOST_SEGMENTS // 10))
    order = rng.permutation(len(segmentations))
    kept = np.sort(order[np.cumsum(counts[order]) <= _MOST_SEGMENTS])
    return kept, segmentations.rows(runs(segmentations.edges[kept], counts[kept]), edges_of(counts[kept]))
