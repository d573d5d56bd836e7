"""A fitted model's scores for new rows.

Rows become bytes, a block at a time, and each split is then applied to the whole block. A few rows
walk down the trees instead. Both ways add the same float32 in the same order.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.trees.boost.features.coding import (
    Coding,
    encode_rows,
    encode_run,
    zero_codes,
)
from mlbench.algorithms.trees.boost.nodes import (
    TreeArrays,
    add_leaf_values,
    is_moved,
    leaf_type,
    move_rows,
    plain,
)
from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import Compiled, helper_by_type, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_zeros
from mlbench.kernels.rows import Csr, Rows, is_dense
from mlbench.kernels.vectors.bitsets import WORD, whole_words

_BLOCK_BYTES, _FEWEST_BLOCK_ROWS, _MOST_BLOCK_ROWS = 1 << 19, 256, 1024
_MOST_WALKING_ROWS = 4


class Model(NamedTuple):
    """Its features are in the order of their columns: those of column j begin at `firsts[j]`."""

    coding: Coding
    trees: TreeArrays
    outputs: int
    firsts: np.ndarray
    zeros: np.ndarray  # each feature's code for 0


def model_of(coding: Coding, trees: TreeArrays, outputs: int, width: int) -> Model:
    """With only the features that the trees use. It takes over `trees`."""
    is_split = np.arange(trees.nodes.shape[1]) < trees.sizes[:, None]
    is_used = np.bincount(trees.nodes["feature"][is_split], minlength=len(coding.features)) > 0
    used = np.flatnonzero(is_used)
    used = used[np.argsort(coding.features["column"][used], kind="stable")]
    numbers = np.zeros(len(is_used) + 1, np.uint32)
    numbers[used] = np.arange(len(used))
    trees.nodes["feature"] = numbers[trees.nodes["feature"]]
    _link(trees, np.empty(trees.values.shape[1], np.int64))
    coding = coding._replace(features=coding.features[used])
    firsts = np.searchsorted(coding.features["column"], np.arange(width + 1)).astype(np.int32)
    return Model(coding, trees, outputs, firsts, zero_codes(coding))


@kernel
def _link(trees: TreeArrays, following: np.ndarray) -> None:
    for t in range(len(trees.sizes)):
        for leaf in range(trees.sizes[t] + 1):
            following[leaf] = ~leaf
        for s in range(trees.sizes[t] - 1, -1, -1):
            node = trees.nodes[t, s]
            node.after_stay, node.after_move = following[node.leaf], following[s + 1]
            following[node.leaf] = s


def summed_values(model: Model, rows: Rows) -> np.ndarray:
    """Shape (outputs, rows), in float32."""
    count, features = rows.shape[0], len(model.zeros)
    block = whole_words(
        min(count, _MOST_BLOCK_ROWS, max(_FEWEST_BLOCK_ROWS, _BLOCK_BYTES // (features + 1)))
    )
    sums = np.zeros((model.outputs, whole_words(count)), np.float32)

    def score_words(start: int, stop: int) -> None:
        # An odd number of lines keeps a row's codes from competing for one place in the cache.
        codes = aligned_zeros((features, block | WORD), np.uint8)
        leaves = aligned_zeros((block,), leaf_type(model.trees.nodes.shape[1] + 1))
        _score_rows(model, rows, codes, leaves, sums, start * WORD, min(stop * WORD, count))

    over_range(
        score_words, sums.shape[1] // WORD, cost=60 * model.trees.nodes.size + 6000 * features
    )
    return sums[:, :count]


@helper_by_type
def _encode_block(model: Any, rows: Any, codes: Any, start: Any, stop: Any) -> Compiled:
    def dense(model: Model, rows: np.ndarray, codes: np.ndarray, start: int, stop: int) -> None:
        encode_rows(model.coding, rows[start:stop], codes, 0, stop - start)

    def compressed(model: Model, rows: Csr, codes: np.ndarray, start: int, stop: int) -> None:
        for f in range(len(codes)):
            zero = model.zeros[f]
            for i in range(stop - start):
                codes[f, i] = zero
        for i in range(start, stop):
            for at in range(rows.indptr[i], rows.indptr[i + 1]):
                column = np.int64(rows.indices[at])
                for f in range(model.firsts[column], model.firsts[column + 1]):
                    encode_run(model.coding, f, rows.data[at : at + 1], codes[f, i - start :])

    return dense if is_dense(rows) else compressed


@kernel
def _score_rows(
    model: Model,
    rows: Rows,
    codes: np.ndarray,
    leaves: np.ndarray,
    sums: np.ndarray,
    start: int,
    stop: int,
) -> None:
    for top in range(start, stop, len(leaves)):
        count = min(len(leaves), stop - top)
        _encode_block(model, rows, codes, top, top + count)
        if count > _MOST_WALKING_ROWS:
            _apply_trees(model.trees, codes, leaves[: (count + WORD - 1) // WORD * WORD], sums, top)
        else:
            _walk_trees(model.trees, codes, count, sums, top)


@kernel
def _apply_trees(
    trees: TreeArrays, codes: np.ndarray, leaves: np.ndarray, sums: np.ndarray, top: int
) -> None:
    for t in range(len(trees.sizes)):
        for s in range(trees.sizes[t]):
            node = trees.nodes[t, s]
            split, own = plain(node), codes[node.feature]
            for at in range(0, len(leaves), WORD):
                move_rows(split, s + 1, own, leaves, at)
        add_leaf_values(trees.values[t], trees.sizes[t], leaves, sums[t % len(sums), top:])


@kernel
def _walk_trees(
    trees: TreeArrays, codes: np.ndarray, count: int, sums: np.ndarray, top: int
) -> None:
    for i in range(count):
        for t in range(len(trees.sizes)):
            nodes, place = trees.nodes[t], 0 if trees.sizes[t] else ~0
            while place >= 0:
                node = nodes[Index(place)]
                place = (
                    node.after_move if is_moved(node, codes[node.feature, i]) else node.after_stay
                )
            sums[t % len(sums), top + i] += trees.values[t, ~place]
