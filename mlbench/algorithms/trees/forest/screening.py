"""The best cut of a larger node on 16 features at once, one in each lane of a vector.

Nothing is sorted at first: classes are counted in coarse bins of ranks. Only the few bins whose
bound leaves room for a better cut have their rows sorted and searched.

Alsabti, Ranka and Singh, "CLOUDS: a decision tree classifier for large datasets", KDD 1998,
screen intervals in this way, with an estimate in place of the bound.
"""

import numpy as np

from mlbench.algorithms.trees.forest.bins import (
    BinLayout,
    Bins,
    bound_bins,
    count_classes,
    layout_for,
    weigh_edges,
)
from mlbench.algorithms.trees.forest.criteria import ROUNDING, Cut, ForestNode
from mlbench.algorithms.trees.forest.cuts import Sorter, best_cut
from mlbench.algorithms.trees.shared.sorting import Index, Signed, keyed, sort_words
from mlbench.kernels.jit import helper
from mlbench.kernels.vectors import simd

_ANY_IMPURITY = 1e30


@helper
def _lowest_rank(layout: BinLayout, lane: int, b: int) -> int:
    return (b << simd.lane(layout.shift, lane)) - simd.lane(layout.offset, lane)


@helper
def _sort_range(node: ForestNode, ranks: np.ndarray, low: int, high: int, sorter: Sorter) -> int:
    """Sort the rows with `low <= rank < high` into the sorter's words, and return their number."""
    found = Index(0)
    for i in range(len(node.rows)):
        sorter.words[found] = i
        found += Index(Index(Signed(ranks[i]) - low) < Index(high - low))
    words = sorter.words[:found]
    for at in range(len(words)):
        words[at] = keyed(ranks[Index(words[at])], words[at])
    sort_words(words, sorter.spare, sorter.tally)
    return len(words)


@helper
def screen(
    node: ForestNode, features: np.ndarray, block: np.ndarray, bins: Bins, sorter: Sorter, best: Cut
) -> Cut:
    """Improve on `best`. `block[i, lane]` is the rank of the node's row i on `features[lane]`."""
    layout, classes = layout_for(block, len(node.rows), len(features)), len(node.totals)
    if layout.size == 1:
        return best
    count_classes(node, len(features), block, bins, layout)
    edges, edge_bins = weigh_edges(node, bins, layout.size)
    least_edge = np.float64(simd.smallest(edges))
    # Bins know weights, not rows. If sides need several rows, only a search can vouch for an edge.
    in_doubt = node.min_leaf > 1
    if not in_doubt and least_edge < best.impurity * (1 - ROUNDING):
        lane = simd.lowest_bit(simd.bits(edges == least_edge))
        rank = _lowest_rank(layout, lane, Signed(simd.lane(edge_bins, lane)) + 1) - 1
        best = Cut(least_edge, Signed(features[lane]), rank)
    limit = min(least_edge * (1 + ROUNDING), _ANY_IMPURITY)
    while best.impurity > 0:
        ceiling = np.float32(min(limit, best.impurity * (1 - ROUNDING)))
        pending = bound_bins(node, bins, layout, ceiling, in_doubt)
        while simd.smallest(pending) <= ceiling and best.impurity > 0:
            lane = simd.lowest_bit(simd.bits(pending == simd.smallest(pending)))
            pending = simd.select(simd.positions() == lane, np.inf, pending)
            first, last = 0, layout.size - 1
            while bins.bounds[first, lane] > ceiling:
                first += 1
            while bins.bounds[last, lane] > ceiling:
                last -= 1
            low, high = _lowest_rank(layout, lane, first), _lowest_rank(layout, lane, last + 1)
            words = sorter.words[: _sort_range(node, block[:, lane], low, high, sorter)]
            for k in range(classes):
                sorter.left[k] = bins.left_classes[first * classes + k, lane]
            left_rows = 0
            for i in range(len(node.rows) if in_doubt else 0):
                left_rows += Signed(block[i, lane]) < low
            best = best_cut(node, features[lane], words, sorter.left, left_rows, best)
            ceiling = np.float32(min(limit, best.impurity * (1 - ROUNDING)))
        if not in_doubt or best.impurity <= limit or limit == _ANY_IMPURITY:
            break
        limit = _ANY_IMPURITY  # the best edge left too few rows on one side
    return best
