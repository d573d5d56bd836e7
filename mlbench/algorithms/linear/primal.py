"""One machine's objective, ½‖weights‖² + Σ cost·loss(margin), and exact line searches on it.

Margins are linear in the weights, so a search between known points never reads the rows.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from mlbench.kernels.jit import helper, kernel

_MOST_HALVINGS = 60
_CLEAR_MARGIN = 1 + 1e-12  # at exactly 1, rounding can leave a loss that outweighs the penalty


class PrimalPoint(NamedTuple):
    weights: np.ndarray  # w, then b
    margins: np.ndarray


class Primal(NamedTuple):
    costs: np.ndarray
    hinge: bool  # or else the logistic loss
    precision: float  # of a line search, as a share of the objective

    def value(self, point: PrimalPoint) -> float:
        return _value(self, point)

    def lower_bound(self, point: PrimalPoint, alphas: np.ndarray) -> float:
        """The dual objective of `alphas`, whose weights are those of `point`."""
        return _dual_value(self, point, alphas)

    def best_along(self, point: PrimalPoint, direction: PrimalPoint) -> PrimalPoint:
        length = _best_length(self, point, direction)
        return PrimalPoint(*(here + length * step for here, step in zip(point, direction)))

    def best_multiple(self, point: PrimalPoint) -> PrimalPoint:
        return self.best_along(PrimalPoint(*map(np.zeros_like, point)), point)

    def best_blend(
        self,
        bias: PrimalPoint,
        others: Iterable[np.ndarray],
        point_of: Callable[[np.ndarray], PrimalPoint],
    ) -> PrimalPoint:
        """A point no worse than any of the `others`, or than any multiple of `bias`."""
        best = self.best_multiple(bias)
        for point in map(point_of, others):
            towards = PrimalPoint(point.weights - best.weights, point.margins - best.margins)
            blend = self.best_along(self.best_multiple(self.best_along(best, towards)), bias)
            # A long step magnifies the rounding of the margins, so they are measured again.
            best = min(best, point, point_of(blend.weights), key=self.value)
        return best


@helper
def _half_square(weights: np.ndarray) -> float:
    total = 0.0
    for weight in weights:
        total += weight * weight
    return total / 2


@kernel
def _value(primal: Primal, point: PrimalPoint) -> float:
    total = 0.0
    for cost, margin in zip(primal.costs, point.margins):
        if primal.hinge:
            total += cost * max(0.0, 1 - margin)
        else:
            total += cost * (np.log1p(np.exp(-abs(margin))) - min(margin, 0.0))
    return total + _half_square(point.weights)


@kernel
def _dual_value(primal: Primal, point: PrimalPoint, alphas: np.ndarray) -> float:
    """-½‖weights‖² is taken as ½‖weights‖² - Σ α·margin. Then what rounding has put between the
    weights and `alphas` counts only by its square."""
    total = 0.0
    for cost, margin, alpha in zip(primal.costs, point.margins, alphas):
        total -= alpha * margin
        if primal.hinge:
            total += alpha
        elif 0 < alpha < cost:
            total -= alpha * np.log(alpha / cost) + (cost - alpha) * np.log1p(-alpha / cost)
    return total + _half_square(point.weights)


@helper
def _loss_slope(primal: Primal, point: PrimalPoint, direction: PrimalPoint, length: float) -> float:
    total = 0.0
    for cost, start, step in zip(primal.costs, point.margins, direction.margins):
        margin = start + length * step
        if primal.hinge:
            total -= cost * step * (margin < _CLEAR_MARGIN)
        else:
            total -= cost * step / (1 + np.exp(margin))
    return total


@kernel
def _best_length(primal: Primal, point: PrimalPoint, direction: PrimalPoint) -> float:
    """Bisects the slope, and returns the near end: it is never worse than a length of zero."""
    bend, lean = 2 * _half_square(direction.weights), 0.0
    for weight, step in zip(point.weights, direction.weights):
        lean += weight * step
    slope = lean + _loss_slope(primal, point, direction, 0.0)
    if slope == 0 or bend == 0:
        return 0.0
    # The penalty alone would level the slope at `far`. The loss only does so sooner.
    near, far, first_penalty = 0.0, -slope / bend, _half_square(point.weights)
    for _ in range(_MOST_HALVINGS):
        # `far` may be too far by many powers of ten.
        length = (near + far) / 2 if near else far / 16
        if near and far / near > 4:
            length = near * np.sqrt(far / near)
        there = lean + length * bend + _loss_slope(primal, point, direction, length)
        if there * slope > 0:
            near, slope = length, there
        else:
            far = length
        # The penalty is no more than the objective, and the product bounds what is left to gain.
        penalty = first_penalty + near * (lean + near * bend / 2)
        if abs(slope * (far - near)) <= primal.precision * penalty:
            break
    return near
