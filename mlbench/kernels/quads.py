"""Codes as bytes, four to a uint32, for a CPU that multiplies those twice as fast as int16.

Its instruction takes unsigned bytes on one side and signed ones on the other. So panels hold each
byte less 128, and a row's products with them fall short by 128 times the row's sum.
"""

import numpy as np

from mlbench.kernels import cpu
from mlbench.kernels.jit import helper
from mlbench.kernels.pairs import quad_dot
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

TO_SIGNED = np.uint32(0x80808080)
_ONES = 0x01010101
_FEWEST_COLUMNS, _MOST_COLUMNS = 128, 16_000  # so that it pays, and so that int32 holds the sums


def suits_quads(width: int) -> bool:
    return cpu.HAS_VNNI and _FEWEST_COLUMNS <= width <= _MOST_COLUMNS


@helper
def shortfall(quads: np.ndarray, i: int) -> int:
    """What row i's product with any panel lacks."""
    total = simd.cast(0, quads)
    for at in range(0, quads.shape[1], LANES):
        some = simd.load_first(quads, (i, at), quads.shape[1] - at)
        total = quad_dot(some, simd.cast(_ONES, quads), total)
    return 128 * int(np.int64(simd.total(total)))
