"""Each column's non-zero entries in ascending order, with ranks in place of values.

Zeros stay implicit whatever the layout of the rows, so they cost a tree neither time nor memory.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlbench.algorithms.trees.shared.nonzeros import NonZeros, column_sizes, strip_nonzeros, strips
from mlbench.algorithms.trees.shared.sorting import (
    TALLY_SIZE,
    Index,
    Signed,
    count_negative,
    key_of,
    keyed,
    position_of,
    sort_words,
)
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import each, over_range
from mlbench.kernels.rows import Csr, Rows, as_matrix
from mlbench.kernels.vectors.simd import LANES

MISSING_RANK = 2**31 - 1


class SortedColumns(NamedTuple):
    """Column j's entries are `words[starts[j]:starts[j + 1]]`, each a rank keyed to a row.

    Zero has rank 0 and NaN comes last. The other ranks run from `lowest[j]` to `highest[j]`, and
    rank r stands for `levels[origins[j] + r]`.
    """

    starts: np.ndarray
    words: np.ndarray  # with a vector's length to spare at the end
    levels: np.ndarray
    origins: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray

    def levels_of(self, column: int) -> np.ndarray:
        origin = self.origins[column]
        return self.levels[origin + self.lowest[column] : origin + self.highest[column] + 1]


def sorted_columns(rows: Rows) -> SortedColumns:
    if isinstance(rows, Csr):
        matrix = sparse.csc_array(as_matrix(rows))
        matrix.eliminate_zeros()
        starts, numbers = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32)
        columns = unfilled_columns(starts, rows.dtype)

        def fill_some(start: int, stop: int) -> None:
            own = slice(starts[start], starts[stop])
            found = NonZeros(starts[start : stop + 1] - own.start, numbers[own], matrix.data[own])
            fill_columns(columns, start, found)

        over_range(fill_some, rows.shape[1], cost=100 * starts[-1] / rows.shape[1])
    else:
        sizes = column_sizes(rows)
        columns = unfilled_columns(np.concatenate([[0], np.cumsum(sizes)]), rows.dtype)

        def fill_strip(strip: slice) -> None:
            fill_columns(columns, strip.start, strip_nonzeros(rows, strip, sizes))

        each(fill_strip, strips(rows))
    return columns


def unfilled_columns(starts: np.ndarray, dtype: np.dtype) -> SortedColumns:
    width, size = len(starts) - 1, starts[-1]
    words, levels = np.empty(size + LANES, np.int64), np.empty(size + width, dtype)
    return SortedColumns(starts, words, levels, *np.empty((3, width), np.int64))


def fill_columns(columns: SortedColumns, first: int, found: NonZeros) -> None:
    """Sort and rank `found`, as the columns from `first` on."""
    sizes, words = np.diff(found.starts), columns.words[columns.starts[first] :]
    spare, tally = np.empty(sizes.max(), np.int64), np.empty(TALLY_SIZE, np.uint32)
    if _key_and_sort(found, words, spare, tally):
        _settle_ties(found, words, spare, tally)
    _rank(found, columns, first)


@helper
def _coarse_key(value: float) -> int:
    """An integer that orders as the value does when rounded to float32."""
    bits = Signed(np.float32(value).view(np.int32))
    return bits ^ (bits >> 63 & 0x7FFFFFFF) if value == value else MISSING_RANK


@kernel
def _key_and_sort(
    found: NonZeros, all_words: np.ndarray, spare: np.ndarray, tally: np.ndarray
) -> bool:
    """Return whether some key was rounded."""
    rounded = False
    for j in range(len(found.starts) - 1):
        own = slice(found.starts[j], found.starts[j + 1])
        words, values = all_words[own], found.values[own]
        for i in range(len(values)):
            words[i] = keyed(_coarse_key(values[i]), i)
            rounded |= (np.float32(values[i]) < values[i]) | (np.float32(values[i]) > values[i])
        sort_words(words, spare, tally)
    return rounded


@kernel
def _settle_ties(
    found: NonZeros, all_words: np.ndarray, spare: np.ndarray, tally: np.ndarray
) -> None:
    """Sort each run of values that round to one float32, by each half of the float64 in turn."""
    for j in range(len(found.starts) - 1):
        own = slice(found.starts[j], found.starts[j + 1])
        words, values, start = all_words[own], found.values[own], 0
        while start < len(words) and key_of(words[start]) != MISSING_RANK:
            stop, differ, value = start + 1, False, values[position_of(words[start])]
            while stop < len(words) and key_of(words[stop]) == key_of(words[start]):
                differ |= values[position_of(words[stop])] != value
                stop += 1
            for half in range(2 if differ else 0):
                for i in range(start, stop):
                    bits = np.float64(values[position_of(words[i])]).view(np.int64)
                    bits ^= bits >> 63 & 0x7FFFFFFFFFFFFFFF
                    key = bits >> 32 if half else bits ^ 0x80000000
                    words[i] = keyed(key, position_of(words[i]))
                sort_words(words[start:stop], spare, tally)
            start = stop


@helper
def _number_levels(
    words: np.ndarray, rows: np.ndarray, values: np.ndarray, levels: np.ndarray, level: int
) -> int:
    """List the distinct values after `level`, and key each row by its own. Return the last."""
    previous = values.dtype.type(0)
    for i in range(len(words)):
        position = position_of(words[i])
        value = values[position]
        level += value != previous
        levels[Index(level)], previous = value, value
        words[i] = keyed(level, rows[position])
    return level


@kernel
def _rank(found: NonZeros, columns: SortedColumns, first: int) -> None:
    for j in range(first, first + len(found.starts) - 1):
        own = slice(found.starts[j - first], found.starts[j - first + 1])
        rows, values = found.rows[own], found.values[own]
        words = columns.words[columns.starts[j] : columns.starts[j + 1]]
        levels, known = columns.levels[columns.starts[j] + j :], len(words)
        while known > 0 and key_of(words[known - 1]) == MISSING_RANK:
            known -= 1
            words[known] = keyed(MISSING_RANK, rows[position_of(words[known])])
        negatives = count_negative(words[:known])
        # Levels are numbered from the lowest, and the ranks shifted once zero's number is known.
        zero = _number_levels(words[:negatives], rows, values, levels, -1) + 1
        levels[zero] = 0
        last = _number_levels(words[negatives:known], rows, values, levels, zero)
        for i in range(known if zero else 0):
            words[i] -= zero << 32
        columns.origins[j] = columns.starts[j] + j + zero
        columns.lowest[j], columns.highest[j] = -zero, last - zero
