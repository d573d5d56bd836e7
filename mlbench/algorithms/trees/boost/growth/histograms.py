"""A leaf's histogram: for each cut, the sums of the gradients and hessians that it would move.

Only the smaller child of a split is summed from its rows. The larger is what is left of the parent.
"""

from typing import Any

import numpy as np

from mlbench.algorithms.trees.boost.growth.shards import GROUP, RowCells
from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.vectors import shuffles, simd
from mlbench.kernels.vectors.simd import LANES

_AHEAD, _FAR_AHEAD = 4, 32  # in sparse rows, and in dense ones
_BLOCK_ROWS = 8192  # whose derivatives stay in the cache from one group of features to the next


@helper
def _add_words(
    width: int,
    words: np.ndarray,
    bases: np.ndarray,
    rows: np.ndarray,
    pairs: np.ndarray,
    raw: np.ndarray,
) -> None:
    """Rows are read a turn ahead and fetched long before, so `rows` has some to spare."""
    firsts = simd.load_first(bases, 0, GROUP)  # or each store to `raw` would have them read again
    word, pair, place = words[rows[0]], pairs[rows[0]], 1
    while place < len(rows) - _FAR_AHEAD:  # `range` would take two more registers
        following, later = rows[Index(place)], rows[Index(place + _FAR_AHEAD)]
        simd.prefetch(words, later)
        simd.prefetch(pairs, later)
        next_word, next_pair = words[following], pairs[following]
        for j in range(width):
            raw[Index(simd.lane(firsts, j)) + (word >> Index(8 * j) & Index(255))] += pair
        word, pair, place = next_word, next_pair, place + 1


@kernel
def _add_group(
    width: int,
    words: np.ndarray,
    bases: np.ndarray,
    rows: np.ndarray,
    pairs: np.ndarray,
    raw: np.ndarray,
) -> None:
    """Each width gets a loop of its own, unrolled."""
    if width == 1:
        _add_words(1, words, bases, rows, pairs, raw)
    elif width == 2:
        _add_words(2, words, bases, rows, pairs, raw)
    elif width == 3:
        _add_words(3, words, bases, rows, pairs, raw)
    elif width == 4:
        _add_words(4, words, bases, rows, pairs, raw)
    elif width == 5:
        _add_words(5, words, bases, rows, pairs, raw)
    elif width == 6:
        _add_words(6, words, bases, rows, pairs, raw)
    elif width == 7:
        _add_words(7, words, bases, rows, pairs, raw)
    else:
        _add_words(8, words, bases, rows, pairs, raw)


@kernel
def add_rows(
    bins: RowCells, rows: np.ndarray, count: int, pairs: np.ndarray, total: int, raw: np.ndarray
) -> None:
    """Add the pairs of the first `count` rows, which sum to `total`, to their cells in `raw`."""
    for place in range(count, count + _FAR_AHEAD + 1):
        rows[place] = 0
    for first in range(0, count, _BLOCK_ROWS):
        block = rows[first : min(first + _BLOCK_ROWS, count) + _FAR_AHEAD + 1]
        for g in range(len(bins.widths)):
            _add_group(bins.widths[g], bins.words[g], bins.bases[g], block, pairs, raw)
    for at in range(len(bins.unbundling)):
        raw[bins.unbundling[at, 1]] += raw[bins.unbundling[at, 0]]
    for at in range(bins.unbundling[0, 0] if len(bins.unbundling) else len(raw), len(raw)):
        raw[Index(at)] = 0
    starts, cells = bins.starts, bins.cells
    for place in range(count if len(cells) else 0):
        i, later = rows[place], starts[rows[place + _AHEAD]]
        simd.prefetch(cells, later)
        simd.prefetch(cells, later + LANES)
        pair = pairs[i]
        for at in range(Index(starts[i]), Index(starts[i + 1])):
            raw[cells[at]] += pair
    for span in bins.defaults:
        first, end, default = span[0], span[1], span[2]
        rest = total
        for at in range(Index(first), Index(end)):
            rest -= raw[at]
        raw[default] = rest
    for span in bins.copies:
        first, copy, count = span[0], span[1], span[2]
        for step in range(Index(count)):
            raw[Index(copy) + step] = raw[Index(first) + step]


@helper
def _along_runs(values: Any, depths: Any, before: Any) -> Any:
    """Each lane plus the `depths` cells before it. `before` is this for the previous vector."""
    places = simd.positions()
    reach = simd.minimum(depths, places)
    values += simd.select(reach >= 1, shuffles.permute(values, places - 1), 0)
    values += simd.select(reach >= 2, shuffles.permute(values, places - 2), 0)
    values += simd.select(reach >= 4, shuffles.permute(values, places - 4), 0)
    values += simd.select(reach >= 8, shuffles.permute(values, places - 8), 0)
    last = shuffles.permute(before, simd.cast(LANES - 1, places))
    return values + simd.select(depths > places, last, 0)


@kernel
def accumulate(raw: np.ndarray, depths: np.ndarray, own: np.ndarray, parent: np.ndarray) -> None:
    """Empty `raw` into the histogram `own`, of shape (2, cells), and take that from `parent`."""
    slopes = curvatures = simd.cast(0, own)
    for at in range(0, len(depths), LANES):
        pairs, reach = simd.load(raw, at), simd.cast(simd.load(depths, at), own)
        simd.store(raw, at, simd.cast(0, raw))
        slopes = _along_runs(simd.cast(pairs >> 32, own), reach, slopes)
        curvatures = _along_runs(simd.cast(pairs, own), reach, curvatures)
        simd.store(parent, (0, at), simd.load(parent, (0, at)) - slopes)
        simd.store(parent, (1, at), simd.load(parent, (1, at)) - curvatures)
        simd.store(own, (0, at), slopes)
        simd.store(own, (1, at), curvatures)
