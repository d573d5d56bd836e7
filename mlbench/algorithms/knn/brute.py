"""Nearest neighbours by brute force: every query meets every row, in all its columns.

Distances come from cached norms and blocked products, on centred integer codes if the rows are
dense. Either way they are lower bounds, and a row that may be nearest is measured in float64.
"""

import numpy as np

from mlbench.algorithms.knn.code_scan import Coded, CodeIndex, build_code_index, scan_codes
from mlbench.algorithms.knn.nearest import Nearest
from mlbench.algorithms.knn.neighbors import Averaging, NeighborSearch, Voting
from mlbench.algorithms.knn.postings import Postings, build_postings, scan
from mlbench.kernels.codes import encode, fit_quantiser
from mlbench.kernels.rows import Csr, Rows


class BruteSearch(NeighborSearch):
    """Exact nearest neighbours, by measuring every row."""

    _index: Postings | CodeIndex

    def _build(self, rows: Rows) -> dict[str, int]:
        self._index = build_postings(rows) if isinstance(rows, Csr) else self._index_codes(rows)
        return {}

    def _search(self, queries: Rows, nearest: Nearest) -> dict[str, int]:
        if isinstance(self._index, Postings):
            assert isinstance(queries, Csr)
            work = scan(self._index, queries, nearest)
        else:
            assert isinstance(queries, np.ndarray)
            work = self._scan_codes(self._index, queries, nearest)
        return {"distances": queries.shape[0] * self._rows.shape[0]} | work

    def _index_codes(self, rows: np.ndarray) -> CodeIndex:
        quantiser = fit_quantiser(rows)
        codes = encode(quantiser, rows)
        coded = Coded(rows, codes, codes.pairs, np.arange(len(rows)))
        return build_code_index(quantiser, coded, np.array([codes.pairs.shape[1]]), slack=0.0)

    def _scan_codes(
        self, index: CodeIndex, queries: np.ndarray, nearest: Nearest
    ) -> dict[str, int]:
        codes = encode(index.quantiser, queries)
        coded = Coded(queries, codes, codes.pairs, np.arange(len(queries)))
        _, exact = scan_codes(index, coded, np.zeros(len(queries), np.int64), nearest)
        return {"exact_distances": exact}


class BruteNeighbors(BruteSearch, Voting):
    pass


class BruteNeighborsRegressor(BruteSearch, Averaging):
    pass
