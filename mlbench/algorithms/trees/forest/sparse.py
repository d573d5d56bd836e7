"""The search for a node's cut in sparse ranks, which looks at no zero.

The node's entries on the drawn features come from those columns or from the node's rows, whichever
hold fewer entries.
"""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.trees.forest.criteria import Cut, ForestNode, add_row, no_cut
from mlbench.algorithms.trees.forest.cuts import Sorter, best_cut, new_sorter
from mlbench.algorithms.trees.forest.random_cuts import random_sparse_cut
from mlbench.algorithms.trees.shared.ranks import SparseRanks
from mlbench.algorithms.trees.shared.sorting import (
    Index,
    count_negative,
    key_of,
    keyed,
    position_of,
    sort_words,
)
from mlbench.kernels.jit import helper
from mlbench.kernels.rows import Csr


class SparseSearch(NamedTuple):
    """The ranks, and one thread's room to search them."""

    by_row: Csr
    starts: np.ndarray
    words: np.ndarray
    positions: np.ndarray  # each row's in the node; -1 between uses
    slots: np.ndarray  # each feature's among those drawn; -1 between uses
    spans: np.ndarray  # where each drawn feature's entries start and stop in the sorter's words
    sorter: Sorter
    state: np.ndarray  # empty, unless the cuts are random


def new_sparse_search(
    ranks: SparseRanks, tallies: int, draws: int, state: np.ndarray
) -> SparseSearch:
    count, width = ranks.by_row.shape
    positions, slots = np.full(count, -1, np.int32), np.full(width, -1, np.int32)
    sorter = new_sorter(min(len(ranks.by_row.data), count * draws), count, tallies)
    return SparseSearch(*ranks, positions, slots, np.empty((draws, 2), np.int64), sorter, state)


@helper
def _collect_from_columns(search: SparseSearch, rows: np.ndarray, drawn: np.ndarray) -> None:
    starts, words, found = search.starts, search.sorter.words, Index(0)
    for i in range(len(rows)):
        search.positions[rows[i]] = i
    for j in range(len(drawn)):
        search.spans[j, 0] = found
        for at in range(Index(starts[drawn[j]]), Index(starts[drawn[j] + 1])):
            position = search.positions[position_of(search.words[at])]
            words[found] = keyed(key_of(search.words[at]), position)
            found += Index(position >= 0)
        search.spans[j, 1] = found
    for i in range(len(rows)):
        search.positions[rows[i]] = -1


@helper
def _collect_from_rows(search: SparseSearch, rows: np.ndarray, drawn: np.ndarray) -> None:
    by_row, starts, spans = search.by_row, search.starts, search.spans
    words, spare, tally, _ = search.sorter
    room = 0
    for j in range(len(drawn)):
        search.slots[drawn[j]] = j
        spans[j, 0] = spans[j, 1] = room
        room += min(len(rows), starts[drawn[j] + 1] - starts[drawn[j]])
    for i in range(len(rows)):
        for at in range(Index(by_row.indptr[rows[i]]), Index(by_row.indptr[rows[i] + 1])):
            slot = search.slots[by_row.indices[at]]
            if slot >= 0:
                words[spans[slot, 1]] = keyed(by_row.data[at], i)
                spans[slot, 1] += 1
    for j in range(len(drawn)):
        search.slots[drawn[j]] = -1
        if spans[j, 1] - spans[j, 0] > 1:
            sort_words(words[spans[j, 0] : spans[j, 1]], spare, tally)


@helper
def _best_on_feature(
    node: ForestNode, feature: int, words: np.ndarray, left: np.ndarray, best: Cut
) -> Cut:
    negatives = count_negative(words)
    if negatives > 0:
        for k in range(len(node.totals)):
            left[k] = 0
        best = best_cut(node, feature, words[:negatives], left, 0, best)
    positives = words[negatives:]
    if len(positives) > 0:
        for k in range(len(node.totals)):
            left[k] = node.totals[k]
        for i in range(len(positives)):
            add_row(node, position_of(positives[i]), -1, left, 1)
        best = best_cut(node, feature, positives, left, len(node.rows) - len(positives), best)
    return best


def sparse_cut(search: SparseSearch, node: ForestNode, drawn: np.ndarray, ranks: np.ndarray) -> Cut:
    """The best cut on the `drawn` features. `ranks` gets the node's ranks on the one chosen."""
    starts, in_columns = search.starts, 0
    for j in range(len(drawn)):
        in_columns += starts[drawn[j] + 1] - starts[drawn[j]]
    if in_columns < len(node.rows) * (len(search.by_row.data) / search.by_row.shape[0]):
        _collect_from_columns(search, node.rows, drawn)
    else:
        _collect_from_rows(search, node.rows, drawn)
    best, chosen = no_cut(), search.sorter.words[:0]
    for j in range(len(drawn)):
        if search.spans[j, 1] - search.spans[j, 0] >= node.min_leaf:
            words = search.sorter.words[search.spans[j, 0] : search.spans[j, 1]]
            if len(search.state):
                best = random_sparse_cut(
                    node, drawn[j], words, search.sorter.left, search.state, best
                )
            else:
                best = _best_on_feature(node, drawn[j], words, search.sorter.left, best)
            if best.feature == drawn[j]:
                chosen = words
    for i in range(len(node.rows)):
        ranks[i] = 0
    for i in range(len(chosen)):
        ranks[position_of(chosen[i])] = key_of(chosen[i])
    return best
