"""Exact nearest neighbours from a k-d tree. Sparse rows are searched as in brute force."""

import numpy as np

from mlbench.algorithms.knn.brute import BruteSearch
from mlbench.algorithms.knn.kd.building import arrange, build_tree
from mlbench.algorithms.knn.kd.search import search
from mlbench.algorithms.knn.nearest import Nearest
from mlbench.algorithms.knn.neighbors import Averaging, Voting
from mlbench.kernels.rows import Csr, Rows

_LEAF_ROWS = 64
_CACHED_BYTES = 1 << 19  # a larger tree pays for putting like queries together


class KdTreeSearch(BruteSearch):
    """Exact nearest neighbours, by skipping boxes of rows that are too far away."""

    def _build(self, rows: Rows) -> dict[str, int]:
        if isinstance(rows, Csr):
            return super()._build(rows)
        self._tree = build_tree(rows, _LEAF_ROWS)
        return {"nodes": len(self._tree.children)}

    def _search(self, queries: Rows, nearest: Nearest) -> dict[str, int]:
        if isinstance(queries, Csr):
            return super()._search(queries, nearest)
        assert isinstance(self._rows, np.ndarray)
        order = np.arange(len(queries), dtype=np.int32)
        if self._tree.panels.nbytes > _CACHED_BYTES:
            order = arrange(queries, 4 * _LEAF_ROWS)[0]
        return {"distances": search(self._tree, self._rows, queries, order, nearest)}


class KdTreeNeighbors(KdTreeSearch, Voting):
    pass


class KdTreeNeighborsRegressor(KdTreeSearch, Averaging):
    pass
