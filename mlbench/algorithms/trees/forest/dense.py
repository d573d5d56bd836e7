"""The search for a node's cut in dense ranks: gather the drawn features, then screen them."""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.trees.forest.bins import Bins, new_bins
from mlbench.algorithms.trees.forest.blocks import SMALL_NODE, try_every_row
from mlbench.algorithms.trees.forest.criteria import Cut, ForestNode, no_cut
from mlbench.algorithms.trees.forest.cuts import Sorter, new_sorter
from mlbench.algorithms.trees.forest.screening import screen
from mlbench.algorithms.trees.shared.ranks import DenseRanks
from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import helper
from mlbench.kernels.rows import prefetch_ahead
from mlbench.kernels.vectors.simd import LANES

_BLOCKS = 2
_TILE_ROWS = 512
_CACHED_BYTES = 100_000  # a node with fewer has its rows in cache from its parent's turn
_COLUMNS_FROM = 1 / 32  # of the rows: a node with more reads whole columns


class DenseSearch(NamedTuple):
    """The ranks, and one thread's room to search them."""

    by_row: np.ndarray
    by_column: np.ndarray
    features: np.ndarray  # those in the blocks
    blocks: np.ndarray  # (_BLOCKS, rows, LANES)
    bins: Bins
    sorter: Sorter


def new_dense_search(ranks: DenseRanks, classes: int) -> DenseSearch:
    count = len(ranks.by_row)
    blocks = np.zeros((_BLOCKS, count, LANES), ranks.by_row.dtype)
    features = np.empty(_BLOCKS * LANES, np.uint32)
    return DenseSearch(
        *ranks, features, blocks, new_bins(classes), new_sorter(count, count, classes)
    )


@helper
def _four(features: np.ndarray, first: int) -> tuple[int, int, int, int]:
    """Four features, the last repeated if they run out."""
    last = len(features) - 1
    a, b, c = features[first], features[min(first + 1, last)], features[min(first + 2, last)]
    return a, b, c, features[min(first + 3, last)]


@helper
def _gather_from_columns(search: DenseSearch, rows: np.ndarray, features: np.ndarray) -> None:
    columns = search.by_column
    for top in range(0, len(rows), _TILE_ROWS):
        tile = rows[top : top + _TILE_ROWS]
        for first in range(0, len(features), 4):
            a, b, c, d = _four(features, first)
            one, two, three, four = columns[a], columns[b], columns[c], columns[d]
            block, lane = search.blocks[first // LANES][top:], Index(first % LANES)
            for i in range(len(tile)):
                row = tile[i]
                block[i, lane], block[i, lane + Index(1)] = one[row], two[row]
                block[i, lane + Index(2)], block[i, lane + Index(3)] = three[row], four[row]


@helper
def _gather_from_rows(search: DenseSearch, rows: np.ndarray, features: np.ndarray) -> None:
    by_row, blocks, padded = search.by_row, search.blocks, search.features
    for j in range(len(padded)):
        padded[j] = features[min(j, len(features) - 1)]
    far = len(rows) * by_row.strides[0] > _CACHED_BYTES
    for i in range(len(rows)):
        if far:
            prefetch_ahead(by_row, rows, i)
        row = by_row[rows[i]]
        for j in range(_BLOCKS):  # loops of fixed length, which unroll
            ranks = blocks[j, i]
            for first in range(0, LANES, 4):
                if j * LANES + first < len(features):
                    for lane in range(4):
                        ranks[first + lane] = row[padded[j * LANES + first + lane]]


def dense_cut(search: DenseSearch, node: ForestNode, drawn: np.ndarray, ranks: np.ndarray) -> Cut:
    """The best cut on the `drawn` features. `ranks` gets the node's ranks on the one chosen."""
    best = no_cut()
    count = len(node.rows)
    for first in range(0, len(drawn), _BLOCKS * LANES):
        features = drawn[first : first + _BLOCKS * LANES]
        if count > _COLUMNS_FROM * len(search.by_row):
            _gather_from_columns(search, node.rows, features)
        else:
            _gather_from_rows(search, node.rows, features)
        for j in range(0, len(features), LANES):
            some, block = features[j : j + LANES], search.blocks[j // LANES]
            if best.impurity == 0:
                break
            if count <= SMALL_NODE:
                best = try_every_row(node, some, block, best)
            else:
                best = screen(node, some, block, search.bins, search.sorter, best)
        for j in range(len(features)):
            if features[j] == best.feature:
                chosen = search.blocks[j // LANES, :, j % LANES]
                for i in range(count):
                    ranks[i] = chosen[i]
    return best
