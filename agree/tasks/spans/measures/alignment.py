"""The cheapest partition of spans into groups, on which γ rests (Mathet, Widlöcher and Métivier 2015).

With P pairs of coders, a group costs 1 + Σ (d − 1) / P over the pairs of its spans. Call d − 1 a pair's tension, and
the sum of a span's tensions in a group its strain. Moving a span to a group of one changes the cost by
1 − strain / P, so some cheapest partition has every strain under P. No tension is under −1, so each further coder
relieves a strain by 1 at most. Nothing else is pruned: with three coders or more, a pair with d over 2 may belong.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import cast

import numpy as np
from scipy import sparse

from agree.core.counts import Floats, Ints, Mask, edges_of, runs
from agree.core.errors import AgreeError
from agree.tasks.spans.measures.continua import Continua

# The most candidate groups in one cluster of spans that are within reach of one another.
MAX_GROUPS = 2_000_000
# All clusters together may have this many more for each span, which keeps the time in proportion to the input.
MAX_GROUPS_PER_SPAN = 50

_SPANS_PER_BATCH = 20_000
_SPANS_PER_PROGRAM = 500
_GROUPS_PER_SPAN = 30
_CELLS_PER_STEP = 500_000
_TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False)
class Alignment:
    # For each span, its group. Groups are numbered in the order of their first spans.
    group: Ints
    # For each group, the mean dissimilarity over its document's pairs of coders.
    cost: Floats

    @property
    def shares(self) -> Floats:
        """Each span's share of its group's cost."""
        return (self.cost / np.bincount(self.group))[self.group]


@dataclass(frozen=True, eq=False)
class _Candidates:
    """Groups of two spans or more, and how much less each costs than its spans would as groups of one."""

    members: sparse.csr_array
    saving: Floats


class _TooManyGroupsError(Exception):
    pass


def align(continua: Continua) -> Alignment:
    """Return the exact best alignment of every document, with α = β = Δ = 1."""
    count = len(continua.start)
    _check_size(continua)
    leader, cost = np.arange(count), np.ones(count)
    for spans, candidates in _batches(continua):
        chosen = _best_packing(candidates)
        members = candidates.members[chosen]
        sizes, grouped = np.diff(members.indptr), spans[members.indices]
        first = np.minimum.reduceat(grouped, members.indptr[:-1])
        leader[grouped] = np.repeat(first, sizes)
        cost[first] = sizes - candidates.saving[chosen]
    leaders, group = np.unique(leader, return_inverse=True)
    return Alignment(group, cost[leaders])


def _check_size(continua: Continua) -> None:
    """Refuse too much work before solving anything: listing the candidates is far quicker than choosing."""
    limit = MAX_GROUPS + MAX_GROUPS_PER_SPAN * len(continua.start)
    if any(total > limit for total in accumulate(len(batch.saving) for _, batch in _batches(continua))):
        raise _refusal(f"the spans of up to {continua.coders.max()} coders per document", limit)


def _refusal(spans: str, limit: int) -> AgreeError:
    return AgreeError(
        f"Too many coders or overlapping spans for an exact γ: {spans} can form over {limit:,} groups. "
        "Compare fewer coders at a time, or use unitizing α."
    )


def _batches(continua: Continua) -> Iterator[tuple[Ints, _Candidates]]:
    """Yield whole clusters of spans with their candidates, few enough at a time to bound the memory."""
    order, last_reached = _reach(continua)
    position = np.arange(len(order))
    edges = np.r_[0, np.flatnonzero(np.maximum.accumulate(last_reached) == position) + 1]
    done, batch = 0, _SPANS_PER_BATCH
    while done < len(edges) - 1:
        stop = max(done + 1, int(np.searchsorted(edges, edges[done] + batch, "right")) - 1)
        part = slice(edges[done], edges[stop])
        try:
            candidates = _candidates(continua, order[part], last_reached[part] - position[part])
        except _TooManyGroupsError:
            if stop == done + 1:
                coders = continua.coders[continua.document[order[part.start]]]
                raise _refusal(f"{len(order[part]):,} spans by {coders} coders in one passage", MAX_GROUPS) from None
            batch = len(order[part]) // 16
        else:
            yield order[part], candidates
            done = stop
            batch = batch * 2 if len(candidates.saving) < MAX_GROUPS // 8 else batch
            batch = min(max(batch, 1), _SPANS_PER_BATCH)


def _reach(continua: Continua) -> tuple[Ints, Ints]:
    """Return an order of the spans, and for each place in it the last place whose span could share its group."""
    coders = continua.coders[continua.document]
    # A pair needs d < P + coders − 1, and √d is at least the distance of the middles over the mean length.
    radius = np.sqrt(_pairs_of(coders) + coders - 1) * (continua.end - continua.start) / 2
    middle = (continua.start + continua.end) / 2
    # Complex numbers sort by their real part first. The margin covers rounding.
    low, high = (continua.document + 1j * (middle + side * (radius + 0.01)) for side in (-1, 1))
    order = np.argsort(low, kind="stable")
    return order, np.searchsorted(low[order], high[order], "right") - 1


def _pairs_of(coders: Ints) -> Ints:
    return coders * (coders - 1) // 2


def _tension(continua: Continua, one: Ints, other: Ints) -> Floats:
    start, end = continua.start, continua.end
    apart = np.abs(start[one] - start[other]) + np.abs(end[one] - end[other])
    length = end[one] - start[one] + end[other] - start[other]
    # Two points are either in one place or infinitely far apart.
    ratio = np.divide(apart, length, out=np.where(apart > 0, np.inf, 0.0), where=length > 0)
    return np.asarray(ratio**2 - (continua.label[one] == continua.label[other]))


def _slices(weights: Ints, size: int) -> Iterator[slice]:
    """Cut these weights into consecutive slices that each weigh about `size`."""
    starts = np.flatnonzero(np.diff(edges_of(weights)[:-1] // size, prepend=-1))
    return (slice(*ends) for ends in pairwise([*starts, len(weights)]))


def _partners(continua: Continua, spans: Ints, reached: Ints) -> tuple[Ints, Ints]:
    """Return, for each span, the later coders' spans that could share its group, as edges and indices."""
    coder, coders = continua.coder[spans], continua.coders[continua.document[spans]]
    batches = []
    total = 0
    for part in _slices(reached, _CELLS_PER_STEP):
        rows = np.arange(part.start, part.stop)
        one, other = np.repeat(rows, reached[part]), runs(rows + 1, reached[part])
        near = _tension(continua, spans[one], spans[other]) < _pairs_of(coders[one]) + coders[one] - 2
        pairs = np.stack([one, other])[:, near & (coder[one] != coder[other])]
        batches.append(np.where(coder[pairs[0]] < coder[pairs[1]], pairs, pairs[::-1]))
        total += pairs.shape[1]
        if total > MAX_GROUPS:
            raise _TooManyGroupsError
    earlier, later = np.concatenate(batches, axis=1)
    return edges_of(np.bincount(earlier, minlength=len(spans))), later[np.argsort(earlier, kind="stable")]


def _candidates(continua: Continua, spans: Ints, reached: Ints) -> _Candidates:
    """Return every group with all strains under P, grown one span at a time in the order of the coders."""
    edges, partners = _partners(continua, spans, reached)
    coders = continua.coders[continua.document[spans]]
    pairs, coders_left = _pairs_of(coders), coders - 1 - continua.coder[spans]
    # Groups of one size: a row for each member, a column for each group.
    groups, strains = np.arange(len(spans), dtype=np.int32)[None], np.zeros((1, len(spans)))
    members, sizes, savings = [], [], []
    total = 0
    while groups.size:
        choices, size = np.diff(edges)[groups[-1]], len(groups) + 1
        grown_groups, grown_strains = [], []
        for part in _slices(choices, _CELLS_PER_STEP // size):
            parent = np.repeat(np.arange(part.start, part.stop), choices[part])
            added = partners[runs(edges[groups[-1, part]], choices[part])]
            tension = _tension(continua, spans[groups[:, parent]], spans[added])
            strain = np.vstack([strains[:, parent] + tension, tension.sum(axis=0)])
            viable = strain.max(axis=0) < pairs[added] + coders_left[added]
            grown_groups.append(np.vstack([groups[:, parent[viable]], added[viable]], dtype=np.int32))
            grown_strains.append(strain[:, viable])
            total += int(viable.sum())
            if total > MAX_GROUPS:
                raise _TooManyGroupsError
        groups, strains = np.hstack(grown_groups), np.hstack(grown_strains)
        is_candidate = strains.max(axis=0) < pairs[groups[0]]
        members.append(groups[:, is_candidate].T.ravel())
        sizes.append(np.full(is_candidate.sum(), size))
        savings.append(size - 1 - strains[:, is_candidate].sum(axis=0) / (2 * pairs[groups[0, is_candidate]]))
    columns, saving = np.concatenate(members), np.concatenate(savings)
    layout = np.ones(len(columns)), columns, edges_of(np.concatenate(sizes))
    return _Candidates(sparse.csr_array(layout, shape=(len(saving), len(spans))), saving)


def _best_packing(candidates: _Candidates) -> Ints:
    """Choose the disjoint candidates that save most."""
    members, saving = candidates.members, candidates.saving
    if not len(saving):
        return np.zeros(0, np.intp)
    span_part, part = _components(members)
    sizes = np.diff(members.indptr)
    # No span can bring more than its best share of a saving, so groups that give every span that much are the best.
    favourite = _favourites(members, saving / sizes)
    unanimous = np.bincount(favourite[favourite >= 0], minlength=len(saving)) == sizes
    left_out = (favourite >= 0) & ~unanimous[favourite]
    contested = np.isin(part, span_part[left_out])
    chosen = [np.flatnonzero(unanimous & ~contested)]
    weights = np.bincount(span_part) * (np.bincount(span_part, left_out) > 0)
    program = (edges_of(weights) // _SPANS_PER_PROGRAM)[part]
    for rows in _split(np.flatnonzero(contested), program):
        chosen.append(rows[_solve(_compact(members[rows]), saving[rows], part[rows])])
    return np.concatenate(chosen)


def _components(members: sparse.csr_array) -> tuple[Ints, Ints]:
    """Return the independent part that each span, and each group, belongs to."""
    first = members.indices[members.indptr[:-1]]
    # Every two members of a group are linked through its first.
    links = members.data, (np.repeat(first, np.diff(members.indptr)), members.indices)
    graph = sparse.csr_array(links, shape=(members.shape[1], members.shape[1]))
    _, part = sparse.csgraph.connected_components(graph, directed=False)
    return part.astype(np.intp), part[first].astype(np.intp)


def _split(rows: Ints, key: Ints) -> list[Ints]:
    rows = rows[np.argsort(key[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(key[rows])) + 1) if len(rows) else []


def _compact(members: sparse.csr_array) -> sparse.csr_array:
    """Drop the columns of the spans that are in no group."""
    used = np.bincount(members.indices) > 0
    layout = members.data, (np.cumsum(used) - 1)[members.indices], members.indptr
    return sparse.csr_array(layout, shape=(members.shape[0], int(used.sum())))


def _favourites(members: sparse.csr_array, merit: Floats) -> Ints:
    """Return, for each span, the last of its groups with the most merit, or −1."""
    group = np.repeat(np.arange(len(merit)), np.diff(members.indptr))
    best, favourite = np.full(members.shape[1], -np.inf), np.full(members.shape[1], -1)
    np.maximum.at(best, members.indices, merit[group])
    top = merit[group] == best[members.indices]
    np.maximum.at(favourite, members.indices[top], group[top])
    return favourite


def _solve(members: sparse.csr_array, saving: Floats, part: Ints) -> Mask:
    """Choose groups by one linear program for many parts, then an integer one wherever that splits a group."""
    taken, prices = _relaxed(members, saving)
    chosen = taken > 0.5
    fractional = np.isin(part, part[np.abs(taken - chosen) > _TOLERANCE])
    for rows in _split(np.flatnonzero(fractional), part):
        part_members = members[rows]
        # A packing saves at most the sum of the prices less its groups' losses. So a group that loses more than
        # a known packing falls short is in no better one.
        loss, bound = part_members @ prices - saving[rows], prices[np.unique(part_members.indices)].sum()
        allowed = 0.05
        while True:
            eligible = rows[loss <= allowed + _TOLERANCE]
            best = eligible[_integral(_compact(members[eligible]), saving[eligible])]
            allowed = bound - saving[best].sum()
            if (loss <= allowed + _TOLERANCE).sum() <= len(eligible):
                break
        chosen[rows] = False
        chosen[best] = True
    return chosen


def _relaxed(members: sparse.csr_array, saving: Floats) -> tuple[Floats, Floats]:
    """Return the best fractional packing and the spans' prices. Add groups in batches while any beats its price."""
    from scipy.optimize import linprog

    sizes = np.diff(members.indptr)
    active, gain = np.zeros(len(saving), bool), saving
    while (gain[~active] > _TOLERANCE / 100).any():
        waiting = np.flatnonzero(~active)
        # Add groups just short of their price too, or later passes would add them a few at a time.
        ranked = waiting[np.argsort(-gain[waiting], kind="stable")]
        active[ranked[: _GROUPS_PER_SPAN * members.shape[1]]] = True
        # Add each span's best group too, so that one crowded place can't fill the whole batch.
        favourite = _favourites(members[waiting], gain[waiting] / sizes[waiting])
        active[waiting[favourite[favourite >= 0]]] = True
        result = linprog(
            -saving[active],
            A_ub=cast(Floats, members[active].T),  # The stubs leave out sparse matrices.
            b_ub=np.ones(members.shape[1]),
            method="highs-ds",
            options={"presolve": False, "dual_feasibility_tolerance": _TOLERANCE / 100},
        )
        _require(result.success, result.message)
        prices = -result.ineqlin.marginals
        gain = saving - members @ prices
    taken = np.zeros(len(saving))
    taken[active] = result.x
    return taken, prices


def _integral(members: sparse.csr_array, saving: Floats) -> Mask:
    from scipy.optimize import Bounds, LinearConstraint, milp

    disjoint, all_int = LinearConstraint(members.T, ub=1), np.ones(len(saving), np.intp)
    result = milp(-saving, integrality=all_int, bounds=Bounds(0, 1), constraints=disjoint, options={"mip_rel_gap": 0})
    _require(result.success, result.message)
    return np.asarray(result.x) > 0.5


def _require(solved: bool, message: str) -> None:
    if not solved:
        raise AgreeError(f"The solver found no best alignment for γ ({message}). Use unitizing α.")
