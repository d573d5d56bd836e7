"""The best cut on one feature, from each tally at each rank, 16 ranks at a time.

Where a node's ranks lie far apart, they are first counted in coarse bins. Only the few bins whose
bound leaves room for a better cut are searched rank by rank, after sorting if that is quicker.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.trees.forest import criteria
from mlbench.algorithms.trees.forest.criteria import Cut, ForestNode, real
from mlbench.algorithms.trees.forest.tables.bounds import least_inside
from mlbench.algorithms.trees.shared.sorting import Index, Signed, count_negative
from mlbench.kernels.jit import Compiled, helper, helper_by_type
from mlbench.kernels.products import aligned_empty, padded
from mlbench.kernels.vectors import shuffles, simd
from mlbench.kernels.vectors.simd import LANES
from mlbench.kernels.vectors.sorting import sort_vectors

# For each row, as multiples of scanning one tally at one rank.
_SORTING_COST, _SCREENING_COST = 8, 2
_MOST_BIN_BITS = 10  # up to that, there are about 4√rows bins


class Histogram(NamedTuple):
    weights: np.ndarray  # flat: (tallies + 1, ranks), the last counting rows. Zero between uses
    totals: np.ndarray  # a vector for each of those lines: its sum so far
    before: np.ndarray  # each line's sum before each bin
    positives: np.ndarray  # each bin's positive deviations
    bounds: np.ndarray
    members: np.ndarray  # each row's bin, and later the places of the rows in a run of bins
    keys: np.ndarray
    levels: np.ndarray  # the rank that each fresh number stands for


def new_histogram(rows: int, tallies: int) -> Histogram:
    bins = (1 << _MOST_BIN_BITS) + 2 * LANES
    room = padded(max(rows + 1 + LANES, bins))  # zero has a rank too
    weights = aligned_empty(((tallies + 1) * room,), np.int32)
    before = aligned_empty((tallies + 1, bins), np.int32)
    weights[:] = before[:, 0] = 0
    return Histogram(
        weights,
        aligned_empty((tallies + 1, LANES), np.int32),
        before,
        aligned_empty((bins,), np.int32),
        aligned_empty((bins,), np.float32),
        *(aligned_empty((room,), kind) for kind in (np.uint32, np.uint32, np.int32)),
    )


@helper
def best_rank(node: ForestNode, feature: int, ranks: np.ndarray, own: Histogram, best: Cut) -> Cut:
    """Improve on `best`. `ranks` has the node's, and the last repeats to fill a vector."""
    count, lows = len(node.rows), simd.load(ranks, 0)
    highs = lows
    for at in range(LANES, count, LANES):
        some = simd.load(ranks, at)
        lows, highs = simd.minimum(lows, some), simd.maximum(highs, some)
    low = Signed(simd.smallest(lows))
    reach = simd.largest(highs) - low
    if reach == 0:
        return best
    shift = simd.bit_length(reach) - min(simd.bit_length(count) // 2 + 2, _MOST_BIN_BITS)
    if shift < 2 or reach * len(node.ends) < _SCREENING_COST * count:
        shift = 0
    bins = (reach >> shift) + 1
    _count_bins(node, ranks, low, shift, own, _whole_vectors(bins))
    least, places = _scan(node, own, bins, _whole_vectors(bins), 0, shift > 0)
    best = criteria.improved(best, least, feature, ((places + 1) << shift) + (low - 1))
    if shift == 0:
        return best
    for at in range(0, bins, LANES):
        simd.store(own.bounds, at, least_inside(node, own.before, own.positives, at))
    first = 0
    while first < bins:
        ceiling = best.impurity * (1 - criteria.ROUNDING)
        is_open = (simd.load(own.bounds, first) < ceiling) & (simd.positions() < bins - first)
        word = simd.bits(is_open)
        if word == 0:
            first += LANES
            continue
        first += simd.lowest_bit(word)
        run = word >> simd.lowest_bit(word)
        length = simd.lowest_bit(~(run | run >> 1))  # a run may pass over one closed bin
        start = low + (first << shift)
        span = min(length << shift, low + reach + 1 - start)
        best = _search_range(node, feature, ranks, (start, span, first), own, best)
        first += length
    return best


@helper
def _whole_vectors(count: int) -> int:
    return (count + LANES - 1) & -LANES


@helper
def _count_bins(
    node: ForestNode, ranks: np.ndarray, low: int, shift: int, own: Histogram, stride: int
) -> None:
    for at in range(0, len(node.rows), LANES):
        simd.store(own.members, at, simd.load(ranks, at) - low >> shift)
    bins = own.members[: len(node.rows)]
    _tally(node, bins, own, stride, shift > 0)
    if node.min_leaf > 1:
        for b in bins:
            own.weights[Index(len(node.ends) * stride) + b] += 1


@helper_by_type
def _tally(node: Any, bins: Any, own: Any, stride: Any, is_coarse: Any) -> Compiled:
    def gini(node: Any, bins: Any, own: Histogram, stride: int, is_coarse: bool) -> None:
        for k in range(len(node.ends)):
            line, start = own.weights[k * stride :], node.ends[k - 1] if k else 0
            for i in range(Index(start), Index(node.ends[k])):
                line[bins[i]] += node.weights[i]

    def squared(node: Any, bins: Any, own: Histogram, stride: int, is_coarse: bool) -> None:
        """The rows above the mean come first, so that their sums can be copied."""
        weights, sums, stop = own.weights, own.weights[stride:], len(bins)
        # Deviations are in order of sign, and the first counts as negative.
        for start in (1 + count_negative(node.deviations[1:stop]), 0):
            for i in range(Index(start), Index(stop)):
                b, weight, deviation = bins[i], node.weights[i], node.deviations[i]
                weights[b] += weight
                sums[b] += deviation
            for at in range(0, stride if is_coarse and stop == len(bins) else 0, LANES):
                simd.store(own.positives, at, simd.load(sums, at))
            stop = start

    return gini if criteria.has_classes(node) else squared


@helper
def _search_range(
    node: ForestNode, feature: int, ranks: np.ndarray, run: Any, own: Histogram, best: Cut
) -> Cut:
    """Improve on `best` within a `run` of bins: its lowest rank, its span, and its first bin."""
    (low, span, first_bin), count, found = run, len(node.rows), 0
    for at in range(0, count, LANES):
        places, above = simd.positions() + at, simd.cast(simd.load(ranks, at) - low, np.uint32)
        found = shuffles.append(own.members, found, places, (above < span) & (places < count))
    if found < 2:
        return best
    members, index_bits = own.members[:found], simd.bit_length(count)
    # A key holds a rank above a row's place in the node.
    sorts = (span - found) * len(node.ends) > _SORTING_COST * found and span << index_bits < 1 << 32
    stride = _whole_vectors(found if sorts else span)
    if sorts:
        span = _count_sorted(node, members, ranks, low, own, stride)
    else:
        for i in members:
            _count_row(node, i, own.weights[Index(ranks[i] - low) :], stride)
    least, places = _scan(node, own, span, stride, first_bin, False)
    cut = criteria.improved(best, least, feature, places)
    if cut.impurity == best.impurity:
        return best
    return Cut(cut.impurity, cut.feature, low + (own.levels[cut.rank] if sorts else cut.rank))


@helper
def _count_row(node: ForestNode, i: int, cells: np.ndarray, stride: int) -> None:
    criteria.add_row(node, i, 1, cells, stride)
    if node.min_leaf > 1:
        cells[Index(len(node.ends) * stride)] += 1


@helper
def _count_sorted(
    node: ForestNode, members: np.ndarray, ranks: np.ndarray, low: int, own: Histogram, stride: int
) -> int:
    """Count ranks that are numbered afresh without gaps, and return how many there are."""
    keys, index_bits = own.keys, Index(simd.bit_length(len(node.rows)))
    for at in range(0, stride, LANES):
        some = simd.cast(shuffles.gather(ranks, members[at:]) - low, keys) << index_bits
        some |= simd.load(own.members, at)
        simd.store(keys, at, simd.select(simd.positions() < len(members) - at, some, -1))
    sort_vectors(keys[:stride])
    level, mask = Index(0), (Index(1) << index_bits) - Index(1)
    previous = Index(keys[0]) >> index_bits
    for key in keys[: len(members)]:
        rank = Index(key) >> index_bits
        level += Index(rank != previous)
        own.levels[level] = previous = rank
        _count_row(node, Index(key) & mask, own.weights[level:], stride)
    return Signed(level) + 1


@helper
def _running(own: Histogram, line: int, stride: int, at: int, keeps: bool) -> Any:
    """A line's sums up to each of 16 ranks. It clears what it has read."""
    sums = shuffles.running_sums(simd.load(own.weights, line * stride + at))
    simd.store(own.weights, line * stride + at, simd.cast(0, sums))
    sums += simd.load(own.totals, (line, 0))
    simd.store(own.totals, (line, 0), shuffles.permute(sums, simd.cast(LANES - 1, sums)))
    if keeps:
        simd.store(own.before, (line, at + 1), sums)
    return sums


@helper
def _scan(
    node: ForestNode, own: Histogram, span: int, stride: int, first_bin: int, keeps: bool
) -> tuple[Any, Any]:
    """Each lane's least impurity, and the rank after which it cuts. The bins before `first_bin`
    are on the left. If it `keeps` its sums, they become `own.before`."""
    tallies, least, chosen = len(node.ends), real(np.inf), simd.cast(0, np.int32)
    for line in range(tallies + 1):
        simd.store(own.totals, (line, 0), simd.cast(own.before[line, Index(first_bin)], chosen))
    for at in range(0, span, LANES):
        weighed = criteria.no_sides()
        for k in range(tallies):
            weighed = criteria.with_tally(node, weighed, k, _running(own, k, stride, at, keeps))
        found = criteria.impurities(node, weighed)
        if node.min_leaf > 1:
            found = criteria.if_large_enough(found, _running(own, tallies, stride, at, keeps), node)
        chosen = simd.select(found < least, simd.positions() + at, chosen)
        least = simd.minimum(found, least)
    return least, chosen
