"""A feature is a column as one byte a row.

Code 0 is a missing value. A number's code is 1 for its highest bin, and rises as the value falls,
which leaves the zeros of sparse counts last. A nominal value's code is looked up in a table.
"""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.vectors import simd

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
def _search(thresholds: np.ndarray, size: int, first_step: int, value: float) -> int:
    """Without a branch that depends on the value."""
    below, shift = Index(0), first_step
    while shift >= 0:
        probe = min(((2 * int(below) + 1) << shift) - 1, size)
        below, shift = Index(2) * below + Index(value > thresholds[Index(probe)]), shift - 1
    return (size + 1 - int(below)) * (value == value)


@helper
def _first_step(size: int) -> int:
    return simd.bit_length(size) - 1


@helper
def code_of(coding: Coding, f: int, value: float) -> int:
    start, size = coding.features[f].start, np.int64(coding.features[f].size)
    if coding.features[f].is_nominal:
        return _look_up(coding.tables[start:], size, value)
    return _search(coding.thresholds[start:], size, _first_step(size), value)


@kernel
def encode_rows(coding: Coding, X: np.ndarray, codes: np.ndarray, start: int, stop: int) -> None:
    """codes[f, i] for these rows of X."""
    for top in range(start, stop, _TILE_ROWS):
        rows = range(Index(top), Index(min(top + _TILE_ROWS, stop)))
        for f in range(len(coding.features)):
            feature, out = coding.features[f], codes[f]
            column, size = Index(feature.column), np.int64(feature.size)
            if feature.is_nominal:
                table = coding.tables[feature.start :]
                for i in rows:
                    out[i] = _look_up(table, size, np.float64(X[i, column]))
            else:
                thresholds, step = coding.thresholds[feature.start :], _first_step(size)
                for i in rows:
                    out[i] = _search(thresholds, size, step, np.float64(X[i, column]))


@kernel
def _encode_runs(coding: Coding, starts: np.ndarray, values: np.ndarray, codes: np.ndarray) -> None:
    """Feature f's values are `values[starts[f]:starts[f + 1]]`."""
    for f in range(len(coding.features)):
        for at in range(starts[f], starts[f + 1]):
            codes[at] = code_of(coding, f, values[at])


def encoded_runs(coding: Coding, starts: np.ndarray, values: np.ndarray) -> np.ndarray:
    codes = np.empty(len(values), np.uint8)
    _encode_runs(coding, starts.astype(np.int64), values.astype(np.float64), codes)
    return codes


def zero_codes(coding: Coding) -> np.ndarray:
    """Each feature's code for the value 0."""
    count = len(coding.features)
    return encoded_runs(coding, np.arange(count + 1), np.zeros(count))
