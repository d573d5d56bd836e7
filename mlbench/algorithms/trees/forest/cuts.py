"""The exact search for a node's best cut among rows in rank order."""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.trees.forest.criteria import (
    Cut,
    ForestNode,
    impurity_of,
    move_left,
    pairs_of,
)
from mlbench.algorithms.trees.shared.sorting import TALLY_SIZE, Signed, key_of, position_of
from mlbench.kernels.jit import helper


class Sorter(NamedTuple):
    """Room to sort rows by rank, and for the tallies of the rows before them."""

    words: np.ndarray
    spare: np.ndarray
    tally: np.ndarray
    left: np.ndarray


def new_sorter(words: int, rows: int, tallies: int) -> Sorter:
    return Sorter(
        np.empty(words + 1, np.int64),
        np.empty(rows, np.int64),
        np.empty(TALLY_SIZE, np.uint32),
        np.empty(tallies, np.int64),
    )


@helper
def best_cut(
    node: ForestNode, feature: int, words: np.ndarray, left: np.ndarray, left_rows: int, best: Cut
) -> Cut:
    """Improve on `best` by a cut just before, among or just after some rows.

    `words` holds their ranks and positions in the node, sorted, and is not empty. The `left_rows`
    rows of lower rank have the tallies `left`, which this overwrites. Their number matters
    only if `min_leaf` is above 1: an empty side has an impurity of NaN, which never wins.
    """
    pairs, least, chosen = pairs_of(node, left), best.impurity, 0
    previous = key_of(words[0]) - 1
    fewest = node.min_leaf if node.min_leaf > 1 else 0
    for i in range(len(words) + 1):
        rank = key_of(words[i]) if i < len(words) else previous + 1
        smaller_side = min(left_rows + i, len(node.rows) - left_rows - i)
        impurity = impurity_of(node, left, pairs)
        if (rank != previous) & (smaller_side >= fewest) & (impurity < least):
            least, chosen = impurity, previous
        if i < len(words):
            pairs, previous = move_left(node, position_of(words[i]), left, pairs), rank
    return Cut(least, Signed(feature), chosen) if least < best.impurity else best
