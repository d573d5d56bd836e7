"""The elastic net, with scikit-learn's objective and a free bias:

    weighted mean squared error / 2 + alpha·(l1_ratio·‖w‖₁ + (1 - l1_ratio)/2·‖w‖²).

Few columns are solved from their Gram matrix. Of many, only a working set is solved at a time: the
columns in use, and those that correlate most with the residual.

Massias, Gramfort and Salmon, "Celer: a fast solver for the Lasso with dual extrapolation", 2018.
"""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.utils._param_validation import Interval

from mlbench.algorithms.base import COUNT, NOT_NEGATIVE
from mlbench.algorithms.convergence import warn_if_unconverged
from mlbench.algorithms.linear.model import LinearRegressor
from mlbench.algorithms.linear.smooth.margins import SquaredLoss
from mlbench.algorithms.linear.smooth.precision import widened
from mlbench.algorithms.linear.squares.descent import Descent, Penalty, descend, duality_gap
from mlbench.algorithms.linear.squares.problem import (
    Squares,
    centred_columns,
    normal_equations,
    pose,
)
from mlbench.algorithms.validation import checked_weights
from mlbench.kernels.rows import Csr, as_matrix, as_rows, frozen, row_cost, squared_norms

_FEW_COLUMNS = 400
_FIRST_SET = 100
_INNER_SHARE = 0.1  # of the whole problem's gap, to which a working set is solved
_MOST_SETS = 100


class ElasticNet(LinearRegressor):
    """`tol` bounds the duality gap as a share of the target's variance. `max_iter` bounds the
    passes over one working set."""

    leak_free_tol = 1e-10
    _parameter_constraints: ClassVar = {
        "alpha": [NOT_NEGATIVE],
        "l1_ratio": [Interval(Real, 0, 1, closed="both")],
        "tol": [NOT_NEGATIVE],
        "max_iter": [COUNT],
    }

    def __init__(
        self, alpha: float = 1.0, l1_ratio: float = 0.5, tol: float = 1e-4, max_iter: int = 1000
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any, sample_weight: Any = None, start: Any = None) -> Self:
        rows, targets = self._training_set(X, y)
        problem = pose(rows, targets, checked_weights(sample_weight, targets))
        self._penalty = Penalty(
            *map(float, self.alpha * np.array([self.l1_ratio, 1 - self.l1_ratio]))
        )
        self.coef_, self.n_iter_ = self._first_coef(start), 0
        self.work_ = {"working_sets": 0, "passes": 0}
        limit = self.tol * _variance(problem)
        if rows.shape[1] <= _FEW_COLUMNS or self._penalty.l1 == 0:
            self._solve(problem, slice(None), limit)
        else:
            self._solve_in_sets(problem, limit)
        warn_if_unconverged(self)
        return self

    def _solve(self, problem: Squares, columns: Any, limit: float) -> None:
        """Improve the weights of these columns. All the others must be zero."""
        coef = self.coef_[columns].copy()
        descent, means = _as_descent(problem, columns, len(coef))
        found = descend(descent, self._penalty, coef, limit, self.max_iter)
        passes, self.converged_, self.objective_ = found
        self.coef_[columns], self.intercept_ = coef, problem.mean - (coef * means).sum()
        self.n_iter_ = max(self.n_iter_, passes, 1)
        self.work_["working_sets"] += 1
        self.work_["passes"] += passes

    def _solve_in_sets(self, problem: Squares, limit: float) -> None:
        rows, size = problem.rows, _FIRST_SET
        rows = rows if rows.dtype == np.float64 else widened(rows)
        loss = SquaredLoss(rows, problem.targets, problem.shares, 0)
        self.intercept_, self.converged_ = problem.mean, True
        self.objective_ = _variance(problem) / 2
        if self.coef_.any():
            self._solve(problem, np.flatnonzero(self.coef_), max(limit, self.objective_ * 1e-3))
        for _ in range(_MOST_SETS):
            half_error, gradient = loss(np.append(self.coef_, self.intercept_ - problem.mean)[None])
            correlations = -gradient[0, :-1]
            gap = duality_gap(self.coef_, correlations, 2 * half_error, self._penalty)
            merits = np.where(self.coef_ == 0, np.abs(correlations), np.inf)
            used, wanted = int((self.coef_ != 0).sum()), int((merits > self._penalty.l1).sum())
            if gap <= limit or (wanted == used and not self.converged_):
                self.converged_ = gap <= limit
                return
            if not self.converged_ and self.work_["passes"] >= 10 * self.max_iter:
                return
            size = min(len(merits), max(size, min(2 * used, wanted + used // 2)))
            columns = np.sort(np.argpartition(-merits, size - 1)[:size])
            is_last = wanted <= size and wanted < 1.1 * used + 10
            self._solve(problem, columns, max(limit / 2, 0 if is_last else _INNER_SHARE * gap))
        self.converged_ = False


def _variance(problem: Squares) -> float:
    return float(np.einsum("i,i,i->", problem.shares, problem.targets, problem.targets))


def _as_descent(problem: Squares, columns: Any, width: int) -> tuple[Descent, np.ndarray]:
    """The problem on these columns, and their means."""
    rows, count = problem.rows, len(problem.shares)
    if not isinstance(columns, slice):
        rows = as_rows(as_matrix(rows)[:, columns])
    values = count * row_cost(rows)
    if width**2 <= (values / 2 if width > _FEW_COLUMNS else max(2 * values, 1e4)):
        gram, with_target, variance, means = normal_equations(problem._replace(rows=rows))
        return Descent(frozen(gram), with_target, gram.diagonal().copy(), variance, None), means
    roots = np.sqrt(problem.shares)
    if isinstance(rows, Csr):
        weighted = sparse.csr_array(as_matrix(rows).T @ sparse.diags_array(roots))
        transposed = as_rows(weighted)
        means = left = weighted @ roots
    else:
        block, means = centred_columns(problem._replace(rows=rows), slice(None))
        transposed, left = frozen(block.T), np.zeros(width)
    norms, state = squared_norms(transposed), np.append(roots * problem.targets, 0)
    variances = np.where(norms - left**2 > 1e-13 * norms, norms - left**2, 0)
    return Descent(transposed, state, variances, _variance(problem), left), means
