"""Drop, add, shift, split or relabel a share of the spans.

Each possible error gets, once, the rate from which it is made.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from agree.core.counts import Floats, Ints, Mask, runs
from agree.core.measure import Measure
from agree.tasks.common.damage import MOST_OPEN_RATE, Copies, Damage, Trial
from agree.tasks.spans.corpus import Fragments, Spans
from agree.tasks.spans.measures.continuum import GAMMA, GAMMA_DISORDER, UNITIZING_ALPHA
from agree.tasks.spans.sample import SpanSample
from agree.tasks.spans.views import SpanPairs

_MOST_SPANS = 1_500
DROP = Damage("drop", "dropped", "dropping {} of the spans")
ADD = Damage("add", "added", "adding {} more spans", open_ended=True)
SHIFT = Damage("shift", "shifted", "moving one edge in {} of the spans")
SPLIT = Damage("split", "split", "splitting {} of the spans in two")
RELABEL = Damage("relabel", "relabelled", "relabelling {} of the spans")


@dataclass(frozen=True, eq=False)
class _Plan:
    """From its rate on, each span of `removed` goes, and each of `added` (submission, start, end, label) comes."""

    from_rate: Floats
    removed: Ints
    added: Ints
    # For each of `added`, which error it belongs to.
    error: Ints


class SpanTrial(Trial):
    """A discontinuous span counts by its outer edges."""

    charted = ("span_f1", "span_f1_overlap", "token_kappa")

    def __init__(self, sample: SpanSample, coders: Sequence[str], repeats: int, seed: int) -> None:
        super().__init__(sample.measures_by_scope)
        corpus, sources = sample.corpus, sample.submitted_by(coders)
        rng, everything = np.random.default_rng(seed), int(corpus.sizes[sources].sum())
        order = sources[rng.permutation(len(sources))]
        counts = np.minimum(corpus.sizes[order], _MOST_SPANS // 3 if everything > _MOST_SPANS else everything)
        kept = np.cumsum(np.maximum(counts, 0.2)) <= _MOST_SPANS
        self.share_used = int(counts[kept].sum()) / everything if everything else 1.0
        submissions, counts = np.tile(order[kept], repeats), np.tile(counts[kept], repeats)
        self._texts, self._repeats = corpus.texts, repeats
        submission = np.repeat(np.arange(len(submissions)), counts)
        rows = runs(corpus.edges[submissions], counts)
        self._original = np.array(
            [submission, *(own[rows] for own in (corpus.spans.start, corpus.spans.end, corpus.spans.label))]
        )
        self._assignment, self._repeat = corpus.assignment[submissions], np.repeat(np.arange(repeats), kept.sum())
        both = np.tile(np.arange(len(submissions)), 2)
        self._corpus = replace(
            corpus,
            coder=np.repeat([0, 1], len(submissions)),
            assignment=self._assignment[both],
            first_unit=self._repeat[both],
            stretches=np.ones_like(both),
            extent=np.ones_like(both),
        )
        # In time, an edge moves by whole frames, and just out of the tolerance.
        self._reach = corpus.tolerance // corpus.texts.step + 1
        planners = {
            DROP: self._drops,
            ADD: self._additions,
            SHIFT: self._shifts,
            SPLIT: self._splits,
            RELABEL: self._relabels,
        }
        self._plans = {
            own: plan(np.random.default_rng([seed, n]))
            for n, (own, plan) in enumerate(planners.items())
            if len(submission)
        }
        self.damages = [own for own, plan in self._plans.items() if len(plan.from_rate)]

    def has_curve(self, measure: Measure[Any]) -> bool:
        return measure not in (UNITIZING_ALPHA, GAMMA, GAMMA_DISORDER)

    def damaged(self, damage: Damage, rate: float) -> Copies:
        plan, count, size = self._plans[damage], len(self._assignment), self._original.shape[1]
        due = plan.from_rate < rate
        stays = np.delete(self._original, plan.removed[due[: len(plan.removed)]], axis=1)
        copy = np.hstack([stays, plan.added[:, due[plan.error]]]) + np.array([[count], [0], [0], [0]])
        submission, start, end, label = np.hstack([self._original, copy])
        corpus = replace(
            self._corpus, spans=Spans.of(Fragments(np.arange(len(submission)), submission, start, end, label))
        )
        view = SpanPairs(np.arange(count), np.arange(count) + count, corpus)
        return Copies(view, view, min(rate, len(plan.from_rate) / size))

    def _rates(self, submissions: Ints, rng: np.random.Generator) -> Floats:
        """A repeat's k-th error comes at about k over its spans. A random start keeps the mean count exact."""
        repeat, rates = self._repeat[submissions], np.zeros(len(submissions))
        order = np.lexsort((rng.random(len(submissions)), repeat))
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
        """For each span: its assignment, its first token, the one after its last, and the tokens of its document."""
        submission, start, end, _ = self._original
        assignment, texts = self._assignment[submission], self._texts
        return (
            assignment,
            texts.token_at(assignment, start),
            texts.tokens_before(assignment, end),
            texts.tokens_before(assignment, texts.lengths[assignment]),
        )

    def _drops(self, rng: np.random.Generator) -> _Plan:
        return self._replacing(np.ones(self._original.shape[1], bool), rng)

    def _additions(self, rng: np.random.Generator) -> _Plan:
        """Each is like a real span, somewhere else in its document, and the same as no other."""
        assignment, first, stop, tokens = (np.tile(own, MOST_OPEN_RATE + 1) for own in self._tokens())
        submission, _, _, label = np.tile(self._original, MOST_OPEN_RATE + 1)
        length = np.maximum(stop - first, 1)
        first = rng.integers(np.maximum(tokens - length, 0) + 1)
        start, end = (
            self._texts.token_edges(assignment, first)[0],
            self._texts.token_edges(assignment, first + length - 1)[1],
        )
        every, size = np.hstack([self._original, np.array([submission, start, end, label])]), self._original.shape[1]
        new = np.sort(np.unique(every, axis=1, return_index=True)[1])
        added = every[:, new[new >= size]]
        return _Plan(self._rates(added[0], rng), new[:0], added, np.arange(added.shape[1]))

    def _shifts(self, rng: np.random.Generator) -> _Plan:
        """One edge moves by a token, outwards or inwards, as far as there is room."""
        (assignment, first, stop, tokens), (_, start, end, label), reach = self._tokens(), self._original, self._reach
        room = np.array([first >= reach, stop - first > reach, stop - first > reach, stop + reach <= tokens])
        move = (rng.random(room.shape) * room).argmax(axis=0)
        left = self._texts.token_edges(assignment, first + np.where(move == 0, -reach, reach))[0]
        right = self._texts.token_edges(assignment, stop - 1 + np.where(move == 2, -reach, reach))[1]
        if self._texts.step > 1:
            jump = np.where(move % 2, 1, -1) * reach * self._texts.step
            left, right = np.maximum(start + jump, 0), np.minimum(end + jump, self._texts.lengths[assignment])
        left, right = np.where(move < 2, left, start), np.where(move < 2, end, right)
        return self._replacing(room.any(axis=0) & (left < right), rng, (left, right, label))

    def _splits(self, rng: np.random.Generator) -> _Plan:
        (assignment, first, stop, _), (_, start, end, label) = self._tokens(), self._original
        cut = rng.integers(first + self._reach, np.maximum(stop - self._reach, first + self._reach) + 1)
        halves = (
            (start, self._texts.token_edges(assignment, cut - 1)[1], label),
            (self._texts.token_edges(assignment, cut)[0], end, label),
        )
        return self._replacing(stop - first >= 2 * self._reach, rng, *halves)

    def _relabels(self, rng: np.random.Generator) -> _Plan:
        _, start, end, label = self._original
        used, place = np.unique(label, return_inverse=True)
        other = used[(place + rng.integers(1, max(len(used), 2), len(label))) % len(used)]
        return self._replacing(other != label, rng, (start, end, other))
