"""A weighted least-squares problem with a free bias, and its normal equations."""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.linear.smooth.grams import ROWS_AT_ONCE, fill_gram
from mlbench.algorithms.linear.smooth.table import Scales, has_no_zeros
from mlbench.kernels.few_values import sample_positions
from mlbench.kernels.jit import allocating_kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_empty, padded
from mlbench.kernels.rows import Csr, Rows, frozen, row_cost
from mlbench.kernels.vectors.simd import LANES

_MOST_PARTS, _WORK_A_PART, _BYTES_OF_PARTS = 8, 4e6, 1 << 24
_SAMPLED_ROWS = 15


class Squares(NamedTuple):
    """`shares` are the weights over their sum. `targets` are less their `mean`."""

    rows: Rows
    targets: np.ndarray
    shares: np.ndarray
    mean: float


class NormalEquations(NamedTuple):
    """Weighted covariances: of the columns, of each with the target, and of the target."""

    gram: np.ndarray
    with_target: np.ndarray
    variance: float
    means: np.ndarray


def pose(rows: Rows, targets: np.ndarray, weights: np.ndarray) -> Squares:
    shares, origin = weights / weights.sum(), targets[weights.argmax()]
    centred = targets - origin  # which takes a constant target to exactly zero
    mean = float(np.einsum("i,i->", shares, centred))
    centred -= mean
    return Squares(rows, centred, shares, origin + mean)


def normal_equations(problem: Squares, dtype: Any = np.float64) -> NormalEquations:
    """In one pass, whose products are of this type. Only the upper triangle is computed."""
    rows, width = problem.rows, problem.rows.shape[1]
    origin, scale = np.zeros((2, padded(width + 2)))
    origin[:width], origin[width], scale[: width + 1] = typical_row(problem), -1, 1
    size = len(scale)
    work = rows.shape[0] * (row_cost(rows) + LANES) ** 2 * (4 if isinstance(rows, Csr) else 1)
    pairs = min(work / _WORK_A_PART, _MOST_PARTS, max(2, _BYTES_OF_PARTS / size**2 / 8)) // 2
    grams = aligned_empty((2 * int(pairs) or 1, size // LANES, size, LANES), dtype)
    over_range(
        _sum_parts, len(grams), problem, Scales(origin, scale), grams, cost=work / len(grams)
    )
    moments = _covariances(grams, width)
    means = origin[:width] + moments[width, :width]
    gram = np.ascontiguousarray(moments[:width, :width])
    return NormalEquations(gram, moments[width + 1, :width].copy(), moments[-1, -1], means)


def typical_row(problem: Squares) -> np.ndarray:
    """Moving the origin there keeps the digits of a column that is far from zero. In sparse rows,
    only a column without zeros can move, and only such a column can be far from zero."""
    rows, heaviest = problem.rows, int(problem.shares.argmax())
    if not isinstance(rows, Csr):
        chosen = sample_positions(len(rows), _SAMPLED_ROWS)
        chosen = np.where(problem.shares[chosen] > 0, chosen, heaviest)
        return np.sort(rows[chosen], axis=0)[len(chosen) // 2]
    row, own = np.zeros(rows.shape[1]), slice(*rows.indptr[heaviest : heaviest + 2])
    row[rows.indices[own]] = rows.data[own]
    return row * has_no_zeros(rows)


@allocating_kernel
def _sum_parts(problem: Squares, scales: Scales, grams: np.ndarray, start: int, stop: int) -> None:
    count, block = len(problem.shares), np.empty((ROWS_AT_ONCE, len(scales.scale)), grams.dtype)
    for part in range(start, stop):
        first, last = count * part // len(grams), count * (part + 1) // len(grams)
        chosen, roots = np.empty(last - first, np.int32), np.empty(last - first, grams.dtype)
        for at in range(last - first):
            chosen[at], roots[at] = first + at, np.sqrt(problem.shares[np.uint64(first + at)])
        fill_gram(problem.rows, problem.targets, scales, chosen, roots, block, grams[part])


@allocating_kernel
def _covariances(grams: np.ndarray, width: int) -> np.ndarray:
    """Of the columns and the target. The bias's line holds their means instead."""
    moments = np.empty((width + 2, width + 2))
    for first in range(0, width + 2, LANES):
        for i in range(min(first + LANES, width + 2)):
            for j in range(max(first, i), min(first + LANES, width + 2)):
                total = 0.0
                for part in range(len(grams)):
                    total += grams[part, first // LANES, i, j - first]
                moments[i, j] = moments[j, i] = total
    for i in range(width + 2):
        for j in range(width + 2 if i != width else 0):
            moments[i, j] -= moments[width, i] * moments[width, j] * (j != width)
    return moments


def centred_columns(problem: Squares, columns: Any) -> tuple[np.ndarray, np.ndarray]:
    """Some columns of dense rows, centred and times the roots of the shares; and their means."""
    assert isinstance(problem.rows, np.ndarray)
    origin = frozen(problem.rows[problem.shares.argmax(), columns], np.float64)
    block = problem.rows[:, columns] - origin
    means = np.einsum("i,ij->j", problem.shares, block)
    block -= means
    block *= np.sqrt(problem.shares)[:, None]
    return block, origin + means
