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

from mlbench.algorithms.svm.solver.kernel_matrix import (
    KernelMatrix,
    KnownRows,
    Rbf,
    WholeMatrix,
    add_scaled,
)
from mlbench.algorithms.svm.solver.selection import WorkingSets, violators
from mlbench.algorithms.svm.solver.working_set import (
    Dual,
    choose_sides,
    extremes,
    merge,
    minimise,
    part_of,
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
# Once at most half of many variables violate, they are solved as a problem of their own. It needs
# kernel values of its own, so that waits for a working set for every few multiply-adds of one.
_FEWEST_TO_SHRINK, _COST_A_SET, _SHRUNK_SHARE = 2000, 8, 0.05


class PairProblem(NamedTuple):
    """Two classes have `targets` of ±1, and each β has the sign of its own. With an `epsilon`, it
    is a regression: β has either sign, and the objective gains ε·‖β‖₁."""

    rows: np.ndarray  # numbers in the space
    targets: np.ndarray
    limits: np.ndarray  # C times each row's weight
    guess: np.ndarray | None  # at β
    epsilon: float | None = None
    known: KnownRows | None = None  # float32 values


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
    rows, count, epsilon = problem.rows, len(problem.rows), problem.epsilon
    dual, guess = Dual(*np.zeros((4, padded(count)))), problem.guess
    _pose(dual, problem.targets if epsilon is None or guess is None else guess, problem.limits)
    if guess is not None:
        dual.beta[:count] = _balanced(guess.clip(dual.low[:count], dual.high[:count]))
    works = []
    for rbf in map(rbf_of, (np.float32, np.float64)):
        dual.gradient[:count] = -problem.targets
        if epsilon:
            dual.gradient[:] += np.where(dual.high > 0, epsilon, -epsilon)
        known = problem.known if rbf.value_type == np.float32 else None
        works.append(_solve(rbf, rows, dual, tol, epsilon, known))
        least, greatest = _extreme_gradients(dual, epsilon)
        bias, objective = _conclude(dual, problem.targets, epsilon or 0.0, least, greatest)
        violation = greatest - least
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


def _extreme_gradients(dual: Dual, epsilon: float | None) -> tuple[float, float]:
    return extremes(dual)[1:] if epsilon is None else choose_sides(dual, epsilon)


def _solve(
    rbf: Rbf,
    rows: np.ndarray,
    dual: Dual,
    tol: float,
    epsilon: float | None,
    known: KnownRows | None,
) -> tuple[int, int, int]:
    """Add Kβ to the gradient, and improve β. Returns the steps, working sets and kernel values."""
    if len(rows) > _FEW_ROWS and rbf.kept_whole is None:
        whole, used = KernelMatrix(rbf, rows), np.flatnonzero(dual.beta)
        if known:
            whole.preload(known)
        if len(used):
            whole.add_rows(used, dual.beta[used], dual.gradient)
        return _solve_in_parts(whole, dual, tol, epsilon)
    kept = rbf.kept_whole or WholeMatrix()
    values = 0 if kept.is_filled else len(rows) ** 2
    if kept.values is None:
        kept.values = np.empty((len(rows), len(dual.beta)), rbf.value_type)
    if values:
        _fill_whole(rbf.space, rows, as_columns(rbf.space, rows), kept.values)
        kept.is_filled = True
    _add_product(matrix := kept.values, dual)
    steps, taken = 0, 1
    while taken and steps < _MOST_STEPS:
        least, greatest = _extreme_gradients(dual, epsilon)
        inner_tol = tol if epsilon is None else max(_INNER_SHARE * (greatest - least), tol)
        taken = minimise(dual, matrix, inner_tol, _MOST_STEPS - steps, np.empty_like(matrix[0]))
        steps += taken
    return steps, 1, values


def _solve_in_parts(
    matrix: KernelMatrix, dual: Dual, tol: float, epsilon: float | None = None
) -> tuple[int, int, int]:
    count, working_sets = len(dual.beta), WorkingSets(dual)
    steps = sets = values = 0
    while steps < max(_MOST_STEPS, 100 * count):
        least, greatest = _extreme_gradients(dual, epsilon)
        if not (violation := greatest - least) >= tol:
            break
        may_shrink = count > _FEWEST_TO_SHRINK and sets > matrix.value_cost / _COST_A_SET
        if may_shrink and len(members := violators(dual, least, greatest, count // 2)):
            part, inner_tol = part_of(dual, members), max(_SHRUNK_SHARE * violation, tol / 2)
            work = _solve_in_parts(matrix.within(members), part, inner_tol)
        else:
            members = working_sets.next(least, greatest)
            part, inner_tol = part_of(dual, members), max(_INNER_SHARE * violation, tol / 2)
            block, gains = matrix.among(members), np.empty(len(part.beta), matrix.value_type)
            work = minimise(part, block, inner_tol, 100 * len(members), gains), 1, 0
        changed, changes = merge(dual, members, part)
        if not working_sets.go_on_after(len(changed)):  # `tol` is below what rounding allows
            break
        matrix.add_rows(changed, changes, dual.gradient)
        steps, sets, values = steps + work[0], sets + work[1], values + work[2]
    return steps, sets, values + matrix.evaluations


@allocating_kernel
def _fill_whole(space: Space, rows: np.ndarray, columns: PackedColumns, matrix: np.ndarray) -> None:
    distances = np.empty((24, matrix.shape[1]), space.norms.dtype)
    kernel_rows(space, rows, columns, distances, matrix, np.arange(len(rows)))


@kernel
def _add_product(matrix: np.ndarray, dual: Dual) -> None:
    for i in range(len(matrix)):
        if dual.beta[i]:
            add_scaled(matrix[i], dual.beta[i], dual.gradient)


@kernel
def _pose(dual: Dual, sides: np.ndarray, limits: np.ndarray) -> None:
    for i, side in enumerate(sides):
        dual.low[i], dual.high[i] = (-limits[i], 0.0) if side < 0 else (0.0, limits[i])


def _balanced(beta: np.ndarray) -> np.ndarray:
    """Shrink the heavier class until Σβ = 0: SMO's steps would keep any imbalance."""
    positive, negative = beta[beta > 0].sum(), -beta[beta < 0].sum()
    if positive == negative:
        return beta
    heavier = beta > 0 if positive > negative else beta < 0
    return np.where(heavier, beta * (min(positive, negative) / max(positive, negative)), beta)


@kernel
def _conclude(
    dual: Dual, targets: np.ndarray, epsilon: float, least: float, greatest: float
) -> tuple[float, float]:
    """The bias and the objective."""
    objective = total = count = 0.0
    for i, target in enumerate(targets):
        objective += (dual.beta[i] * (dual.gradient[i] - target) + epsilon * abs(dual.beta[i])) / 2
        if dual.low[i] < dual.beta[i] < dual.high[i]:
            total, count = total + dual.gradient[i], count + 1
    if count == 0:  # any bias between the two will do
        for end in (least, greatest):
            if np.isfinite(end):
                total, count = total + end, count + 1
    return -total / max(count, 1), objective
