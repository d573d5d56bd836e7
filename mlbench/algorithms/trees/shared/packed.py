"""Binary trees packed in the form that is quickest to walk, and the mean of their outputs.

A block of rows goes down each tree together, a level at a time. The rows' steps do not depend
on one another, so the CPU overlaps their cache misses, and it has no branch to mispredict.
"""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.cpu import L2_BYTES
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.rows import Csr, Rows, frozen, row_cost
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_MOST_BLOCK_ROWS = 1024
_WIDE_BLOCK_BYTES = 1 << 20  # little of it is ever touched
_STRIDE = 4

# A value above the threshold goes to the node after `child`. A leaf is its own child, with an
# infinite threshold, so a row that has arrived stays there.
NODE = np.dtype([("threshold", np.float64), ("feature", np.uint32), ("child", np.uint32)])


class PackedTrees(NamedTuple):
    """Tree t counts from `nodes[roots[t]]` and from `leaf_values[value_starts[t]]`.

    A leaf gives a value for each output, such as each class's share. Its outcome is the number of
    outputs plus its row of `leaf_values`. A leaf that gives 1 for output k and 0 for the others,
    as one of a single class does, needs no row: its outcome is k.
    """

    nodes: np.ndarray
    outcomes: np.ndarray
    roots: np.ndarray
    leaf_values: np.ndarray  # (leaves that need a row, outputs)
    value_starts: np.ndarray


def mean_outputs(trees: PackedTrees, rows: Rows) -> np.ndarray | None:
    """The values of the leaf that each row reaches, averaged over the trees: (rows, outputs).

    None if a value is not finite. Checking a block for that also brings it into cache.
    """
    trees = PackedTrees(*map(frozen, trees))
    count, width = rows.shape
    sums = np.zeros((count, trees.leaf_values.shape[1]))
    room = L2_BYTES // 2
    if isinstance(rows, Csr) and width > _MOST_BLOCK_ROWS:
        room = min(room * len(trees.roots), _WIDE_BLOCK_BYTES)
    step = max(1, min(room // (width * rows.dtype.itemsize), _MOST_BLOCK_ROWS))

    def add_block(start: int, stop: int) -> bool:
        walkers = np.empty((3, step), np.uint32)
        if isinstance(rows, Csr):
            block = np.zeros((step, width), rows.dtype)
            return _add_sparse(trees, rows, block, frozen(block), walkers, sums, start, stop)
        return _add_dense(trees, rows, rows.reshape(-1), walkers, sums, start, stop)

    if not all(over_range(add_block, count, cost=300 * len(trees.roots) + row_cost(rows))):
        return None
    if len(trees.roots) > 1:
        sums /= len(trees.roots)
    return sums


@kernel
def _add_outputs(
    trees: PackedTrees, block: np.ndarray, walkers: np.ndarray, sums: np.ndarray
) -> None:
    active, places, leaves, outputs = walkers[0], walkers[1], walkers[2], sums.shape[1]
    for t in range(len(trees.roots)):
        nodes, outcomes = trees.nodes[trees.roots[t] :], trees.outcomes[trees.roots[t] :]
        for i in range(len(block)):
            active[i], places[i] = i, 0
        walking = Index(len(block))
        while walking:
            for _ in range(_STRIDE - 1):
                for at in range(walking):
                    places[at] = _next_place(nodes, places[at], block[active[at]])
            still = Index(0)
            for at in range(walking):
                row, place = active[at], places[at]
                leaves[row] = places[still] = child = _next_place(nodes, place, block[row])
                active[still] = row
                still += Index(child != place)
            walking = still
        for i in range(len(block)):
            outcome = outcomes[leaves[i]]
            if outcome < outputs:
                sums[i, outcome] += 1
            else:
                values = trees.leaf_values[trees.value_starts[t] + outcome - outputs]
                for k in range(outputs):
                    sums[i, k] += values[k]


@helper
def _next_place(nodes: np.ndarray, place: int, values: np.ndarray) -> int:
    node = nodes[place]
    return Index(node.child) + Index(values[node.feature] > node.threshold)


@helper
def _all_finite(values: np.ndarray) -> bool:
    whole = len(values) - len(values) % LANES
    some = simd.load_first(values, whole, len(values) - whole)
    poison = some - some  # stays zero until it meets NaN or infinity
    for at in range(0, whole, LANES):
        some = simd.load(values, at)
        poison += some - some
    return simd.total(poison) == 0


@kernel
def _add_dense(
    trees: PackedTrees,
    X: np.ndarray,
    flat: np.ndarray,
    walkers: np.ndarray,
    sums: np.ndarray,
    start: int,
    stop: int,
) -> bool:
    for top in range(start, stop, walkers.shape[1]):
        bottom = min(top + walkers.shape[1], stop)
        if not _all_finite(flat[top * X.shape[1] : bottom * X.shape[1]]):
            return False
        _add_outputs(trees, X[top:bottom], walkers, sums[top:bottom])
    return True


@kernel
def _add_sparse(
    trees: PackedTrees,
    rows: Csr,
    block: np.ndarray,
    readable: np.ndarray,
    walkers: np.ndarray,
    sums: np.ndarray,
    start: int,
    stop: int,
) -> bool:
    """Spread a few rows at a time into `block`, of which `readable` is a read-only view."""
    for top in range(start, stop, len(block)):
        bottom = min(top + len(block), stop)
        if not _all_finite(rows.data[rows.indptr[top] : rows.indptr[bottom]]):
            return False
        for i in range(top, bottom):
            for at in range(Index(rows.indptr[i]), Index(rows.indptr[i + 1])):
                block[Index(i - top), rows.indices[at]] = rows.data[at]
        _add_outputs(trees, readable[: bottom - top], walkers, sums[top:bottom])
        for i in range(top, bottom):
            for at in range(Index(rows.indptr[i]), Index(rows.indptr[i + 1])):
                block[Index(i - top), rows.indices[at]] = 0
    return True
