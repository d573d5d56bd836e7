"""Ridge by factorisation. Cholesky's is quick, but squares the condition number, so a small pivot
makes it give up. An SVD of the rows themselves is then slower, and right."""

from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from mlbench.algorithms.linear.squares.problem import Squares, centred_columns, normal_equations
from mlbench.kernels.parallel import over_range, serial_blas

_LEAST_PIVOTS = {np.float32: 1e-3, np.float64: 1e-9}  # squared, as shares of the diagonal
_NEVER_THREADED = 64  # unknowns
_COLUMNS_AT_ONCE, _DUAL_PARTS = 256, 4


class Solution(NamedTuple):
    coef: np.ndarray
    intercept: float
    objective: float


def _cholesky_solve(matrix: np.ndarray, ridge: float, vector: np.ndarray, dtype: Any) -> Any:
    """It overwrites the symmetric `matrix`. None if rounding could matter."""
    diagonal = matrix.diagonal() + ridge
    np.fill_diagonal(matrix, diagonal)
    with serial_blas() if len(matrix) >= _NEVER_THREADED else nullcontext():
        factor, solution, failed = linalg.lapack.dposv(matrix.T, vector, lower=1, overwrite_a=1)
    is_firm = not failed and (factor.diagonal() ** 2 > _LEAST_PIVOTS[dtype] * diagonal).all()
    return solution if is_firm and np.isfinite(solution).all() else None


def solve_primal(problem: Squares, alpha: float, dtype: Any = np.float64) -> Solution | None:
    gram, with_target, variance, means = normal_equations(problem, dtype)
    if (coef := _cholesky_solve(gram, alpha, with_target, dtype)) is None:
        return None
    objective = max(0.0, variance - (coef * with_target).sum()) / 2
    return Solution(coef, problem.mean - (coef * means).sum(), objective)


def solve_dual(problem: Squares, alpha: float) -> Solution | None:
    """For dense rows with more columns than rows. The weights are a mixture of the rows."""
    (count, width), roots = problem.rows.shape, np.sqrt(problem.shares)
    means, coef = np.empty((2, width))

    def add_products(start: int, stop: int) -> np.ndarray:
        products = np.zeros((count, count))
        for first in range(start, stop, max(count, _COLUMNS_AT_ONCE)):
            own = slice(first, min(stop, first + max(count, _COLUMNS_AT_ONCE)))
            block, means[own] = centred_columns(problem, own)
            products += block @ block.T
        return products

    def mix_rows(start: int, stop: int) -> None:
        rows: Any = problem.rows
        coef[start:stop] = np.einsum("i,ij->j", amounts, rows[:, start:stop])

    with serial_blas():
        first, *others = over_range(
            add_products, width, cost=count**2, block=-(-width // _DUAL_PARTS)
        )
    for other in others:
        first += other
    # Centring leaves one direction flat. The targets have no part in it, so it may be stiffened.
    first += np.outer(roots * (first.trace() / count), roots)
    if (duals := _cholesky_solve(first, alpha, roots * problem.targets, np.float64)) is None:
        return None
    amounts = roots * duals
    over_range(mix_rows, width, cost=8 * count)
    coef -= means * amounts.sum()
    objective = alpha * (amounts * problem.targets).sum() / 2
    return Solution(coef, problem.mean - (coef * means).sum(), objective)


def solve_by_svd(problem: Squares, alpha: float) -> Solution:
    """For any dense rows. With no penalty, it picks one of the weights that fit best."""
    block, means = centred_columns(problem, slice(None))
    targets, (count, width) = np.sqrt(problem.shares) * problem.targets, block.shape
    with serial_blas():
        if count < width:
            left, sizes, right = linalg.svd(block, full_matrices=False)
            is_real = sizes > sizes[0] * 1e-15 * np.sqrt(count)
            gains = np.divide(sizes, sizes**2 + alpha, out=np.zeros(count), where=is_real)
            coef = (targets @ left * gains) @ right
        else:  # each column on one scale, with the penalty as rows of its own
            units = np.maximum(np.abs(block).max(axis=0), np.sqrt(alpha / count))
            units[units == 0] = 1
            stacked = np.vstack([block, np.sqrt(alpha) * np.eye(width)]) / units
            coef = linalg.lstsq(stacked, np.pad(targets, (0, width)), cond=1e-13)[0] / units
        objective = (np.square(targets - block @ coef).sum() + alpha * np.square(coef).sum()) / 2
    return Solution(coef, problem.mean - (coef * means).sum(), objective)
