"""A stable radix sort of int64 words that hold a signed 32-bit key above a 32-bit position.

Tree learners key a row's number by its rank in a column, so that one array sorts both.
"""

from typing import Any

import numpy as np

from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.vectors import simd

# Casts for kernels, whose integers the annotations all call `int`. An unsigned index spares numba
# its test for a negative one.
Index: Any = np.uint64
Signed: Any = np.int64

_WIDEST_DIGIT = 11
TALLY_SIZE = 1 << _WIDEST_DIGIT
_FEW = 20


@helper
def keyed(key: int, position: int) -> int:
    return (Signed(key) << 32) | Signed(position)


@helper
def key_of(word: int) -> int:
    return word >> 32


@helper
def position_of(word: int) -> np.uint32:
    return np.uint32(word)


@helper
def count_negative(words: np.ndarray) -> int:
    """Of sorted words."""
    low, high = 0, len(words) if len(words) and words[0] < 0 else 0
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if words[middle] < 0 else (low, middle)
    return low


@helper
def _insertion_sort(words: np.ndarray) -> None:
    for i in range(1, len(words)):
        word, at = words[Index(i)], i
        while at > 0 and key_of(words[Index(at - 1)]) > key_of(word):
            words[Index(at)] = words[Index(at - 1)]
            at -= 1
        words[Index(at)] = word


@kernel
def sort_words(words: np.ndarray, spare: np.ndarray, tally: np.ndarray) -> None:
    """Sort by key in place, spending passes only on the bits in which the keys differ."""
    count = len(words)
    if count <= _FEW:
        _insertion_sort(words)
        return
    least = most = first = key_of(words[0])
    differing = 0
    for i in range(count):
        key = key_of(words[i])
        least, most, differing = min(least, key), max(most, key), differing | (key ^ first)
    if differing == 0:
        return
    lowest = highest = simd.lowest_bit(differing)
    while (most - least) >> highest:
        highest += 1
    widest = _WIDEST_DIGIT if count > 1000 else 8 if count > 60 else 6
    passes = (highest - lowest + widest - 1) // widest
    width = (highest - lowest + passes - 1) // passes
    mask = (1 << width) - 1
    source, target = words, spare[:count]
    for shift in range(lowest, highest, width):
        for digit in range(mask + 1):
            tally[digit] = 0
        for i in range(count):
            tally[Index((key_of(source[i]) - least) >> shift & mask)] += 1
        before = 0
        for digit in range(mask + 1):
            before, tally[digit] = before + tally[digit], before
        for i in range(count):
            word = source[i]
            bucket = Index((key_of(word) - least) >> shift & mask)
            place = tally[bucket]
            target[Index(place)], tally[bucket] = word, place + 1
        source, target = target, source
    if source.ctypes.data != words.ctypes.data:
        for i in range(count):
            words[i] = source[i]
