"""Codes as bytes, four to a uint32, for a CPU that multiplies those twice as fast as int16.

Its instruction takes unsigned bytes on one side and signed ones on the other. So panels hold each
byte less 128, and a row's products with them fall short by 128 times the row's sum.
"""

import numpy as np

from mlbench.kernels import cpu
from mlbench.kernels.codes import Codes
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.pairs import quad_dot
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_empty
from mlbench.kernels.rows import frozen
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

TO_SIGNED = np.uint32(0x80808080)
_ONES = 0x01010101
_FEWEST_COLUMNS, _MOST_COLUMNS = 128, 16_000  # so that it pays, and so that int32 holds the sums


def as_quads(code_sets: list[Codes]) -> list[Codes]:
    """The same distances from bytes, if this CPU gains by that and every column fits."""
    word_sets = [codes.pairs.view(np.int16) for codes in code_sets]
    if not (cpu.HAS_VNNI and _FEWEST_COLUMNS <= (width := word_sets[0].shape[1]) <= _MOST_COLUMNS):
        return code_sets
    lows = np.min([words.min(axis=0) for words in word_sets], axis=0).astype(np.int32)
    found = []
    for words in word_sets:
        quads, norms = (
            aligned_empty((len(words), -(-width // 4)), np.uint32),
            np.empty(len(words), np.int32),
        )
        if not all(
            over_range(
                _narrow, len(words), words, lows, quads.view(np.uint8), norms, cost=4 * width
            )
        ):
            return code_sets
        found.append(Codes(frozen(quads), frozen(norms)))
    return found


@kernel
def _narrow(
    words: np.ndarray, lows: np.ndarray, out: np.ndarray, norms: np.ndarray, start: int, stop: int
) -> bool:
    for i in range(start, stop):
        squares = highest = simd.cast(0, lows)
        for at in range(0, out.shape[1], LANES):
            left = len(lows) - at
            some = simd.cast(simd.load_first(words, (i, at), left), lows) - simd.load_first(
                lows, at, left
            )
            squares, highest = squares + some * some, simd.maximum(highest, some)
            simd.store_first(out, (i, at), some, out.shape[1] - at)
        if simd.largest(highest) > 255:
            return False
        norms[i] = simd.total(squares)
    return True


@helper
def shortfall(quads: np.ndarray, i: int) -> int:
    """What row i's product with any panel lacks."""
    total = simd.cast(0, quads)
    for at in range(0, quads.shape[1], LANES):
        some = simd.load_first(quads, (i, at), quads.shape[1] - at)
        total = quad_dot(some, simd.cast(_ONES, quads), total)
    return 128 * int(np.int64(simd.total(total)))
