"""The losses, and their derivatives as integers.

A row's gradient and hessian are scaled by powers of two and rounded, so that the sum of either over
all rows fits 31 bits. They share one int64, so a histogram's cell costs one addition, and its sums
are exact in any order.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.products import aligned_zeros
from mlbench.kernels.random import uniform_lanes
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.bitsets import whole_words
from mlbench.kernels.vectors.elementary import exp, log
from mlbench.kernels.vectors.simd import LANES

SQUARED, LOGISTIC, SOFTMAX = range(3)
_SUMMED_ROWS = 1024  # in float32, before they join a float64
_WIDEST_MARGIN = 30


class Targets(NamedTuple):
    """Float32, padded with rows of no weight. `values` are quantities or the classes' numbers."""

    loss: int
    values: np.ndarray
    weights: np.ndarray


def padded_targets(loss: int, values: np.ndarray, weights: np.ndarray) -> Targets:
    both = aligned_zeros((2, whole_words(len(values))), np.float32)
    both[0, : len(values)], both[1, : len(values)] = values, weights
    return Targets(loss, *both)


class Scores(NamedTuple):
    of_outputs: np.ndarray  # (outputs, rows)
    normalisers: np.ndarray  # for softmax: log Σ exp(score), as the round began


@kernel
def normalise(scores: Scores) -> None:
    outputs = scores.of_outputs
    for at in range(0, outputs.shape[1], LANES):
        highest, total = simd.load(outputs, (0, at)), simd.cast(0, outputs)
        for k in range(1, len(outputs)):
            highest = simd.maximum(highest, simd.load(outputs, (k, at)))
        for k in range(len(outputs)):
            total += exp(simd.load(outputs, (k, at)) - highest)
        simd.store(scores.normalisers, at, highest + log(total))


@helper
def _losses(targets: Targets, scores: Scores, at: int) -> Any:
    score, target = simd.load(scores.of_outputs, (0, at)), simd.load(targets.values, at)
    if targets.loss == SQUARED:
        return (score - target) * (score - target) * 0.5
    if targets.loss == LOGISTIC:
        error = simd.select(target == 0, score, 0 - score)
        return simd.maximum(error, 0) + log(1 + exp(0 - simd.absolute(error)))
    for k in range(1, len(scores.of_outputs)):
        score = simd.select(target == k, simd.load(scores.of_outputs, (k, at)), score)
    return simd.load(scores.normalisers, at) - score


@kernel
def total_loss(targets: Targets, scores: Scores) -> float:
    total = 0.0
    for first in range(0, len(targets.values), _SUMMED_ROWS):
        sums = simd.cast(0, np.float32)
        for at in range(first, min(first + _SUMMED_ROWS, len(targets.values)), LANES):
            sums = simd.fma(_losses(targets, scores, at), simd.load(targets.weights, at), sums)
        total += simd.total(sums)
    return total


@helper
def _derivatives(targets: Targets, scores: Scores, k: int, at: int) -> tuple[Any, Any]:
    score, target = simd.load(scores.of_outputs, (k, at)), simd.load(targets.values, at)
    if targets.loss == SQUARED:
        return score - target, simd.cast(1, score)
    if targets.loss == LOGISTIC:
        odds = exp(simd.minimum(simd.maximum(0 - score, -_WIDEST_MARGIN), _WIDEST_MARGIN))
        yes = 1 / (1 + odds)
        no = odds * yes
        return simd.select(target == 0, yes, 0 - no), yes * no
    chance = exp(simd.maximum(score - simd.load(scores.normalisers, at), -_WIDEST_MARGIN))
    classes = len(scores.of_outputs)
    # The classes' trees all move at once, so each takes a little less than a full step.
    damping = classes / (classes - 1)
    return simd.select(target == k, chance - 1, chance), chance * (1 - chance) * damping


@kernel
def differentiate(
    targets: Targets,
    scores: Scores,
    k: int,
    subsample: float,
    random: np.ndarray,
    floats: np.ndarray,
    bag: np.ndarray,
) -> tuple[float, float]:
    """Draw the rows for output k's next tree into the bits of `bag`, and write their gradients and
    hessians in alternate vectors. Return the sums of both, without signs."""
    slope = curvature = 0.0
    for first in range(0, len(targets.values), _SUMMED_ROWS):
        slopes = curvatures = simd.cast(0, np.float32)
        for at in range(first, min(first + _SUMMED_ROWS, len(targets.values)), LANES):
            weights = simd.load(targets.weights, at)
            if subsample < 1:
                weights = simd.select(uniform_lanes(random) < subsample, weights, 0)
            bag[np.uint64(at) // np.uint64(LANES)] = simd.bits(weights > 0)
            gradients, hessians = _derivatives(targets, scores, k, at)
            gradients, hessians = gradients * weights, hessians * weights
            simd.store(floats, 2 * at, gradients)
            simd.store(floats, 2 * at + LANES, hessians)
            slopes, curvatures = slopes + simd.absolute(gradients), curvatures + hessians
        slope, curvature = slope + simd.total(slopes), curvature + simd.total(curvatures)
    return slope, curvature


@helper
def scale_for(total: float) -> float:
    return 2.0 ** math.floor(30 - math.log2(max(total, 1e-20)))


@kernel
def quantise(floats: np.ndarray, scales: tuple[float, float], pairs: np.ndarray) -> int:
    """`pairs` may be the same memory as `floats`. Return their sum."""
    totals = simd.cast(0, pairs)
    for at in range(0, len(pairs), LANES):
        gradients = simd.nearest_whole(simd.load(floats, 2 * at) * scales[0])
        hessians = simd.nearest_whole(simd.load(floats, 2 * at + LANES) * scales[1])
        high = simd.cast(simd.cast(gradients, np.int32), pairs) << 32
        both = high + simd.cast(simd.cast(hessians, np.int32), pairs)
        simd.store(pairs, at, both)
        totals += both
    return simd.total(totals)


@helper
def unpacked(pair: int) -> tuple[int, int]:
    """The gradient and the hessian."""
    return pair >> 32, pair & 0xFFFFFFFF
