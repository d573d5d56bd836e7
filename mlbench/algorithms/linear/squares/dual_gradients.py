"""Conjugate gradients on ridge's dual, for dense rows that have more columns than rows.

On well-conditioned rows they finish long before the Gram matrix could be formed. They give up as
soon as their pace shows that they will not. The duality gap is half the residual's squared length.
"""

import numpy as np

from mlbench.algorithms.linear.squares.direct import Solution
from mlbench.algorithms.linear.squares.dual import add_rows
from mlbench.algorithms.linear.squares.problem import Squares, typical_row
from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_ROWS_A_PRODUCT = 50  # the Gram matrix costs as much as one product for every so many rows
_FEWEST_PRODUCTS = 10
_COLUMNS_AT_ONCE, _PARTS = 64, 8


def iterate_dual(
    problem: Squares, alpha: float, tol: float, max_iter: int
) -> tuple[Solution, int] | None:
    """With the number of iterations. None if factorising would be quicker."""
    count, width = problem.rows.shape
    if (budget := min(count // _ROWS_A_PRODUCT, max_iter)) < _FEWEST_PRODUCTS or not alpha * tol:
        return None
    origin, roots = typical_row(problem).astype(np.float64), np.sqrt(problem.shares)
    targets = residual = direction = roots * problem.targets
    duals, coef, offset = np.zeros(count), np.zeros(width), 0.0
    first_size = size = (residual**2).sum()
    with np.errstate(all="ignore"):
        for iterations in range(1, budget + 1):
            direction = direction - roots * (roots * direction).sum()
            mixture, scores = _mixture_and_scores(problem, origin, roots * direction)
            mean = (problem.shares * scores).sum()
            product = roots * (scores - mean) + alpha * direction
            step = size / (direction * product).sum()
            duals, coef, offset = (
                duals + step * direction,
                coef + step * mixture,
                offset + step * mean,
            )
            residual, previous = residual - step * product, size
            size = (residual**2).sum()
            objective = (((residual + alpha * duals) ** 2).sum() + alpha * (coef**2).sum()) / 2
            if size / 2 <= tol * objective < np.inf:
                intercept = problem.mean - offset - (coef * origin).sum()
                return Solution(coef, intercept, objective), iterations
            at_this_pace = first_size * (size / first_size) ** (budget / iterations)
            if iterations > 1 and not at_this_pace <= tol * alpha * (duals * targets).sum():
                break
            direction = residual + size / previous * direction
    return None


def _mixture_and_scores(
    problem: Squares, origin: np.ndarray, amounts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A mixture of the rows, and each row's product with it, both about the origin."""
    mixture = np.zeros(len(origin))

    def multiply_part(start: int, stop: int) -> np.ndarray:
        scores = np.zeros(len(amounts))
        _mix_and_score(problem.rows, origin, amounts, mixture, scores, start, stop)
        return scores

    block = -(-len(origin) // _PARTS)
    parts = over_range(multiply_part, len(origin), cost=8 * len(amounts), block=block)
    return mixture, np.sum(parts, axis=0)


@kernel
def _mix_and_score(
    rows: np.ndarray,
    origin: np.ndarray,
    amounts: np.ndarray,
    mixture: np.ndarray,
    scores: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Columns are taken a few at a time, so that they are still cached for the scores."""
    for first in range(start, stop, _COLUMNS_AT_ONCE):
        last = min(first + _COLUMNS_AT_ONCE, stop)
        add_rows(rows, origin, amounts, mixture, first, last)
        for i in range(len(rows)):
            total = simd.cast(0, mixture)
            for at in range(first, last, LANES):
                simd.prefetch(rows, (i, at + _COLUMNS_AT_ONCE))
                simd.prefetch(rows, (i, at + _COLUMNS_AT_ONCE + LANES // 2))
                values = simd.cast(simd.load_first(rows, (i, at), last - at), total)
                values -= simd.load_first(origin, at, last - at)
                total = simd.fma(values, simd.load_first(mixture, at, last - at), total)
            scores[i] += simd.total(total)
