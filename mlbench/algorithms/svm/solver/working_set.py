"""The SVM dual, and its solution by SMO with second-order pair choice.

With β = y·α the dual is: minimise ½βᵀKβ − yᵀβ, where Σβ = 0 and low ≤ β ≤ high. It is solved when
no gradient of a β that can fall is more than `tol` above that of a β that can rise.

Fan, Chen and Lin, "Working set selection using second order information", JMLR 6, 2005.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.kernels.jit import allocating_kernel, helper, kernel
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES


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


@helper
def _sides(dual: Dual, at: int, epsilon: float) -> tuple[Any, Any, Any]:
    """Each variable's limit, whether it is at a zero that it may leave, and its gradient less ε."""
    low, high = simd.load(dual.low, at), simd.load(dual.high, at)
    gradient = simd.load(dual.gradient, at)
    is_idle = (simd.load(dual.beta, at) == 0) & (high > low)
    return high - low, is_idle, simd.select(high > 0, gradient - epsilon, gradient + epsilon)


@kernel
def choose_sides(dual: Dual, epsilon: float) -> tuple[float, float]:
    """Regression's β may have either sign, at a cost of ε·|β|. Each is held to one side of zero,
    where that cost is linear. This turns those at zero to the side on which they could violate.

    Returns the least and the greatest gradient as `extremes` does, but over both sides.
    """
    least, greatest = simd.cast(np.inf, dual.beta), simd.cast(-np.inf, dual.beta)
    for at in range(0, len(dual.beta), LANES):
        _, is_idle, plain = _sides(dual, at, epsilon)
        beta, gradient = simd.load(dual.beta, at), simd.load(dual.gradient, at)
        rising = simd.select(beta < simd.load(dual.high, at), gradient, np.inf)
        falling = simd.select(beta > simd.load(dual.low, at), gradient, -np.inf)
        least = simd.minimum(least, simd.select(is_idle, plain + epsilon, rising))
        greatest = simd.maximum(greatest, simd.select(is_idle, plain - epsilon, falling))
    middle = (simd.smallest(least) + simd.largest(greatest)) / 2
    for at in range(0, len(dual.beta), LANES):
        limit, is_idle, plain = _sides(dual, at, epsilon)
        low, high = simd.load(dual.low, at), simd.load(dual.high, at)
        up, down = is_idle & (plain < middle) & (high == 0), is_idle & (plain > middle) & (low == 0)
        gradient = simd.select(down, plain - epsilon, simd.load(dual.gradient, at))
        simd.store(dual.gradient, at, simd.select(up, plain + epsilon, gradient))
        simd.store(dual.low, at, simd.select(down, 0 - limit, simd.select(up, 0, low)))
        simd.store(dual.high, at, simd.select(up, limit, simd.select(down, 0, high)))
    return simd.smallest(least), simd.largest(greatest)


@allocating_kernel
def part_of(dual: Dual, members: np.ndarray) -> Dual:
    """The problem in which only the members may move."""
    copies = np.zeros((4, (len(members) + LANES - 1) // LANES * LANES))
    part = Dual(copies[0], copies[1], copies[2], copies[3])
    for place, i in enumerate(members):
        part.beta[place], part.gradient[place] = dual.beta[i], dual.gradient[i]
        part.low[place], part.high[place] = dual.low[i], dual.high[i]
    return part


@allocating_kernel
def merge(dual: Dual, members: np.ndarray, part: Dual) -> tuple[np.ndarray, np.ndarray]:
    """Take over a part's β. Returns the variables that changed, and by how much, so that the
    caller can bring `dual.gradient` up to date."""
    changed, changes, count = np.empty(len(members), np.int64), np.empty(len(members)), 0
    for place, i in enumerate(members):
        if part.beta[place] != dual.beta[i]:
            changed[count], changes[count] = i, part.beta[place] - dual.beta[i]
            dual.beta[i] = part.beta[place]
            count += 1
    return changed[:count], changes[:count]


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
