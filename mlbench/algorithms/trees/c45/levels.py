"""The values that ranks stand for, where C4.5's rules need more than their order.

J48's tolerances are absolute. Here they are relative, so that a column's unit does not matter, and
none of them forbids a cut between values that differ.
"""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.trees.c45.model import FlatTree
from mlbench.algorithms.trees.shared.columns import MISSING_RANK, SortedColumns
from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range

# Of their size. As in J48, a cut between values this close adds nothing to the cost of naming one.
_NARROWEST_GAP = 1e-5
# Room for rounding at a midpoint or a threshold, as of 0.1 + 0.2 beside 0.3.
_SHARE_OF_GAP = 1e-4


class Levels(NamedTuple):
    """One of the first two arrays is empty, so that one compiled tree learner serves both types."""

    singles: np.ndarray
    doubles: np.ndarray
    origins: np.ndarray
    has_zeros: np.ndarray
    crowding: np.ndarray  # ranks that differ by more than this are apart
    precision: float  # of the values' own type


def levels_of(columns: SortedColumns, rows: int) -> Levels:
    width, single = len(columns.origins), columns.levels.dtype == np.float32
    levels = Levels(
        singles=columns.levels if single else np.empty(0, np.float32),
        doubles=np.empty(0) if single else columns.levels,
        origins=columns.origins,
        has_zeros=np.diff(columns.starts) < rows,
        crowding=np.zeros(width, np.int64),
        precision=float(np.finfo(columns.levels.dtype).eps),
    )
    cost = 10 * np.mean(columns.highest - columns.lowest)
    over_range(_measure_crowding, width, levels, columns.lowest, columns.highest, cost=cost)
    return levels


def with_slack(tree: FlatTree, levels: Levels, columns: SortedColumns) -> FlatTree:
    """The tree for new rows, in which a value that is only a hair above a threshold goes left."""
    thresholds = tree.thresholds.copy()
    _add_slack(levels, columns.lowest, columns.highest, tree.features, thresholds)
    return tree._replace(thresholds=thresholds)


@helper
def _known_level(levels: Levels, feature: int, rank: int) -> float:
    at = Index(levels.origins[Index(feature)] + rank)
    return np.float64(levels.singles[at]) if len(levels.singles) else levels.doubles[at]


@helper
def level(levels: Levels, feature: int, rank: int) -> float:
    return np.nan if rank == MISSING_RANK else _known_level(levels, feature, rank)


@helper
def values_apart(levels: Levels, feature: int, low: int, high: int) -> bool:
    below, above = _known_level(levels, feature, low), _known_level(levels, feature, high)
    return above - below > _NARROWEST_GAP * max(-below, above)


@helper
def apart(levels: Levels, feature: int, low: int, high: int) -> bool:
    """Whether a cut between two ranks that differ counts. Most often the ranks alone can tell."""
    return high - low > levels.crowding[feature] or values_apart(levels, feature, low, high)


@helper
def _last_rank_up_to(levels: Levels, feature: int, low: int, high: int, value: float) -> int:
    """The highest rank from `low` and below `high` whose level is at most `value`."""
    while high - low > 1:
        rank = (low + high) >> 1
        low, high = (rank, high) if _known_level(levels, feature, rank) <= value else (low, rank)
    return low


@helper
def threshold(levels: Levels, feature: int, low: int, high: int) -> float:
    """The highest value in the whole training set that is not past the middle of two ranks'."""
    below, above = _known_level(levels, feature, low) / 2, _known_level(levels, feature, high) / 2
    slack = 2 * max(_SHARE_OF_GAP * (above - below), levels.precision * abs(above + below))
    rank = _last_rank_up_to(levels, feature, low, high, below + above + slack)
    return _known_level(levels, feature, rank - (rank == 0 and not levels.has_zeros[feature]))


@kernel
def _measure_crowding(
    levels: Levels, lowest: np.ndarray, highest: np.ndarray, start: int, stop: int
) -> None:
    for j in range(start, stop):
        low, crowding, close = lowest[j], 0, 0
        for high in range(lowest[j] + 1, highest[j] + 1):
            close += not values_apart(levels, j, high - 1, high)
            if values_apart(levels, j, low, high):
                low += 1
            else:
                crowding += 1
        # If most neighbours are close, as timestamps are, it is the offset that makes them so.
        gaps = highest[j] - lowest[j] - (not levels.has_zeros[j])
        levels.crowding[j] = crowding if 2 * close <= gaps else 0


@kernel
def _add_slack(
    levels: Levels,
    lowest: np.ndarray,
    highest: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
) -> None:
    for node in range(len(features)):
        j, value = features[node], thresholds[node]
        if not np.isnan(value):
            rank = _last_rank_up_to(levels, j, lowest[j], highest[j], value) + 1
            above = _known_level(levels, j, rank + (rank == 0 and not levels.has_zeros[j]))
            thresholds[node] += 2 * _SHARE_OF_GAP * (above / 2 - value / 2)
