"""A node's cut in an ordinary table, where too few numeric features are drawn to fill a vector.

A two-valued column that is constant in the node is never drawn. Otherwise, one-hot columns would
soon use up most of the draws.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from mlbench.algorithms.trees.forest import blocks
from mlbench.algorithms.trees.forest.criteria import Cut, ForestNode, no_cut
from mlbench.algorithms.trees.forest.tables.flags import (
    NO_FLAG,
    Flags,
    best_flag,
    find_flags,
    flag_ranks,
    list_varying,
)
from mlbench.algorithms.trees.forest.tables.histograms import Histogram, best_rank, new_histogram
from mlbench.algorithms.trees.forest.tables.pairwise import TOGETHER, is_small, try_every_row
from mlbench.algorithms.trees.shared.ranks import DenseRanks
from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import Compiled, helper
from mlbench.kernels.products import aligned_empty, padded
from mlbench.kernels.rows import frozen
from mlbench.kernels.vectors import shuffles, simd
from mlbench.kernels.vectors.simd import LANES

_MOST_NUMERIC_DRAWS = 16
_MOST_HISTOGRAM_CELLS = 1 << 24


class TableRanks(NamedTuple):
    by_column: np.ndarray
    flags: Flags
    by_row: np.ndarray | None  # for trees that draw many features, and have many small nodes


class TableSearch(NamedTuple):
    """The ranks, and one thread's room to search them."""

    by_column: np.ndarray
    flags: Flags
    by_row: Any
    drawn: np.ndarray  # (2, features): those that are flags, and those that are not
    ranks: np.ndarray  # the node's, on a few features
    block: np.ndarray
    histogram: Histogram


def suits_table(ranks: DenseRanks, shape: tuple[int, int], classes: int, draws: int) -> bool:
    """False if the search with a feature in each lane suits these rows better."""
    if shape[0] * classes > _MOST_HISTOGRAM_CELLS:
        return False
    numeric = len(find_flags(ranks.by_column, min(shape[0], 1000), shape[1]).others)
    return min(draws, numeric) <= _MOST_NUMERIC_DRAWS or 2 * numeric <= shape[1]


def as_table(ranks: DenseRanks, shape: tuple[int, int], with_rows: bool) -> TableRanks:
    # Bytes are widened, so that most tables share one compiled search.
    dtype = np.promote_types(ranks.by_column.dtype, np.uint16)
    by_row = frozen(ranks.by_row, np.int32) if with_rows else None
    return TableRanks(frozen(ranks.by_column, dtype), find_flags(ranks.by_column, *shape), by_row)


def new_table_search(ranks: TableRanks, count: int, tallies: int) -> TableSearch:
    gathered = aligned_empty((TOGETHER, padded(count) + LANES), np.int32)
    drawn = np.empty((2, len(ranks.flags.slots)), np.int32)
    block = aligned_empty((blocks.SMALL_NODE, LANES), np.int32)
    return TableSearch(*ranks, drawn, gathered, block, new_histogram(count, tallies))


def list_candidates(search: TableSearch, rows: np.ndarray, features: np.ndarray) -> int:
    others = search.flags.others
    for at in range(0, len(others), LANES):
        simd.store(features, at, simd.load_first(others, at, len(others) - at))
    return list_varying(search.flags, rows, features, len(others))


@helper
def _gather(column: np.ndarray, rows: np.ndarray, ranks: np.ndarray) -> None:
    """The last are stored as whole vectors, because loads would wait for stores of single ranks."""
    singly = max(0, len(rows) - 2 * LANES) & -LANES
    for i in range(Index(singly)):
        ranks[i] = column[rows[i]]
    for at in range(singly, len(rows), LANES):
        simd.store(ranks, at, shuffles.gather(column, rows[at:]))


def choose_table_cut(search: Any) -> Compiled:
    """For this numba type: the search for the best cut on the `drawn` features, which gives
    `ranks` the node's ranks on the one chosen."""

    def by_size(search: TableSearch, node: ForestNode, drawn: Any, ranks: Any) -> Cut:
        if len(node.rows) > min(blocks.SMALL_NODE, len(drawn) + LANES // 2):  # idle lanes cost too
            return _from_columns(search, node, drawn, ranks)
        best = no_cut()
        for first in range(0, len(drawn), LANES):
            features, before = drawn[first : first + LANES], best.feature
            blocks.fill_block(search.by_row, node.rows, features, search.block)
            best = blocks.try_every_row(node, features, search.block, best)
            if best.feature != before:
                is_chosen = simd.load_first(features, 0, len(features)) == best.feature
                lane = simd.lowest_bit(simd.bits(is_chosen))
                blocks.copy_lane(search.block, lane, len(node.rows), ranks)
        return best

    if search[2] is types.none:
        return lambda search, node, drawn, ranks: _from_columns(search, node, drawn, ranks)
    return by_size


@helper
def _from_columns(search: TableSearch, node: ForestNode, drawn: Any, ranks: Any) -> Cut:
    flags = numerics = Index(0)
    for feature in drawn:
        search.drawn[0, flags] = search.drawn[1, numerics] = feature
        is_flag = Index(search.flags.slots[Index(feature)] != NO_FLAG)
        flags, numerics = flags + is_flag, numerics + Index(1) - is_flag
    best, flagged, numeric = no_cut(), search.drawn[0][:flags], search.drawn[1][:numerics]
    for first in range(0, len(numeric), TOGETHER):
        features, before = numeric[first : first + TOGETHER], best.feature
        for j in range(len(features)):
            _gather(search.by_column[Index(features[j])], node.rows, search.ranks[j])
            if not is_small(node):
                best = best_rank(node, features[j], search.ranks[j], search.histogram, best)
        if is_small(node):
            best = try_every_row(node, features, search.ranks, best)
        if best.feature != before:
            j = simd.lowest_bit(
                simd.bits(simd.load_first(features, 0, len(features)) == best.feature)
            )
            for at in range(0, len(node.rows), LANES):
                simd.store(ranks, at, simd.load(search.ranks, (j, at)))
    before = best.feature
    for first in range(0, len(flagged) if best.impurity else 0, LANES):
        best = best_flag(search.flags, node, flagged[first : first + LANES], best)
    if best.feature != before:
        flag_ranks(search.flags, best.feature, node.rows, ranks)
    return best
