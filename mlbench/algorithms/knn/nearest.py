"""Each query's k nearest rows so far, ordered by (distance, row), so that every search agrees."""

from typing import NamedTuple

import numpy as np

from mlbench.kernels.jit import helper
from mlbench.kernels.rows import Rows, distance2
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.shuffles import permute
from mlbench.kernels.vectors.simd import LANES


class Nearest(NamedTuple):
    """Both have shape (queries, k), nearest first."""

    distances2: np.ndarray
    rows: np.ndarray


def nothing_found(queries: int, k: int) -> Nearest:
    no_row = np.iinfo(np.int64).max
    return Nearest(np.full((queries, k), np.inf), np.full((queries, k), no_row))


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
    return (distance2 < other_distance2) | ((distance2 == other_distance2) & (row < other_row))
