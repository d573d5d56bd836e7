"""Ridge on dense rows that have more columns than rows. The weights are a mixture of the rows.

The rows' Gram matrix is nearly all of the work, so it is first taken in float32. The answer is then
refined against the true rows, until the corrections show that it is right.
"""

from functools import partial
from typing import Any

import numpy as np

from mlbench.algorithms.linear.scores import dot_products
from mlbench.algorithms.linear.squares.direct import Solution, firm_factor, solve_with
from mlbench.algorithms.linear.squares.problem import Squares, typical_row
from mlbench.algorithms.sharing import is_sharing, shared
from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import over_range, serial_blas

_LEAST_PIVOTS = {np.float32: 1e-5, np.float64: 1e-11}
_COLUMNS_AT_ONCE, _PARTS = 2048, 4
_MOST_REFINEMENTS = 8
_SETTLED = 1e-10  # the share of the answer that may still be wrong


def solve_dual(problem: Squares, alpha: float) -> Solution | None:
    """None if rounding could matter."""
    origin = typical_row(problem).astype(np.float64)
    for dtype, least_pivot in _LEAST_PIVOTS.items():
        with np.errstate(all="ignore"):
            gram = shared(f"{dtype} gram", None, partial(_gram_of_rows, problem, origin, dtype))
            factor = firm_factor(gram.copy() if is_sharing() else gram, alpha, least_pivot)
        if factor is not None and (solution := _refined(problem, origin, alpha, factor)):
            return solution
    return None


def _gram_of_rows(problem: Squares, origin: np.ndarray, dtype: Any) -> np.ndarray:
    """Of the centred rows, each times the root of its share."""
    (count, width), roots = problem.rows.shape, np.sqrt(problem.shares)

    def add_products(start: int, stop: int) -> np.ndarray:
        room, total = np.empty(count * min(stop - start, _COLUMNS_AT_ONCE), dtype), None
        for first in range(start, stop, _COLUMNS_AT_ONCE):
            block = room[: count * min(stop - first, _COLUMNS_AT_ONCE)].reshape(count, -1)
            _fill(problem.rows, origin, roots, first, block)
            total = block @ block.T if total is None else np.add(total, block @ block.T, out=total)
        assert total is not None
        return total

    with serial_blas():
        parts = over_range(add_products, width, cost=count**2, block=-(-width // _PARTS))
    gram = sum(parts[1:], parts[0]).astype(np.float64)
    _centre(gram, roots, np.einsum("ij,j->i", gram, roots))
    return gram


def _refined(
    problem: Squares, origin: np.ndarray, alpha: float, factor: np.ndarray
) -> Solution | None:
    rows, roots = problem.rows, np.sqrt(problem.shares)
    duals, coef = np.zeros(len(roots)), np.zeros(rows.shape[1])
    errors, previous = problem.targets, np.inf
    for _ in range(_MOST_REFINEMENTS):
        step = solve_with(factor, roots * errors - alpha * duals)
        step -= roots * (roots * step).sum()
        duals += step
        over_range(add_rows, len(coef), rows, origin, roots * step, coef, cost=8 * len(roots))
        scores = dot_products(rows, coef)[:, 0]
        offset, size = (problem.shares * scores).sum(), np.abs(step).max()
        errors = problem.targets - (scores - offset)
        # Each correction is about the same share of the one before.
        if size * (1 if previous == np.inf else size / previous) <= _SETTLED * np.abs(duals).max():
            objective = ((problem.shares * errors**2).sum() + alpha * (coef**2).sum()) / 2
            return Solution(coef, problem.mean - offset, objective)
        previous = size
    return None


@kernel
def _fill(
    rows: np.ndarray, origin: np.ndarray, roots: np.ndarray, first: int, block: np.ndarray
) -> None:
    for i in range(len(block)):
        values, near, out, root = rows[i, first:], origin[first:], block[i], roots[i]
        for j in range(len(out)):
            out[j] = (values[j] - near[j]) * root


@kernel
def _centre(gram: np.ndarray, roots: np.ndarray, with_mean: np.ndarray) -> None:
    """That leaves one direction flat. The targets have no part in it, so it is stiffened."""
    both = 0.0
    for i in range(len(gram)):
        both += roots[i] * with_mean[i] + gram[i, i] / len(gram)
    for i in range(len(gram)):
        row, of_roots, of_mean = gram[i], both * roots[i] - with_mean[i], roots[i]
        for j in range(len(row)):
            row[j] += of_roots * roots[j] - of_mean * with_mean[j]


@kernel
def add_rows(
    rows: np.ndarray, near: np.ndarray, amounts: np.ndarray, coef: np.ndarray, start: int, stop: int
) -> None:
    """The amounts sum to zero, so any point may serve as the origin."""
    sums, origin = coef[start:stop], near[start:stop]
    for i in range(len(rows)):
        values, amount = rows[i, start:stop], amounts[i]
        for j in range(len(sums)):
            sums[j] += amount * (values[j] - origin[j])
