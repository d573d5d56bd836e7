"""The weighted Gram matrix of some rows, centred and scaled, with a column of ones for the bias."""

from typing import Any

import numpy as np

from mlbench.algorithms.linear.smooth.table import Scales
from mlbench.kernels.jit import Compiled, helper_by_type, kernel
from mlbench.kernels.rows import Rows, is_dense, prefetch_ahead
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.lanes import add_rows
from mlbench.kernels.vectors.simd import LANES

ROWS_AT_ONCE = 64


@kernel
def fill_gram(
    rows: Rows,
    targets: np.ndarray,
    scales: Scales,
    chosen: np.ndarray,
    roots: np.ndarray,
    block: np.ndarray,
    gram: np.ndarray,
) -> None:
    """The upper triangle, as panels. `roots` are those of the `chosen` rows' weights. `targets`,
    unless empty, is one more column after the bias. `block` has room for `ROWS_AT_ONCE` rows."""
    for p in range(len(gram)):
        for column in range(gram.shape[1]):
            simd.store(gram, (p, column, 0), simd.cast(0, gram))
    _add_products(rows, targets, scales, chosen, roots, block, gram)


@helper_by_type
def _add_products(
    rows: Any, targets: Any, scales: Any, chosen: Any, roots: Any, block: Any, gram: Any
) -> Compiled:
    return _add_dense_products if is_dense(rows) else _add_sparse_products


def _add_dense_products(
    rows: Any, targets: Any, scales: Scales, chosen: Any, roots: Any, block: Any, gram: Any
) -> None:
    width = rows.shape[1]
    used = (width + 4 + (len(targets) > 0)) // 4 * 4  # `add_rows` takes four columns at a time
    for first in range(0, len(chosen), ROWS_AT_ONCE):
        count = min(ROWS_AT_ONCE, len(chosen) - first)
        for r in range(count):
            prefetch_ahead(rows, chosen, first + r)
            for at in range(0, block.shape[1], LANES):
                values = simd.load_first(rows, (chosen[first + r], at), width - at)
                values = simd.cast(values, scales.origin) - simd.load(scales.origin, at)
                values *= simd.load(scales.scale, at)
                simd.store(block, (r, at), simd.cast(values, block) * roots[first + r])
            if len(targets):
                block[r, width + 1] = targets[chosen[first + r]] * roots[first + r]
        for p in range(len(gram)):
            add_rows(block, 0, count, block, gram, p, min(used, (p + 1) * LANES))


def _add_sparse_products(
    rows: Any, targets: Any, scales: Scales, chosen: Any, roots: Any, block: Any, gram: Any
) -> None:
    values, bias, lanes = block[0], np.uint64(rows.shape[1]), np.uint64(LANES)
    last = bias + np.uint64(len(targets) > 0)
    of_target = gram[last // lanes, :, last % lanes]
    for r in range(len(chosen)):
        prefetch_ahead(rows, chosen, r)
        start, stop = rows.indptr[chosen[r]], rows.indptr[chosen[r] + 1]
        columns, stored = rows.indices[start:stop], rows.data[start:stop]
        target = targets[chosen[r]] * roots[r] if len(targets) else 0.0
        for a in range(len(columns)):
            j = np.uint64(columns[a])
            value = values[a] = (stored[a] - scales.origin[j]) * scales.scale[j] * roots[r]
            sums = gram[j // lanes, :, j % lanes]
            for b in range(np.uint64(a + 1)):
                sums[columns[b]] += value * values[b]
            gram[bias // lanes, j, bias % lanes] += value * roots[r]
            of_target[j] += value * target
        gram[bias // lanes, bias, bias % lanes] += np.float64(roots[r]) ** 2
        of_target[bias] += roots[r] * target
        of_target[last] += target * target
