"""Training values replaced by their ranks within each column.

Ranks keep every comparison between values, so splits found on them are exact, and they fit the
narrowest integer that the column with most distinct values allows.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlbench.algorithms.trees.shared.byte_ranks import byte_ranks
from mlbench.algorithms.trees.shared.columns import (
    SortedColumns,
    fill_columns,
    sorted_columns,
    unfilled_columns,
)
from mlbench.algorithms.trees.shared.nonzeros import column_sizes, strip_nonzeros, strips
from mlbench.algorithms.trees.shared.sorting import Index, key_of, position_of
from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import each, over_range
from mlbench.kernels.products import padded
from mlbench.kernels.rows import Csr, Rows, as_rows, prefetch_ahead, take
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_TILE = 256
_SPACE = 2**29  # spaced ranks span about twice this


class DenseRanks(NamedTuple):
    """Both layouts: large nodes read whole columns, and small ones keep their rows in cache.

    Both have their rows and columns padded to a whole number of vectors.
    """

    by_row: np.ndarray
    by_column: np.ndarray


class SparseRanks(NamedTuple):
    """Signed int32 ranks, with zero's rank at 0 and left out."""

    by_row: Csr
    starts: np.ndarray  # of each column's words
    words: np.ndarray  # as in `SortedColumns`


Ranks = DenseRanks | SparseRanks


def ranked(rows: Rows, order: np.ndarray, spaced: bool = False) -> Ranks:
    """The ranks of `rows[order]`. If `spaced`, they are int32 that lie as far apart as the values
    do, though still distinct; dense ones then come only by row."""
    if isinstance(rows, Csr):
        return _sparse_ranks(take(rows, order), spaced)
    ranks = _dense_ranks(rows, order)
    if not spaced:
        return ranks
    by_row, lows = ranks.by_row.astype(np.int32), rows.min(axis=0).astype(np.float64) / 2
    spans = np.maximum(rows.max(axis=0).astype(np.float64) / 2 - lows, np.finfo(np.float64).tiny)
    over_range(_space_out, len(order), rows, order, lows, spans, by_row, cost=16 * len(lows))
    return DenseRanks(by_row, by_row[:0])


@kernel
def _space_out(
    X: np.ndarray,
    order: np.ndarray,
    lows: np.ndarray,
    spans: np.ndarray,
    by_row: np.ndarray,
    start: int,
    stop: int,
) -> None:
    for i in range(start, stop):
        prefetch_ahead(X, order, i)
        for at in range(0, len(lows), LANES):
            left = len(lows) - at
            values = simd.cast(simd.load_first(X, (order[i], at), left), lows) * 0.5
            shares = (values - simd.load_first(lows, at, left)) / simd.load_first(spans, at, left)
            gaps = simd.cast(simd.select(simd.positions() < left, shares, 0) * (2 * _SPACE), by_row)
            simd.store(by_row, (i, at), simd.load(by_row, (i, at)) + gaps)


def _sparse_ranks(rows: Rows, spaced: bool) -> SparseRanks:
    columns = sorted_columns(rows)
    words = columns.words[: columns.starts[-1]]
    if spaced:
        levels, origins, sizes = columns.levels, columns.origins, np.diff(columns.starts)
        largest = np.maximum(-levels[origins + columns.lowest], levels[origins + columns.highest])
        shares = levels[np.repeat(origins, sizes) + (words >> 32)] / np.repeat(largest, sizes)
        words += (shares * _SPACE).astype(np.int64) << 32
    entries = (words >> 32).astype(np.int32), words.astype(np.int32), columns.starts
    by_row = as_rows(sparse.csc_array(entries, shape=rows.shape))
    assert isinstance(by_row, Csr)
    return SparseRanks(by_row, columns.starts, words)


def _dense_ranks(X: np.ndarray, order: np.ndarray) -> DenseRanks:
    by_row = byte_ranks(X, order)
    if by_row is not None:
        return DenseRanks(by_row, _transposed(by_row))
    count, width = X.shape
    sizes, places = column_sizes(X), np.empty(count, np.uint32)
    places[order] = np.arange(count)
    by_column = np.zeros((padded(width), padded(count)), np.min_scalar_type(count))

    def rank_strip(strip: slice) -> int:
        found = strip_nonzeros(X, strip, sizes)
        columns = unfilled_columns(found.starts, X.dtype)
        fill_columns(columns, 0, found)
        _spread(columns, places, by_column[strip])
        return np.max(columns.highest - columns.lowest)

    compact = by_column.astype(np.min_scalar_type(max(each(rank_strip, strips(X)))), copy=False)
    return DenseRanks(_transposed(compact), compact)


def _transposed(ranks: np.ndarray) -> np.ndarray:
    turned = np.empty(ranks.shape[::-1], ranks.dtype)
    tiles_across = -(-ranks.shape[1] // _TILE)

    def turn(start: int, stop: int) -> None:
        _transpose(ranks, turned.view(np.uint64), np.empty(LANES, np.uint64), start, stop)

    over_range(turn, -(-len(ranks) // _TILE) * tiles_across, cost=4 * _TILE**2)
    return turned


@kernel
def _spread(columns: SortedColumns, places: np.ndarray, by_column: np.ndarray) -> None:
    """Write every row's rank, counted from its column's lowest."""
    for j in range(len(by_column)):
        column, lowest = by_column[j], columns.lowest[j]
        for i in range(len(column)):
            column[i] = -lowest
        for at in range(Index(columns.starts[j]), Index(columns.starts[j + 1])):
            word = columns.words[at]
            column[places[position_of(word)]] = key_of(word) - lowest


@kernel
def _transpose(
    ranks: np.ndarray, turned: np.ndarray, held: np.ndarray, start: int, stop: int
) -> None:
    """Turn some tiles. A vector joins a few rows' ranks into a 64-bit word for each column."""
    (count, width), joined = ranks.shape, 8 // ranks.itemsize
    tiles_across = (width + _TILE - 1) // _TILE
    for tile in range(start, stop):
        top, left = tile // tiles_across * _TILE, tile % tiles_across * _TILE
        for j in range(left, min(left + _TILE, width), LANES):
            for i in range(top // joined, min(top + _TILE, count) // joined):
                words = simd.cast(0, np.uint64)
                for part in range(joined):
                    some = simd.cast(simd.load(ranks, (i * joined + part, j)), np.uint64)
                    words |= some << (part * 8 * ranks.itemsize)
                simd.store(held, 0, words)
                for lane in range(LANES):
                    turned[Index(j + lane), Index(i)] = held[lane]
