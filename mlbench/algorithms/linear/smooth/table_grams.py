"""The Gram matrices of `hessian.py`, from a `LaneTable`. Faint rows are sampled by the panel."""

from typing import Any

import numpy as np

from mlbench.algorithms.linear.smooth.table import TILE, LaneTable
from mlbench.kernels.jit import allocating_kernel, helper, kernel
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, and keep step with no period in the rows
OF_TOTAL = 0.002  # a sampled row has at most this share of all rows' weight
_BYTES_AT_ONCE = 24_000


@allocating_kernel
def sum_table_grams(
    table: LaneTable,
    couplings: np.ndarray,
    pairs: np.ndarray,
    faint: float,
    grams: np.ndarray,
    start: int,
    stop: int,
) -> None:
    (count, columns, _), parts = table.panels.shape, len(grams) // len(pairs)
    room = count // parts + 1
    chosen, weights = np.empty(room, np.int64), np.empty((room, LANES), np.float32)
    for task in range(start, stop):
        pair, part = pairs[task // parts], task % parts
        both = couplings[pair[0]], couplings[pair[1]]
        first, last = count * part // parts, count * (part + 1) // parts
        found = _sample_panels(both, table.inverse_norms, faint, chosen, weights, first, last)
        lanes = np.zeros((columns, columns, LANES), np.float32)
        _add_panels(table.panels, chosen[:found], weights, lanes)
        for j in range(columns):
            for i in range(j + 1):
                grams[task, j // LANES, i, j % LANES] = simd.total(simd.load(lanes, (i, j, 0)))


@kernel
def _sample_panels(
    both: tuple[np.ndarray, np.ndarray],
    inverse_norms: np.ndarray,
    faint: float,
    chosen: np.ndarray,
    weights: np.ndarray,
    start: int,
    stop: int,
) -> int:
    total, count = simd.cast(0, weights), np.uint64(0)
    for at in range(start * LANES, stop * LANES, LANES):
        total = simd.fma(simd.load(both[0], at), simd.load(both[1], at), total)
    most = OF_TOTAL * simd.total(total)
    for p in range(start, stop):
        some = simd.load(both[0], p * LANES) * simd.load(both[1], p * LANES)
        least = simd.minimum(simd.load(inverse_norms, p * LANES) * faint, most)
        chance = min(simd.largest(some / simd.maximum(least, 1e-30)), 1.0)
        chosen[count] = p
        simd.store(weights, (count, 0), some * (1 / chance))
        count += np.uint64(chance > p * GOLDEN - np.floor(p * GOLDEN))
    return int(np.int64(count))


@helper
def _four(panels: np.ndarray, p: int, j: int) -> Any:
    a, b = simd.load(panels, (p, j, 0)), simd.load(panels, (p, j + 1, 0))
    return a, b, simd.load(panels, (p, j + 2, 0)), simd.load(panels, (p, j + 3, 0))


@helper
def _added(one: Any, four: Any, sums: Any) -> Any:
    a, b = simd.fma(one, four[0], sums[0]), simd.fma(one, four[1], sums[1])
    return a, b, simd.fma(one, four[2], sums[2]), simd.fma(one, four[3], sums[3])


@kernel
def _add_panels(
    panels: np.ndarray, chosen: np.ndarray, weights: np.ndarray, lanes: np.ndarray
) -> None:
    """Sixteen sums at a time stay in registers, over a few panels that stay in cache."""
    step = max(8, _BYTES_AT_ONCE // panels.strides[0])
    for first in range(0, len(chosen), step):
        for i in range(0, panels.shape[1], TILE):
            for j in range(i, panels.shape[1], TILE):
                a, b = _four(lanes, i, j), _four(lanes, i + 1, j)
                c, d = _four(lanes, i + 2, j), _four(lanes, i + 3, j)
                for at in range(np.uint64(first), np.uint64(min(first + step, len(chosen)))):
                    own, others = _four(panels, chosen[at], i), _four(panels, chosen[at], j)
                    some = simd.load(weights, (at, 0))
                    a, b = _added(own[0] * some, others, a), _added(own[1] * some, others, b)
                    c, d = _added(own[2] * some, others, c), _added(own[3] * some, others, d)
                for row, sums in enumerate((a, b, c, d)):
                    for column in range(TILE):
                        simd.store(lanes, (i + row, j + column, 0), sums[column])
