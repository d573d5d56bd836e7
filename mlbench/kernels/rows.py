"""Rows of numbers, dense or sparse, and the primitives that let one kernel serve both.

`Rows` is a C-contiguous 2-D array or a `Csr`; both have `shape`, in kernels too. The layout is
chosen from the content, not from the container that the caller used, so a sparse matrix and its
dense copy take the same path and give the same bits.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from scipy import sparse

from mlbench.kernels.jit import Compiled, helper, helper_by_type, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_LINE_BITS = 512


class Csr(NamedTuple):
    """Sorted columns, no repeats. Unsigned indices spare numba its test for negative ones."""

    data: np.ndarray
    indices: np.ndarray  # uint32
    indptr: np.ndarray  # int64
    shape: tuple[int, int]

    @property
    def dtype(self) -> np.dtype:
        return self.data.dtype


Rows = np.ndarray | Csr


def is_dense(rows: Any) -> bool:
    """For `helper_by_type`: whether this numba type is that of dense rows."""
    return isinstance(rows, types.Array)


def frozen(array: np.ndarray, dtype: Any = None) -> np.ndarray:
    """A contiguous read-only view: numba would compile writable and read-only arrays apart."""
    view = np.ascontiguousarray(array, dtype)
    view = view.view() if view.flags.aligned else view.copy()
    view.setflags(write=False)
    return view


def row_cost(rows: Rows) -> float:
    """The stored values in an average row."""
    return rows.data.size / max(1, rows.shape[0]) if isinstance(rows, Csr) else rows.shape[1]


def as_matrix(rows: Rows) -> np.ndarray | sparse.csr_array:
    """The same values for NumPy or SciPy to work on."""
    if isinstance(rows, Csr):
        return sparse.csr_array((rows.data, rows.indices, rows.indptr), shape=rows.shape)
    return rows


def as_rows(X: Any, dense: bool | None = None) -> Rows:
    """An array or SciPy matrix in the layout asked for (by default its own), sharing its memory
    where it can."""
    if not sparse.issparse(X):
        return _compressed(frozen(X)) if dense is False else frozen(X)
    if dense:
        return frozen(X.toarray())
    X = X.tocsr()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    indices = frozen(X.indices.astype(np.int32, copy=False).view(np.uint32))
    return Csr(frozen(X.data), indices, frozen(X.indptr, np.int64), X.shape)


def take(rows: Rows, chosen: np.ndarray) -> Rows:
    """A copy of some rows."""
    return as_rows(as_matrix(rows)[chosen])


def scan_values(X: Any) -> tuple[int, bool]:
    """How many values of an array or SciPy matrix are not zero, and whether all are finite."""
    values = frozen(X.data if sparse.issparse(X) else X).reshape(-1)
    counts = over_range(_scan_values, values.size, values, cost=values.itemsize)
    return sum(nonzeros for nonzeros, _ in counts), all(finite for _, finite in counts)


def squared_norms(rows: Rows) -> np.ndarray:
    norms = np.empty(rows.shape[0])
    over_range(_squared_norms, len(norms), rows, norms, cost=4 * row_cost(rows))
    return norms


@helper_by_type
def prefetch_ahead(rows: Any, order: Any, position: Any) -> Compiled:
    """Ask for the rows that follow `order[position]`: no CPU can foresee a shuffled order."""

    line = _LINE_BITS // (rows if is_dense(rows) else rows[0]).dtype.bitwidth

    def dense(rows: Any, order: np.ndarray, position: int) -> None:
        ahead = 3 if rows.shape[1] > 4 * line else 6
        i = order[np.uint64(min(position + ahead, len(order) - 1))]
        for column in range(0, rows.shape[1], line):
            simd.prefetch(rows, (i, column))
        simd.prefetch(rows, (i, rows.shape[1] - 1))

    def compressed(rows: Any, order: np.ndarray, position: int) -> None:
        simd.prefetch(rows.indptr, order[np.uint64(min(position + 8, len(order) - 1))])
        i = order[np.uint64(min(position + 3, len(order) - 1))]
        for at in range(rows.indptr[i], rows.indptr[i + 1] + LANES - 1, LANES):
            simd.prefetch(rows.indices, at)
            simd.prefetch(rows.data, at)
            if line < LANES:
                simd.prefetch(rows.data, at + line)

    return dense if is_dense(rows) else compressed


@helper_by_type
def row_dot(rows: Any, i: Any, vector: Any) -> Compiled:
    """Row i times a 1-D array, summed in the array's type."""

    def dense(rows: Any, i: int, vector: np.ndarray) -> float:
        width = rows.shape[1]
        even = odd = simd.cast(0, vector)
        at = 0
        while at + 2 * LANES <= width:
            even = simd.fma(simd.cast(simd.load(rows, (i, at)), even), simd.load(vector, at), even)
            at += LANES
            odd = simd.fma(simd.cast(simd.load(rows, (i, at)), odd), simd.load(vector, at), odd)
            at += LANES
        while at < width:
            values = simd.cast(simd.load_first(rows, (i, at), width - at), even)
            even = simd.fma(values, simd.load_first(vector, at, width - at), even)
            at += LANES
        return simd.total(even + odd)

    def compressed(rows: Any, i: int, vector: np.ndarray) -> float:
        total = vector.dtype.type(0)
        for at in range(np.uint64(rows.indptr[i]), np.uint64(rows.indptr[i + 1])):
            total += vector.dtype.type(rows.data[at]) * vector[rows.indices[at]]
        return total

    return dense if is_dense(rows) else compressed


@helper_by_type
def row_add(rows: Any, i: Any, scale: Any, vector: Any) -> Compiled:
    """vector += scale * row i."""

    def dense(rows: Any, i: int, scale: float, vector: np.ndarray) -> None:
        width = rows.shape[1]
        whole = width - width % LANES
        for at in range(0, whole, LANES):
            values = simd.cast(simd.load(rows, (i, at)), vector)
            simd.store(vector, at, simd.fma(values, scale, simd.load(vector, at)))
        for at in range(whole, width):
            vector[at] += scale * rows[i, at]

    def compressed(rows: Any, i: int, scale: float, vector: np.ndarray) -> None:
        for at in range(np.uint64(rows.indptr[i]), np.uint64(rows.indptr[i + 1])):
            vector[rows.indices[at]] += scale * rows.data[at]

    return dense if is_dense(rows) else compressed


@helper_by_type
def row_norm2(rows: Any, i: Any) -> Compiled:
    """Row i's squared length, in float64."""

    def dense(rows: Any, i: int) -> float:
        width = rows.shape[1]
        whole = width - width % LANES
        total = simd.cast(simd.load_first(rows, (i, whole), width - whole), np.float64)
        total = total * total
        for at in range(0, whole, LANES):
            values = simd.cast(simd.load(rows, (i, at)), np.float64)
            total = total + values * values
        return simd.total(total)

    def compressed(rows: Any, i: int) -> float:
        total = 0.0
        for at in range(np.uint64(rows.indptr[i]), np.uint64(rows.indptr[i + 1])):
            total += np.float64(rows.data[at]) ** 2
        return total

    return dense if is_dense(rows) else compressed


@helper_by_type
def distance2(a: Any, i: Any, b: Any, j: Any) -> Compiled:
    """The squared distance that defines right answers, between two rows of one layout.

    It is summed in float64 from differences, with the same roundings on every CPU.
    """

    def dense(a: Any, i: int, b: Any, j: int) -> float:
        width = a.shape[1]
        whole = width - width % LANES
        total = simd.cast(0, np.float64)
        for at in range(0, whole, LANES):
            gap = simd.cast(simd.load(a, (i, at)), total) - simd.cast(simd.load(b, (j, at)), total)
            total = total + gap * gap
        rest = 0.0
        for at in range(whole, width):
            rest += (np.float64(a[i, at]) - np.float64(b[j, at])) ** 2
        return simd.total(total) + rest

    def compressed(a: Any, i: int, b: Any, j: int) -> float:
        p, p_end, q, q_end = a.indptr[i], a.indptr[i + 1], b.indptr[j], b.indptr[j + 1]
        total = 0.0
        while p < p_end or q < q_end:
            left = np.int64(a.indices[p]) if p < p_end else a.shape[1]
            right = np.int64(b.indices[q]) if q < q_end else a.shape[1]
            gap = 0.0
            if left <= right:
                gap += a.data[p]
                p += 1
            if right <= left:
                gap -= b.data[q]
                q += 1
            total += gap * gap
        return total

    return dense if is_dense(a) else compressed


@kernel
def _scan_values(values: np.ndarray, start: int, stop: int) -> tuple[int, bool]:
    nonzeros = 0
    poison = simd.cast(0, values)  # stays zero until it meets NaN or infinity
    for first in range(start, stop, 1 << 16):
        last = min(stop, first + (1 << 16))
        whole = last - (last - first) % LANES
        some = simd.load_first(values, whole, last - whole)
        counts, poison = simd.select(some != 0, simd.cast(1, some), 0), poison + (some - some)
        for at in range(first, whole, LANES):
            some = simd.load(values, at)
            counts += simd.select(some != 0, simd.cast(1, some), 0)
            poison += some - some
        nonzeros += int(simd.total(counts))
    return nonzeros, simd.total(poison) == 0


@kernel
def _squared_norms(rows: Rows, norms: np.ndarray, start: int, stop: int) -> None:
    for i in range(start, stop):
        norms[i] = row_norm2(rows, i)


def _compressed(X: np.ndarray) -> Csr:
    count, width = X.shape
    indptr = np.zeros(count + 1, np.int64)
    over_range(_count_nonzeros, count, X, indptr, cost=4 * width)
    np.cumsum(indptr, out=indptr)
    data, indices = np.empty(indptr[-1], X.dtype), np.empty(indptr[-1], np.uint32)
    over_range(_copy_nonzeros, count, X, indptr, data, indices, cost=8 * width)
    return Csr(frozen(data), frozen(indices), frozen(indptr), (count, width))


@helper
def _nonzero_bits(X: np.ndarray, i: int, first: int) -> int:
    """One bit for each of up to 64 values of row i, from column `first`."""
    word, left = 0, X.shape[1] - first
    for at in range(0, min(64, left), LANES):
        if left - at >= LANES:
            word |= simd.bits(simd.load(X, (i, first + at)) != 0) << at
        else:
            word |= simd.bits(simd.load_first(X, (i, first + at), left - at) != 0) << at
    return word


@kernel
def _count_nonzeros(X: np.ndarray, indptr: np.ndarray, start: int, stop: int) -> None:
    for i in range(start, stop):
        nonzeros = 0
        for first in range(0, X.shape[1], 64):
            nonzeros += simd.count_bits(_nonzero_bits(X, i, first))
        indptr[i + 1] = nonzeros


@kernel
def _copy_nonzeros(
    X: np.ndarray, indptr: np.ndarray, data: np.ndarray, indices: np.ndarray, start: int, stop: int
) -> None:
    at = np.uint64(indptr[start])
    for i in range(start, stop):
        for first in range(0, X.shape[1], 64):
            for ahead in range(first, first + 64, LANES):
                simd.prefetch(X, (i + 2, ahead))
            word = _nonzero_bits(X, i, first)
            while word:
                column = np.uint64(first + simd.lowest_bit(word))
                data[at], indices[at] = X[np.uint64(i), column], column
                at += np.uint64(1)
                word &= word - 1
