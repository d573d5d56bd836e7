"""The non-zeros of dense rows, copied out column by column, a strip of columns at a time."""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import over_range, thread_count
from mlbench.kernels.products import padded
from mlbench.kernels.vectors import simd

_STRIP_COLUMNS = 16
_FEWEST_STRIP_VALUES = 20_000
_TILE_ROWS = 64


class NonZeros(NamedTuple):
    """Column j's are at `starts[j]:starts[j + 1]` of `rows` and `values`, in order of row."""

    starts: np.ndarray  # int64
    rows: np.ndarray  # uint32
    values: np.ndarray


def column_sizes(X: np.ndarray) -> np.ndarray:
    """How many non-zeros each column has."""

    def count(start: int, stop: int) -> np.ndarray:
        sizes = np.zeros(padded(X.shape[1]), np.uint32)
        _count(X, sizes, start, stop)
        return sizes[: X.shape[1]]

    return np.array(over_range(count, len(X), cost=4 * X.shape[1]), np.int64).sum(axis=0)


def strips(X: np.ndarray) -> list[slice]:
    """Groups of neighbouring columns, each a task for one thread."""
    count, width = X.shape
    step = max(min(_STRIP_COLUMNS, -(-width // thread_count())), _FEWEST_STRIP_VALUES // count)
    return [slice(first, min(first + step, width)) for first in range(0, width, step)]


def strip_nonzeros(X: np.ndarray, strip: slice, sizes: np.ndarray) -> NonZeros:
    starts = np.concatenate([[0], np.cumsum(sizes[strip])])
    found = NonZeros(starts, np.empty(starts[-1], np.uint32), np.empty(starts[-1], X.dtype))
    _copy(X, strip.start, found, starts[:-1].copy())
    return found


@kernel
def _count(X: np.ndarray, sizes: np.ndarray, start: int, stop: int) -> None:
    for i in range(start, stop):
        for at in range(0, X.shape[1], simd.LANES):
            is_used, so_far = (
                simd.load_first(X, (i, at), X.shape[1] - at) != 0,
                simd.load(sizes, at),
            )
            simd.store(sizes, at, simd.select(is_used, so_far + 1, so_far))


@kernel
def _copy(X: np.ndarray, first: int, found: NonZeros, cursors: np.ndarray) -> None:
    starts, rows, values = found
    for top in range(0, len(X), _TILE_ROWS):
        bottom = min(top + _TILE_ROWS, len(X))
        for j in range(len(cursors)):
            at, end, column = Index(cursors[j]), Index(starts[j + 1]), Index(first + j)
            for i in range(bottom + j, bottom + _TILE_ROWS, len(cursors)):  # the next tile
                for ahead in range(0, _STRIP_COLUMNS + 1, 8):
                    simd.prefetch(X, (i, first + ahead))
            if at + Index(_TILE_ROWS) <= end:
                # Always writing, and moving on only past a non-zero, avoids a mispredicted branch.
                for row in range(Index(top), Index(bottom)):
                    value = X[row, column]
                    rows[at], values[at] = row, value
                    at += Index(value != 0)
            elif at < end:
                for row in range(Index(top), Index(bottom)):
                    if X[row, column] != 0:
                        rows[at], values[at] = row, X[row, column]
                        at += Index(1)
            cursors[j] = at
