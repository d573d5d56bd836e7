"""Scores of kernel machines that share their basis rows, each kernel value computed once."""

from typing import Any

import numpy as np

from mlbench.algorithms.svm.solver.kernel_matrix import add_scaled
from mlbench.algorithms.svm.solver.short_rows import add_short_rows, has_short_rows
from mlbench.kernels.distances import PackedColumns, Space, as_columns
from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.rbf import kernel_rows, new_distances, rbf_spaces
from mlbench.kernels.rows import Csr, Rows, row_cost

_QUERIES_TOGETHER = 128


def expansion_scores(
    basis: Rows, coefficients: Csr, gamma: float, queries: Rows, value_type: Any = np.float32
) -> np.ndarray:
    """scores[q, m] = Σ coefficients[b, m] · K(basis[b], queries[q])."""
    scores = np.zeros((queries.shape[0], coefficients.shape[1]))
    if basis.shape[0] == 0:
        return scores
    basis_space, query_space = rbf_spaces(gamma, basis, queries, value_type=value_type)
    everyone, used = np.arange(basis.shape[0]), np.flatnonzero(np.diff(coefficients.indptr))
    is_one_sum = scores.shape[1] == 1 and value_type == np.float32 and has_short_rows(basis_space)

    def score_block(start: int, stop: int) -> None:
        columns = as_columns(query_space, np.arange(start, stop))
        sums = np.zeros((scores.shape[1], len(columns.norms)))
        if is_one_sum:
            add_short_rows(basis_space, used, coefficients.data.copy(), columns, sums[0])
        else:
            distances = new_distances(columns)
            values = np.empty(distances.shape, value_type)
            _expand(basis_space, everyone, coefficients, columns, distances, values, sums)
        scores[start:stop] = sums[:, : stop - start].T

    # A sparse block has an index to build, and no panels to keep in cache.
    block = _QUERIES_TOGETHER * (8 if isinstance(queries, Csr) or is_one_sum else 1)
    over_range(score_block, len(scores), cost=len(everyone) * (row_cost(basis) + 32), block=block)
    return scores


@kernel
def _expand(
    basis: Space,
    everyone: np.ndarray,
    coefficients: Csr,
    columns: PackedColumns,
    distances: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
) -> None:
    for first in range(0, len(everyone), len(values)):
        batch = everyone[first : first + len(values)]
        kernel_rows(basis, batch, columns, distances, values, everyone)
        for place, b in enumerate(batch):
            for at in range(coefficients.indptr[b], coefficients.indptr[b + 1]):
                add_scaled(values[place], coefficients.data[at], sums[coefficients.indices[at]])
