"""Drop, add, shift, split or relabel a share of the spans.

Each possible error gets, once, the rate from which it is made.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from agree.core.counts import Floats, Ints, Mask, runs
from agree.core.measure import Measure, Scope
from agree.tasks.common.sample import MOST_OPEN_RATE, Copies, Damage, View
from agree.tasks.spans.corpus import Board, Fragments, Spans
from agree.tasks.spans.measures import MEASURES
from agree.tasks.spans.views import Matchups

_MOST_SPANS = 1_500
DROP = Damage("drop", "dropped", "dropping {} of the spans")
ADD = Damage("add", "added", "adding {} more spans", open_ended=True)
SHIFT = Damage("shift", "shifted", "moving one edge in {} of the spans")
SPLIT = Damage("split", "split", "splitting {} of the spans in two")
RELABEL = Damage("relabel", "relabelled", "relabelling {} of the spans")


@dataclass(frozen=True, eq=False)
class _Plan:
    """From its rate on, each span of `removed` goes, and each column of `added` (track, start, end, label) comes."""

    from_rate: Floats
    removed: Ints
    added: Ints
    # For each of `added`, which error it belongs to.
    error: Ints


class SpanTrial:
    """A discontinuous span counts by its outer edges."""

    charted = ("span_f1", "span_f1_overlap", "token_kappa")

    def __init__(self, board: Board, sources: Ints, repeats: int, seed: int) -> None:
        rng, everything = np.random.default_rng(seed), int(board.sizes[sources].sum())
        order = sources[rng.permutation(len(sources))]
        counts = np.minimum(board.sizes[order], _MOST_SPANS // 3 if everything > _MOST_SPANS else everything)
        kept = np.cumsum(np.maximum(counts, 0.2)) <= _MOST_SPANS
        self.share_used = int(counts[kept].sum()) / everything if everything else 1.0
        tracks, counts = np.tile(order[kept], repeats), np.tile(counts[kept], repeats)
        self._texts, self._repeats = board.texts, repeats
        track = np.repeat(np.arange(len(tracks)), counts)
        rows = runs(board.edges[tracks], counts)
        self._original = np.array(
            [track, *(own[rows] for own in (board.spans.start, board.spans.end, board.spans.label))]
        )
        self._slot, self._repeat = board.slot[tracks], np.repeat(np.arange(repeats), kept.sum())
        both = np.tile(np.arange(len(tracks)), 2)
        self._board = replace(
            board,
            coder=np.repeat([0, 1], len(tracks)),
            slot=self._slot[both],
            first_unit=self._repeat[both],
            stretches=np.ones_like(both),
            extent=np.ones_like(both),
        )
        # In time, an edge moves by whole frames, and just out of the tolerance.
        self._reach = board.tolerance // board.texts.step + 1
        planners = {
            DROP: self._drops,
            ADD: self._additions,
            SHIFT: self._shifts,
            SPLIT: self._splits,
            RELABEL: self._relabels,
        }
        self._plans = {
            own: plan(np.random.default_rng([seed, n])) for n, (own, plan) in enumerate(planners.items()) if len(track)
        }
        self.damages: Sequence[Damage] = [own for own, plan in self._plans.items() if len(plan.from_rate)]

    def measures(self, scope: Scope) -> Sequence[Measure[Any]]:
        return MEASURES[scope][: 2 if scope == "all" else None]

    def can_read(self, measure: Measure[Any], view: View) -> bool:
        return True

    def damaged(self, damage: Damage, rate: float) -> Copies:
        plan, count, size = self._plans[damage], len(self._slot), self._original.shape[1]
        due = plan.from_rate < rate
        stays = np.delete(self._original, plan.removed[due[: len(plan.removed)]], axis=1)
        copy = np.hstack([stays, plan.added[:, due[plan.error]]]) + np.array([[count], [0], [0], [0]])
        track, start, end, label = np.hstack([self._original, copy])
        board = replace(self._board, spans=Spans.of(Fragments(np.arange(len(track)), track, start, end, label)))
        view = Matchups(board, np.arange(count), np.arange(count) + count)
        return Copies(view, view, min(rate, len(plan.from_rate) / size))

    def _rates(self, tracks: Ints, rng: np.random.Generator) -> Floats:
        """A repeat's k-th error comes at about k over its spans. A random start keeps the mean count exact."""
        repeat, rates = self._repeat[tracks], np.zeros(len(tracks))
        order = np.lexsort((rng.random(len(tracks)), repeat))
        rank = np.arange(len(order)) - np.searchsorted(repeat[order], repeat[order])
        rates[order] = (rank + rng.random(self._repeats)[repeat[order]]) * self._repeats / self._original.shape[1]
        return rates

    def _replacing(self, able: Mask, rng: np.random.Generator, *versions: Sequence[Ints]) -> _Plan:
        rows = np.flatnonzero(able)
        added = np.hstack([self._original[:, :0], *(np.array([self._original[0], *own])[:, rows] for own in versions)])
        return _Plan(
            self._rates(self._original[0, rows], rng), rows, added, np.tile(np.arange(len(rows)), len(versions))
        )

    def _tokens(self) -> tuple[Ints, Ints, Ints, Ints]:
        """For each span: its slot, its first token, the one after its last, and the tokens of its document."""
        track, start, end, _ = self._original
        slot, texts = self._slot[track], self._texts
        return (
            slot,
            texts.token_at(slot, start),
            texts.tokens_before(slot, end),
            texts.tokens_before(slot, texts.lengths[slot]),
        )

    def _drops(self, rng: np.random.Generator) -> _Plan:
        return self._replacing(np.ones(self._original.shape[1], bool), rng)

    def _additions(self, rng: np.random.Generator) -> _Plan:
        """Each is like a real span, somewhere else in its document, and the same as no other."""
        slot, first, stop, tokens = (np.tile(own, MOST_OPEN_RATE + 1) for own in self._tokens())
        track, _, _, label = np.tile(self._original, MOST_OPEN_RATE + 1)
        length = np.maximum(stop - first, 1)
        first = rng.integers(np.maximum(tokens - length, 0) + 1)
        start, end = self._texts.token_edges(slot, first)[0], self._texts.token_edges(slot, first + length - 1)[1]
        every, size = np.hstack([self._original, np.array([track, start, end, label])]), self._original.shape[1]
        new = np.sort(np.unique(every, axis=1, return_index=True)[1])
        added = every[:, new[new >= size]]
        return _Plan(self._rates(added[0], rng), new[:0], added, np.arange(added.shape[1]))

    def _shifts(self, rng: np.random.Generator) -> _Plan:
        """One edge moves by a token, outwards or inwards, as far as there is room."""
        (slot, first, stop, tokens), (_, start, end, label), reach = self._tokens(), self._original, self._reach
        room = np.array([first >= reach, stop - first > reach, stop - first > reach, stop + reach <= tokens])
        move = (rng.random(room.shape) * room).argmax(axis=0)
        left = self._texts.token_edges(slot, first + np.where(move == 0, -reach, reach))[0]
        right = self._texts.token_edges(slot, stop - 1 + np.where(move == 2, -reach, reach))[1]
        if self._texts.step > 1:
            jump = np.where(move % 2, 1, -1) * reach * self._texts.step
            left, right = np.maximum(start + jump, 0), np.minimum(end + jump, self._texts.lengths[slot])
        left, right = np.where(move < 2, left, start), np.where(move < 2, end, right)
        return self._replacing(room.any(axis=0) & (left < right), rng, (left, right, label))

    def _splits(self, rng: np.random.Generator) -> _Plan:
        (slot, first, stop, _), (_, start, end, label) = self._tokens(), self._original
        cut = rng.integers(first + self._reach, np.maximum(stop - self._reach, first + self._reach) + 1)
        halves = (
            (start, self._texts.token_edges(slot, cut - 1)[1], label),
            (self._texts.token_edges(slot, cut)[0], end, label),
        )
        return self._replacing(stop - first >= 2 * self._reach, rng, *halves)

    def _relabels(self, rng: np.random.Generator) -> _Plan:
        _, start, end, label = self._original
        used, place = np.unique(label, return_inverse=True)
        other = used[(place + rng.integers(1, max(len(used), 2), len(label))) % len(used)]
        return self._replacing(other != label, rng, (start, end, other))
