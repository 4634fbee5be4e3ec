"""Line up one document's tracks. A track is a range of trees, and a slot is known by its first tree."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby

Gap = tuple[range, range]


def same_text_slots(tracks: Sequence[range], text: Sequence[int]) -> dict[int, int]:
    """Trees of one text share a slot, in any order. A repeated text goes by its neighbours, or else by its turn."""
    repeated = {own for track in tracks for own, count in Counter(text[tree] for tree in track).items() if count > 1}
    slot: dict[int, int] = {}
    by_text: defaultdict[int, list[int]] = defaultdict(list)
    for index, track in enumerate(tracks):
        slot |= {tree: by_text[text[tree]][0] for tree in track if text[tree] not in repeated and by_text[text[tree]]}
        repeats = [tree for tree in track if text[tree] in repeated]
        for earlier in tracks[:index]:
            if waiting := [tree for tree in repeats if tree not in slot]:
                _by_neighbours(waiting, track, earlier, text, slot)
        taken = {slot[tree] for tree in track if tree in slot}
        rest = [tree for tree in track if tree not in slot]
        free = {own: deque(known for known in by_text[own] if known not in taken) for own in {text[t] for t in rest}}
        for tree in rest:
            slot[tree] = free[text[tree]].popleft() if free[text[tree]] else tree
            by_text[text[tree]] += [tree] * (slot[tree] == tree)
    return slot


def _by_neighbours(waiting: list[int], track: range, earlier: range, text: Sequence[int], slot: dict[int, int]) -> None:
    theirs = {slot[tree]: tree for tree in earlier}
    taken = {slot[tree] for tree in track if tree in slot}
    for step in (1, -1):
        for tree in waiting[::step]:
            beside = theirs.get(slot.get(tree - step, -1)) if tree not in slot and tree - step in track else None
            if beside is None or (other := beside + step) not in earlier:
                continue
            if text[other] == text[tree] and slot[other] not in taken:
                slot[tree] = slot[other]
                taken.add(slot[other])


def gaps(first: range, second: range, slot: Mapping[int, int]) -> Iterator[Gap]:
    """Runs of trees that the other track lacks, where both have one after the same shared sentence, or at the start."""
    shared = {slot[tree] for tree in first} & {slot[tree] for tree in second}
    if len(shared) == min(len(first), len(second)):
        return

    def by_predecessor(track: range) -> dict[int | None, range]:
        own = (list(run) for is_shared, run in groupby(track, lambda tree: slot[tree] in shared) if not is_shared)
        return {slot[run[0] - 1] if run[0] > track.start else None: range(run[0], run[-1] + 1) for run in own}

    theirs = by_predecessor(second)
    yield from ((run, theirs[before]) for before, run in by_predecessor(first).items() if before in theirs)


def overlapping(gap: Gap, strings: Sequence[str]) -> Iterator[tuple[int, int, bool]]:
    """In runs of one text: the trees that share characters, and whether they start at the same one."""
    ours, theirs = ([0, *accumulate(len(strings[tree]) for tree in run)] for run in gap)
    a = b = 0
    while a < len(gap[0]) and b < len(gap[1]):
        yield gap[0][a], gap[1][b], ours[a] == theirs[b]
        a, b = a + (ours[a + 1] <= theirs[b + 1]), b + (theirs[b + 1] <= ours[a + 1])


def merged(tracks: Sequence[range], slot: Mapping[int, int], versions: Iterable[tuple[int, int]]) -> list[int]:
    """Every tree's slot once these pairs share theirs, except where that gives a track two trees in one."""
    members: defaultdict[int, dict[range, int]] = defaultdict(dict)
    for track in tracks:
        for tree in track:
            members[slot[tree]][track] = tree
    joined = dict(slot)
    for pair in versions:
        kept, dropped = sorted(joined[tree] for tree in pair)
        if members[kept].keys().isdisjoint(members[dropped]):
            joined |= dict.fromkeys(members[dropped].values(), kept)
            members[kept] |= members.pop(dropped)
    return [joined[tree] for track in tracks for tree in track]
