"""Ridge regression: the weighted mean squared error / 2 + alpha/2·‖w‖², with a free bias.

It is solved from the Gram matrix of the columns or, if they outnumber the rows, of the rows. Sparse
rows with many columns get conjugate gradients, and so do wide dense ones if those are quicker.
"""

import itertools
from typing import Any, ClassVar, Self

import numpy as np

from mlbench.algorithms.base import COUNT, NOT_NEGATIVE
from mlbench.algorithms.convergence import warn_if_unconverged
from mlbench.algorithms.linear.model import LinearRegressor
from mlbench.algorithms.linear.smooth.margins import SquaredLoss
from mlbench.algorithms.linear.smooth.moments import column_moments
from mlbench.algorithms.linear.smooth.newton import conjugate_gradients
from mlbench.algorithms.linear.smooth.precision import far_origin, shifted, widened
from mlbench.algorithms.linear.smooth.quasi_newton import inner
from mlbench.algorithms.linear.squares.direct import Solution, solve_by_svd, solve_primal
from mlbench.algorithms.linear.squares.dual import solve_dual
from mlbench.algorithms.linear.squares.dual_gradients import iterate_dual
from mlbench.algorithms.linear.squares.problem import Squares, pose
from mlbench.algorithms.validation import checked_weights
from mlbench.kernels.rows import Csr, as_matrix, as_rows

_PRODUCTS_WORTH_SAVING = 3000  # multiply-adds for each non-zero, spent on Cholesky instead
_FEW_COLUMNS, _FEW_CELLS = 500, 10**7
# Where the gap is no guide, as with no penalty, the preconditioner's estimate must be this far
# within the tolerance.
_ESTIMATE_MARGIN = 1e6
_ROUNDING = 1e-20  # of the objective at zero weights


class Ridge(LinearRegressor):
    """`tol` and `max_iter` are for conjugate gradients. `tol` bounds the duality gap as a share of
    the objective."""

    leak_free_tol = 1e-12
    _parameter_constraints: ClassVar = {
        "alpha": [NOT_NEGATIVE],
        "tol": [NOT_NEGATIVE],
        "max_iter": [COUNT],
    }

    def __init__(self, alpha: float = 1e-4, tol: float = 1e-6, max_iter: int = 5000) -> None:
        self.alpha = alpha
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any, sample_weight: Any = None, start: Any = None) -> Self:
        rows, targets = self._training_set(X, y)
        problem = pose(rows, targets, checked_weights(sample_weight, targets))
        self.n_iter_, self.converged_, first = 1, True, self._first_coef(start)
        solution = (
            self._iterate_dual(problem) or self._factorise(problem) or self._iterate(problem, first)
        )
        self.coef_, self.intercept_, self.objective_ = solution
        self.work_ = {"iterations": self.n_iter_}
        warn_if_unconverged(self)
        return self

    def _iterate_dual(self, problem: Squares) -> Solution | None:
        count, width = problem.rows.shape
        if isinstance(problem.rows, Csr) or count >= width:
            return None
        found = iterate_dual(problem, float(self.alpha), self.tol, self.max_iter)
        solution, self.n_iter_ = found or (None, self.n_iter_)
        return solution

    def _factorise(self, problem: Squares) -> Solution | None:
        rows, (count, width), alpha = problem.rows, problem.rows.shape, float(self.alpha)
        if not isinstance(rows, Csr):
            solve = solve_dual if count < width else solve_primal
            return solve(problem, alpha) or solve_by_svd(problem, alpha)
        if width > _FEW_COLUMNS and width**3 > _PRODUCTS_WORTH_SAVING * len(rows.data):
            return None
        if (solution := solve_primal(problem, alpha)) or count * width > _FEW_CELLS:
            return solution
        return solve_by_svd(problem._replace(rows=as_rows(as_matrix(rows), dense=True)), alpha)

    def _iterate(self, problem: Squares, coef: np.ndarray) -> Solution:
        rows = problem.rows if problem.rows.dtype == np.float64 else widened(problem.rows)
        moments = column_moments(rows, problem.shares)
        origin = far_origin(rows, int(problem.shares.argmax()), moments, self.alpha)
        rows, means = shifted(rows, origin) if origin.any() else rows, moments.mean - origin
        loss = SquaredLoss(rows, problem.targets, problem.shares, self.alpha)
        point = np.append(coef, -(coef * means).sum())[None]
        first_value, gradient = loss(point)
        floor = _ROUNDING * (problem.shares * problem.targets**2).sum()
        solutions = conjugate_gradients(loss, -gradient)
        for iterations, found in enumerate(itertools.islice(solutions, self.max_iter + 1)):
            (step, left, size), self.n_iter_ = found, iterations
            value = first_value + inner(step, gradient - left) / 2
            centred = left[:, :-1] - means * left[0, -1]
            gap = (inner(centred, centred) / self.alpha if self.alpha else np.inf) + left[
                0, -1
            ] ** 2
            self.converged_ = min(gap, _ESTIMATE_MARGIN * size) / 2 <= self.tol * value + floor
            if self.converged_:
                break
        coef, bias = (point + step)[0, :-1], (point + step)[0, -1]
        return Solution(coef, problem.mean + bias - (coef * origin).sum(), loss(point + step)[0])
