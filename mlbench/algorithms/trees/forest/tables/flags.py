"""Columns with two values, such as one-hot ones, held as the bits of each row.

One pass over a node's rows shows which of them vary there. Another weighs the cuts on 16 of them.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.trees.forest import criteria
from mlbench.algorithms.trees.forest.criteria import Cut, ForestNode
from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.vectors import shuffles, simd
from mlbench.kernels.vectors.simd import LANES

NO_FLAG = -1
_WORD_BITS = 32
_MOST_FLAGS = LANES * _WORD_BITS


class Flags(NamedTuple):
    bits: np.ndarray  # flat: `words` int32 for each row, and then a vector to spare
    words: int
    features: np.ndarray  # of each bit, padded to whole words
    slots: np.ndarray  # each feature's bit, or `NO_FLAG`
    others: np.ndarray  # the features that have none


def find_flags(by_column: np.ndarray, count: int, width: int) -> Flags:
    """A bit is set where a row's rank is the higher one. Constant columns are flags too."""
    lows = np.empty(width, np.int64)
    over_range(_lows_of_flags, width, by_column, count, lows, cost=2 * count)
    flagged = np.flatnonzero(lows != NO_FLAG)[:_MOST_FLAGS]
    words, slots = -(-len(flagged) // _WORD_BITS), np.full(width, NO_FLAG, np.int32)
    slots[flagged] = np.arange(len(flagged))
    features = np.zeros(words * _WORD_BITS, np.int32)
    features[: len(flagged)] = flagged
    bits = np.zeros(count * words + LANES, np.int32)
    over_range(_set_bits, count, by_column, flagged, lows, words, bits, cost=len(flagged))
    return Flags(bits, words, features, slots, np.flatnonzero(slots == NO_FLAG).astype(np.int32))


@kernel
def _lows_of_flags(
    by_column: np.ndarray, count: int, lows: np.ndarray, start: int, stop: int
) -> None:
    for j in range(start, stop):
        low = high = by_column[j, 0]
        for i in range(Index(count)):
            low, high = min(low, by_column[j, i]), max(high, by_column[j, i])
        has_third = False
        for i in range(Index(count)):
            has_third |= (by_column[j, i] != low) & (by_column[j, i] != high)
        lows[j] = NO_FLAG if has_third else np.int64(low)


@kernel
def _set_bits(
    by_column: np.ndarray,
    flagged: np.ndarray,
    lows: np.ndarray,
    words: int,
    bits: np.ndarray,
    start: int,
    stop: int,
) -> None:
    for first in range(start, stop, LANES):
        for word in range(words):
            some = simd.cast(0, bits)
            for bit, j in enumerate(flagged[word * _WORD_BITS : (word + 1) * _WORD_BITS]):
                ranks = simd.load_first(by_column, (j, first), stop - first)
                some = simd.select(ranks > lows[j], some | (1 << bit), some)
            for lane in range(min(LANES, stop - first)):
                bits[(first + lane) * words + word] = simd.lane(some, lane)


@helper
def _bits_of(flags: Flags, row: int) -> Any:
    """Lanes past its own words belong to later rows."""
    return simd.load(flags.bits, Index(row) * Index(flags.words))


@helper
def list_varying(flags: Flags, rows: np.ndarray, features: np.ndarray, count: int) -> int:
    """Put the flags that vary among `rows` after `count` features. Returns the new count."""
    first, varying = _bits_of(flags, rows[0]), simd.cast(0, flags.bits)
    for i in range(len(rows) if flags.words else 0):
        varying |= _bits_of(flags, rows[i]) ^ first
    for at in range(0, len(flags.features), LANES):
        word = simd.lane(varying, at // _WORD_BITS) >> (at % _WORD_BITS)
        varies = (simd.cast(word, varying) >> simd.positions() & 1) != 0
        count = shuffles.append(features, count, simd.load(flags.features, at), varies)
    return count


@helper
def best_flag(flags: Flags, node: ForestNode, drawn: np.ndarray, best: Cut) -> Cut:
    """Improve on `best` by a cut on up to 16 features."""
    slots = shuffles.gather(flags.slots, drawn)
    words, masks = slots >> 5, simd.cast(1, slots) << (slots & (_WORD_BITS - 1))
    weighed, left_rows, i = criteria.no_sides(), simd.cast(0, slots), Index(0)
    for k in range(len(node.ends)):
        left, (i, amounts) = simd.cast(0, slots), criteria.tallied(node, k, i)
        left_rows = left_rows if i else left  # a tally that starts afresh counts them again
        while i < Index(node.ends[k]):
            is_low = (shuffles.permute(_bits_of(flags, node.rows[i]), words) & masks) == 0
            left += simd.select(is_low, simd.cast(amounts[i], left), 0)
            left_rows = simd.select(is_low, left_rows + 1, left_rows)
            i += Index(1)
        weighed = criteria.with_tally(node, weighed, k, left)
    found = criteria.if_large_enough(criteria.impurities(node, weighed), left_rows, node)
    found = simd.select(simd.positions() < len(drawn), found, np.inf)
    return criteria.improved(
        best, found, simd.load_first(drawn, 0, len(drawn)), simd.cast(0, slots)
    )


@helper
def flag_ranks(flags: Flags, feature: int, rows: np.ndarray, ranks: np.ndarray) -> None:
    slot = Index(flags.slots[feature])
    word, bit = slot // Index(_WORD_BITS), slot % Index(_WORD_BITS)
    for i in range(len(rows)):
        ranks[i] = Index(flags.bits[Index(rows[i]) * Index(flags.words) + word]) >> bit & Index(1)
