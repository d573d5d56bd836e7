"""Newton's method with a line search, for any `Loss` on float64 rows.

On narrow data each step solves with the Hessian's Cholesky factor. On wide data, conjugate
gradients find a rough step from products with the Hessian.

Keerthi and DeCoste, "A modified finite Newton method for fast solution of large scale linear SVMs",
JMLR 6, 2005. Galli and Lin, "A study on truncated Newton methods for linear classification", 2021.
"""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from mlbench.algorithms.linear.smooth.curvature import Preconditioner
from mlbench.algorithms.linear.smooth.hessian import Hessian, is_worth_forming
from mlbench.algorithms.linear.smooth.loss import Loss
from mlbench.algorithms.linear.smooth.moments import Moments
from mlbench.algorithms.linear.smooth.quasi_newton import Iterate, inner, line_search
from mlbench.algorithms.linear.smooth.rough import RoughLoss
from mlbench.algorithms.linear.smooth.table import as_table, column_scales, suits_table

_PATIENCE = 5  # iterations that lower neither the value nor the gradient: rounding has won
_RESIDUAL_SHARE = 0.1  # of the gradient, at which conjugate gradients stop
_MOST_PRODUCTS = 250
_MOST_TABLE_COLUMNS = 100


def suits_newton(shape: tuple[int, int], nonzeros: int) -> bool:
    """Whether a table of these rows also gives the Hessian sooner than their non-zeros would."""
    return shape[1] <= _MOST_TABLE_COLUMNS and suits_table(shape, nonzeros)


class Newton:
    """Holds what several losses on the same rows can share."""

    def __init__(self, loss: Loss, moments: Moments) -> None:
        self._table = None
        if is_worth_forming(loss):
            self._table = as_table(loss.rows, loss.shares, moments, loss.vectors)
        self._scales = self._table.scales if self._table else column_scales(loss.rows, moments)

    def minimise(
        self,
        loss: Loss,
        point: np.ndarray,
        is_met: Callable[[Iterate], bool],
        max_iter: int,
        negligible: float = 0,
    ) -> tuple[Iterate, int, bool]:
        """The last point, the iterations, and whether it converged.

        It has if it `is_met`, or if rounding stops it where a full step promises less than a
        `negligible` share of the objective. Beside a huge column, the gradient is never small.
        """
        done = 0
        if self._table:
            rough = RoughLoss(loss, self._table)
            here, done, _ = self._descend(rough, point, is_met, max_iter, negligible)
            point, loss.passes = here.point, loss.passes + rough.passes
        here, iterations, converged = self._descend(
            loss, point, is_met, max_iter - done, negligible
        )
        return here, done + iterations, converged

    def _descend(
        self,
        loss: Loss,
        point: np.ndarray,
        is_met: Callable[[Iterate], bool],
        max_iter: int,
        negligible: float,
    ) -> tuple[Iterate, int, bool]:
        here, iterations = Iterate(point, *loss(point)), 0
        hessian = Hessian(self._scales, loss) if is_worth_forming(loss) else None
        lowest_value, lowest_slope, promised, idle = np.inf, np.inf, np.inf, 0
        while not (met := is_met(here)) and iterations < max_iter and idle < _PATIENCE:
            if loss.is_exhausted():
                break
            direction = hessian.solve(here) if hessian else _rough_step(loss, here.gradient)
            promised = -inner(here.gradient, direction) / 2 if hessian else np.inf
            there = line_search(loss, here, direction, loss.rounding * (1 + here.value))
            if there is None:
                break
            here, iterations, slope = there, iterations + 1, np.abs(there.gradient).max()
            idle = 0 if here.value < lowest_value or slope < lowest_slope else idle + 1
            lowest_value, lowest_slope = min(lowest_value, here.value), min(lowest_slope, slope)
        is_settled = iterations < max_iter and abs(promised) < negligible * here.value
        return here, iterations, met or is_settled


def conjugate_gradients(
    loss: Loss, residual: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """Ever better solutions of Hessian · step = residual, from zero on. With each comes what is
    left of the residual, and the square of that in the preconditioner's measure."""
    precondition = Preconditioner(loss)
    step, direction = np.zeros_like(residual), precondition(residual)
    size = inner(residual, direction)
    while True:
        yield step, residual, size
        product = loss.hessian_times(direction)
        if not (curvature := inner(direction, product)) > 0:
            return
        step = step + size / curvature * direction
        residual = residual - size / curvature * product
        image, previous = precondition(residual), size
        size = inner(residual, image)
        direction = image + size / previous * direction


def _rough_step(loss: Loss, gradient: np.ndarray) -> np.ndarray:
    solutions = conjugate_gradients(loss, -gradient)
    step, _, first_size = next(solutions)
    for step, _, size in itertools.islice(solutions, _MOST_PRODUCTS):
        if size <= _RESIDUAL_SHARE**2 * first_size:
            return step
    return step if step.any() else Preconditioner(loss)(-gradient)
