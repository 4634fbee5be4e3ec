"""The errors that coders really make: missed, extra and misplaced boundaries."""

from collections.abc import Sequence

import numpy as np

from agree.core.counts import Floats, Ints
from agree.core.results import JsonRows
from agree.core.text import named
from agree.tasks.common.damage import ErrorKind, error_shares
from agree.tasks.common.sample import Pairs
from agree.tasks.segments.damage import reach_phrase, widest_shift
from agree.tasks.segments.measures.retrieval import matching
from agree.tasks.segments.sample import SegmentSample
from agree.tasks.segments.views import SegmentPairs


def by_coder(view: SegmentPairs, names: Sequence[str], reference: str | None) -> JsonRows:
    """Each coder against the reference, or else against the average colleague on each document."""
    edits, corpus = view.edits, view.corpus
    both = {"matches": edits.matched, "near_misses": edits.near[0], "substitutions": edits.substituted}
    sides = [(view.seconds, both | {"missed": edits.only_first, "extra": edits.only_second})]
    if reference is None:
        sides.append((view.firsts, both | {"missed": edits.only_second, "extra": edits.only_first}))
    partners = np.bincount(np.concatenate([submissions for submissions, _ in sides]), minlength=len(corpus.coder))

    def total(kind: str) -> Floats:
        owners = np.concatenate([submissions[view.line.submission_at(keys[kind])] for submissions, keys in sides])
        return np.bincount(corpus.coder[owners], 1 / partners[owners], len(names)).astype(np.float64)

    totals = {kind: total(kind) for kind in sides[0][1]}
    return [
        {"coder": names[coder], "reference": reference}
        | {kind: round(float(own[coder]), 6) for kind, own in totals.items()}
        for coder in np.unique(corpus.coder[partners > 0]).tolist()
    ]


def error_kinds(sample: SegmentSample, coder_pairs: Pairs, against_reference: bool) -> list[ErrorKind]:
    """Shares of what B loses. Two leftover boundaries within half a mean segment are one that was misplaced."""
    view, names = sample.pooled(coder_pairs), sample.submissions.names
    edits, axis = view.edits, view.corpus.axis
    widest = widest_shift(view.corpus.segmentations.take(view.members), axis)
    leftovers = [np.sort(keys) for keys in (edits.only_first, edits.only_second)]
    # Leftovers in different documents must stay out of each other's reach.
    first, second = (keys + view.line.submission_at(keys) * widest for keys in leftovers)
    pairs = matching((first, first), (second, second), widest) if widest >= axis.near_miss else edits.near[:, :0]
    far = np.array([keys[rows] for keys, rows in zip(leftovers, pairs, strict=True)])
    leftovers = [np.delete(keys, rows) for keys, rows in zip(leftovers, pairs, strict=True)]
    missed, extra, split = len(leftovers[0]), len(leftovers[1]), 0
    if not against_reference:
        equal_votes = _vote_margins(view, leftovers, far)
        missed, extra, split = (
            int(np.count_nonzero(found)) for found in (equal_votes > 0, equal_votes < 0, equal_votes == 0)
        )
    whose = (
        ("the reference has", "the reference lacks") if against_reference else ("most coders have", "most coders lack")
    )
    halves = "boundaries that exactly half the coders have"
    if len(two := np.unique(view.corpus.coder[view.members]).tolist()) == 2:
        own = [f"{len(keys):,} of {named(names[coder])}" for keys, coder in zip(leftovers, two, strict=True)]
        halves = f"boundaries that only one coder has, {' and '.join(own)}" + ", not counting misplaced ones" * bool(
            far.size
        )
    costs, near = view.edit_costs[1], edits.near.shape[1]
    counts = [
        (
            "near_miss",
            f"near misses, {reach_phrase(axis.near_miss - 1, axis, True)} apart",
            float(costs[:near].sum()),
            "shift",
        ),
        ("misplaced", f"boundaries misplaced by {reach_phrase(widest, axis, True)}", 2 * far.shape[1], "shift"),
        ("missed", f"missed boundaries that {whose[0]}", missed, "remove"),
        ("extra", f"extra boundaries that {whose[1]}", extra, "add"),
        ("split", halves, split, None),
        ("type", "boundaries of another type", float(costs[near : near + len(edits.substituted)].sum()), None),
    ]
    return error_shares(counts)


def _vote_margins(view: SegmentPairs, leftovers: Sequence[Ints], far: Ints) -> Ints:
    """For each of these keys of each side, how many more coders have that boundary than lack it."""
    edits, line = view.edits, view.line
    span = int(line.lengths.max(initial=0)) + 1

    def identity(keys: Ints, submissions: Ints) -> Ints:
        pair = line.submission_at(keys)
        return submissions[pair] * span + keys - line.offsets[pair]

    sides = (view.firsts, view.seconds)
    partners = np.bincount(np.concatenate(sides))
    shared = [
        np.unique(np.concatenate([edits.matched, edits.substituted, near])) for near in np.hstack([edits.near, far])
    ]
    paired = np.sort(
        np.concatenate([identity(keys, submissions) for keys, submissions in zip(shared, sides, strict=True)])
    )
    asked = np.concatenate([identity(keys, submissions) for keys, submissions in zip(leftovers, sides, strict=True)])
    having = 1 + np.searchsorted(paired, asked, "right") - np.searchsorted(paired, asked)
    return np.asarray(2 * having - (partners[asked // span] + 1))
