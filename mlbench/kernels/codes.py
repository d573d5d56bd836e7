"""A quantised int16 copy of dense rows, whose exact integer distances bound the true ones.

Rows are centred, scaled, pulled in to a ball if they lie outside it, and rounded. Pulling in never
lengthens a distance, and rounding moves a row by at most √columns / 2, so for any two rows

    ‖code(a) − code(b)‖ ≤ scale · ‖a − b‖ + slack.

The ball is as large as int32 allows: squared distances between codes are exact, also when they are
summed as ‖a‖² + ‖b‖² − 2a·b and wrap on the way. Codes form a metric space of their own, so an
index can be built on them and searched out to `code_limit` of the best true distance so far.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.kernels.few_values import ValueGrid, guess_grid, sample_positions
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.pairs import pair_dot
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_empty, padded
from mlbench.kernels.quads import suits_quads
from mlbench.kernels.rows import frozen
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

NO_LIMIT = 2**31 - 1
_LONGEST_CODE = 23_000  # (2 · 23,000)² < 2³¹
_SAMPLE_ROWS = 127


class Quantiser(NamedTuple):
    centre: np.ndarray
    scale: float
    radius: float
    slack: float


class Codes(NamedTuple):
    pairs: np.ndarray  # int32, two codes each: (rows, ⌈columns / 2⌉). Or uint32 quads of bytes
    norms: np.ndarray  # int32, squared


def fit_quantiser(rows: np.ndarray) -> Quantiser:
    """The ball is set from the bulk of a sample, so that a few wild rows cost no precision."""
    sample, centre = _sample_and_median(rows)
    with np.errstate(over="ignore"):
        reaches = np.sort(np.linalg.norm(sample - centre, axis=1))
    return quantiser_within(
        centre, 3 * float(reaches[int(0.97 * len(reaches))] or reaches[-1] or 1)
    )


def quantiser_within(centre: np.ndarray, reach: float) -> Quantiser:
    """Rows within `reach` of `centre` are only rounded, so their bound holds both ways."""
    rounding = len(centre) ** 0.5 / 2
    radius = _LONGEST_CODE - rounding
    return Quantiser(centre, radius / reach, radius, 2 * rounding + 0.01)


def encode(quantiser: Quantiser, rows: np.ndarray) -> Codes:
    return _encode_checked(quantiser, rows, np.int16)[0]


def encode_on_grid(*row_sets: np.ndarray) -> tuple[list[Codes], float] | None:
    """Codes that lose nothing, and their step, if all values lie on one evenly spaced grid.

    Pixels divided by 255, counts and 0/1 columns do, to within the rounding of their own type.
    The codes are the bytes of `quads.py` if those pay and can hold every value.
    """
    sample, centre = _sample_and_median(row_sets[0])
    grid = guess_grid(sample, _LONGEST_CODE)
    if grid is None:
        return None
    step, largest = grid.step, max(-grid.lowest, grid.highest)
    tolerance = min(1e-3, 2 * np.finfo(sample.dtype).eps * largest / step)
    forms: list[tuple[np.ndarray, Any]] = [(centre, np.int16)]
    if suits_quads(len(centre)) and np.ptp(sample, axis=0).max() < 255.5 * step:
        forms.insert(0, (_byte_origin(grid, row_sets), np.uint8))
    for origin, code_type in forms:
        quantiser, found = Quantiser(origin, 1 / step, float(_LONGEST_CODE), 0.0), []
        for rows in (sample, *row_sets):  # the sample first, to give up cheaply
            codes, worst = _encode_checked(quantiser, frozen(rows), code_type)
            if not worst <= tolerance:
                break
            found.append(codes)
        else:
            return found[1:], step
    return None


def _byte_origin(grid: ValueGrid, row_sets: tuple[np.ndarray, ...]) -> np.ndarray:
    """The value that code 0 stands for in each column. One for all columns saves a pass."""
    if (spare := 255 - round((grid.highest - grid.lowest) / grid.step)) >= 0:
        return np.full(row_sets[0].shape[1], grid.lowest - spare // 2 * grid.step)
    return np.min([rows.min(axis=0) for rows in row_sets], axis=0).astype(np.float64)


def _sample_and_median(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sample = rows[sample_positions(len(rows), _SAMPLE_ROWS)]
    return sample, np.sort(sample, axis=0)[len(sample) // 2].astype(np.float64)


def _encode_checked(quantiser: Quantiser, rows: np.ndarray, code_type: Any) -> tuple[Codes, float]:
    """The codes, and the farthest that any lies from its scaled value."""
    (count, width), limits = rows.shape, np.iinfo(code_type)
    in_a_word, word_type = (2, np.int32) if code_type is np.int16 else (4, np.uint32)
    words, norms = (
        aligned_empty((count, -(-width // in_a_word)), word_type),
        np.empty(count, np.int32),
    )
    out = words.view(code_type), norms, (float(limits.min), float(limits.max))

    def encode_block(start: int, stop: int) -> float:
        return _encode(quantiser, rows, np.empty(padded(width + 1)), out, start, stop)

    worst = over_range(encode_block, count, cost=8 * width, block=max(1, 2**20 // width))
    return Codes(frozen(words), frozen(norms)), max(worst)


@helper
def code_limit(quantiser: Quantiser, distance2: float) -> int:
    """Rows whose codes' squared distance is above this are farther apart than `distance2`."""
    reach = np.sqrt(distance2 + 1e-300) * (1 + 1e-9) * quantiser.scale + quantiser.slack
    return int(reach * reach) + 1 if reach * reach < NO_LIMIT - 1 else NO_LIMIT


@helper
def is_only_rounded(quantiser: Quantiser, norm: int) -> bool:
    """Whether a row with this squared norm of codes was surely not pulled in. Between two such
    rows, the bound holds both ways."""
    return norm < max(quantiser.radius - quantiser.slack, 0) ** 2


@helper
def code_dot(a: np.ndarray, i: int, b: np.ndarray, j: int) -> int:
    width = a.shape[1]
    whole = width - width % LANES
    rest = width - whole
    total = pair_dot(simd.load_first(a, (i, whole), rest), simd.load_first(b, (j, whole), rest))
    for at in range(0, whole, LANES):
        total += pair_dot(simd.load(a, (i, at)), simd.load(b, (j, at)))
    return simd.total(total)


@helper
def code_distance2(a: Codes, i: int, b: Codes, j: int) -> int:
    return a.norms[i] + b.norms[j] - 2 * code_dot(a.pairs, i, b.pairs, j)


@kernel
def _encode(
    quantiser: Quantiser, rows: np.ndarray, scaled: np.ndarray, out: Any, start: int, stop: int
) -> float:
    words, norms, (lowest, highest) = out
    centre, width = quantiser.centre, rows.shape[1]
    whole = width - width % LANES
    worst = simd.cast(0, centre)
    for i in range(start, stop):
        squares = simd.cast(0, centre)
        for at in range(0, whole, LANES):
            values = simd.cast(simd.load(rows, (i, at)), centre) - simd.load(centre, at)
            simd.store(scaled, at, values)
            squares = simd.fma(values, values, squares)
        values = simd.cast(simd.load_first(rows, (i, whole), width - whole), centre)
        values -= simd.load_first(centre, whole, width - whole)
        simd.store(scaled, whole, values)
        length = np.sqrt(simd.total(simd.fma(values, values, squares)))
        factor = min(quantiser.scale, quantiser.radius / length)
        squares = simd.cast(0, centre)
        for at in range(0, words.shape[1], LANES):
            values = simd.load(scaled, at)
            codes = simd.minimum(simd.maximum(simd.nearest_whole(values * factor), lowest), highest)
            squares = simd.fma(codes, codes, squares)
            worst = simd.maximum(worst, simd.absolute(values * quantiser.scale - codes))
            if at < whole:
                simd.store(words, (i, at), simd.cast(codes, np.int32))
            else:
                simd.store_first(words, (i, at), simd.cast(codes, np.int32), words.shape[1] - at)
        norms[i] = simd.total(squares)
    return simd.largest(worst)
