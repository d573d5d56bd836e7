"""A tree as a list of splits, each of which moves some rows of one leaf to a new one.

Split s makes leaf s + 1. Every row holds its leaf's number, so a split is one pass over two arrays
of bytes, 64 rows at a time and with no branch. Growing and predicting both work so.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.kernels.jit import helper
from mlbench.kernels.vectors import bitsets, shuffles, simd
from mlbench.kernels.vectors.simd import LANES

# A row moves if its code is one of the bits of `members` or, if that is 0, from `low` to
# `low + span`. Then it meets split `after_move`, or ends in leaf `~after_move` if that is negative.
TEST_FIELDS = [("feature", "u4"), ("members", "u4"), ("low", "u1"), ("span", "u1")]
NODE = np.dtype(
    [*TEST_FIELDS, ("leaf", "u2"), ("after_stay", "i2"), ("after_move", "i2")], align=True
)


class TreeArrays(NamedTuple):
    """Tree t has `sizes[t]` splits, and adds to output `t % outputs`."""

    nodes: np.ndarray  # (trees, most leaves - 1)
    values: np.ndarray  # float32: (trees, most leaves in whole vectors)
    sizes: np.ndarray


def joined_trees(parts: list[TreeArrays]) -> TreeArrays:
    nodes, values, sizes = zip(*parts)
    # NumPy copies bytes far sooner than records, and keeps their padding.
    as_bytes = np.concatenate([part.view(np.uint8) for part in nodes])
    return TreeArrays(as_bytes.view(NODE), np.concatenate(values), np.concatenate(sizes))


def leaf_type(most_leaves: int) -> np.dtype:
    return np.min_scalar_type(most_leaves - 1)


@helper
def plain(node: Any) -> tuple[int, int, int, int]:
    """For `move_rows`: a record would be read from memory again after every store of bytes."""
    return node.leaf, node.members, node.low, node.span


@helper
def move_rows(
    split: tuple[int, int, int, int], new_leaf: int, codes: np.ndarray, leaves: np.ndarray, at: int
) -> tuple[int, int]:
    """Apply a split to 64 rows. Return which were in its leaf, and which of those moved."""
    leaf, members, low, span = split
    here = bitsets.within(leaves, at, leaf, 0)
    if members:
        moved = here & bitsets.among(codes, at, members)
    else:
        moved = here & bitsets.within(codes, at, low, span)
    bitsets.fill_where(leaves, at, moved, new_leaf)
    return here, moved


@helper
def is_moved(node: Any, code: int) -> bool:
    in_set = (np.int64(node.members) >> (code & 31)) & 1 != 0
    in_range = np.uint8(code - node.low) <= node.span
    return in_set | (in_range & (node.members == 0))


@helper
def add_leaf_values(values: np.ndarray, size: int, leaves: np.ndarray, scores: np.ndarray) -> None:
    """Add to each row's score its value in a tree of `size` splits, and put it back in leaf 0."""
    table = values[: (size // LANES + 1) * LANES]
    for at in range(0, len(leaves), LANES):
        places = simd.cast(simd.load(leaves, at), np.int32)
        simd.store(scores, at, simd.load(scores, at) + shuffles.look_up(table, places))
        simd.store(leaves, at, simd.cast(0, leaves))
