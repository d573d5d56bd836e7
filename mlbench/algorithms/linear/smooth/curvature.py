"""A cheap stand-in for the Hessian, to precondition L-BFGS and conjugate gradients.

Each weight vector gets a block of its own: the covariance of the rows, weighted by that class's
p(1 - p), plus the penalty. Centring frees the bias from the weights. Blocks come from a sample of
rows, and leave out the columns that the penalty outweighs. Where they would cost more than the
passes that they save, the classes share one block or, failing that, keep only its diagonal.
"""

import numpy as np

from mlbench.algorithms.linear.smooth.loss import Loss
from mlbench.algorithms.linear.smooth.moments import Moments, column_moments
from mlbench.algorithms.linear.smooth.table_grams import GOLDEN
from mlbench.kernels import cholesky
from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_empty, aligned_zeros, padded
from mlbench.kernels.rows import Rows, prefetch_ahead, row_add

_FLAT = 0.25  # of the penalty: a column with less curvature needs only its diagonal
_UNPENALISED_BLUR = 1e-7  # of a variance: with no penalty, nothing else resists a false direction
_PASSES_WORTH_SPENDING = 20
_TRIFLING_WORK = 1e7  # multiply-adds
_MOST_FACTOR_VALUES = 1 << 25


class Preconditioner:
    """At the latest point to be evaluated. Where all vectors are known to have the same curvature,
    as at zero weights, `alike` gives the moments of the columns under it."""

    def __init__(self, loss: Loss, alike: Moments | None = None) -> None:
        rows, curvatures, alpha = loss.rows, loss.curvatures(), loss.alpha
        vectors, shared = len(curvatures), curvatures.mean(axis=0)
        self._totals = np.maximum(curvatures.sum(axis=1), 1e-12)[:, None]
        self._bias_alpha = loss.bias_alpha
        self._mean, variances, _ = alike or column_moments(rows, shared)
        # What rounding leaves in a constant or collinear column must not pass for a direction.
        eps = float(np.finfo(loss.dtype).eps)
        blur = max(100 * eps, 0 if alpha else _UNPENALISED_BLUR)
        rounding = (
            blur * variances + max(1e-13, 1e4 * np.finfo(rows.dtype).eps ** 2) * self._mean**2
        )

        self._columns = np.flatnonzero(self._totals.mean() * variances > _FLAT * alpha)
        blocks = _blocks_that_pay(loss, len(self._columns), 1 if alike else vectors)
        level = 0.0 if blocks else _crowded_level(variances, shared)
        self._diagonal = alpha + self._totals * np.maximum(variances + rounding, level)
        self._diagonal[self._diagonal == 0] = 1
        size = padded(len(self._columns)) if blocks else 0
        self._factors = aligned_zeros((blocks, size, size), loss.dtype)
        self._shifts = np.zeros((blocks, len(self._columns)))  # a block's mean, less the shared one

        def build(k: int, stop: int) -> None:
            weights = curvatures[k] if blocks > 1 else shared
            sample = self._centred_sample(rows, weights, self._shifts[k])
            total, kept = weights.sum(), self._columns
            # A rare column that the sample missed would look flat.
            seen = np.einsum("ij,ij->j", sample, sample)[: len(kept)]
            missed = np.maximum(total * variances[kept] / 4 - seen, 0)
            ridge = np.ones(size)
            ridge[: len(kept)] = alpha + total * rounding[kept] + 100 * eps * seen + missed + 1e-30
            cholesky.gram_factor(sample, ridge, self._factors[k])

        over_range(build, blocks, cost=_block_cost(rows, size) / 4, block=1)

    def __call__(self, gradient: np.ndarray) -> np.ndarray:
        """The step that this Hessian would take against `gradient`."""
        of_bias, step = gradient[:, -1:], np.empty_like(gradient)
        centred = gradient[:, :-1] - self._mean * of_bias
        step[:, :-1], step[:, -1:] = (
            centred / self._diagonal,
            of_bias / (self._totals + self._bias_alpha),
        )
        if self._factors.size:
            kept, size = self._columns, self._factors.shape[1]
            solved = np.zeros((len(step), size), self._factors.dtype)
            solved[:, : len(kept)] = centred[:, kept] - self._shifts * of_bias
            over_range(cholesky.solve, len(step), self._factors, solved, cost=2 * size**2)
            step[:, kept] = solved[:, : len(kept)]
            step[:, -1] -= (self._shifts * solved[:, : len(kept)]).sum(axis=1)
        step[:, -1] -= np.einsum("kj,j->k", step[:, :-1], self._mean)
        # Moving all classes alike changes no probability, so rounding would grow there freely.
        return step - step.mean(axis=0) if len(step) > 1 else step

    def _centred_sample(self, rows: Rows, weights: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """Dense rows, drawn by weight, whose Gram matrix is near the weighted covariance."""
        size, chosen = _sample_size(len(self._columns)), np.arange(rows.shape[0])
        if size < len(chosen):
            ends = np.cumsum(weights)
            points = np.sort(np.arange(size) * GOLDEN % 1) * ends[-1]
            chosen, repeats = np.unique(np.searchsorted(ends, points), return_counts=True)
            weights = repeats * (ends[-1] / size)
        sample = aligned_empty((len(chosen), padded(len(self._columns))), self._factors.dtype)
        _gather(rows, chosen, self._columns, self._mean, np.empty_like(self._mean), sample)
        _centre_and_weigh(sample, weights, shift)
        return sample


def _crowded_level(variances: np.ndarray, weights: np.ndarray) -> float:
    """The variance along each direction that the rows span, where the columns outnumber them.

    Columns below it are scaled alike. Unequal scales would lead the weights out of the rows' span,
    and only the penalty, which is far weaker, would bring them back.
    """
    directions = np.count_nonzero(weights)
    if len(variances) <= directions:
        return 0.0
    # A column above the level takes a direction of its own, and the others share the rest.
    sums = np.cumsum(np.sort(variances))[::-1][:directions]
    return float(np.min(sums / (directions - np.arange(directions)), initial=sums.sum()))


def _sample_size(columns: int) -> int:
    return max(1000, 3 * columns)


def _block_cost(rows: Rows, columns: int) -> float:
    sampled = min(rows.shape[0], _sample_size(columns))
    return columns**2 * (sampled + columns) / 2 + 8 * sampled * rows.shape[1]


def _blocks_that_pay(loss: Loss, columns: int, wanted: int) -> int:
    budget = _PASSES_WORTH_SPENDING * loss.pass_cost + _TRIFLING_WORK
    for blocks in (wanted, 1):
        fits = 0 < blocks * columns**2 <= _MOST_FACTOR_VALUES
        if fits and blocks * _block_cost(loss.rows, columns) <= budget:
            return blocks
    return 0


@kernel
def _gather(
    rows: Rows,
    chosen: np.ndarray,
    columns: np.ndarray,
    mean: np.ndarray,
    scratch: np.ndarray,
    sample: np.ndarray,
) -> None:
    for r in range(len(sample)):
        row = sample[r]
        prefetch_ahead(rows, chosen, r)
        for column in range(len(mean)):
            scratch[column] = -mean[column]
        row_add(rows, chosen[r], 1.0, scratch)
        for at in range(len(columns)):
            row[at] = scratch[np.uint64(columns[at])]
        row[len(columns) :] = 0


@kernel
def _centre_and_weigh(sample: np.ndarray, weights: np.ndarray, mean: np.ndarray) -> None:
    total = max(weights.sum(), 1e-300)
    for r in range(len(sample)):
        row, share = sample[r], weights[r] / total
        for at in range(len(mean)):
            mean[at] += share * row[at]
    for r in range(len(sample)):
        row, scale = sample[r], np.sqrt(weights[r])
        for at in range(len(mean)):
            row[at] = scale * (row[at] - mean[at])
