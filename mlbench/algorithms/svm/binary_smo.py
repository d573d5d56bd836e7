"""One binary RBF SVM, solved a working set at a time, so that kernel rows come in blocks.

Platt, "Sequential minimal optimization", 1998; Joachims, "Making large-scale SVM learning
practical", 1999.
"""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.svm.kernel_matrix import KernelMatrix, add_scaled
from mlbench.algorithms.svm.working_set import (
    Dual,
    extremes,
    minimise,
    next_working_set,
    solve_working_set,
)
from mlbench.kernels.distances import Columns, Space, as_columns
from mlbench.kernels.jit import allocating_kernel, kernel
from mlbench.kernels.products import padded
from mlbench.kernels.rbf import kernel_rows

# A working set is solved only until its violation is this share of the whole problem's.
_INNER_SHARE = 0.1
# So few rows are one working set: their whole matrix costs less than choosing among them.
_FEW_ROWS = 400
_MOST_STEPS = 10**7


class Problem(NamedTuple):
    rows: np.ndarray  # numbers in the space
    signs: np.ndarray
    limits: np.ndarray  # C times each row's weight
    guess: np.ndarray | None  # at β


class Solution(NamedTuple):
    support: np.ndarray
    beta: np.ndarray
    bias: float
    objective: float
    converged: bool
    steps: int
    working_sets: int
    kernel_values: int


def solve_binary(space: Space, problem: Problem, tol: float, kept_rows: int) -> Solution:
    rows, count = problem.rows, len(problem.rows)
    dual = Dual(*np.zeros((4, padded(count))))
    _pose(dual, problem.signs, problem.limits)
    if problem.guess is not None:
        dual.beta[:count] = _balanced(problem.guess.clip(dual.low[:count], dual.high[:count]))
    if count <= _FEW_ROWS:
        work = _solve_whole(space, rows, as_columns(space, rows), dual, tol), 1, count**2
    else:
        work = _solve_in_parts(KernelMatrix(space, rows, kept_rows), dual, tol)
    bias, objective, violation = _conclude(dual, problem.signs)
    used = np.flatnonzero(dual.beta)
    return Solution(rows[used], dual.beta[used], bias, objective, violation < tol, *work)


def _solve_in_parts(matrix: KernelMatrix, dual: Dual, tol: float) -> tuple[int, int, int]:
    members = np.flatnonzero(dual.beta)
    if len(members):
        matrix.add_rows(members, dual.beta[members], dual.gradient)
    steps = working_sets = 0
    while steps < max(_MOST_STEPS, 100 * len(dual.beta)):
        _, least, greatest = extremes(dual)
        if not greatest - least >= tol:
            break
        members = next_working_set(dual, members)
        inner_tol = max(_INNER_SHARE * (greatest - least), tol / 2)
        changed, changes, taken = solve_working_set(dual, members, matrix.among(members), inner_tol)
        if len(changed) == 0:  # `tol` is below what rounding allows
            break
        matrix.add_rows(changed, changes, dual.gradient)
        steps, working_sets = steps + taken, working_sets + 1
    return steps, working_sets, matrix.evaluations


@allocating_kernel
def _solve_whole(space: Space, rows: np.ndarray, columns: Columns, dual: Dual, tol: float) -> int:
    width = len(dual.beta)
    matrix, distances = (
        np.empty((len(rows), width), np.float32),
        np.empty((24, width), space.norms.dtype),
    )
    kernel_rows(space, rows, columns, distances, matrix, np.arange(len(rows)))
    for i in range(len(rows)):
        if dual.beta[i]:
            add_scaled(matrix[i], dual.beta[i], dual.gradient)
    return minimise(dual, matrix, tol, _MOST_STEPS, np.empty(width, np.float32))


@kernel
def _pose(dual: Dual, signs: np.ndarray, limits: np.ndarray) -> None:
    for i, sign in enumerate(signs):
        dual.low[i], dual.high[i] = min(sign * limits[i], 0.0), max(sign * limits[i], 0.0)
        dual.gradient[i] = -sign


def _balanced(beta: np.ndarray) -> np.ndarray:
    """Shrink the heavier class until Σβ = 0: SMO's steps would keep any imbalance."""
    positive, negative = beta[beta > 0].sum(), -beta[beta < 0].sum()
    if positive == negative:
        return beta
    heavier = beta > 0 if positive > negative else beta < 0
    return np.where(heavier, beta * (min(positive, negative) / max(positive, negative)), beta)


@kernel
def _conclude(dual: Dual, signs: np.ndarray) -> tuple[float, float, float]:
    """The bias, the objective, and how far the optimality conditions are violated."""
    _, least, greatest = extremes(dual)
    objective = total = count = 0.0
    for i, sign in enumerate(signs):
        objective += dual.beta[i] * (dual.gradient[i] - sign) / 2
        if dual.low[i] < dual.beta[i] < dual.high[i]:
            total, count = total + dual.gradient[i], count + 1
    if count == 0:  # any bias between the two will do
        for end in (least, greatest):
            if np.isfinite(end):
                total, count = total + end, count + 1
    return -total / max(count, 1), objective, greatest - least
