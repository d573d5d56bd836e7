"""64-bit hashes of cells and rows. A zero hashes to 0, so sparse rows hash like dense ones."""

from typing import Any

import numpy as np
from scipy import sparse

BLOCKS = 4
_CHUNK_CELLS = 1 << 16
_ODD = np.uint64(0x9E3779B97F4A7C15)


def _mixed(bits: np.ndarray) -> np.ndarray:
    bits ^= bits >> np.uint64(32)
    bits *= _ODD
    return bits


def cell_hashes(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    values = np.where(np.isnan(values), np.nan, values + 0.0).astype(np.float64, copy=False)
    salts = _mixed(_mixed(columns.astype(np.uint64) + np.uint64(1))) | np.uint64(1)
    return _mixed(_mixed(values.view(np.uint64)) * salts)


def block_hashes(X: Any) -> np.ndarray:
    """Shape (rows, BLOCKS): a hash of each quarter of the columns. They add up to the row's."""
    (rows, width), hashes = X.shape, np.zeros((X.shape[0], BLOCKS), np.uint64)
    if sparse.issparse(X):
        cells = np.repeat(np.arange(rows) * BLOCKS, np.diff(X.indptr))
        cells += X.indices.astype(np.int64) * BLOCKS // width
        np.add.at(hashes.reshape(-1), cells, cell_hashes(X.data, X.indices))
        return hashes
    columns, step = np.arange(width), max(1, _CHUNK_CELLS // width)
    blocks, starts = np.unique(columns * BLOCKS // width, return_index=True)
    for start in range(0, rows, step):
        cells = cell_hashes(X[start : start + step], columns)
        hashes[start : start + step, blocks] = np.add.reduceat(cells, starts, axis=1)
    return hashes
