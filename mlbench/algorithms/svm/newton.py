"""Linear SVMs with the squared hinge, one class against the rest, by Newton's method.

Each minimises ½(‖w‖² + b²) + C·Σ weight·max(0, 1 - sign·(w·x + b))², as `LinearSVC` does by
default. The penalty makes ½‖gradient‖² a bound on the distance from the optimum.
"""

from typing import Any, ClassVar, Self

import numpy as np

from mlbench.algorithms.base import COUNT, NOT_NEGATIVE, POSITIVE
from mlbench.algorithms.convergence import warn_if_unconverged
from mlbench.algorithms.linear.model import LinearClassifier
from mlbench.algorithms.linear.smooth.margins import SquaredHingeLoss
from mlbench.algorithms.linear.smooth.moments import column_moments
from mlbench.algorithms.linear.smooth.newton import Newton, suits_newton
from mlbench.algorithms.linear.smooth.precision import widened
from mlbench.algorithms.linear.smooth.quasi_newton import Iterate, inner
from mlbench.algorithms.validation import checked_weights
from mlbench.kernels.parallel import over_range
from mlbench.kernels.rows import frozen, row_cost


class NewtonSvm(LinearClassifier):
    """`tol` bounds each class's duality gap as a share of its objective. `coef_` has a row for each
    class; for two classes it has one, positive for the second."""

    _parameter_constraints: ClassVar = {"C": [POSITIVE], "tol": [NOT_NEGATIVE], "max_iter": [COUNT]}

    def __init__(self, C: float = 1.0, tol: float = 1e-4, max_iter: int = 1000) -> None:
        self.C = C
        self.tol = tol
        self.max_iter = max_iter

    def _keeps_dense(self, shape: tuple[int, int], nonzeros: int) -> bool:
        return super()._keeps_dense(shape, nonzeros) or suits_newton(shape, nonzeros)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows, labels = self._training_set(X, y)
        rows = rows if rows.dtype == np.float64 else widened(rows)
        weights = checked_weights(sample_weight, labels)
        alpha = 1 / (self.C * weights.sum())
        first = SquaredHingeLoss(rows, labels, weights, alpha)
        newton = Newton(first, column_moments(rows, weights))

        def is_met(here: Iterate) -> bool:
            return inner(here.gradient, here.gradient) <= 2 * alpha * self.tol * here.value

        def solve(positive: int, _: int) -> tuple[Iterate, int, bool, int]:
            loss = first
            if len(self.classes_) != 2:
                loss = SquaredHingeLoss(rows, frozen(labels == positive, np.int32), weights, alpha)
            start = np.zeros((1, rows.shape[1] + 1))
            return *newton.minimise(
                loss, start, is_met, self.max_iter, self.tol / 1000
            ), loss.passes

        machines = 1 if len(self.classes_) == 2 else len(self.classes_)
        cost = 100 * len(labels) * row_cost(rows)
        found = [solve(0, 1)] if machines == 1 else over_range(solve, machines, cost=cost, block=1)
        ends, iterations, converged, passes = zip(*found)
        points = np.concatenate([end.point for end in ends])
        self.coef_, self.intercept_ = points[:, :-1].copy(), points[:, -1].copy()
        self.objective_ = sum(end.value for end in ends) / alpha
        self.n_iter_, self.converged_ = max(iterations), all(converged)
        self.work_ = {"iterations": sum(iterations), "passes": sum(passes)}
        warn_if_unconverged(self)
        return self
