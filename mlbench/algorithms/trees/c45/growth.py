"""Growing a C4.5 tree from columns that are sorted once.

Threads share the columns of each large node, and then take whole subtrees.
"""

import numpy as np

from mlbench.algorithms.trees.c45.levels import threshold
from mlbench.algorithms.trees.c45.model import FlatTree
from mlbench.algorithms.trees.c45.node import FEATURE, START, STOP, C45Node, SplitRules, summarise
from mlbench.algorithms.trees.c45.partition import (
    child_node,
    divide_entries,
    room_for_entries,
    route,
)
from mlbench.algorithms.trees.c45.scoring import (
    RANK_ABOVE,
    RANK_BELOW,
    chosen_column,
    score_columns,
)
from mlbench.algorithms.trees.shared.columns import SortedColumns
from mlbench.algorithms.trees.shared.sorting import Signed
from mlbench.kernels.jit import allocating_kernel, kernel
from mlbench.kernels.parallel import each, over_range, thread_count

# While it grows, a tree is a table of floats with a line for each node. `_WORK` is the number of
# entries that were scanned there.
_FEATURE, _FIRST_CHILD, _BRANCHES, _THRESHOLD, _WORK, _CLASS_WEIGHTS = range(6)
_SUBTREES_A_THREAD = 8
_FEWEST_SHARED_ENTRIES = 100_000


def grow(
    columns: SortedColumns, labels: np.ndarray, weights: np.ndarray, rules: SplitRules
) -> tuple[FlatTree, int]:
    """The whole tree, and how many entries were scanned. This shuffles `columns`."""
    starts = columns.starts
    spans = np.column_stack([np.arange(len(starts) - 1), starts[:-1], starts[1:]])
    root = C45Node(labels, weights, spans[np.diff(starts) > 0], columns.words)
    table = _grow_table(root, rules)
    links = np.ascontiguousarray(table[:, :_THRESHOLD].T, np.int64)
    features, first_children, branches = links
    thresholds, class_weights = table[:, _THRESHOLD].copy(), table[:, _CLASS_WEIGHTS:].copy()
    tree = FlatTree(features, first_children, branches, thresholds, class_weights)
    return tree, int(table[:, _WORK].sum())


def _grow_table(root: C45Node, rules: SplitRules) -> np.ndarray:
    threads, width = thread_count(), _CLASS_WEIGHTS + rules.classes
    shared_above = max(_FEWEST_SHARED_ENTRIES, _entry_count(root) // (_SUBTREES_A_THREAD * threads))
    # Each place in the tree is a line of one of these tables.
    tables = [np.zeros((1, width))]
    size, pending, subtrees = 1, [(tables[0][0], root)], []
    while pending:
        line, node = pending.pop()
        if threads == 1 or _entry_count(node) <= shared_above:
            subtrees.append((line, node))
            continue
        children = _split_in_threads(node, rules, line)
        tables.append(np.zeros((int(line[_BRANCHES]), width)))
        line[_FIRST_CHILD], size = size, size + len(tables[-1])
        pending += [(tables[-1][branch], child) for branch, child in children]
    subtrees.sort(key=lambda subtree: -_entry_count(subtree[1]))
    grown = each(lambda subtree: _grow_subtree(subtree[1], rules), subtrees)
    for (line, _), table in zip(subtrees, grown):
        table[:, _FIRST_CHILD] += size - 1
        line[:], size = table[0], size + len(table) - 1
        tables.append(table[1:])
    return np.concatenate(tables)


def _split_in_threads(
    node: C45Node, rules: SplitRules, line: np.ndarray
) -> list[tuple[int, C45Node]]:
    """Fill in a node's line, and return its children with their branches."""
    summary = summarise(node.labels, node.weights, rules)
    line[_CLASS_WEIGHTS:] = summary.class_weights
    if not summary.splittable:
        return []
    count, cost = len(node.spans), 50 * _entry_count(node) / len(node.spans)
    scores = np.empty((count, 4))
    over_range(score_columns, count, node, summary, rules, scores, cost=cost)
    span = _record_split(node, rules, scores, line)
    if span < 0:
        return []
    routes = route(node, rules, span, line[_THRESHOLD], int(line[_BRANCHES]))
    entries = room_for_entries(node, routes)
    over_range(divide_entries, count, node, routes, entries, cost=cost)
    return [
        (branch, child_node(node, routes, entries, rules, child))
        for child, branch in enumerate(routes.branches)
    ]


@allocating_kernel
def _grow_subtree(root: C45Node, rules: SplitRules) -> np.ndarray:
    table = _enlarged(np.empty((0, _CLASS_WEIGHTS + rules.classes)), 1)
    size, pending = 1, [(Signed(0), root)]
    while len(pending):
        place, node = pending.pop()
        line, summary = table[place], summarise(node.labels, node.weights, rules)
        for k in range(rules.classes):
            line[_CLASS_WEIGHTS + k] = summary.class_weights[k]
        if not summary.splittable:
            continue
        start, stop = Signed(0), len(node.spans)
        scores = np.empty((stop, 4))
        score_columns(node, summary, rules, scores, start, stop)
        span = _record_split(node, rules, scores, line)
        if span < 0:
            continue
        routes = route(node, rules, span, line[_THRESHOLD], int(line[_BRANCHES]))
        entries = room_for_entries(node, routes)
        divide_entries(node, routes, entries, start, stop)
        for child in range(len(routes.branches)):
            made = child_node(node, routes, entries, rules, child)
            pending.append((size + routes.branches[child], made))
        line[_FIRST_CHILD], size = size, size + int(line[_BRANCHES])
        if size > len(table):
            table = _enlarged(table, 2 * size)
    return table[:size]


@allocating_kernel
def _enlarged(table: np.ndarray, size: int) -> np.ndarray:
    larger = np.empty((size, table.shape[1]))
    for i in range(size):
        for j in range(table.shape[1]):
            larger[i, j] = table[i, j] if i < len(table) else 0.0
    return larger


@kernel
def _entry_count(node: C45Node) -> int:
    count = 0
    for j in range(len(node.spans)):
        count += node.spans[j, STOP] - node.spans[j, START]
    return count


@kernel
def _record_split(node: C45Node, rules: SplitRules, scores: np.ndarray, line: np.ndarray) -> int:
    """Choose the split and write it into the node's line. Return its span, or -1 for none."""
    line[_WORK] = _entry_count(node)
    span = chosen_column(node.spans, scores, rules)
    if span >= 0:
        feature = node.spans[span, FEATURE]
        line[_FEATURE], line[_THRESHOLD], line[_BRANCHES] = feature, np.nan, rules.declared[feature]
        if rules.declared[feature] == 0:
            low, high = int(scores[span, RANK_BELOW]), int(scores[span, RANK_ABOVE])
            line[_THRESHOLD], line[_BRANCHES] = threshold(rules.levels, feature, low, high), 2
    return span
