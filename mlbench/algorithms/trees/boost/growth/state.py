"""What a thread holds while it boosts."""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.trees.boost.growth.cuts import CUT
from mlbench.algorithms.trees.boost.growth.losses import Scores
from mlbench.algorithms.trees.boost.growth.shards import Shard
from mlbench.algorithms.trees.boost.nodes import NODE, TreeArrays, leaf_type
from mlbench.kernels.products import aligned_empty, aligned_zeros, padded
from mlbench.kernels.vectors.bitsets import WORD

NO_LEAF = -1
# `pair` sums its rows' derivatives, and `slot` is where its histogram is.
_LEAF = np.dtype([("pair", "i8"), ("rows", "i8"), ("slot", "i8")])
_PROGRESS = np.dtype(
    [
        ("trees", "i8"),
        ("best_trees", "i8"),
        ("best_loss", "f8"),
        ("summed_rows", "i8"),
        # The rest are for the tree that is growing.
        ("leaves", "i8"),
        ("its_summed_rows", "i8"),
        ("searched", "i8", 2),  # the leaves whose cuts were proposed in the last step
        ("slope_scale", "f8"),
        ("curvature_scale", "f8"),
    ]
)


class Settings(NamedTuple):
    rounds: int
    rates: np.ndarray  # for each round; the last holds from then on
    most_leaves: int
    fewest_rows: int
    l2: float
    row_share: float
    feature_share: float
    tries: int  # of each feature's cuts, or 0 for all
    patience: int  # in rounds, or 0 not to stop early
    seed: int


class RowState(NamedTuple):
    leaves: np.ndarray
    pairs: np.ndarray
    floats: np.ndarray  # the same memory as `pairs`
    bag: np.ndarray  # a bit for each row that the tree learns from
    bag_parts: np.ndarray  # the same memory, a vector's worth at a time
    sides: np.ndarray  # the bag's rows that the last split left, and those that it moved
    listed: np.ndarray
    spare_codes: np.ndarray


class TreeState(NamedTuple):
    leaves: np.ndarray
    cuts: np.ndarray  # each leaf's best
    raw: np.ndarray
    histograms: np.ndarray  # (leaves, 2, cells)
    keys: np.ndarray
    level_sums: np.ndarray
    random: np.ndarray


def new_progress() -> np.ndarray:
    progress = aligned_zeros((1,), _PROGRESS)
    progress["best_loss"] = np.inf
    return progress


def new_scores(start: np.ndarray, size: int) -> Scores:
    scores = Scores(
        aligned_empty((len(start), size), np.float32), aligned_zeros((size,), np.float32)
    )
    scores.of_outputs[:] = start[:, None]
    return scores


def new_trees(count: int, most_leaves: int) -> TreeArrays:
    values = aligned_zeros((count, padded(most_leaves)), np.float32)
    return TreeArrays(
        aligned_zeros((count, most_leaves - 1), NODE), values, aligned_zeros((count,), np.int64)
    )


def new_row_state(size: int, most_leaves: int) -> RowState:
    pairs, bag = aligned_empty((size,), np.int64), aligned_empty((size // WORD,), np.int64)
    return RowState(
        aligned_zeros((size,), leaf_type(most_leaves)),
        pairs,
        pairs.view(np.float32),
        bag,
        bag.view(np.uint16),
        aligned_empty((2, len(bag)), np.int64),
        aligned_empty((size + WORD,), np.uint32),
        aligned_empty((size,), np.uint8),
    )


def new_tree_state(shard: Shard, most_leaves: int) -> TreeState:
    cells = len(shard.cells.features)
    return TreeState(
        aligned_zeros((most_leaves,), _LEAF),
        aligned_zeros((most_leaves,), CUT),
        aligned_zeros((shard.bins.size,), np.int64),
        aligned_empty((most_leaves, 2, cells), np.int32),
        aligned_empty((cells,), np.float32),
        aligned_empty((2, cells), np.int32),
        aligned_zeros((4,), np.uint64),
    )
