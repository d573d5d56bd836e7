"""The best cut on one feature, from each tally at each rank, 16 ranks at a time.

Where a node's ranks lie far apart, they are first sorted, and numbered afresh without gaps.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.trees.forest import criteria
from mlbench.algorithms.trees.forest.criteria import Cut, ForestNode, real
from mlbench.algorithms.trees.shared.sorting import Index, Signed
from mlbench.kernels.jit import helper
from mlbench.kernels.products import aligned_empty, padded
from mlbench.kernels.vectors import shuffles, simd
from mlbench.kernels.vectors.simd import LANES
from mlbench.kernels.vectors.sorting import sort_vectors

_SORTING_COST = 8  # for each row, as a multiple of scanning one class at one rank


class Histogram(NamedTuple):
    weights: np.ndarray  # flat: (tallies + 1, ranks), the last counting rows. Zero between uses
    totals: np.ndarray  # a vector for each of those lines: its sum so far
    keys: np.ndarray
    levels: np.ndarray  # the rank that each fresh number stands for


def new_histogram(rows: int, tallies: int) -> Histogram:
    room = padded(max(rows + 1, 256))  # zero has a rank too, and bytes share theirs among columns
    weights = aligned_empty(((tallies + 1) * room,), np.int32)
    weights.fill(0)
    totals, keys = aligned_empty((tallies + 1, LANES), np.int32), aligned_empty((room,), np.uint32)
    return Histogram(weights, totals, keys, np.empty(room, np.int32))


@helper
def best_rank(node: ForestNode, feature: int, ranks: np.ndarray, own: Histogram, best: Cut) -> Cut:
    """Improve on `best`. `ranks` has the node's, and the last repeats to fill a vector."""
    count, tallies = len(node.rows), len(node.ends)
    lows = highs = simd.load(ranks, 0)
    for at in range(LANES, count, LANES):
        some = simd.load(ranks, at)
        lows, highs = simd.minimum(lows, some), simd.maximum(highs, some)
    low = Signed(simd.smallest(lows))
    span, index_bits = simd.largest(highs) - low + 1, 1
    if span == 1:
        return best
    while count > 1 << index_bits:
        index_bits += 1
    # A key holds a rank above a row's place in the node.
    sorts = (span - count) * tallies > _SORTING_COST * count and span << index_bits < 1 << 32
    stride = ((count if sorts else span) + LANES - 1) // LANES * LANES
    if sorts:
        span = _count_sorted(node, ranks, low, index_bits, own, stride)
    else:
        _count(node, ranks, low, own.weights, stride)
    least, places = _scan(node, own, span, stride)
    found = criteria.improved(best, least, feature, places)
    if found.impurity == best.impurity:
        return best
    return Cut(
        found.impurity, found.feature, low + (own.levels[found.rank] if sorts else found.rank)
    )


@helper
def _count(node: ForestNode, ranks: np.ndarray, low: int, weights: np.ndarray, stride: int) -> None:
    for i in range(len(node.rows)):
        criteria.add_row(node, i, 1, weights[Index(ranks[i] - low) :], stride)
    for row in range(len(node.rows) if node.min_leaf > 1 else 0):
        weights[Index(len(node.ends) * stride - low + ranks[row])] += 1


@helper
def _count_sorted(
    node: ForestNode, ranks: np.ndarray, low: int, index_bits: int, own: Histogram, stride: int
) -> int:
    """Returns how many different ranks there are."""
    count, keys = len(node.rows), own.keys
    for at in range(0, stride, LANES):
        places = simd.positions() + at
        some = (simd.load(ranks, at) - low) << index_bits | places
        simd.store(keys, at, simd.select(places < count, some, -1))
    sort_vectors(keys[:stride])
    level, previous, mask = Index(0), Index(0), Index((1 << index_bits) - 1)
    for at in range(count):
        rank, i = Index(keys[at]) >> Index(index_bits), Index(keys[at]) & mask
        level += Index(rank != previous)
        own.levels[level] = previous = rank
        criteria.add_row(node, i, 1, own.weights[level:], stride)
        if node.min_leaf > 1:
            own.weights[Index(len(node.ends) * stride) + level] += 1
    return Signed(level) + 1


@helper
def _running(own: Histogram, line: int, stride: int, at: int) -> Any:
    """A line's sums up to each of 16 ranks. It clears what it has read."""
    sums = shuffles.running_sums(simd.load(own.weights, line * stride + at))
    simd.store(own.weights, line * stride + at, simd.cast(0, sums))
    sums += simd.load(own.totals, (line, 0))
    simd.store(own.totals, (line, 0), shuffles.permute(sums, simd.cast(LANES - 1, sums)))
    return sums


@helper
def _scan(node: ForestNode, own: Histogram, span: int, stride: int) -> tuple[Any, Any]:
    """Each lane's least impurity, and the rank after which it cuts."""
    tallies, least, chosen = len(node.ends), real(np.inf), simd.cast(0, np.int32)
    for line in range(tallies + 1):
        simd.store(own.totals, (line, 0), chosen)
    for at in range(0, span, LANES):
        weighed = criteria.no_sides()
        for k in range(tallies):
            weighed = criteria.with_tally(node, weighed, k, _running(own, k, stride, at))
        found = criteria.impurities(node, weighed)
        if node.min_leaf > 1:
            found = criteria.if_large_enough(found, _running(own, tallies, stride, at), node)
        chosen = simd.select(found < least, simd.positions() + at, chosen)
        least = simd.minimum(found, least)
    return least, chosen
