"""Exact nearest neighbours that rule most rows out by a few principal components.

A projection never lengthens a distance, so a row that is too far in the leading components is too
far. Rows and queries are sorted by those components' signs, so that a tile holds similar pairs and
is usually dropped whole. Sparse rows go through the same inverted index as in brute force.
"""

from typing import Any

import numpy as np
from scipy import linalg

from mlbench.algorithms.knn.brute import BruteSearch
from mlbench.algorithms.knn.code_scan import Coded, CodeIndex, build_code_index, scan_codes
from mlbench.algorithms.knn.nearest import Nearest
from mlbench.algorithms.knn.neighbors import Averaging, Voting
from mlbench.kernels.codes import Codes, encode, fit_quantiser
from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import over_range, serial_blas
from mlbench.kernels.products import aligned_empty, multiply, pack, padded
from mlbench.kernels.rows import frozen
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_STAGE_ENDS = np.array([16, 32, 64, 128])  # in components
_SAMPLE_ROWS = 1024
_SORTED_BY = 14  # components
_UNIT = 32_000  # an axis's length in int16: its product with any code fits int32


class FilteredSearch(BruteSearch):
    """Exact nearest neighbours, by discarding most rows with a cheap lower bound."""

    def _index_codes(self, rows: np.ndarray) -> CodeIndex:
        quantiser = fit_quantiser(rows)
        codes = encode(quantiser, rows)
        sample = codes.pairs[:: -(-len(rows) // _SAMPLE_ROWS)].view(np.int16).astype(np.float32)
        with serial_blas():
            mean = sample.mean(axis=0)
            axes = np.rint(_UNIT * _principal_axes(sample - mean)).astype(np.float64)
            # Rounded axes are not quite orthonormal. No vector is stretched by more than this.
            self._stretch = float(np.abs(axes @ axes.T).sum(axis=1).max() ** 0.5)
            self._middle = (axes @ mean / self._stretch)[:_SORTED_BY]
        self._axes: Any = pack(np.ascontiguousarray(axes, np.int16).view(np.int32))
        coded, cells = self._sketched(rows, codes)
        self._cells = cells[coded.order]
        width = 2 * coded.sketches.shape[1]
        stage_ends = np.unique(np.minimum(_STAGE_ENDS, width)) // 2
        return build_code_index(quantiser, coded, stage_ends, slack=1.01 * width**0.5)

    def _scan_codes(
        self, index: CodeIndex, queries: np.ndarray, nearest: Nearest
    ) -> dict[str, int]:
        coded, cells = self._sketched(queries, encode(index.quantiser, queries))
        full, exact = scan_codes(index, coded, np.searchsorted(self._cells, cells), nearest)
        return {"distances": full, "exact_distances": exact}

    def _sketched(self, rows: np.ndarray, codes: Codes) -> tuple[Coded, np.ndarray]:
        """The rows with their projections, sorted by cell, and each row's cell."""
        width = len(self._axes.values) * LANES
        words, cells = aligned_empty((len(rows), width), np.int16), np.empty(len(rows), np.uint16)

        def project(start: int, stop: int) -> None:
            dots = np.empty((stop - start, width), np.int32)
            multiply(codes.pairs, np.arange(start, stop), self._axes, dots)
            _shorten(dots, 1 / self._stretch, self._middle, words[start:stop], cells[start:stop])

        over_range(project, len(rows), cost=width * rows.shape[1], block=768)
        order = np.argsort(cells, kind="stable")
        return Coded(rows, codes, frozen(words.view(np.int32)), order), cells


class FilteredNeighbors(FilteredSearch, Voting):
    pass


class FilteredNeighborsRegressor(FilteredSearch, Averaging):
    pass


def _principal_axes(sample: np.ndarray) -> np.ndarray:
    """Orthonormal rows, most variance first. Rough ones will do: they affect only the speed."""
    count = min(padded(sample.shape[1]), _STAGE_ENDS[-1])
    basis = np.random.default_rng(0).standard_normal((sample.shape[1], count), np.float32)
    for _ in range(2):
        basis = linalg.qr(sample.T @ (sample @ basis), mode="economic", check_finite=False)[0]
    projected = sample @ basis
    return (basis @ np.linalg.eigh(projected.T @ projected)[1][:, ::-1]).T


@kernel
def _shorten(
    dots: np.ndarray, factor: float, middle: np.ndarray, words: np.ndarray, cells: np.ndarray
) -> None:
    for i in range(len(dots)):
        for at in range(0, dots.shape[1], LANES):
            scaled = simd.cast(simd.load(dots, (i, at)), np.float64) * factor
            simd.store(words, (i, at), simd.cast(simd.nearest_whole(scaled), np.int32))
        cell = 0
        for axis in range(len(middle)):
            # A Gray code: cells that are next in order differ in one sign.
            cell = 2 * cell + ((words[i, axis] > middle[axis]) ^ (cell & 1))
        cells[i] = cell
