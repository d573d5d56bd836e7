"""Where to cut each column into bins.

Bins hold equal numbers of rows, except that a value counts for at most one bin's worth. So a common
value takes one bin, and leaves the others to the rare values.
"""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.trees.shared.columns import MISSING_RANK, SortedColumns, sorted_columns
from mlbench.algorithms.trees.shared.sorting import Index, key_of
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.rows import Rows
from mlbench.kernels.vectors.simd import LANES

_MOST_SAMPLED_ROWS = 100_000
# A column that is mostly zeros gets a bin for every few of its other values.
_MOSTLY_ZEROS, _ROWS_A_RARE_BIN, _FEWEST_RARE_BINS = 0.9, 8, 4


class Thresholds(NamedTuple):
    """Column j's are `values[starts[j]:][:counts[j]]`, ascending, and infinity follows them.
    A whole vector can be read from any of them."""

    values: np.ndarray
    starts: np.ndarray
    counts: np.ndarray


def choose_thresholds(rows: Rows, most_bins: int) -> Thresholds:
    if isinstance(rows, np.ndarray) and len(rows) > 2 * _MOST_SAMPLED_ROWS:
        sample = np.random.default_rng(0).integers(len(rows), size=_MOST_SAMPLED_ROWS)
        rows = rows.take(np.sort(sample), axis=0)
    columns, (count, width) = sorted_columns(rows), rows.shape
    levels = columns.highest - columns.lowest + 1
    room = np.minimum(levels, most_bins)
    found = Thresholds(
        np.zeros(room.sum() + LANES), np.cumsum(room) - room, np.empty(width, np.int64)
    )

    def cut_some(start: int, stop: int) -> None:
        tally = np.empty(levels[start:stop].max(), np.int64)
        _cut_columns(columns, count, most_bins, tally, found, start, stop)

    over_range(cut_some, width, cost=50 * columns.starts[-1] / width)
    return found


@kernel
def _cut_columns(
    columns: SortedColumns,
    count: int,
    most_bins: int,
    tally: np.ndarray,
    found: Thresholds,
    start: int,
    stop: int,
) -> None:
    for j in range(start, stop):
        lowest, words = columns.lowest[j], columns.words[columns.starts[j] : columns.starts[j + 1]]
        sizes = tally[: columns.highest[j] - lowest + 1]
        for level in range(len(sizes)):
            sizes[level] = 0
        sizes[-lowest] = count - len(words)
        for word in words:
            if key_of(word) != MISSING_RANK:
                sizes[Index(key_of(word) - lowest)] += 1
        bins = most_bins
        if sizes[-lowest] > _MOSTLY_ZEROS * count:
            bins = min(bins, max(_FEWEST_RARE_BINS, len(words) // _ROWS_A_RARE_BIN))
        levels, out = columns.levels[columns.origins[j] + lowest :], found.values[found.starts[j] :]
        found.counts[j] = _cut(levels, sizes, bins, out)
        out[found.counts[j]] = np.inf


@helper
def _bin_size(sizes: np.ndarray, bins: int) -> int:
    """The most that a value counts for."""
    size, previous = 1 << 62, 0
    while size != previous and size > 1:
        light, heavy = 0, 0
        for level in range(len(sizes)):
            light += sizes[level] * (sizes[level] <= size)
            heavy += sizes[level] > size
        size, previous = min(size, max(1, -(-light // max(1, bins - heavy)))), size
    return size


@helper
def _cut(levels: np.ndarray, sizes: np.ndarray, bins: int, out: np.ndarray) -> int:
    most, left = _bin_size(sizes, bins), 0
    for level in range(len(sizes)):
        left += min(sizes[level], most)
    cuts, held, below = 0, 0, 0.0
    for level in range(len(sizes)):
        size, value = min(sizes[level], most), np.float64(levels[level])
        if size == 0:
            continue
        if held and (2 * held + size) * (bins - cuts) > 2 * left and cuts < bins - 1:
            middle = below / 2 + value / 2
            out[cuts] = middle if below <= middle < value else below
            cuts, left, held = cuts + 1, left - held, 0
        held, below = held + size, value
    return cuts
