"""The edit distance of ordered trees (Zhang and Shasha 1989). Inserting, deleting and relabelling each cost 1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from agree.core.counts import Ints, edges_of
from agree.tasks.dependencies.treebank import Treebank

_VIRTUAL_ROOT = -1


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees in postorder, one after another. `leftmost` and `keyroots` count within their tree."""

    edges: Ints
    label: Ints
    leftmost: Ints
    keyroot_edges: Ints
    keyroots: Ints


def forest(bank: Treebank, trees: Ints) -> tuple[Forest, Ints]:
    """Return the distinct shapes among these trees, and which each has. Words in or under a cycle are dropped."""
    heads, labels = bank.rows["head"].to_list(), bank.label.tolist()
    shapes: dict[tuple[tuple[int, ...], tuple[int, ...]], int] = {}
    shape_of = [
        shapes.setdefault(_in_postorder(heads[start:stop], labels[start:stop]), len(shapes))
        for start, stop in zip(bank.edges[trees].tolist(), bank.edges[trees + 1].tolist(), strict=True)
    ]
    # A keyroot is the highest node with its leftmost leaf.
    keyroots = [sorted({leaf: node for node, leaf in enumerate(leftmost)}.values()) for _, leftmost in shapes]
    edges, label = _flat([labels for labels, _ in shapes])
    _, leftmost = _flat([leaves for _, leaves in shapes])
    return Forest(edges, label, leftmost, *_flat(keyroots)), np.array(shape_of, np.intp)


def _flat(lists: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    """Return where each list starts, and all their values end to end."""
    lengths = np.array(list(map(len, lists)), np.intp)
    return edges_of(lengths), np.array([value for values in lists for value in values], np.intp)


def _in_postorder(heads: Sequence[int], labels: Sequence[int]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return each node's label and leftmost leaf, with children before their head."""
    children: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word in range(len(heads), 0, -1):
        children[heads[word - 1]].append(word)
    ordered, leftmost, path = list[int](), list[int](), [(0, 0)]
    while path:
        node, first = path[-1]
        if children[node]:
            path.append((children[node].pop(), len(ordered)))
        else:
            ordered.append(labels[node - 1] if node else _VIRTUAL_ROOT)
            leftmost.append(first)
            path.pop()
    return tuple(ordered), tuple(leftmost)


def _kernel(shapes: Any, firsts: Any, seconds: Any, trees: Any, forests: Any, results: Any) -> None:
    """Write each pair's distance to `results`. `trees` and `forests` are scratch tables; all may be lists."""
    # The nodes i and x are of the first tree, and j and y of the second.
    edges, label, leftmost, keyroot_edges, keyroots = shapes
    for pair in range(len(firsts)):
        a, b = firsts[pair], seconds[pair]
        a_start, b_start = edges[a], edges[b]
        width = edges[b + 1] - b_start + 1
        for i in keyroots[keyroot_edges[a] : keyroot_edges[a + 1]]:
            i_leaf = leftmost[a_start + i]
            for j in keyroots[keyroot_edges[b] : keyroot_edges[b + 1]]:
                j_leaf = leftmost[b_start + j]
                for y in range(j_leaf, j + 2):
                    forests[i_leaf * width + y] = y - j_leaf
                for x in range(i_leaf, i + 1):
                    above, x_leaf = x * width, leftmost[a_start + x]
                    best = forests[above + width + j_leaf] = x - i_leaf + 1
                    for y in range(j_leaf, j + 1):
                        best = min(best, forests[above + y + 1]) + 1
                        y_leaf = leftmost[b_start + y]
                        if x_leaf == i_leaf and y_leaf == j_leaf:
                            relabelling = 0 if label[a_start + x] == label[b_start + y] else 1
                            best = trees[above + y] = min(best, forests[above + y] + relabelling)
                        else:
                            best = min(best, forests[x_leaf * width + y_leaf] + trees[above + y])
                        forests[above + width + y + 1] = best
        results[pair] = trees[(edges[a + 1] - a_start - 1) * width + width - 2]


def has_numba() -> bool:
    return find_spec("numba") is not None


@cache
def _compiled() -> Callable[..., None]:
    import numba

    compiled: Callable[..., None] = numba.njit(_kernel)
    return compiled


def distances(shapes: Forest, firsts: Ints, seconds: Ints, compiled: bool) -> Ints:
    table_size = (int(np.diff(shapes.edges).max(initial=0)) + 2) ** 2
    inputs = [shapes.edges, shapes.label, shapes.leftmost, shapes.keyroot_edges, shapes.keyroots, firsts, seconds]
    arrays = [*inputs, np.zeros(table_size, np.intp), np.zeros(table_size, np.intp), np.zeros(len(firsts), np.intp)]
    arguments = [np.ascontiguousarray(array, np.intp) if compiled else array.tolist() for array in arrays]
    kernel = _compiled() if compiled else _kernel
    kernel(tuple(arguments[:5]), *arguments[5:])
    return np.asarray(arguments[-1], np.intp)
