"""Choosing a working set of the SVM dual, and solving it by SMO with second-order pair choice.

With β = y·α the dual is: minimise ½βᵀKβ − yᵀβ, where Σβ = 0 and low ≤ β ≤ high. It is solved when
no gradient of a β that can fall is more than `tol` above that of a β that can rise.

Fan, Chen and Lin, "Working set selection using second order information", JMLR 6, 2005.
"""

from typing import NamedTuple

import numpy as np

from mlbench.kernels.jit import allocating_kernel, helper, kernel
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

LARGEST_SET = 1536
_FEWEST_NEW, _MOST_NEW = 64, 512


class Dual(NamedTuple):
    """Arrays are padded to whole vectors, with variables that are fixed at zero."""

    beta: np.ndarray
    low: np.ndarray
    high: np.ndarray
    gradient: np.ndarray


@kernel
def extremes(dual: Dual) -> tuple[int, float, float]:
    """Of the variables that can rise, the one with the least gradient, and that gradient; and the
    greatest gradient of those that can fall."""
    least, greatest = simd.cast(np.inf, dual.beta), simd.cast(-np.inf, dual.beta)
    for at in range(0, len(dual.beta), LANES):
        beta, gradient = simd.load(dual.beta, at), simd.load(dual.gradient, at)
        least = simd.minimum(least, simd.select(beta < simd.load(dual.high, at), gradient, np.inf))
        falling = simd.select(beta > simd.load(dual.low, at), gradient, -np.inf)
        greatest = simd.maximum(greatest, falling)
    lowest = simd.smallest(least)
    for at in range(0, len(dual.beta), LANES):
        equal = simd.bits(simd.load(dual.gradient, at) == lowest)
        if equal:
            equal &= simd.bits(simd.load(dual.beta, at) < simd.load(dual.high, at))
        if equal:
            return at + simd.lowest_bit(equal), lowest, simd.largest(greatest)
    return -1, lowest, simd.largest(greatest)


@allocating_kernel
def next_working_set(dual: Dual, previous: np.ndarray) -> np.ndarray:
    """The last set's free variables, youngest last, then the worst violators from each side.

    Few join while there are few support vectors: early guesses are poor, and each costs a row.
    """
    support = 0
    for at in range(0, len(dual.beta), LANES):
        support += simd.count_bits(simd.bits(simd.load(dual.beta, at) != 0))
    joining = min(max(support // 2, _FEWEST_NEW), _MOST_NEW)
    members, taken = np.empty(LARGEST_SET, np.int64), np.zeros(len(dual.beta), np.bool_)
    count = 0
    for i in previous[max(0, len(previous) + joining - LARGEST_SET) :]:
        if dual.low[i] < dual.beta[i] < dual.high[i]:
            members[count], taken[i] = i, True
            count += 1
    _, least, greatest = extremes(dual)
    scores = np.empty(joining // 2)
    count += _worst(dual, 1.0, greatest, taken, scores, members[count:])
    count += _worst(dual, -1.0, -least, taken, scores, members[count:])
    return members[:count]


@kernel
def _worst(
    dual: Dual, side: float, bar: float, taken: np.ndarray, scores: np.ndarray, heap: np.ndarray
) -> int:
    """Take the variables that can move to this side with the least side·gradient below `bar`."""
    size, room = len(scores), dual.high if side > 0 else dual.low
    for place in range(size):
        scores[place], heap[place] = bar, -1
    for at in range(0, len(taken), LANES):
        can_move = simd.load(dual.beta, at) != simd.load(room, at)
        waiting = simd.bits(can_move & (simd.load(dual.gradient, at) * side < scores[0]))
        while waiting:
            i = at + simd.lowest_bit(waiting)
            if side * dual.gradient[i] < scores[0] and not taken[i]:
                _replace_top(scores, heap, side * dual.gradient[i], i)
            waiting &= waiting - 1
    count = 0
    for i in heap[:size]:
        if i >= 0:
            heap[count], taken[i] = i, True
            count += 1
    return count


@helper
def _replace_top(scores: np.ndarray, heap: np.ndarray, score: float, item: int) -> None:
    place, child = 0, 1
    while child < len(scores):
        child += scores[np.uint64(min(child + 1, len(scores) - 1))] > scores[np.uint64(child)]
        if scores[child] <= score:
            break
        scores[place], heap[place] = scores[child], heap[child]
        place, child = child, 2 * child + 1
    scores[place], heap[place] = score, item


@allocating_kernel
def solve_working_set(
    dual: Dual, members: np.ndarray, matrix: np.ndarray, tol: float
) -> tuple[np.ndarray, np.ndarray, int]:
    """Improve the members' β, given their kernel matrix. Leaves `dual.gradient` to the caller.

    Returns the variables that changed, by how much, and the steps taken.
    """
    copies = np.zeros((4, matrix.shape[1]))
    part = Dual(copies[0], copies[1], copies[2], copies[3])
    for place, i in enumerate(members):
        part.beta[place], part.gradient[place] = dual.beta[i], dual.gradient[i]
        part.low[place], part.high[place] = dual.low[i], dual.high[i]
    steps = minimise(part, matrix, tol, 100 * len(members), np.empty_like(matrix[0]))
    changed, changes, count = np.empty(len(members), np.int64), np.empty(len(members)), 0
    for place, i in enumerate(members):
        if part.beta[place] != dual.beta[i]:
            changed[count], changes[count] = i, part.beta[place] - dual.beta[i]
            dual.beta[i] = part.beta[place]
            count += 1
    return changed[:count], changes[:count], steps


@kernel
def minimise(dual: Dual, matrix: np.ndarray, tol: float, most_steps: int, gains: np.ndarray) -> int:
    """SMO steps, given the kernel matrix of all the variables. Returns how many."""
    beta, gradient = dual.beta, dual.gradient
    for steps in range(most_steps):
        i, least, greatest = extremes(dual)
        if not greatest - least >= tol:
            return steps
        j = _best_partner(dual, matrix[i], least, gains)
        rise, fall = dual.high[i] - beta[i], beta[j] - dual.low[j]
        step = min((gradient[j] - least) / max(2.0 - 2.0 * matrix[i, j], 1e-12), rise, fall)
        beta[i] = dual.high[i] if step == rise else beta[i] + step
        beta[j] = dual.low[j] if step == fall else beta[j] - step
        for at in range(0, len(beta), LANES):
            first, second = simd.load(matrix, (i, at)), simd.load(matrix, (j, at))
            change = simd.cast(first, beta) - simd.cast(second, beta)
            simd.store(gradient, at, simd.fma(change, step, simd.load(gradient, at)))
    return most_steps


@helper
def _best_partner(dual: Dual, row: np.ndarray, least: float, gains: np.ndarray) -> int:
    """The variable whose fall would gain most. The kernel's type is enough to rank them."""
    best = simd.cast(0, row)
    for at in range(0, len(gains), LANES):
        excess = simd.load(dual.gradient, at) - least
        excess = simd.select(simd.load(dual.beta, at) > simd.load(dual.low, at), excess, 0)
        short = simd.maximum(simd.cast(excess, row), 0)
        gain = short * short / simd.maximum(1 - simd.load(row, at), 1e-12)
        simd.store(gains, at, gain)
        best = simd.maximum(best, gain)
    most = simd.largest(best)
    for at in range(0, len(gains), LANES):
        equal = simd.bits(simd.load(gains, at) == most)
        if equal:
            return at + simd.lowest_bit(equal)
    return 0
