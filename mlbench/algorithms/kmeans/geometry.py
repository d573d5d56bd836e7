"""Rows and centres, prepared so that one dot product brackets their distance.

With m near the mean, ‖x − c‖² = ‖x − m‖² + (‖c − m‖² + 2m·(c − m)) − 2x·(c − m). Only the last
product is computed in the rows' own precision, and its rounding error has a known bound.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import Panels, aligned_empty, grouped, padded
from mlbench.kernels.rows import Csr, Rows, as_matrix, as_rows, frozen, squared_norms
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.lanes import zero_panels

# Bounds are widened by this at every step, far beyond what float64 rounding can take away.
WIDER = 1 + 1e-10
_FLOAT32_SQUARES = (1e-24, 1e24)  # well clear of underflow and overflow


class Points(NamedTuple):
    exact: Rows
    fast: Rows  # for products: the same rows, unless a centred or wider copy rounds much less
    mean: np.ndarray
    origin: np.ndarray  # the mean, in the coordinates of `fast`
    own2: np.ndarray  # ‖x − m‖²
    doubt: np.ndarray  # times ‖c − m‖, it bounds the rounding of 2x·(c − m)
    slop: float  # bounds the relative rounding of a float64 sum over all columns


class Centres(NamedTuple):
    """The last three are padded to whole vectors, with centres that are infinitely far."""

    exact: np.ndarray
    fast: np.ndarray  # c − m
    packed: Panels
    offsets: np.ndarray
    lengths: np.ndarray  # ‖c − m‖
    slops: np.ndarray  # bounds the rounding of `offsets`


def prepare_points(rows: Rows) -> Points:
    count, width = rows.shape
    fast = rows
    if isinstance(rows, Csr):
        origin = mean = np.zeros(width)
        own2, terms = squared_norms(rows), int(np.diff(rows.indptr).max())
    else:
        sample = rows[:: -(-count // 256)]
        origin = mean = sample.mean(axis=0, dtype=np.float64).astype(rows.dtype).astype(np.float64)
        own2, terms = np.empty(count), width
        over_range(_distances2_to, count, rows, mean, own2, cost=8 * width)
    if not _FLOAT32_SQUARES[0] < own2.max() < _FLOAT32_SQUARES[1]:
        fast = as_rows(as_matrix(rows).astype(np.float64, copy=False))
    if isinstance(fast, np.ndarray) and mean @ mean > 100 * own2.mean():
        fast, origin = frozen(fast - mean.astype(fast.dtype)), np.zeros(width)
    rounding = (terms + 8) * float(np.finfo(fast.dtype).eps)
    doubt = rounding * (np.sqrt(own2) + np.linalg.norm(origin))
    return Points(rows, fast, mean, origin, own2, doubt, (width + 8) * 2.0**-50)


def prepare_centres(points: Points, exact: np.ndarray) -> Centres:
    """Refers to `exact`. After changing that, call `refresh_centres`."""
    fast, count = aligned_empty(exact.shape, points.fast.dtype), len(exact)
    offsets, lengths, slops = np.zeros((3, padded(count)))
    offsets[count:] = np.inf
    panels = zero_panels(count, exact.shape[1], fast.dtype)
    centres = Centres(exact, fast, grouped(panels), offsets, lengths, slops)
    refresh_centres(points, centres, np.ones(count, np.bool_))
    return centres


def refresh_centres(points: Points, centres: Centres, changed: np.ndarray) -> None:
    floor = len(points.mean) * float(np.finfo(centres.fast.dtype).tiny)  # what underflow can lose
    frame = (points.mean, points.origin, points.slop, floor)
    cost = 32 * simd.LANES * len(points.mean)
    over_range(_refresh, len(centres.packed.values), frame, centres, changed, cost=cost)


@helper
def quick_distance2(rows: np.ndarray, i: int, point: np.ndarray) -> float:
    """As precise as `distance2`, and quicker on short rows, but summed in another order."""
    squares = simd.cast(0, point)
    for at in range(0, len(point), simd.LANES):
        values = simd.cast(simd.load_first(rows, (i, at), len(point) - at), point)
        gaps = values - simd.load_first(point, at, len(point) - at)
        squares += gaps * gaps
    return simd.total(squares)


@kernel
def _distances2_to(
    rows: np.ndarray, point: np.ndarray, out: np.ndarray, start: int, stop: int
) -> None:
    for i in range(start, stop):
        out[i] = quick_distance2(rows, i, point)


@kernel
def _refresh(frame: Any, centres: Centres, changed: np.ndarray, start: int, stop: int) -> None:
    mean, origin, slop, floor = frame
    panels = centres.packed.values
    for j in range(start * simd.LANES, min(stop * simd.LANES, len(changed))):
        if not changed[j]:
            continue
        squares = products = sizes = simd.cast(0, mean)
        for at in range(0, len(mean), simd.LANES):
            left = len(mean) - at
            centred = simd.load_first(centres.exact, (j, at), left) - simd.load_first(
                mean, at, left
            )
            simd.store_first(centres.fast, (j, at), centred, left)
            product = centred * simd.load_first(origin, at, left)
            squares += centred * centred
            products += product
            sizes += simd.absolute(product)
        length2 = simd.total(squares)
        centres.offsets[j], centres.lengths[j] = length2 + 2 * simd.total(products), length2**0.5
        centres.slops[j] = slop * (length2 + 2 * simd.total(sizes)) + floor
        panel, lane = panels[j // simd.LANES], np.uint64(j % simd.LANES)
        for column in range(np.uint64(len(mean))):
            panel[column, lane] = centres.fast[j, column]
