"""One binary RBF SVM, solved a working set at a time, so that kernel rows come in blocks.

A violation under `tol` puts the objective within about 2·tol of the optimum, relative to it, at any
scale: the excess is at most tol/2·‖β − β*‖₁, and near the optimum ‖β‖₁ ≤ 2·|objective|. That needs
true gradients. A large β magnifies the rounding of float32 kernel values, and then the search goes
on with float64 ones.

Platt, "Sequential minimal optimization", 1998; Joachims, "Making large-scale SVM learning
practical", 1999.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.svm.kernel_matrix import KernelMatrix, Rbf, add_scaled
from mlbench.algorithms.svm.working_set import (
    Dual,
    extremes,
    minimise,
    next_working_set,
    solve_working_set,
)
from mlbench.kernels.distances import PackedColumns, Space, as_columns
from mlbench.kernels.jit import allocating_kernel, kernel
from mlbench.kernels.products import padded
from mlbench.kernels.rbf import kernel_rows, value_errors

# A working set is solved only until its violation is this share of the whole problem's.
_INNER_SHARE = 0.1
# So few rows are one working set: their whole matrix costs less than choosing among them.
_FEW_ROWS = 400
_MOST_STEPS = 10**7


class PairProblem(NamedTuple):
    rows: np.ndarray  # numbers in the space
    signs: np.ndarray
    limits: np.ndarray  # C times each row's weight
    guess: np.ndarray | None  # at β


class PairSolution(NamedTuple):
    support: np.ndarray
    beta: np.ndarray
    bias: float
    objective: float
    converged: bool
    value_type: Any  # of the kernel values that it needs
    steps: int
    working_sets: int
    kernel_values: int


def solve_binary(rbf_of: Callable[[Any], Rbf], problem: PairProblem, tol: float) -> PairSolution:
    """`rbf_of` gives the kernel for a type of value."""
    rows, count = problem.rows, len(problem.rows)
    dual = Dual(*np.zeros((4, padded(count))))
    _pose(dual, problem.signs, problem.limits)
    if problem.guess is not None:
        dual.beta[:count] = _balanced(problem.guess.clip(dual.low[:count], dual.high[:count]))
    works = []
    for rbf in map(rbf_of, (np.float32, np.float64)):
        dual.gradient[:count] = -problem.signs
        works.append(_solve(rbf, rows, dual, tol))
        bias, objective, violation = _conclude(dual, problem.signs)
        used = np.flatnonzero(dual.beta)
        support, beta = rows[used], dual.beta[used]
        trusted = _rounding_is_within(tol, rbf, support, beta, dual.gradient[used])
        if trusted or violation >= tol:
            break
    converged, work = trusted and violation < tol, map(sum, zip(*works))
    return PairSolution(support, beta, bias, objective, converged, rbf.value_type, *work)


def _rounding_is_within(
    tol: float, rbf: Rbf, support: np.ndarray, beta: np.ndarray, gradient: np.ndarray
) -> bool:
    """Whether the kernel's rounding leaves the gradients right to about `tol` / 2.

    Errors add up as random ones do, except among rows that the kernel cannot tell apart. Those
    have the same gradient.
    """
    errors = beta * value_errors(rbf.space, support, rbf.value_type)
    if np.abs(errors).sum() <= tol:
        return True
    _, alike = np.unique(gradient, return_inverse=True)
    return bool(np.square(np.bincount(alike, errors)).sum() <= tol**2)


def _solve(rbf: Rbf, rows: np.ndarray, dual: Dual, tol: float) -> tuple[int, int, int]:
    """Add Kβ to the gradient, and improve β. Returns the steps, working sets and kernel values."""
    if len(rows) > _FEW_ROWS:
        return _solve_in_parts(KernelMatrix(rbf, rows), dual, tol)
    matrix = np.empty((len(rows), len(dual.beta)), rbf.value_type)
    columns = as_columns(rbf.space, rows)
    return _solve_whole(rbf.space, rows, columns, matrix, dual, tol, _MOST_STEPS), 1, len(rows) ** 2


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
def _solve_whole(
    space: Space,
    rows: np.ndarray,
    columns: PackedColumns,
    matrix: np.ndarray,
    dual: Dual,
    tol: float,
    most_steps: int,
) -> int:
    distances = np.empty((24, len(dual.beta)), space.norms.dtype)
    kernel_rows(space, rows, columns, distances, matrix, np.arange(len(rows)))
    for i in range(len(rows)):
        if dual.beta[i]:
            add_scaled(matrix[i], dual.beta[i], dual.gradient)
    return minimise(dual, matrix, tol, most_steps, np.empty_like(matrix[0]))


@kernel
def _pose(dual: Dual, signs: np.ndarray, limits: np.ndarray) -> None:
    for i, sign in enumerate(signs):
        dual.low[i], dual.high[i] = min(sign * limits[i], 0.0), max(sign * limits[i], 0.0)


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
