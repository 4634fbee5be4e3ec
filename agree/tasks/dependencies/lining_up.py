"""Line up the submissions of one document. Each is a range of trees, and an assignment is known by its first tree."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby

Gap = tuple[range, range]


def same_text_assignments(submissions: Sequence[range], text: Sequence[int]) -> dict[int, int]:
    """Give trees of one text one assignment, in any order. A repeated text goes by its neighbours, or by its turn."""
    repeated = {
        own
        for submission in submissions
        for own, count in Counter(text[tree] for tree in submission).items()
        if count > 1
    }
    assignment: dict[int, int] = {}
    by_text: defaultdict[int, list[int]] = defaultdict(list)
    for index, submission in enumerate(submissions):
        assignment |= {
            tree: by_text[text[tree]][0] for tree in submission if text[tree] not in repeated and by_text[text[tree]]
        }
        repeats = [tree for tree in submission if text[tree] in repeated]
        for earlier in submissions[:index]:
            if waiting := [tree for tree in repeats if tree not in assignment]:
                _by_neighbours(waiting, submission, earlier, text, assignment)
        taken = {assignment[tree] for tree in submission if tree in assignment}
        rest = [tree for tree in submission if tree not in assignment]
        free = {own: deque(known for known in by_text[own] if known not in taken) for own in {text[t] for t in rest}}
        for tree in rest:
            assignment[tree] = free[text[tree]].popleft() if free[text[tree]] else tree
            by_text[text[tree]] += [tree] * (assignment[tree] == tree)
    return assignment


def _by_neighbours(
    waiting: list[int], submission: range, earlier: range, text: Sequence[int], assignment: dict[int, int]
) -> None:
    theirs = {assignment[tree]: tree for tree in earlier}
    taken = {assignment[tree] for tree in submission if tree in assignment}
    for step in (1, -1):
        for tree in waiting[::step]:
            beside = (
                theirs.get(assignment.get(tree - step, -1))
                if tree not in assignment and tree - step in submission
                else None
            )
            if beside is None or (other := beside + step) not in earlier:
                continue
            if text[other] == text[tree] and assignment[other] not in taken:
                assignment[tree] = assignment[other]
                taken.add(assignment[other])


def gaps(first: range, second: range, assignment: Mapping[int, int]) -> Iterator[Gap]:
    """Yield runs of trees that the other submission lacks, where both have one at the start or after a shared tree."""
    shared = {assignment[tree] for tree in first} & {assignment[tree] for tree in second}
    if len(shared) == min(len(first), len(second)):
        return

    def by_predecessor(submission: range) -> dict[int | None, range]:
        own = (
            list(run)
            for is_shared, run in groupby(submission, lambda tree: assignment[tree] in shared)
            if not is_shared
        )
        return {
            assignment[run[0] - 1] if run[0] > submission.start else None: range(run[0], run[-1] + 1) for run in own
        }

    theirs = by_predecessor(second)
    yield from ((run, theirs[before]) for before, run in by_predecessor(first).items() if before in theirs)


def overlapping(gap: Gap, strings: Sequence[str]) -> Iterator[tuple[int, int, bool]]:
    """In runs of one text: the trees that share characters, and whether they start at the same one."""
    ours, theirs = ([0, *accumulate(len(strings[tree]) for tree in run)] for run in gap)
    a = b = 0
    while a < len(gap[0]) and b < len(gap[1]):
        yield gap[0][a], gap[1][b], ours[a] == theirs[b]
        a, b = a + (ours[a + 1] <= theirs[b + 1]), b + (theirs[b + 1] <= ours[a + 1])


def merged(
    submissions: Sequence[range], assignment: Mapping[int, int], versions: Iterable[tuple[int, int]]
) -> list[int]:
    """Every tree's assignment once these pairs share theirs, except where that gives a submission two trees in one."""
    members: defaultdict[int, dict[range, int]] = defaultdict(dict)
    for submission in submissions:
        for tree in submission:
            members[assignment[tree]][submission] = tree
    joined = dict(assignment)
    for pair in versions:
        kept, dropped = sorted(joined[tree] for tree in pair)
        if members[kept].keys().isdisjoint(members[dropped]):
            joined |= dict.fromkeys(members[dropped].values(), kept)
            members[kept] |= members.pop(dropped)
    return [joined[tree] for submission in submissions for tree in submission]
