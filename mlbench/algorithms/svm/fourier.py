"""Random Fourier features, whose dot products approach exp(-gamma·‖a - b‖²).

A feature is √(2/D)·cos(w·x + b), with w normal of variance 2·gamma and b uniform on a whole turn.
Cosines are rounded to one of 255 levels and kept in a byte. That adds 1/100,000 to the variance
that the random draw already has, and quarters the memory that a solver must read.

Rahimi and Recht, "Random features for large-scale kernel machines", NIPS 2007.
Zhang, May, Dao and Ré, "Low-precision random Fourier features", AISTATS 2019.
"""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from mlbench.algorithms.linear.compact import ScaledRows, byte_width
from mlbench.kernels.jit import Compiled, helper, helper_by_type, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import Panels, aligned_empty, grouped, multiply
from mlbench.kernels.rows import (
    Csr,
    Rows,
    as_matrix,
    as_rows,
    frozen,
    is_dense,
    row_cost,
    row_norm2,
)
from mlbench.kernels.vectors import elementary, simd
from mlbench.kernels.vectors.lanes import lanes_dot
from mlbench.kernels.vectors.simd import LANES

_TOP_CODE = 127
_ROWS_AT_ONCE = 192
_COLUMNS_AT_ONCE = 64
# Of gamma·‖row‖², times the squared precision. Up to it, the rounding of w·x is far below a code.
_MOST_ROUNDING = 1e-8
_WIDEST_CACHED = 4096  # sparse rows reach into a wider panel at random, so it is fetched ahead


class FourierMap:
    """Frequencies and phases are held in turns, so that whole turns drop out exactly.

    A seed draws the map that it would in scikit-learn's `RBFSampler`, so both solve one problem.
    """

    def __init__(
        self, width: int, components: int, gamma: float, dtype: Any, random_state: Any
    ) -> None:
        random, lanes = check_random_state(random_state), byte_width(components)
        self.components = components
        self._rounding = gamma * float(np.finfo(dtype).eps) ** 2
        self.unit = float(np.sqrt(2 / components) / _TOP_CODE)
        self.frequencies = aligned_empty((lanes // LANES, width, LANES), dtype)
        # The lanes that only pad a row stand still at a quarter turn, where the cosine is zero.
        drawn, self.phases = np.zeros((_COLUMNS_AT_ONCE, lanes), dtype), np.full(lanes, 0.25, dtype)
        for first in range(0, width, _COLUMNS_AT_ONCE):
            count = min(_COLUMNS_AT_ONCE, width - first)
            normal = random.standard_normal((count, components))
            drawn[:count, :components] = normal * (np.sqrt(2 * gamma) / (2 * np.pi))
            panels = drawn[:count].reshape(count, -1, LANES).transpose(1, 0, 2)
            self.frequencies[:, first : first + count] = panels
        self.phases[:components] = random.random_sample(components)

    def __call__(self, rows: Rows) -> ScaledRows:
        codes = aligned_empty((rows.shape[0], len(self.phases)), np.int8)
        over_range(
            lambda start, stop: self.fill(rows, start, codes[start:stop]),
            len(codes),
            cost=self.cost(rows),
        )
        return ScaledRows(frozen(codes), self.unit)

    def cost(self, rows: Rows) -> float:
        return (row_cost(rows) + 10) * self.components

    def fill(self, rows: Rows, start: int, codes: np.ndarray) -> None:
        """The codes of `len(codes)` rows from `start` on."""
        panels = grouped(self.frequencies)
        turns = aligned_empty(
            (0 if isinstance(rows, Csr) else _ROWS_AT_ONCE, len(self.phases)), self.phases.dtype
        )
        chosen, norms = np.arange(start, start + len(codes)), np.empty(len(codes))
        _fill(rows, chosen, panels, self.phases, turns, codes, norms)
        if len(far := np.flatnonzero(norms * self._rounding > _MOST_ROUNDING)):
            far_rows = as_rows(as_matrix(rows)[chosen[far]], dense=False)
            _fill_far(far_rows, far, self.frequencies, self.phases, codes)


@helper
def _store_code(turns: Any, phases: np.ndarray, codes: np.ndarray, r: int, at: int) -> None:
    cosines = elementary.cos_turns(turns + simd.load(phases, at))
    simd.store(codes, (r, at), simd.cast(simd.nearest_whole(cosines * _TOP_CODE), np.int32))


@helper_by_type
def _fill_some(rows: Any, some: Any, panels: Any, phases: Any, turns: Any, codes: Any) -> Compiled:
    def dense(rows: Any, some: Any, panels: Any, phases: Any, turns: Any, codes: Any) -> None:
        multiply(rows, some, panels, turns)
        for r in range(len(some)):
            for at in range(0, len(phases), LANES):
                _store_code(simd.load(turns, (r, at)), phases, codes, r, at)

    def compressed(rows: Any, some: Any, panels: Any, phases: Any, turns: Any, codes: Any) -> None:
        for p in range(len(panels.values)):
            for r in range(len(some)):
                if rows.shape[1] > _WIDEST_CACHED:
                    for at in range(rows.indptr[some[r]], rows.indptr[some[r] + 1]):
                        simd.prefetch(panels.values, (p + 1, rows.indices[np.uint64(at)], 0))
                _store_code(lanes_dot(rows, some[r], panels.values, p), phases, codes, r, p * LANES)

    return dense if is_dense(rows) else compressed


@kernel
def _fill(
    rows: Rows,
    chosen: np.ndarray,
    panels: Panels,
    phases: np.ndarray,
    turns: np.ndarray,
    codes: np.ndarray,
    norms: np.ndarray,
) -> None:
    for first in range(0, len(chosen), _ROWS_AT_ONCE):
        last = first + _ROWS_AT_ONCE
        _fill_some(rows, chosen[first:last], panels, phases, turns, codes[first:last])
        for r in range(first, min(last, len(chosen))):
            norms[r] = row_norm2(rows, chosen[r])


@kernel
def _fill_far(
    rows: Csr, places: np.ndarray, frequencies: np.ndarray, phases: np.ndarray, codes: np.ndarray
) -> None:
    """Drop each term's whole turns before it is added, or a huge one would drown the others."""
    for p in range(len(frequencies)):
        for r, place in enumerate(places):
            turns = simd.cast(0, np.float64)
            for at in range(np.uint64(rows.indptr[r]), np.uint64(rows.indptr[r + 1])):
                lanes = simd.load(frequencies, (p, rows.indices[at], 0))
                term = simd.cast(lanes, turns) * rows.data[at]
                turns += term - simd.nearest_whole(term)
            _store_code(simd.cast(turns, phases), phases, codes, place, p * LANES)
