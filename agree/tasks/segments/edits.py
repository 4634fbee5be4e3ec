"""Fournier's boundary edit distance: matches, then near misses, then substitutions, and what is left."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from agree.core.counts import Ints, Mask

_NOWHERE = np.iinfo(np.int64).max // 2


@dataclass(frozen=True, eq=False)
class Edits:
    """The keys of each kind. Near misses have a row for each side."""

    matched: Ints
    near: Ints
    substituted: Ints
    # How far apart the types of each substitution are.
    type_gaps: Ints
    only_first: Ints
    only_second: Ints


def without_shared(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """The keys that both sides have, and what is left of each. Both ascend."""
    if not len(first) or not len(second):
        return first[:0], first, second
    place = np.searchsorted(second, first)
    shared, left = second.take(place, mode="clip") == first, np.ones(len(second), bool)
    left[place[shared]] = False
    return first[shared], first[~shared], second[left]


def align(
    first: Ints, first_types: Ints, second: Ints, second_types: Ints, near_miss: int, type_values: Sequence[int]
) -> Edits:
    """The keys of both sides ascend. Each type gets a stretch of keys to itself, so that only equal types pair."""
    typed = len(type_values) > 1
    span = int(max(first.max(initial=0), second.max(initial=0))) + near_miss + 1
    if typed:
        first, second = (
            np.concatenate([keys[types >> bit & 1 == 1] + bit * span for bit in range(len(type_values))])
            for keys, types in ((first, first_types), (second, second_types))
        )
    matched, first, second = without_shared(first, second)
    near, first, second = _near_misses(first, second, near_miss, span if typed else None)
    if not typed:
        return Edits(matched, near, matched[:0], matched[:0], first, second)
    substituted, type_gaps, first, second = _substitutions(first, second, span, type_values)
    return Edits(matched % span, near % span, substituted, type_gaps, first % span, second % span)


def _near_misses(first: Ints, second: Ints, near_miss: int, span: int | None) -> tuple[Ints, Ints, Ints]:
    """Pair the nearest first, and from left to right. Returns the pairs, and what is left of each side."""
    pairs, distance = [np.zeros((2, 0), np.intp)], 0
    while len(first) and len(second) and distance + 1 < near_miss:
        ahead = [np.searchsorted(other, own + distance, "right") for own, other in ((first, second), (second, first))]
        apart = [np.append(second, _NOWHERE)[ahead[0]] - first, np.append(first, _NOWHERE)[ahead[1]] - second]
        distance = int(min(apart[0].min(), apart[1].min()))
        if distance >= near_miss:
            break
        leads = [np.flatnonzero(side == distance) for side in apart]
        ours, theirs = np.concatenate([leads[0], ahead[1][leads[1]]]), np.concatenate([ahead[0][leads[0]], leads[1]])
        taken = _taken(first, second, ours, theirs, span)
        pairs.append(np.array([first[ours[taken]], second[theirs[taken]]]))
        first, second = np.delete(first, ours[taken]), np.delete(second, theirs[taken])
    return np.hstack(pairs), first, second


def _taken(first: Ints, second: Ints, ours: Ints, theirs: Ints, span: int | None) -> Mask:
    """Which candidate pairs a scan from the left takes. Most have no rival, and need no scan."""
    lefts = np.minimum(first[ours], second[theirs])
    if span is None:
        taken = (np.bincount(ours)[ours] == 1) & (np.bincount(theirs)[theirs] == 1)
        waiting: list[Counter[int]] = []
    else:
        taken, lefts = np.zeros(len(ours), bool), lefts % span
        in_play = np.concatenate([first[ours], second[theirs]]) % span
        waiting = [Counter(gaps[np.isin(gaps, in_play)].tolist()) for gaps in (first % span, second % span)]
    scanned = np.flatnonzero(~taken)
    scanned = scanned[np.lexsort((first[ours[scanned]], lefts[scanned]))]
    used: set[int] = set()
    for index, a, b in zip(
        scanned.tolist(), first[ours[scanned]].tolist(), second[theirs[scanned]].tolist(), strict=True
    ):
        if a in used or b in used:
            continue
        if span is not None:
            # Two substitutions are preferred to a near miss that would spoil them both.
            if waiting[1][a % span] and waiting[0][b % span]:
                continue
            waiting[0][a % span] -= 1
            waiting[1][b % span] -= 1
        used.update((a, b))
        taken[index] = True
    return np.asarray(taken)


def _substitutions(first: Ints, second: Ints, span: int, values: Sequence[int]) -> tuple[Ints, Ints, Ints, Ints]:
    """At each gap, pair the sides' leftover types with the smallest total difference. Most have one a side."""
    orders = [np.argsort(keys % span, kind="stable") for keys in (first, second)]
    ours, theirs = first[orders[0]], second[orders[1]]
    our_gaps, their_gaps = ours % span, theirs % span
    starts = np.flatnonzero(np.diff(our_gaps, prepend=-1))
    facing = (np.searchsorted(their_gaps, our_gaps[starts], side) for side in ("left", "right"))
    # For each gap, where its leftovers start and stop on each side.
    edges = np.array([starts, np.append(starts, len(ours))[1:], *facing])
    ways = (edges[1] - edges[0]) * (edges[3] - edges[2])
    our_values, their_values = (np.asarray(values)[keys // span] for keys in (ours, theirs))
    chosen = [
        pair
        for start, stop, their_start, their_stop in edges[:, ways > 1].T.tolist()
        for pair in _closest(range(start, stop), range(their_start, their_stop), our_values, their_values)
    ]
    pairs = np.hstack([edges[::2, ways == 1], np.array(chosen, np.intp).reshape(-1, 2).T])
    a, b = pairs[:, np.argsort(pairs[0])]
    apart = np.abs(our_values[a] - their_values[b])
    return our_gaps[a], apart, np.delete(first, orders[0][a]), np.delete(second, orders[1][b])


def _closest(ours: range, theirs: range, our_values: Ints, their_values: Ints) -> list[tuple[int, int]]:
    count = min(len(ours), len(theirs))
    ways = (list(zip(a, b, strict=True)) for a in combinations(ours, count) for b in combinations(theirs, count))
    return min(ways, key=lambda way: sum(abs(our_values[a] - their_values[b]) for a, b in way))
