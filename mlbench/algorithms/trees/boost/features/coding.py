"""A feature is a column as one byte a row.

Code 0 is a missing value. A number's code is 1 for its highest bin, and rises as the value falls,
which leaves the zeros of sparse counts last. A nominal value's code is looked up in a table.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_zeros
from mlbench.kernels.rows import frozen
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.bitsets import whole_words
from mlbench.kernels.vectors.simd import LANES

MISSING = 0
_TILE_ROWS = 128

# `size` thresholds begin at `start`. Or a table does, with a code for a missing value, one for each
# of `size` levels, and one for any other.
FEATURE = np.dtype(
    [("column", "i8"), ("start", "i8"), ("size", "i4"), ("is_nominal", "?")], align=True
)


class Coding(NamedTuple):
    features: np.ndarray
    thresholds: np.ndarray
    tables: np.ndarray


@helper
def _look_up(table: np.ndarray, levels: int, value: float) -> int:
    level = int(value) if 0 <= value < levels else levels
    place = 0 if value != value else 1 + (level if level == value else levels)
    return int(table[Index(place)])


@helper
def _landmarks(thresholds: np.ndarray, size: int) -> Any:
    """Every sixteenth threshold."""
    found = simd.cast(np.inf, thresholds)
    for lane in range(size // LANES):
        found = simd.select(simd.positions() == lane, thresholds[(lane + 1) * LANES - 1], found)
    return found


@helper
def _search(thresholds: np.ndarray, size: int, landmarks: Any, value: float) -> int:
    """In two vector comparisons, and without a branch."""
    first = LANES * simd.count_bits(simd.bits(landmarks < value))
    below = first + simd.lowest_bit(~simd.bits(simd.load(thresholds, first) < value))
    return (size + 1 - below) * (value == value)


@helper
def encode_run(coding: Coding, f: int, values: np.ndarray, out: np.ndarray) -> None:
    """Feature f's codes for these values."""
    start, size = coding.features[f].start, np.int64(coding.features[f].size)
    if coding.features[f].is_nominal:
        table = coding.tables[start:]
        for i in range(Index(len(values))):
            out[i] = _look_up(table, size, np.float64(values[i]))
    else:
        thresholds = coding.thresholds[start:]
        landmarks = _landmarks(thresholds, size)
        for i in range(Index(len(values))):
            out[i] = _search(thresholds, size, landmarks, np.float64(values[i]))


@kernel
def encode_rows(coding: Coding, X: np.ndarray, codes: np.ndarray, start: int, stop: int) -> None:
    """codes[f, i] for these rows of X."""
    for top in range(start, stop, _TILE_ROWS):
        end = min(top + _TILE_ROWS, stop)
        for f in range(len(coding.features)):
            encode_run(coding, f, X[top:end, coding.features[f].column], codes[f, top:end])


def dense_codes(coding: Coding, X: np.ndarray) -> np.ndarray:
    codes = aligned_zeros((len(coding.features), whole_words(len(X))), np.uint8)
    over_range(encode_rows, len(X), coding, frozen(X), codes, cost=100 * len(codes))
    return codes


@kernel
def _encode_runs(coding: Coding, starts: np.ndarray, values: np.ndarray, codes: np.ndarray) -> None:
    """Feature f's values are `values[starts[f]:starts[f + 1]]`."""
    for f in range(len(coding.features)):
        encode_run(coding, f, values[starts[f] : starts[f + 1]], codes[starts[f] :])


def encoded_runs(coding: Coding, starts: np.ndarray, values: np.ndarray) -> np.ndarray:
    codes = np.empty(len(values), np.uint8)
    _encode_runs(coding, starts.astype(np.int64), values.astype(np.float64), codes)
    return codes


def zero_codes(coding: Coding) -> np.ndarray:
    """Each feature's code for the value 0."""
    count = len(coding.features)
    return encoded_runs(coding, np.arange(count + 1), np.zeros(count))
