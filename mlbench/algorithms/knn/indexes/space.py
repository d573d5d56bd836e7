"""The metric space that an index is built in: the rows, in the form that is quickest to measure.

Wide dense rows become integer codes, narrow ones stay floats, and sparse ones get cached norms.
Its distances only rule rows out. Those left are measured again, by the distance that `offer` uses.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from scipy import sparse

from mlbench.kernels.codes import Codes, Quantiser, code_limit, encode, fit_quantiser
from mlbench.kernels.jit import Compiled, helper, helper_by_type
from mlbench.kernels.pairs import pair_dot
from mlbench.kernels.products import aligned_empty
from mlbench.kernels.rows import (
    Csr,
    Rows,
    as_matrix,
    as_rows,
    distance2,
    frozen,
    is_dense,
    row_cost,
    row_dot,
    squared_norms,
    take,
)
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

# Several times the relative error of any distance here. Every bound is loosened by this share.
ROUNDING = 1e-6
# Capped distances are still a metric, and no bound made of them is inf − inf.
_FARTHEST2 = 1e300
_MOST_FLOAT_COLUMNS = 16


class NormedCsr(NamedTuple):
    rows: Csr
    norms: np.ndarray  # squared


Points = np.ndarray | Codes | NormedCsr


def choose_quantiser(rows: Rows) -> Quantiser | None:
    wide = isinstance(rows, np.ndarray) and rows.shape[1] > _MOST_FLOAT_COLUMNS
    return fit_quantiser(np.asarray(rows)) if wide else None


def as_points(rows: Rows, quantiser: Quantiser | None) -> Points:
    if isinstance(rows, Csr):
        rows = rows._replace(data=frozen(rows.data, np.float64))
        return NormedCsr(rows, frozen(squared_norms(rows)))
    return frozen(rows, np.float64) if quantiser is None else encode(quantiser, rows)


def point_bytes(points: Points) -> float:
    """What measuring one point reads."""
    if isinstance(points, NormedCsr):
        return 12 * row_cost(points.rows) + 16
    return (points.pairs if isinstance(points, Codes) else points)[0].nbytes


def take_points(points: Points, chosen: np.ndarray) -> Points:
    if isinstance(points, np.ndarray):
        return frozen(points.take(chosen, axis=0))
    norms = frozen(points.norms[chosen])
    if isinstance(points, Codes):
        pairs = aligned_empty((len(chosen), points.pairs.shape[1]), points.pairs.dtype)
        return Codes(frozen(points.pairs.take(chosen, 0, pairs, mode="clip")), norms)
    rows: Any = take(points.rows, chosen)
    return NormedCsr(rows, norms)


def join_points(parts: list[Any]) -> Points:
    if isinstance(parts[0], np.ndarray):
        return frozen(np.concatenate(parts))
    norms = frozen(np.concatenate([part.norms for part in parts]))
    if isinstance(parts[0], Codes):
        pairs = aligned_empty((len(norms), parts[0].pairs.shape[1]), parts[0].pairs.dtype)
        return Codes(frozen(np.concatenate([part.pairs for part in parts], out=pairs)), norms)
    rows: Any = as_rows(sparse.vstack([as_matrix(part.rows) for part in parts], format="csr"))
    return NormedCsr(rows, norms)


def new_dense_row(points: Points) -> np.ndarray:
    """Zeros for `measure` to spread a sparse point on. Each thread needs its own."""
    return np.zeros(points.rows.shape[1] if isinstance(points, NormedCsr) else 0)


@helper_by_type
def reach_of(quantiser: Any, true2: Any) -> Compiled:
    """Points farther apart than this are rows whose squared distance is greater than `true2`."""
    if isinstance(quantiser, types.NoneType):
        # The small term covers squares that underflow.
        return lambda quantiser, true2: np.sqrt(true2 + 1e-300) * (1 + ROUNDING)
    return lambda quantiser, true2: np.sqrt(code_limit(quantiser, true2)) * (1 + ROUNDING)


@helper_by_type
def measure(one: Any, i: Any, many: Any, chosen: Any, out: Any, dense_row: Any) -> Compiled:
    """out[c] = the squared distance between `one`'s point i and `many`'s point chosen[c]."""
    if is_dense(one):
        return _measure_floats
    return _measure_codes if one.instance_class is Codes else _measure_sparse


@helper
def closest(
    one: Points, i: int, many: Points, chosen: np.ndarray, out: np.ndarray, dense_row: np.ndarray
) -> tuple[int, float]:
    """Like `measure`. Returns the place in `chosen` of the nearest, and its distance or inf."""
    measure(one, i, many, chosen, out, dense_row)
    place, least = 0, np.inf
    for c in range(len(chosen)):
        if out[c] < least:
            place, least = c, out[c]
    return place, np.sqrt(least)


def _measure_floats(one: Any, i: int, many: Any, chosen: Any, out: Any, dense_row: Any) -> None:
    for c in range(len(chosen)):
        j, total = np.uint64(chosen[c]), 0.0
        for column in range(np.uint64(one.shape[1])):
            gap = one[np.uint64(i), column] - many[j, column]
            total += gap * gap
        out[c] = total if total < _FARTHEST2 else _FARTHEST2


def _measure_codes(one: Any, i: int, many: Any, chosen: Any, out: Any, dense_row: Any) -> None:
    """Four points at a time share each load of the one."""
    width, last = one.pairs.shape[1], len(chosen) - 1
    whole = width - width % LANES
    for c in range(0, len(chosen), 4):
        four = (
            chosen[c],
            chosen[min(c + 1, last)],
            chosen[min(c + 2, last)],
            chosen[min(c + 3, last)],
        )
        own = simd.load_first(one.pairs, (i, whole), width - whole)
        sums = (
            _tail_dot(own, many.pairs, four[0], whole),
            _tail_dot(own, many.pairs, four[1], whole),
            _tail_dot(own, many.pairs, four[2], whole),
            _tail_dot(own, many.pairs, four[3], whole),
        )
        for at in range(0, whole, LANES):
            own = simd.load(one.pairs, (i, at))
            sums = (
                sums[0] + pair_dot(own, simd.load(many.pairs, (four[0], at))),
                sums[1] + pair_dot(own, simd.load(many.pairs, (four[1], at))),
                sums[2] + pair_dot(own, simd.load(many.pairs, (four[2], at))),
                sums[3] + pair_dot(own, simd.load(many.pairs, (four[3], at))),
            )
        for r in range(4):
            norms = np.int64(one.norms[np.uint64(i)]) + many.norms[np.uint64(four[r])]
            out[np.uint64(min(c + r, last))] = norms - 2 * np.int64(simd.total(sums[r]))


@helper
def _tail_dot(own: simd.Vector, pairs: np.ndarray, j: int, at: int) -> simd.Vector:
    return pair_dot(own, simd.load_first(pairs, (j, at), pairs.shape[1] - at))


def _measure_sparse(one: Any, i: int, many: Any, chosen: Any, out: Any, dense_row: Any) -> None:
    start, stop = np.uint64(one.rows.indptr[i]), np.uint64(one.rows.indptr[i + 1])
    for at in range(start, stop):
        dense_row[one.rows.indices[at]] = one.rows.data[at]
    for c, j in enumerate(chosen):
        norms = one.norms[i] + many.norms[j]
        total = norms - 2 * row_dot(many.rows, j, dense_row)
        terms = np.int64(stop - start) + many.rows.indptr[j + 1] - many.rows.indptr[j] + 8
        if not total > norms * terms * 1e-8:  # cancellation may have cost more than ROUNDING
            total = distance2(one.rows, i, many.rows, j)
        out[c] = min(total, _FARTHEST2)
    for at in range(start, stop):
        dense_row[one.rows.indices[at]] = 0
