"""Hold every sparse query against every row through an inverted index and cached norms."""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.knn.nearest import Nearest, offer, worst2
from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import multiply, pack, padded
from mlbench.kernels.rows import Csr, row_norm2, squared_norms
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_UNDERFLOW = 1e-300  # more than tiny squares can lose


class Postings(NamedTuple):
    rows: Csr
    by_column: Any
    norms: np.ndarray  # squared, and infinite past the last row


def build_postings(rows: Csr) -> Postings:
    norms = np.full(padded(rows.shape[0]), np.inf)
    norms[: rows.shape[0]] = squared_norms(rows)
    return Postings(rows, pack(rows), norms)


def scan(postings: Postings, queries: Csr, nearest: Nearest) -> dict[str, int]:
    def scan_block(start: int, stop: int) -> int:
        dots = np.empty((1, len(postings.norms)))
        return _scan(postings, queries, np.arange(start, stop), dots, nearest)

    counts = over_range(scan_block, queries.shape[0], cost=16 * len(postings.norms))
    return {"exact_distances": sum(counts)}


@kernel
def _scan(
    postings: Postings, queries: Csr, chosen: np.ndarray, dots: np.ndarray, nearest: Nearest
) -> int:
    count, width = postings.rows.shape
    # Shrinking the norms by more than any rounding makes ‖a‖² + ‖b‖² − 2a·b a lower bound.
    shrink = 1 - (width + 8) * 2.0**-50
    exact = 0
    for place, query in enumerate(chosen):
        multiply(queries, chosen[place : place + 1], postings.by_column, dots)
        own = row_norm2(queries, query)
        for first in range(0, count, LANES):
            norms = (simd.load(postings.norms, first) + own) * shrink
            bounds = norms - simd.load(dots, (0, first)) * 2 - _UNDERFLOW
            bounds = simd.select(norms < np.inf, bounds, 0)
            waiting = (1 << min(LANES, count - first)) - 1
            while waiting := waiting & ~simd.bits(bounds > worst2(nearest, query)):
                offer(nearest, queries, query, postings.rows, first + simd.lowest_bit(waiting))
                exact += 1
                waiting &= waiting - 1
    return exact
