"""When a softmax fit may stop: its gradient is small, and so is its relative duality gap.

A small gradient alone proves nothing: where the rows are nearly separable, the whole objective is
small too. Any class probabilities Q whose mean is the classes' frequencies give a lower bound,

    optimum ≥ mean entropy of Q - ‖mean of (Q - one-hot labels)ᵀ·x‖² / (2·alpha).

The model's own probabilities have that mean only if the free bias's gradient is zero. So each class
with too much gives the same fraction of it in every row to those with too little. That is linear,
so the bound follows from the gradient and the classes' sums, with no pass over the rows.
"""

import numpy as np
from scipy.special import xlogy

from mlbench.algorithms.linear.smooth.loss import Loss
from mlbench.algorithms.linear.smooth.moments import Moments
from mlbench.algorithms.linear.smooth.quasi_newton import Iterate, inner

LEAK_FREE_TOL = 1e-6
# The gap allowed, as a share of the objective, in multiples of the tolerance. With many rows the
# gap is tens of times the true excess. With few it is close to it.
_GAP_PER_TOL, _GAP_PER_TOL_FEW_ROWS = 300, 10
_NEARLY = 4  # times the gap allowed
_ROUNDING = 100 * float(np.finfo(np.float64).eps)


class StoppingRule:
    def __init__(self, loss: Loss, moments: Moments, tol: float) -> None:
        self._tol, self._alpha, self._binary = tol, loss.alpha, loss.binary
        self._class_sums, self._rounding = moments.class_sums, _ROUNDING * moments.magnitudes
        self._frequencies = np.bincount(loss.labels, loss.shares, len(moments.class_sums))
        count, width = loss.rows.shape
        few_rows = count < 4 * width
        self._may_leak = few_rows and tol <= LEAK_FREE_TOL
        self._gap_share = tol * (_GAP_PER_TOL_FEW_ROWS if few_rows else _GAP_PER_TOL)
        self.nearly_met = False  # at the latest point tested

    def is_met(self, here: Iterate) -> bool:
        limit, self.nearly_met = self._gradient_limit(here), False
        if not np.abs(here.gradient[:, -1]).max() < limit:
            return False
        if not self._beyond_rounding(here.gradient[:, :-1], here.value).max() < limit:
            return False
        # With no penalty, or one class that has any weight, there may be no optimum to be near.
        if self._alpha == 0 or np.count_nonzero(self._frequencies) == 1:
            return True
        gap, allowed = self.gap(here), self._gap_share * here.value
        self.nearly_met = gap <= _NEARLY * allowed
        return gap <= allowed

    def gap(self, here: Iterate) -> float:
        """The most that the objective can be above its optimum."""
        point, gradient, alpha = here.point, here.gradient, self._alpha
        if self._binary:
            point, gradient = np.vstack([-point, point]) / 2, np.vstack([-gradient, gradient])
            alpha *= 2
        coef, excess = point[:, :-1], gradient[:, -1]
        predicted = np.maximum(self._frequencies + excess, np.abs(excess) + 1e-300)
        given, lacking = np.maximum(excess, 0), np.maximum(-excess, 0)
        # What the transfer takes from the gradient: first from the givers, then from the takers.
        moved = (gradient[:, :-1] - alpha * coef + self._class_sums) * (given / predicted)[:, None]
        moved -= np.outer(lacking / max(lacking.sum(), 1e-300), moved.sum(axis=0))
        rest = self._beyond_rounding(gradient[:, :-1] - moved, here.value)
        entropy_lost = np.sum(given - xlogy(given, predicted))  # at most, by Jensen's inequality
        of_transfer = inner(moved, coef) + np.sum(excess * point[:, -1]) + entropy_lost
        return min(here.value, inner(rest, rest) / (2 * alpha) + float(of_transfer))

    def _gradient_limit(self, here: Iterate) -> float:
        # With few rows, only the penalty wears away what a start knew of rows now held out. Its
        # pull may be under any fixed tolerance, so the gradient is held against it.
        pull = self._alpha * np.abs(here.point[:, :-1]).max() if self._may_leak else 0
        return self._tol * min(1, 100 * pull) if pull else self._tol

    def _beyond_rounding(self, gradient: np.ndarray, value: float) -> np.ndarray:
        """Each entry's size, less what the last digits of its column's values account for."""
        return np.maximum(np.abs(gradient) - min(value, 1) * self._rounding, 0)
