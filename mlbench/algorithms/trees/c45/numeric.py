"""The cut with the most information gain in one numeric column of a node.

Entropy does not care which side of a cut is which. So negative entries are scanned upwards and
positive ones downwards, each from an empty side, and the zeros between them are never counted.
An entry's cut is on its side that faces zero. Gains are in bits times weight.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.trees.c45.levels import apart, values_apart
from mlbench.algorithms.trees.c45.model import SLACK
from mlbench.algorithms.trees.c45.node import C45Node, NodeSummary, SplitRules, bits_of, min_side
from mlbench.algorithms.trees.shared.sorting import Index, count_negative, key_of, position_of
from mlbench.kernels.jit import helper
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES


class Span(NamedTuple):
    """A column's entries in a node, without those whose value is missing."""

    feature: int
    start: int
    stop: int
    zeros: int
    known: float  # the weight of the entries and the zeros
    tabulated: bool  # whether the summary's tables apply


class ScanBuffers(NamedTuple):
    gains: np.ndarray  # of each entry's cut; -inf if it is not allowed
    cursors: np.ndarray
    changed: np.ndarray  # the classes whose term is out of date
    listed: np.ndarray  # whether a class is among those
    known: np.ndarray  # class weights of the rows whose value is not missing
    side: np.ndarray
    terms: np.ndarray  # each class's part of the gain


@helper
def _sum_steps(
    node: C45Node,
    summary: NodeSummary,
    buffers: ScanBuffers,
    words: np.ndarray,
    gains: np.ndarray,
    upwards: bool,
) -> None:
    cursors, moved, last = buffers.cursors, 0.0, len(words) - 1
    for k in range(len(cursors)):
        cursors[k] = summary.class_starts[k]
    for n in range(len(words)):
        at = Index(n if upwards else last - n)
        label = node.labels[position_of(words[at])]
        cursor = cursors[label]
        cursors[label] = cursor + 1
        moved += summary.steps[cursor]
        gains[at] = moved


@helper
def _rank_gaps(words: np.ndarray, at: int) -> Any:
    return (simd.load(words, at + 1) >> 32) - (simd.load(words, at) >> 32)


@helper
def _finish_gains(
    rules: SplitRules,
    feature: int,
    words: np.ndarray,
    side_bits: np.ndarray,
    gains: np.ndarray,
    count: int,
) -> tuple[float, int]:
    """Turn sums of steps into the gains of the `count` cuts after the first words.

    Return the top gain and the number of cuts that count. This spoils a few gains past the last.
    """
    top, cuts = simd.cast(-np.inf, gains), 0
    lanes = simd.cast(simd.positions(), np.int64)
    for first in range(0, count, LANES):
        # Two words of one rank differ only in their low halves.
        before, after = simd.load(words, first) | 0xFFFFFFFF, simd.load(words, first + 1)
        some = simd.load(gains, first) - simd.load(side_bits, first)
        some = simd.select(after > before, some, -np.inf)
        if count - first < LANES:
            some = simd.select(lanes < count - first, some, -np.inf)
        simd.store(gains, first, some)
        top, cuts = simd.maximum(top, some), cuts + simd.count_bits(simd.bits(some > -np.inf))
    crowding = rules.levels.crowding[feature]
    for first in range(0, count if crowding else 0, LANES):
        gaps = _rank_gaps(words, first)
        close = simd.bits((gaps > 0) & (gaps <= crowding) & (simd.positions() < count - first))
        while close:
            at = Index(first + simd.lowest_bit(close))
            low, high = key_of(words[at]), key_of(words[at + Index(1)])
            cuts -= gains[at] > -np.inf and not values_apart(rules.levels, feature, low, high)
            close &= close - 1
    return simd.largest(top), cuts


@helper
def _scan_tabulated(
    node: C45Node,
    summary: NodeSummary,
    rules: SplitRules,
    buffers: ScanBuffers,
    span: Span,
    negatives: int,
    beyond: int,
) -> tuple[float, int]:
    """Fill in `buffers.gains`. Return the top gain and the number of cuts that count."""
    words, gains, top, cuts = node.words[span.start :], buffers.gains, -np.inf, 0
    count = span.stop - span.start
    for run in range(negatives == 0, 1 + (negatives < count)):
        if run == 0:
            _sum_steps(node, summary, buffers, words[:negatives], gains, True)
            first, size, inner, outer, left = 0, negatives, 0, negatives - 1, 1
            low, high = key_of(words[outer]), beyond
        else:
            _sum_steps(node, summary, buffers, words[negatives:count], gains[negatives:], False)
            first, size, inner, outer = negatives, count - negatives, negatives + 1, negatives
            low, high, left = beyond, key_of(words[outer]), span.zeros + inner
        # The cut that takes the whole run has no second word, so it is done apart.
        whole = gains[outer] - summary.side_bits[size] if high > low else -np.inf
        best, more = _finish_gains(
            rules, span.feature, words[first:], summary.side_bits[left:], gains[inner:], size - 1
        )
        gains[outer] = whole
        top = max(top, best, whole)
        cuts += more + (whole > -np.inf and apart(rules.levels, span.feature, low, high))
    return top, cuts


@helper
def _scan_weighted(
    node: C45Node, rules: SplitRules, buffers: ScanBuffers, span: Span, negatives: int, beyond: int
) -> tuple[float, int]:
    """Like `_scan_tabulated`. It takes logarithms only at cuts, for the classes that changed."""
    words, known = node.words[span.start : span.stop], span.known
    top, cuts, least, known_bits = -np.inf, 0, min_side(rules, known), bits_of(known)
    for run in range(negatives == 0, 2):
        first, size, step = (
            (len(words) - 1, len(words) - negatives, -1) if run else (0, negatives, 1)
        )
        for k in range(len(buffers.side)):
            buffers.side[k], buffers.terms[k], buffers.listed[k] = (
                0,
                bits_of(buffers.known[k]),
                False,
            )
        moved, side, changes = 0.0, 0.0, 0
        for n in range(size):
            at = first + step * n
            label, weight = (
                node.labels[position_of(words[at])],
                node.weights[position_of(words[at])],
            )
            buffers.side[label] += weight
            side += weight
            if not buffers.listed[label]:
                buffers.changed[changes], buffers.listed[label] = label, True
                changes += 1
            own, other = key_of(words[at]), key_of(words[at + step]) if n + 1 < size else beyond
            buffers.gains[at] = -np.inf
            if min(side, known - side) > least and own != other:
                for c in range(changes):
                    k = buffers.changed[c]
                    term = bits_of(buffers.side[k]) + bits_of(buffers.known[k] - buffers.side[k])
                    moved += term - buffers.terms[k]
                    buffers.terms[k], buffers.listed[k] = term, False
                buffers.gains[at] = moved + known_bits - bits_of(side) - bits_of(known - side)
                top, changes = max(top, buffers.gains[at]), 0
                cuts += apart(rules.levels, span.feature, min(own, other), max(own, other))
    return top, cuts


@helper
def _first_best(gains: np.ndarray, count: int, top: float, slack: float) -> int:
    """The cut that J48 keeps: going upwards, one must beat the best so far by more than `slack`."""
    chosen, best = -1, 0.0
    # Nothing before a gain that is well clear of all the earlier ones can change the outcome.
    first = 0
    while not simd.bits(simd.load(gains, first) >= top - 2 * slack):
        first += LANES
    first += simd.lowest_bit(simd.bits(simd.load(gains, first) >= top - 2 * slack))
    if gains[first] == top and top > slack:
        return first
    for at in range(count):
        if gains[at] - best > slack:
            chosen, best = at, gains[at]
    return chosen


@helper
def best_cut(
    node: C45Node, summary: NodeSummary, rules: SplitRules, buffers: ScanBuffers, span: Span
) -> tuple[float, float, int, int]:
    """The gain less the cost of naming the cut, or -1 if none is left; the sum of `bits_of` the
    sides' weights; and the ranks below and above the cut."""
    words = node.words[span.start : span.stop]
    count, negatives = len(words), count_negative(words)
    # The rank that follows either run. Without zeros they share a cut, which goes to the first.
    beyond = key_of(words[negatives]) if span.zeros == 0 and negatives < count else 0
    if span.tabulated:
        top, cuts = _scan_tabulated(node, summary, rules, buffers, span, negatives, beyond)
    else:
        top, cuts = _scan_weighted(node, rules, buffers, span, negatives, beyond)
    slack, cost = SLACK * summary.weight, rules.bits[cuts] / max(cuts, 1)
    at = _first_best(buffers.gains, count, top, slack) if top - cost >= slack else -1
    if at < 0 or buffers.gains[at] - cost < slack:
        return -1.0, 0.0, 0, 0
    if at < negatives:
        first, last = 0, at + 1
        low, high = key_of(words[at]), key_of(words[last]) if last < negatives else beyond
    else:
        first, last = at, count
        low, high = key_of(words[at - 1]) if at > negatives else beyond, key_of(words[at])
    if span.tabulated:
        branch_bits = rules.bits[last - first] + rules.bits[len(node.labels) - (last - first)]
    else:
        side = 0.0
        for i in range(first, last):
            side += node.weights[position_of(words[i])]
        branch_bits = bits_of(side) + bits_of(span.known - side)
    return buffers.gains[at] - cost, branch_bits, low, high
