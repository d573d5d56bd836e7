"""Features with few codes, bundled into one byte that numbers their combinations.

A row then costs a histogram one addition for the whole bundle. Only combinations that occur are
numbered, so one-hot and other related columns pack tightly.
"""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.trees.boost.features.table import CodedTable
from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import kernel

# Each histogram must also share out every combination among the features.
_ROWS_A_COMBINATION, _MOST_COMBINATIONS = 64, 256
_MOST_BUNDLED_BINS = 100


class Bundle(NamedTuple):
    """In a row whose byte is b, feature `features[j]` has the code `combinations[b, j]`."""

    features: list[int]
    codes: np.ndarray
    combinations: np.ndarray


def bundles_of(table: CodedTable) -> list[Bundle]:
    """Every dense feature is in one. A feature alone keeps its own codes."""
    dense, most = np.flatnonzero(table.columns.places >= 0), table.height // _ROWS_A_COMBINATION
    bundles: list[Bundle] = []
    for f in dense[np.argsort(table.bins[dense], kind="stable")]:
        codes, size = (
            table.columns.dense[table.columns.places[f], : table.height],
            table.bins[f] + 1,
        )
        if bundles and size <= min(most, _MOST_BUNDLED_BINS):
            last, joined = bundles[-1], np.empty(table.height, np.uint8)
            numbers = np.full((len(last.combinations), size), -1, np.int16)
            pairs = np.empty((min(most, _MOST_COMBINATIONS), 2), np.uint8)
            if count := _number_pairs(last.codes, codes, numbers, pairs, joined):
                both = np.column_stack([last.combinations[pairs[:count, 0]], pairs[:count, 1]])
                bundles[-1] = Bundle([*last.features, f], joined, both)
                continue
        bundles.append(Bundle([f], codes, np.arange(size, dtype=np.uint8)[:, None]))
    return bundles


@kernel
def _number_pairs(
    first: np.ndarray, second: np.ndarray, numbers: np.ndarray, pairs: np.ndarray, out: np.ndarray
) -> int:
    """Return how many distinct pairs there are, or 0 if `pairs` has no room for them."""
    count = 0
    for i in range(Index(len(out))):
        if numbers[first[i], second[i]] < 0:
            if count == len(pairs):
                return 0
            numbers[first[i], second[i]], pairs[count, 0], pairs[count, 1] = (
                count,
                first[i],
                second[i],
            )
            count += 1
        out[i] = numbers[first[i], second[i]]
    return count
