"""Each query's k nearest rows so far, in one order, so that every search agrees.

Rows at equal distances come in order of the fractional part of their number times the golden ratio.
That spreads the winners evenly over the rows. If the earliest won, a file that is sorted by class
would give every tie to its first class.
"""

from typing import NamedTuple

import numpy as np

from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.rows import Rows, distance2
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.shuffles import permute
from mlbench.kernels.vectors.simd import LANES

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # that fraction of 2⁶⁴
_NO_ROW = np.uint64(-pow(int(_GOLDEN), -1, 2**64) % 2**64).astype(np.int64)  # loses every tie


class Nearest(NamedTuple):
    """Both have shape (queries, k), nearest first."""

    distances2: np.ndarray
    rows: np.ndarray


def nothing_found(queries: int, k: int) -> Nearest:
    return Nearest(np.full((queries, k), np.inf), np.full((queries, k), _NO_ROW))


def tie_order(count: int) -> np.ndarray:
    """The numbers of `count` rows, from the one that wins every tie to the one that wins none."""
    order = np.empty(count, np.int64)
    _fill_tie_order(order)
    return order


@kernel
def _fill_tie_order(order: np.ndarray) -> None:
    """No sort is needed: by the three-distance theorem, each row is one of three steps on."""
    count, up, down, row = len(order), 1, 1, 0
    for other in range(2, count):
        up = other if _tie_key(other) < _tie_key(up) else up
        down = other if _tie_key(other) > _tie_key(down) else down
    for place in range(count):
        order[place] = row
        row += up * (row < down) - down * (row + up >= count)


@helper
def _tie_key(row: int) -> np.uint64:
    return np.uint64(row) * _GOLDEN


@helper
def worst2(nearest: Nearest, query: int) -> float:
    """A row is worth offering unless its squared distance is provably greater than this."""
    return nearest.distances2[query, nearest.rows.shape[1] - 1]


@helper
def offer(nearest: Nearest, queries: Rows, query: int, rows: Rows, row: int) -> None:
    """Measure a row's true distance, and keep the row if it is among the nearest. Once a pair."""
    keep(nearest, query, row, distance2(queries, query, rows, row))


@helper
def keep(nearest: Nearest, query: int, row: int, found: float) -> bool:
    """Whether a row at this true squared distance was among the nearest."""
    distances2, kept = nearest.distances2[np.uint64(query)], nearest.rows[np.uint64(query)]
    place, one = np.uint64(len(kept) - 1), np.uint64(1)
    if not _is_before(found, row, distances2[place], kept[place]):
        return False
    while place and _is_before(found, row, distances2[place - one], kept[place - one]):
        distances2[place], kept[place] = distances2[place - one], kept[place - one]
        place -= one
    distances2[place], kept[place] = found, row
    return True


@helper
def insert_sorted(least: np.ndarray, value: float) -> None:
    """Put `value` into an ascending array of whole vectors, whose last item drops out."""
    before = value
    for first in range(0, len(least), LANES):
        some = simd.load(least, first)
        earlier = simd.select(simd.positions() == 0, before, permute(some, simd.positions() - 1))
        simd.store(least, first, simd.minimum(simd.maximum(earlier, value), some))
        before = simd.lane(some, LANES - 1)


@helper
def _is_before(distance2: float, row: int, other_distance2: float, other_row: int) -> bool:
    wins_tie = _tie_key(row) < _tie_key(other_row)
    return (distance2 < other_distance2) | ((distance2 == other_distance2) & wins_tie)
