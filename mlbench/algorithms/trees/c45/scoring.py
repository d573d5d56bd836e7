"""Each column's best split of a node, and the choice among them, by J48's rules.

Gains are in bits times weight until a column's best is known.
"""

import numpy as np

from mlbench.algorithms.trees.c45.model import SLACK
from mlbench.algorithms.trees.c45.node import (
    FEATURE,
    START,
    STOP,
    C45Node,
    NodeSummary,
    SplitRules,
    bits_of,
)
from mlbench.algorithms.trees.c45.numeric import ScanBuffers, Span, best_cut
from mlbench.algorithms.trees.shared.columns import MISSING_RANK
from mlbench.algorithms.trees.shared.sorting import key_of, position_of
from mlbench.kernels.jit import allocating_kernel, helper, kernel
from mlbench.kernels.vectors.simd import LANES

# The columns of a node's scores. The gain is -1 if the column cannot split the node.
GAIN, RATIO, RANK_BELOW, RANK_ABOVE = range(4)
_BELOW_AVERAGE = 1e-3


@allocating_kernel
def score_columns(
    node: C45Node,
    summary: NodeSummary,
    rules: SplitRules,
    scores: np.ndarray,
    start: int,
    stop: int,
) -> None:
    gains = np.empty(len(node.labels) + LANES)
    whole, real = np.empty((3, rules.classes), np.uint32), np.empty((3, rules.classes))
    buffers = ScanBuffers(gains, whole[0], whole[1], whole[2], real[0], real[1], real[2])
    _score_columns(node, summary, rules, buffers, scores, start, stop)


@kernel
def chosen_column(spans: np.ndarray, scores: np.ndarray, rules: SplitRules) -> int:
    """The span with the best gain ratio among those of about average gain or more, or -1."""
    total, usable = 0.0, 0
    for j in range(len(spans)):
        if scores[j, GAIN] >= 0 and rules.averaged[spans[j, FEATURE]]:
            total, usable = total + scores[j, GAIN], usable + 1
    if usable == 0:
        return -1
    chosen, best = -1, 0.0
    for j in range(len(spans)):
        if scores[j, RATIO] - best > SLACK and scores[j, GAIN] >= total / usable - _BELOW_AVERAGE:
            chosen, best = j, scores[j, RATIO]
    return chosen


@helper
def _nominal_split(
    node: C45Node, summary: NodeSummary, rules: SplitRules, buffers: ScanBuffers, span: Span
) -> tuple[float, float]:
    """The gain, or -1, and the sum of `bits_of` the branches' weights."""
    gain, branch_bits, heavy, zero_weight = bits_of(span.known), 0.0, 0, span.known
    for k in range(rules.classes):
        gain -= bits_of(buffers.known[k])
        buffers.side[k] = 0
    at = span.start
    while at < span.stop:
        rank, weight = key_of(node.words[at]), 0.0
        while at < span.stop and key_of(node.words[at]) == rank:
            row = position_of(node.words[at])
            buffers.side[node.labels[row]] += node.weights[row]
            weight += node.weights[row]
            at += 1
        for k in range(rules.classes):
            gain += bits_of(buffers.side[k])
            buffers.known[k] -= buffers.side[k]
            buffers.side[k] = 0
        branch_bits += bits_of(weight)
        heavy += weight > rules.min_leaf - SLACK
        zero_weight -= weight
    if heavy + (zero_weight > rules.min_leaf - SLACK) < 2:
        return -1.0, 0.0
    for k in range(rules.classes):
        gain += bits_of(buffers.known[k])
    branch_bits += bits_of(zero_weight)
    gain -= branch_bits
    return gain if gain * span.known >= SLACK * summary.weight else 0.0, branch_bits


@kernel
def _score_columns(
    node: C45Node,
    summary: NodeSummary,
    rules: SplitRules,
    buffers: ScanBuffers,
    scores: np.ndarray,
    start: int,
    stop: int,
) -> None:
    node_bits = bits_of(summary.weight)
    for j in range(start, stop):
        feature, first, last = node.spans[j, FEATURE], node.spans[j, START], node.spans[j, STOP]
        zeros, nominal = len(node.labels) - (last - first), rules.declared[feature] > 0
        complete = key_of(node.words[last - 1]) != MISSING_RANK
        tabulated, known = summary.unweighted and complete and not nominal, summary.weight
        if not tabulated:
            for k in range(rules.classes):
                buffers.known[k] = summary.class_weights[k]
            while last > first and key_of(node.words[last - 1]) == MISSING_RANK:
                last -= 1
                row = position_of(node.words[last])
                buffers.known[node.labels[row]] -= node.weights[row]
                known -= node.weights[row]
        span, score = Span(feature, first, last, zeros, known, tabulated), scores[j]
        if nominal:
            gain, branch_bits = _nominal_split(node, summary, rules, buffers, span)
        else:
            gain, branch_bits, score[RANK_BELOW], score[RANK_ABOVE] = best_cut(
                node, summary, rules, buffers, span
            )
        # The rows whose value is missing count as one more branch.
        split_bits = node_bits - branch_bits - bits_of(summary.weight - known)
        score[GAIN] = gain / summary.weight if gain >= 0 else -1.0
        score[RATIO] = gain / split_bits if gain > 0 and split_bits >= SLACK else 0.0
