"""A ball tree: nested balls, each a centroid and the distance to its farthest row.

A ball is split between the row farthest from its centre and the row farthest from that one. A
query skips a ball that lies out of its reach. Sparse rows are centred on the one nearest to their
centroid, which would itself be dense.

Omohundro, "Five balltree construction algorithms", 1989; the split is from Moore, "The anchors
hierarchy", UAI 2000.
"""

import numpy as np

from mlbench.algorithms.knn.indexes.estimator import IndexedSearch
from mlbench.algorithms.knn.indexes.metric_tree import (
    NO_PIVOT,
    MetricTree,
    RowLayout,
    finish,
    grow,
    new_layout,
    new_nodes,
    sort_by_keys,
    start_node,
)
from mlbench.algorithms.knn.indexes.space import (
    NormedCsr,
    Points,
    join_points,
    measure,
    new_dense_row,
    take_points,
)
from mlbench.algorithms.knn.neighbors import Averaging, Voting
from mlbench.kernels.codes import Codes
from mlbench.kernels.jit import kernel
from mlbench.kernels.rows import frozen, row_add, row_dot

_LEAF_ROWS = 40
_LEAST_SHARE = 32  # a split that gives a side under one row in this many is moved to the median


class BallTreeSearch(IndexedSearch):
    """Exact nearest neighbours, through a ball tree."""

    def _plant(self, points: Points, count: int) -> tuple[MetricTree, int]:
        layout, batches = new_layout(count), {}

        def split(nodes: np.ndarray, born: np.ndarray) -> tuple[int, int]:
            centres = _centres(points, layout.order, nodes)
            batches[int(nodes["start"][0]), int(nodes["stop"][0])] = centres
            return _split(points, centres, layout, new_dense_row(points), nodes, born)

        nodes, distances = grow(points, new_nodes(1, stop=count), split)
        # No two nodes have the same rows, so a batch is known by those of its first node.
        ranges = zip(nodes["start"].tolist(), nodes["stop"].tolist())
        centres = join_points([batches[rows] for rows in ranges if rows in batches])
        return finish(nodes, points, layout.order, layout.gaps, centres), distances


class BallTreeNeighbors(BallTreeSearch, Voting):
    pass


class BallTreeNeighborsRegressor(BallTreeSearch, Averaging):
    pass


def _centres(points: Points, order: np.ndarray, nodes: np.ndarray) -> Points:
    if isinstance(points, NormedCsr):
        chosen = np.empty(len(nodes), np.int64)
        _most_central(points, order, nodes, new_dense_row(points), chosen)
        return take_points(points, chosen)
    values = points.pairs.view(np.int16) if isinstance(points, Codes) else points
    means = np.zeros((len(nodes), values.shape[1]))
    _add_means(values, order, nodes, means)
    if not isinstance(points, Codes):
        return frozen(means)
    # Rounding towards zero keeps a centre as short as a code must be.
    words = means.astype(np.int16)
    return Codes(
        frozen(words.view(np.int32)), frozen(np.square(words, dtype=np.int32).sum(1), np.int32)
    )


@kernel
def _add_means(values: np.ndarray, order: np.ndarray, nodes: np.ndarray, means: np.ndarray) -> None:
    for number, node in enumerate(nodes):
        share = 1 / (node.stop - node.start)
        for row in order[node.start : node.stop]:
            row_add(values, row, share, means[number])


@kernel
def _most_central(
    points: NormedCsr, order: np.ndarray, nodes: np.ndarray, mean: np.ndarray, chosen: np.ndarray
) -> None:
    rows = points.rows
    for number, node in enumerate(nodes):
        members = order[node.start : node.stop]
        for row in members:
            row_add(rows, row, 1 / len(members), mean)
        chosen[number], least = members[0], np.inf
        for row in members:
            score = points.norms[row] - 2 * row_dot(rows, row, mean)
            if score < least:
                chosen[number], least = row, score
        for row in members:
            for column in rows.indices[rows.indptr[row] : rows.indptr[row + 1]]:
                mean[column] = 0


@kernel
def _split(
    points: Points,
    centres: Points,
    layout: RowLayout,
    dense_row: np.ndarray,
    nodes: np.ndarray,
    born: np.ndarray,
) -> tuple[int, int]:
    children = measured = 0
    for number, node in enumerate(nodes):
        start, stop = np.int64(node.start), np.int64(node.stop)
        members, keys = layout.order[start:stop], layout.keys[start:stop]
        others = layout.spare_keys[start:stop]
        farthest = _farthest(centres, number, points, members, keys, dense_row)
        node.outer = np.sqrt(keys[farthest])
        if len(members) <= _LEAF_ROWS or node.outer == 0:
            node.bucket = len(members)
            for at, row in enumerate(members):
                layout.gaps[row] = np.sqrt(keys[at])
            measured += len(members)
            continue
        opposite = _farthest(points, members[farthest], points, members, keys, dense_row)
        _farthest(points, members[opposite], points, members, others, dense_row)
        cut = 0
        for at in range(len(members)):
            row, key = members[at], keys[at] - others[at]
            members[at], keys[at] = members[cut], keys[cut]
            members[cut], keys[cut] = row, key
            cut += key <= 0
        if min(cut, len(members) - cut) * _LEAST_SHARE < len(members):
            sort_by_keys(layout, start, stop)
            cut = len(members) // 2
        start_node(born[children], NO_PIVOT, start, start + cut)
        start_node(born[children + 1], NO_PIVOT, start + cut, stop)
        node.children = 2
        children, measured = children + 2, measured + 3 * len(members)
    return children, measured


@kernel
def _farthest(
    one: Points, i: int, points: Points, members: np.ndarray, out: np.ndarray, dense_row: np.ndarray
) -> int:
    """Measure the members into `out`, and return the place of the farthest."""
    measure(one, i, points, members, out, dense_row)
    farthest, most = 0, -1.0
    for at in range(len(out)):
        if out[at] > most:
            farthest, most = at, out[at]
    return farthest
