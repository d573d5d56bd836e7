"""Ridge by factorisation. Cholesky's is quick, but squares the condition number, so a small pivot
makes it give up. An SVD of the rows themselves is then slower, and right."""

from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from mlbench.algorithms.linear.squares.problem import (
    NormalEquations,
    Squares,
    centred_columns,
    normal_equations,
)
from mlbench.algorithms.sharing import shared
from mlbench.kernels.parallel import serial_blas

_LEAST_PIVOTS = {np.float32: 1e-3, np.float64: 1e-9}
_NEVER_THREADED = 64  # unknowns


class Solution(NamedTuple):
    coef: np.ndarray
    intercept: float
    objective: float


def firm_factor(matrix: np.ndarray, ridge: float, least_pivot: float) -> np.ndarray | None:
    """The Cholesky factor of a symmetric matrix, from its upper triangle, which it overwrites. None
    if some pivot, squared, is under that share of its diagonal."""
    diagonal = matrix.diagonal() + ridge
    np.fill_diagonal(matrix, diagonal)
    with serial_blas() if len(matrix) >= _NEVER_THREADED else nullcontext():
        factor, failed = linalg.lapack.dpotrf(matrix.T, lower=1, clean=0, overwrite_a=1)
    is_firm = not failed and (factor.diagonal() ** 2 > least_pivot * diagonal).all()
    return factor if is_firm else None


def solve_with(factor: np.ndarray, vector: np.ndarray) -> np.ndarray:
    halfway = linalg.blas.dtrsv(factor, vector, lower=1)
    return linalg.blas.dtrsv(factor, halfway, lower=1, trans=1)


def solve_primal(problem: Squares, alpha: float, dtype: Any = np.float64) -> Solution | None:
    equations = shared("equations", dtype, lambda: normal_equations(problem, dtype))
    return solve_equations(problem, equations._replace(gram=equations.gram.copy()), alpha, dtype)


def solve_equations(
    problem: Squares, equations: NormalEquations, alpha: float, dtype: Any = np.float64
) -> Solution | None:
    """`dtype` is that in which they were summed, which limits how small a pivot can be trusted."""
    gram, with_target, variance, means = equations
    if (factor := firm_factor(gram, alpha, _LEAST_PIVOTS[dtype])) is None:
        return None
    coef = solve_with(factor, with_target)
    objective = max(0.0, variance - (coef * with_target).sum()) / 2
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
