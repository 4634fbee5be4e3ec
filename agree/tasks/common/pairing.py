"""Who is compared with whom, for tasks that score whole documents. A track is one coder's work in one slot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import sparse

from agree.core.counts import Ints, cells, runs
from agree.tasks.common.sample import Pairs


@dataclass(frozen=True, eq=False)
class Roster:
    """Some `tracks` of a board. `coder` and `slot` are given for all of the board's."""

    names: Sequence[str]
    coder: Ints
    slot: Ints
    tracks: Ints

    @cached_property
    def coders(self) -> Sequence[str]:
        return [self.names[number] for number in np.unique(self.coder[self.tracks])]

    @cached_property
    def coverage(self) -> sparse.csr_array:
        rows, columns = (np.unique(own[self.tracks], return_inverse=True)[1] for own in (self.coder, self.slot))
        return cells(rows, columns, (len(self.coders), int(columns.max(initial=-1)) + 1))

    @cached_property
    def _tracks_of(self) -> dict[str, Ints]:
        order = self.tracks[np.argsort(self.coder[self.tracks], kind="stable")]
        return dict(zip(self.coders, np.split(order, np.flatnonzero(np.diff(self.coder[order])) + 1), strict=False))

    def _shared(self, first: str, second: str) -> Ints:
        tracks = [self._tracks_of.get(name, np.zeros(0, np.intp)) for name in (first, second)]
        _, ours, theirs = np.intersect1d(self.slot[tracks[0]], self.slot[tracks[1]], True, True)
        return np.array([tracks[0][ours], tracks[1][theirs]])

    def pooled(self, pairs: Pairs) -> Ints:
        """A row for each side, with each pair's tracks of the slots that both have."""
        return np.hstack([np.zeros((2, 0), np.intp), *(self._shared(*pair) for pair in pairs)])

    def pair(self, firsts: Sequence[str], second: str, alongside: str | None) -> Ints:
        both = self.pooled([(first, second) for first in firsts])
        return both if alongside is None else both[:, np.isin(both[1], self._shared(second, alongside)[0])]


class TrackPairs:
    """Track `firsts[i]` serves as the reference for track `seconds[i]`, unless the view is `symmetric`."""

    firsts: Ints
    seconds: Ints
    symmetric: ClassVar[bool] = False

    @cached_property
    def members(self) -> Ints:
        return np.union1d(self.firsts, self.seconds)

    @property
    def labellers(self) -> Ints:
        """The tracks whose labels are counted. A reference's are not."""
        return self.members if self.symmetric else np.unique(self.seconds)

    def tally(
        self, names: Sequence[str], first: Ints, second: Ints, weights: Ints | None = None
    ) -> list[tuple[str, str, int]]:
        """How often each two labels met."""
        if self.symmetric:
            first, second = np.minimum(first, second), np.maximum(first, second)
        met, cell = np.unique(first * len(names) + second, return_inverse=True)
        counts = np.bincount(cell, weights).astype(np.intp).tolist()
        return [
            (names[code // len(names)], names[code % len(names)], count)
            for code, count in zip(met.tolist(), counts, strict=True)
        ]


def cut(extents: Ints, stretches: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Cut each document evenly. For each stretch: its document, its number there, its start and its stop."""
    owner, index = np.repeat(np.arange(len(stretches)), stretches), runs(np.zeros_like(stretches), stretches)
    starts, stops = (-(-(index + side) * extents[owner] // stretches[owner]) for side in (0, 1))
    return owner, index, starts, stops


class DocumentVotes:
    """A spot is a point in every round that has its document, and each chosen track there votes on it.

    `document` and `slot` are given for all of a board's tracks, and `location` and `track` for each mark that was made.
    """

    def __init__(self, document: Ints, slot: Ints, chosen: Ints, location: Ints, track: Ints) -> None:
        # For each spot, its first mark.
        self.first = np.unique(location, return_index=True)[1]
        by_document, wanted = chosen[np.lexsort((chosen, document[chosen]))], document[track[self.first]]
        starts, stops = (np.searchsorted(document[by_document], wanted, side) for side in ("left", "right"))
        voted_on, slots = np.repeat(np.arange(len(wanted)), stops - starts), int(slot.max(initial=0)) + 1
        # For each vote, and then for each point.
        self.voter = by_document[runs(starts, stops - starts)]
        places, self.point = np.unique(voted_on * slots + slot[self.voter], return_inverse=True)
        self.location, self.slot = np.divmod(places, slots)
        self._vote_of = np.searchsorted(voted_on * len(slot) + self.voter, location * len(slot) + track)

    def answers(self, marks: Ints, blank: int) -> Ints:
        """For each vote, given each mark's."""
        answer = np.full(len(self.point), blank)
        answer[self._vote_of] = marks
        return answer
