"""The normal equations of int8 rows with equal weights, whose Gram matrix is summed in integers.

That is exact, and several times as quick as floats. An int32 holds one column of two rows or, with
VNNI, of four.
"""

from typing import Any

import numpy as np

from mlbench.algorithms.linear.squares.problem import NormalEquations, Squares
from mlbench.kernels import cpu
from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import Panels, aligned_empty, multiply
from mlbench.kernels.quads import TO_SIGNED
from mlbench.kernels.rows import frozen, row_add
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_WORD: Any = np.uint32 if cpu.HAS_VNNI else np.int32
_ROWS_A_WORD = 4 if cpu.HAS_VNNI else 2
_BITS = 32 // _ROWS_A_WORD
# VNNI takes one side as unsigned, so that side has 128 added.
_FLIP, _OFFSET = (TO_SIGNED, 128) if cpu.HAS_VNNI else (np.int32(0), 0)
_WORDS_AT_ONCE, _PANELS_AT_ONCE = 128, 4
_MOST_PART_ROWS = 1 << 16  # so that int32 holds the sums


def byte_equations(problem: Squares) -> NormalEquations:
    """The rows are whole vectors wide. Only the upper triangle of the Gram matrix is filled."""
    count, width = problem.rows.shape

    def sum_part(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        gram, sums = np.zeros((width, width), np.int32), np.zeros((2, width))
        panels = aligned_empty((width // LANES, _WORDS_AT_ONCE, LANES), _WORD)
        columns = aligned_empty((width, _WORDS_AT_ONCE), _WORD)
        products, numbers = (
            aligned_empty((width, _PANELS_AT_ONCE * LANES), np.int32),
            np.arange(width),
        )
        for first in range(start, stop, _WORDS_AT_ONCE * _ROWS_A_WORD):
            some = slice(first, min(first + _WORDS_AT_ONCE * _ROWS_A_WORD, stop))
            _pack(problem.rows[some], problem.targets[some], panels, columns, sums)
            _add_products(frozen(columns), numbers, panels, products, gram)
        return gram, sums

    block = min(-(-count // 2), _MOST_PART_ROWS)
    parts = over_range(sum_part, count, cost=width**2 / 8, block=block)
    totals, with_target = np.sum([sums for _, sums in parts], axis=0)
    gram, means = np.zeros((width, width)), totals / count
    for part, sums in parts:
        _add_upper(part, sums[0], means, 1 / count, gram)
    variance = float(np.einsum("i,i->", problem.targets, problem.targets)) / count
    return NormalEquations(gram, with_target / count, variance, means)


@kernel
def _pack(
    rows: np.ndarray, targets: np.ndarray, panels: np.ndarray, columns: np.ndarray, sums: np.ndarray
) -> None:
    """Lay out the rows both ways. Add them to `sums[0]`, and times their targets to `sums[1]`."""
    for i in range(len(rows)):
        row_add(rows, i, 1.0, sums[0])
        row_add(rows, i, targets[i], sums[1])
    for p in range(len(panels)):
        for word in range(_WORDS_AT_ONCE):
            lanes, first = simd.cast(0, np.int32), word * _ROWS_A_WORD
            for r in range(_ROWS_A_WORD):
                if first + r < len(rows):
                    values = simd.cast(simd.load(rows, (first + r, p * LANES)), lanes)
                    lanes |= (values & (1 << _BITS) - 1) << r * _BITS
            simd.store(panels, (p, word, 0), lanes)
        for lane in range(LANES):
            column = columns[p * LANES + lane]
            for word in range(_WORDS_AT_ONCE):
                column[word] = panels[p, word, lane] ^ _FLIP


@kernel
def _add_products(
    columns: np.ndarray,
    numbers: np.ndarray,
    panels: np.ndarray,
    products: np.ndarray,
    gram: np.ndarray,
) -> None:
    for p in range(0, len(panels), _PANELS_AT_ONCE):
        some = panels[p : p + _PANELS_AT_ONCE]
        above = numbers[: (p + len(some)) * LANES]
        multiply(columns, above, Panels(some, _PANELS_AT_ONCE), products)
        for i in above:
            for at in range(0, len(some) * LANES, LANES):
                place = (i, p * LANES + at)
                simd.store(gram, place, simd.load(gram, place) + simd.load(products, (i, at)))


@kernel
def _add_upper(
    part: np.ndarray, totals: np.ndarray, means: np.ndarray, share: float, gram: np.ndarray
) -> None:
    """Add a part's products, about the means of all the rows. `totals` are its columns' sums."""
    for i in range(len(gram)):
        for j in range(np.uint64(i), np.uint64(len(gram))):
            gram[i, j] += (part[i, j] - (_OFFSET + means[i]) * totals[j]) * share
