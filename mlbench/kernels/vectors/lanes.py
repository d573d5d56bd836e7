"""Many weight vectors side by side, so that one value of a row serves 16 of them at once.

`panels[p, column, lane]` belongs to vector 16p + lane, as in `products.Panels`.
"""

from typing import Any

import numpy as np

from mlbench.kernels.jit import Compiled, helper, helper_by_type
from mlbench.kernels.products import aligned_zeros, padded
from mlbench.kernels.rows import is_dense
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES


def zero_panels(vectors: int, width: int, dtype: Any) -> np.ndarray:
    panels = aligned_zeros((padded(vectors) // LANES, width, LANES), dtype)
    return panels


def to_panels(columns: np.ndarray, dtype: Any) -> np.ndarray:
    """The vectors that are the columns of a (width, vectors) array."""
    panels = zero_panels(columns.shape[1], len(columns), dtype)
    for p, panel in enumerate(panels):
        some = columns[:, p * LANES : (p + 1) * LANES]
        panel[:, : some.shape[1]] = some
    return panels


def from_panels(panels: np.ndarray, vectors: int) -> np.ndarray:
    return panels.transpose(1, 0, 2).reshape(panels.shape[1], len(panels) * LANES)[:, :vectors]


@helper_by_type
def _stored(rows: Any, i: Any) -> Compiled:
    """The places that row i's values take, for `_entry`."""
    if is_dense(rows):
        return lambda rows, i: (np.uint64(0), np.uint64(rows.shape[1]))
    return lambda rows, i: (np.uint64(rows.indptr[i]), np.uint64(rows.indptr[i + 1]))


@helper_by_type
def _entry(rows: Any, i: Any, at: Any) -> Compiled:
    if is_dense(rows):
        return lambda rows, i, at: (at, rows[np.uint64(i), at])
    return lambda rows, i, at: (rows.indices[at], rows.data[at])


@helper
def _add_entry(rows: Any, i: int, at: np.uint64, panels: np.ndarray, p: int, sums: Any) -> Any:
    column, value = _entry(rows, i, at)
    return simd.fma(value, simd.load(panels, (p, column, 0)), sums)


@helper
def lanes_dot(rows: Any, i: int, panels: np.ndarray, p: int) -> Any:
    """Row i times the 16 vectors of panel p."""
    at, stop = _stored(rows, i)
    a = b = c = d = simd.cast(0, panels)
    while at + np.uint64(4) <= stop:
        a = _add_entry(rows, i, at, panels, p, a)
        b = _add_entry(rows, i, at + np.uint64(1), panels, p, b)
        c = _add_entry(rows, i, at + np.uint64(2), panels, p, c)
        d = _add_entry(rows, i, at + np.uint64(3), panels, p, d)
        at += np.uint64(4)
    for rest in range(at, stop):
        a = _add_entry(rows, i, rest, panels, p, a)
    return (a + b) + (c + d)


@helper
def lanes_add(rows: Any, i: int, amounts: Any, panels: np.ndarray, p: int) -> None:
    """Add row i to the 16 vectors of panel p, to each by its own amount."""
    start, stop = _stored(rows, i)
    for at in range(start, stop):
        column, value = _entry(rows, i, at)
        place = (p, column, 0)
        simd.store(panels, place, simd.fma(value, amounts, simd.load(panels, place)))


@helper_by_type
def add_rows(
    rows: Any, start: Any, stop: Any, amounts: Any, panels: Any, p: Any, width: Any
) -> Compiled:
    """`lanes_add` for a run of rows, with row i's amounts in `amounts[i, 16p:]`.

    Columns from `width` on may be left out. The next run is fetched meanwhile.
    """

    def dense(
        rows: Any, start: int, stop: int, amounts: Any, panels: Any, p: int, width: int
    ) -> None:
        whole = width - width % 4
        first, last = np.uint64(start), np.uint64(stop)
        for column in range(0, whole, 4):
            a = b = c = d = simd.cast(0, panels)
            for i in range(first, last):
                simd.prefetch(rows, (i + last - first, column))
                lanes = simd.load(amounts, (i, p * LANES))
                a = simd.fma(rows[i, np.uint64(column)], lanes, a)
                b = simd.fma(rows[i, np.uint64(column + 1)], lanes, b)
                c = simd.fma(rows[i, np.uint64(column + 2)], lanes, c)
                d = simd.fma(rows[i, np.uint64(column + 3)], lanes, d)
            _accumulate(panels, (p, column, 0), a)
            _accumulate(panels, (p, column + 1, 0), b)
            _accumulate(panels, (p, column + 2, 0), c)
            _accumulate(panels, (p, column + 3, 0), d)
        for column in range(whole, width):
            a = simd.cast(0, panels)
            for i in range(first, last):
                a = simd.fma(rows[i, column], simd.load(amounts, (i, p * LANES)), a)
            _accumulate(panels, (p, column, 0), a)

    def compressed(
        rows: Any, start: int, stop: int, amounts: Any, panels: Any, p: int, width: int
    ) -> None:
        for i in range(start, stop):
            ahead = min(i + stop - start, rows.shape[0] - 1)
            for at in range(rows.indptr[ahead], rows.indptr[ahead + 1], LANES):
                simd.prefetch(rows.indices, at)
                simd.prefetch(rows.data, at)
            lanes_add(rows, i, simd.load(amounts, (i, p * LANES)), panels, p)

    return dense if is_dense(rows) else compressed


@helper
def _accumulate(array: np.ndarray, place: Any, vector: Any) -> None:
    simd.store(array, place, simd.load(array, place) + vector)
