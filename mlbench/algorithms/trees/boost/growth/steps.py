"""Boosting as a series of steps, each of which ends by proposing cuts for one or two new leaves.

Every thread has its own scores and grows every tree, but builds histograms only for its shard of
the features. So all that passes between threads is their best cuts, and no result depends on how
many threads there are.

Ke and others, "LightGBM: a highly efficient gradient boosting decision tree", NIPS 2017.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.trees.boost.features.table import CodedColumns, spread_sparse
from mlbench.algorithms.trees.boost.growth import lockstep, losses
from mlbench.algorithms.trees.boost.growth.cuts import EVERY, Draw, Leaf, find_cut
from mlbench.algorithms.trees.boost.growth.histograms import accumulate, add_rows
from mlbench.algorithms.trees.boost.growth.losses import Scores, Targets, unpacked
from mlbench.algorithms.trees.boost.growth.shards import Shard
from mlbench.algorithms.trees.boost.growth.state import NO_LEAF, RowState, Settings, TreeState
from mlbench.algorithms.trees.boost.nodes import TreeArrays, add_leaf_values, move_rows, plain
from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.random import below, next_word, reseed
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.bitsets import WORD, list_bits

_LEAST_CURVATURE = 1e-3  # of a leaf
_LONGEST_STEP = 10.0  # in log-odds, since Newton's step has no bound where the hessian vanishes
_SMOOTHING_ROWS = _SET_L2_ROWS = 10.0


class Booster(NamedTuple):
    """`held_back` has weights only for the rows that judge when to stop."""

    settings: Settings
    columns: CodedColumns
    targets: Targets
    held_back: Targets
    scores: Scores
    progress: np.ndarray
    trees: TreeArrays  # room for the last trees up to `settings.rounds`, or for one


@helper
def _place_of_tree(booster: Booster) -> int:
    to_come = booster.settings.rounds * len(booster.scores.of_outputs) - booster.progress[0].trees
    return max(0, len(booster.trees.sizes) - to_come)


@kernel
def take_steps(
    board: np.ndarray,
    thread: int,
    steps: int,
    proposals: np.ndarray,
    booster: Booster,
    shard: Shard,
    rows: RowState,
    tree: TreeState,
) -> int:
    """`proposals` has shape (2, threads, 2): a step reads one half, and writes the other."""
    progress = booster.progress[0]
    for _ in range(steps):
        if not lockstep.is_ready(board, thread):
            return lockstep.WAITING
        turn = lockstep.steps_taken(board, thread) % 2
        if progress.leaves:
            _accept(proposals[1 - turn], progress, tree)
        smaller = _split(booster, rows, tree) if progress.leaves else NO_LEAF
        if smaller == NO_LEAF:
            if progress.leaves:
                _finish_tree(booster, rows, tree)
            if _is_finished(booster):
                return lockstep.FINISHED
            smaller = _begin_tree(booster, rows, tree)
        _sum_rows(booster, shard, rows, tree, smaller)
        for side in range(2):
            _propose(booster, shard, tree, progress.searched[side], proposals[turn, thread, side])
        lockstep.end_step(board, thread)
    return lockstep.PAUSED


@helper
def _accept(proposals: np.ndarray, progress: Any, tree: TreeState) -> None:
    for side in range(2):
        best = 0
        for thread in range(1, len(proposals)):
            cut, other = proposals[thread, side], proposals[best, side]
            if cut.gain > other.gain or (cut.gain == other.gain and cut.feature < other.feature):
                best = thread
        if progress.searched[side] != NO_LEAF:
            tree.cuts[progress.searched[side]] = proposals[best, side]


@helper
def _is_finished(booster: Booster) -> bool:
    settings, progress, outputs = (
        booster.settings,
        booster.progress[0],
        len(booster.scores.of_outputs),
    )
    if progress.trees % outputs:
        return False
    if outputs > 1:
        losses.normalise(booster.scores)
    if settings.patience:
        loss = losses.total_loss(booster.held_back, booster.scores)
        if loss < progress.best_loss:
            progress.best_loss, progress.best_trees = loss, progress.trees
        if progress.trees - progress.best_trees >= settings.patience * outputs:
            return True
    return progress.trees == settings.rounds * outputs


@helper
def _begin_tree(booster: Booster, rows: RowState, tree: TreeState) -> int:
    settings, progress, root = booster.settings, booster.progress[0], tree.leaves[0]
    output = progress.trees % len(booster.scores.of_outputs)
    reseed(tree.random, settings.seed, progress.trees)
    slope, curvature = losses.differentiate(
        booster.targets,
        booster.scores,
        output,
        settings.row_share,
        tree.random,
        rows.floats,
        rows.bag_parts,
    )
    # A hessian far below the penalty counts for nothing, and must not scale that beyond float32.
    scales = losses.scale_for(slope), losses.scale_for(max(curvature, 1e-3 * (settings.l2 + 1e-3)))
    progress.slope_scale, progress.curvature_scale = scales
    root.pair, root.rows, root.slot = losses.quantise(rows.floats, scales, rows.pairs), 0, 0
    for at in range(len(rows.bag)):
        rows.sides[0, at] = rows.bag[at]
        root.rows += simd.count_bits(rows.bag[at])
    progress.leaves, progress.its_summed_rows = 1, 0
    progress.searched[0], progress.searched[1] = 0, NO_LEAF
    return 0


@helper
def _split(booster: Booster, rows: RowState, tree: TreeState) -> int:
    """Split the best leaves until one has a child that may be split in turn. Return the side of
    that split with fewer rows, 0 for those that stayed, or NO_LEAF if the tree is complete."""
    settings, progress = booster.settings, booster.progress[0]
    nodes = booster.trees.nodes[_place_of_tree(booster)]
    while True:
        old, new = _best_leaf(tree.cuts[: progress.leaves]), progress.leaves
        if old == NO_LEAF:
            return NO_LEAF
        cut, node, stayed, moved = (
            tree.cuts[old],
            nodes[new - 1],
            tree.leaves[old],
            tree.leaves[new],
        )
        node.feature, node.members, node.low, node.span = (
            cut.feature,
            cut.members,
            cut.low,
            cut.span,
        )
        node.leaf = old
        place = booster.columns.places[node.feature]
        if place < 0:
            spread_sparse(booster.columns, node.feature, rows.spare_codes)
        codes = rows.spare_codes if place < 0 else booster.columns.dense[place]
        moved.rows = _route(plain(node), new, codes, rows.leaves, rows.bag, rows.sides)
        moved.pair, stayed.pair, stayed.rows = (
            cut.pair,
            stayed.pair - cut.pair,
            stayed.rows - moved.rows,
        )
        cut.gain = tree.cuts[new].gain = 0
        progress.leaves += 1
        if progress.leaves == settings.most_leaves:
            return NO_LEAF
        if max(moved.rows, stayed.rows) >= 2 * settings.fewest_rows:
            progress.searched[0], progress.searched[1] = old, new
            if moved.rows <= stayed.rows:
                moved.slot = new
                return 1
            moved.slot, stayed.slot = stayed.slot, new
            return 0


@helper
def _best_leaf(cuts: np.ndarray) -> int:
    best, highest = NO_LEAF, 0.0
    for leaf in range(len(cuts)):
        if cuts[leaf].gain > highest:
            best, highest = leaf, cuts[leaf].gain
    return best


@kernel
def _route(
    split: Any,
    new_leaf: int,
    codes: np.ndarray,
    leaves: np.ndarray,
    bag: np.ndarray,
    sides: np.ndarray,
) -> int:
    """Return how many rows of the bag moved."""
    count = 0
    for word in range(len(bag)):
        here, moved = move_rows(split, new_leaf, codes, leaves, word * WORD)
        here &= bag[word]
        sides[0, word], sides[1, word] = here & ~moved, here & moved
        count += simd.count_bits(here & moved)
    return count


@helper
def _sum_rows(booster: Booster, shard: Shard, rows: RowState, tree: TreeState, side: int) -> None:
    progress = booster.progress[0]
    # The root has no sibling, so it is taken from a slot that is not in use.
    leaf, sibling = tree.leaves[progress.searched[side]], progress.searched[1 - side]
    parent = tree.histograms[1 if sibling == NO_LEAF else tree.leaves[sibling].slot]
    count = list_bits(rows.sides[side], rows.listed)
    add_rows(shard.bins, rows.listed, count, rows.pairs, leaf.pair, tree.raw)
    accumulate(tree.raw, shard.cells.depths, tree.histograms[leaf.slot], parent)
    progress.its_summed_rows += count


@helper
def _propose(booster: Booster, shard: Shard, tree: TreeState, number: int, cut: Any) -> None:
    settings, scale, leaf = (
        booster.settings,
        booster.progress[0].curvature_scale,
        tree.leaves[number],
    )
    (slope, curvature), features = unpacked(leaf.pair), len(booster.columns.places)
    if number == NO_LEAF or leaf.rows < 2 * settings.fewest_rows or curvature == 0:
        cut.gain = 0
        return
    # A side's rows are judged by its share of the hessian, which saves counting them.
    row = curvature / leaf.rows
    least = max((settings.fewest_rows - 1) * row + 1, min(_LEAST_CURVATURE * scale, curvature))
    l2 = settings.l2 * scale
    sums = Leaf(slope, curvature, int(least), l2, _SMOOTHING_ROWS * row, l2 + _SET_L2_ROWS * row)
    chance = max(0, settings.feature_share * features - 1) / (features - 1) if features > 1 else 1
    seed, certain = np.int64(next_word(tree.random) >> Index(32)) | 1, below(tree.random, features)
    draw = Draw(int(seed), int(chance * EVERY), certain, settings.tries)
    find_cut(shard.cells, tree.histograms[leaf.slot], sums, draw, (tree.keys, tree.level_sums), cut)


@helper
def _finish_tree(booster: Booster, rows: RowState, tree: TreeState) -> None:
    settings, progress, trees = booster.settings, booster.progress[0], booster.trees
    kept, outputs = _place_of_tree(booster), booster.scores.of_outputs
    rate = settings.rates[min(progress.trees // len(outputs), len(settings.rates) - 1)]
    for leaf in range(progress.leaves):
        slope, curvature = unpacked(tree.leaves[leaf].pair)
        weight = max(curvature / progress.curvature_scale + settings.l2, _LEAST_CURVATURE)
        step = -slope / progress.slope_scale / weight
        if booster.targets.loss != losses.SQUARED:
            step = min(max(step, -_LONGEST_STEP), _LONGEST_STEP)
        trees.values[kept, leaf] = rate * step
    trees.sizes[kept] = size = progress.leaves - 1
    add_leaf_values(trees.values[kept], size, rows.leaves, outputs[progress.trees % len(outputs)])
    progress.trees, progress.leaves = progress.trees + 1, 0
    progress.summed_rows += progress.its_summed_rows
