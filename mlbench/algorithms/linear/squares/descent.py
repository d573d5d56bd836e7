"""Coordinate descent for the elastic net, until its duality gap is small.

With a Gram matrix, a step updates every column's correlation with the residual. Without one, it
updates the residual. Every few passes, Anderson's extrapolation of them is tried.

Friedman, Hastie and Tibshirani, "Regularization paths for generalized linear models via coordinate
descent", 2010. Bertrand and Massias, "Anderson acceleration of coordinate descent", 2021.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.kernels.jit import Compiled, allocating_kernel, helper, helper_by_type, kernel
from mlbench.kernels.rows import Rows, row_add, row_dot

_MEMORY = 5  # passes between one look at the gap and the next


class Penalty(NamedTuple):
    l1: float
    l2: float


class Descent(NamedTuple):
    """A step along weight j takes a multiple of row j of `columns` from `state`.

    With a Gram matrix, `columns` is that, `state` starts as the correlations at zero weights, and
    `means` is None. Otherwise `columns` has the weighted columns, and `state` starts as the
    weighted targets. Sparse columns are centred only by their `means`, so the residual's own mean
    is kept apart, as one more item of `state`.
    """

    columns: Rows
    state: np.ndarray
    variances: np.ndarray
    variance: float  # of the target
    means: Any


@kernel
def duality_gap(
    coef: np.ndarray, correlations: np.ndarray, error: float, penalty: Penalty
) -> float:
    """The smaller of two bounds, given the mean squared error. One scales the residual to be
    feasible for the L1 penalty, as scikit-learn does. The other rests on the L2 penalty."""
    (l1, l2), largest, sizes, squares, explained, excess = penalty, 0.0, 0.0, 0.0, 0.0, 0.0
    for weight, correlation in zip(coef, correlations):
        largest = max(largest, abs(correlation - l2 * weight))
        sizes, squares = sizes + abs(weight), squares + weight * weight
        explained += weight * correlation
        excess += max(abs(correlation) - l1, 0.0) ** 2
    share = l1 / largest if largest > l1 else 1.0
    gap = (1 - share) ** 2 * error / 2 + (1 + share**2) * l2 * squares / 2
    gap += l1 * sizes - share * explained
    if l2:
        gap = min(gap, l1 * sizes + l2 * squares / 2 + excess / (2 * l2) - explained)
    return gap


@helper_by_type
def _correlation(descent: Any, state: Any, j: Any) -> Compiled:
    if descent[-1].name == "none":
        return lambda descent, state, j: state[j]
    return lambda descent, state, j: (
        row_dot(descent.columns, j, state) - descent.means[j] * state[-1]
    )


@helper_by_type
def _move(descent: Any, state: Any, j: Any, step: Any) -> Compiled:
    def residual(descent: Descent, state: np.ndarray, j: int, step: float) -> None:
        row_add(descent.columns, j, -step, state)
        state[-1] -= step * descent.means[j]

    if descent[-1].name == "none":
        return lambda descent, state, j, step: row_add(descent.columns, j, -step, state)
    return residual


@helper_by_type
def _mean_squared_error(descent: Any, coef: Any, state: Any) -> Compiled:
    def by_gram(descent: Descent, coef: np.ndarray, state: np.ndarray) -> float:
        total = descent.variance
        for j in range(len(coef)):
            total -= coef[j] * (descent.state[j] + state[j])
        return max(total, 0.0)

    def by_residual(descent: Descent, coef: np.ndarray, state: np.ndarray) -> float:
        total = -state[-1] * state[-1]
        for i in range(len(state) - 1):
            total += state[i] * state[i]
        return max(total, 0.0)

    return by_gram if descent[-1].name == "none" else by_residual


@helper
def penalty_of(coef: np.ndarray, penalty: Penalty) -> float:
    total = 0.0
    for weight in coef:
        total += penalty.l1 * abs(weight) + penalty.l2 * weight * weight / 2
    return total


@kernel
def _restate(descent: Descent, penalty: Penalty, coef: np.ndarray, state: np.ndarray) -> float:
    """Fill in the `state` of these weights, and return their objective."""
    for i in range(len(state)):
        state[i] = descent.state[i]
    for j in range(len(coef)):
        if coef[j]:
            _move(descent, state, j, coef[j])
    return _mean_squared_error(descent, coef, state) / 2 + penalty_of(coef, penalty)


@kernel
def _sweep(descent: Descent, penalty: Penalty, coef: np.ndarray, state: np.ndarray) -> float:
    """One pass. Returns how far it lowered the objective, at least."""
    fall = 0.0
    for j in range(len(coef)):
        stiffness = descent.variances[j] + penalty.l2
        pull = _correlation(descent, state, j) + descent.variances[j] * coef[j]
        size = max(abs(pull) - penalty.l1, 0.0)
        weight = (
            (size if pull > 0 else -size) / stiffness if size and descent.variances[j] > 0 else 0.0
        )
        if weight != coef[j]:
            _move(descent, state, j, weight - coef[j])
            fall += stiffness * (weight - coef[j]) ** 2 / 2
            coef[j] = weight
    return fall


@kernel
def _extrapolate(history: np.ndarray, system: np.ndarray, out: np.ndarray) -> None:
    """The mixture of the passes' results whose steps most nearly cancel. It may be NaN."""
    for a in range(_MEMORY):
        for b in range(a + 1):
            total = 0.0
            for j in range(len(out)):
                total += (history[a + 1, j] - history[a, j]) * (history[b + 1, j] - history[b, j])
            system[a, b] = system[b, a] = total
        system[a, a], system[a, _MEMORY] = system[a, a] * (1 + 1e-12), 1
    for a in range(_MEMORY):  # Gauss and Jordan's elimination
        for b in range(_MEMORY):
            factor = system[b, a] / system[a, a] * (a != b)
            for c in range(_MEMORY + 1):
                system[b, c] -= factor * system[a, c]
    total = 0.0
    for a in range(_MEMORY):
        system[a, _MEMORY] /= system[a, a]
        total += system[a, _MEMORY]
    for j in range(len(out)):
        out[j] = 0
        for a in range(_MEMORY if history[_MEMORY, j] else 0):
            out[j] += system[a, _MEMORY] / total * history[a + 1, j]


@allocating_kernel
def descend(
    descent: Descent, penalty: Penalty, coef: np.ndarray, limit: float, most_passes: int
) -> tuple[int, bool, float]:
    """Improve `coef` until the gap is within `limit`. Returns the passes, whether it got there, and
    the objective. With no penalty there is no gap, and a pass must gain far less than the limit."""
    state, other_state = np.empty_like(descent.state), np.empty_like(descent.state)
    history, other = np.empty((_MEMORY + 1, len(coef))), np.empty_like(coef)
    system, passes, fall = np.empty((_MEMORY, _MEMORY + 1)), 0, np.inf
    _restate(descent, penalty, coef, state)
    while True:
        for j in range(len(coef)):
            history[0, j], other[j] = coef[j], _correlation(descent, state, j)
        error = _mean_squared_error(descent, coef, state)
        is_met = duality_gap(coef, other, error, penalty) <= limit
        is_met |= fall <= limit * (1e-24 if penalty.l1 or penalty.l2 else 1e-6)
        if is_met or passes == most_passes:
            return passes, is_met, error / 2 + penalty_of(coef, penalty)
        for done in range(1, min(_MEMORY, most_passes - passes) + 1):
            fall, passes = _sweep(descent, penalty, coef, state), passes + 1
            for j in range(len(coef)):
                history[done, j] = coef[j]
        if passes % _MEMORY == 0:
            _extrapolate(history, system, other)
            value = _mean_squared_error(descent, coef, state) / 2 + penalty_of(coef, penalty)
            if _restate(descent, penalty, other, other_state) < value:
                state, other_state = other_state, state
                for j in range(len(coef)):
                    coef[j] = other[j]
