"""Softmax regression by Newton's method: the problem and the stopping rule of `lbfgs.py`."""

import numpy as np

from mlbench.algorithms.linear.logistic.exact import ExactLogistic, SoftmaxStart
from mlbench.algorithms.linear.logistic.stopping import StoppingRule
from mlbench.algorithms.linear.smooth.loss import Loss
from mlbench.algorithms.linear.smooth.moments import Moments
from mlbench.algorithms.linear.smooth.newton import Newton, suits_newton
from mlbench.algorithms.linear.smooth.precision import widened
from mlbench.algorithms.linear.smooth.quasi_newton import Iterate


class NewtonLogistic(ExactLogistic):
    def _keeps_dense(self, shape: tuple[int, int], nonzeros: int) -> bool:
        return super()._keeps_dense(shape, nonzeros) or suits_newton(shape, nonzeros)

    def _minimise(
        self,
        loss: Loss,
        moments: Moments,
        rule: StoppingRule,
        point: np.ndarray,
        start: SoftmaxStart | None,
    ) -> Iterate:
        if loss.rows.dtype != np.float64:
            loss.use(widened(loss.rows))
        if start is None and loss.binary:  # with more classes, this start makes steps overshoot
            counts = np.bincount(loss.labels, loss.shares, 2)
            point[:, -1] = np.diff(np.log(np.maximum(counts, 1e-12)))  # the best for zero weights
        here, self.n_iter_, self.converged_ = Newton(loss, moments).minimise(
            loss, point, rule.is_met, self.max_iter
        )
        return here
