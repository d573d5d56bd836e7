"""Handing a node's rows and sorted entries down to its branches, still sorted.

A row whose value is missing goes down every branch, with that branch's share of its weight.
"""

from typing import NamedTuple

import numpy as np

from mlbench.algorithms.trees.c45.levels import level
from mlbench.algorithms.trees.c45.model import MISSING, SLACK, branch_taken, total_of
from mlbench.algorithms.trees.c45.node import FEATURE, START, STOP, C45Node, SplitRules
from mlbench.algorithms.trees.shared.sorting import Index, Signed, key_of, keyed, position_of
from mlbench.kernels.jit import allocating_kernel, kernel
from mlbench.kernels.vectors.simd import LANES


class Routes(NamedTuple):
    """Where each row goes. Only the branches that some row takes are numbered, as children."""

    children: np.ndarray  # each row's; MISSING for all of them
    places: np.ndarray  # each row's number in its child, where the missing rows come first
    branches: np.ndarray  # each child's
    sizes: np.ndarray
    shares: np.ndarray
    in_place: bool  # whether the rows simply fall into two halves


class Entries(NamedTuple):
    """Child c's entries of span j are at `bounds[j, c]:bounds[j, c + 1]`."""

    bounds: np.ndarray
    words: np.ndarray


@allocating_kernel
def route(
    node: C45Node, rules: SplitRules, span: int, threshold: float, branch_count: int
) -> Routes:
    count = len(node.labels)
    children, places = np.empty(count, np.int32), np.empty(count, np.uint32)
    branches, sizes = np.empty(branch_count, np.int64), np.empty(branch_count, np.int64)
    routes = Routes(children, places, branches, sizes, np.empty(branch_count), False)
    taken, missing = _route(node, rules, span, threshold, routes)
    in_place = taken == 2 and missing == 0
    return Routes(
        children, places, branches[:taken], sizes[:taken], routes.shares[:taken], in_place
    )


@kernel
def _route(
    node: C45Node, rules: SplitRules, span: int, threshold: float, routes: Routes
) -> tuple[int, int]:
    """Fill in `routes`. Return the number of children, and of rows whose value is missing."""
    children, places, branches, sizes, shares, _ = routes
    zeros_branch, missing = branch_taken(0.0, threshold, len(branches)), 0
    for i in range(len(children)):
        children[i] = zeros_branch
    for at in range(node.spans[span, START], node.spans[span, STOP]):
        value = level(rules.levels, node.spans[span, FEATURE], key_of(node.words[at]))
        children[position_of(node.words[at])] = branch_taken(value, threshold, len(branches))
    for branch in range(len(branches)):
        shares[branch] = 0
    for i in range(len(children)):
        if children[i] == MISSING:
            places[i] = missing
            missing += 1
        else:
            shares[children[i]] += node.weights[i]
    known, taken = total_of(shares), 0
    numbers = sizes  # for now, each branch's number as a child
    for branch in range(len(branches)):
        if shares[branch] > 0:
            numbers[branch], branches[taken], shares[taken] = taken, branch, shares[branch] / known
            taken += 1
    for i in range(len(children)):
        if children[i] != MISSING:
            children[i] = numbers[children[i]]
    for child in range(taken):
        sizes[child] = missing
    for i in range(len(children)):
        if children[i] != MISSING:
            places[i] = sizes[children[i]]
            sizes[children[i]] += 1
    return taken, missing


@allocating_kernel
def room_for_entries(node: C45Node, routes: Routes) -> Entries:
    bounds = np.empty((len(node.spans), len(routes.sizes) + 1), np.int64)
    if routes.in_place:
        return Entries(bounds, node.words)
    size = _count_entries(node, routes, bounds)
    return Entries(bounds, np.empty(size + LANES, np.int64))


@kernel
def _count_entries(node: C45Node, routes: Routes, bounds: np.ndarray) -> int:
    size = 0
    for j in range(len(bounds)):
        ends, everywhere = bounds[j, 1:], 0
        for child in range(len(ends)):
            ends[child] = 0
        for at in range(node.spans[j, START], node.spans[j, STOP]):
            child = routes.children[position_of(node.words[at])]
            if child == MISSING:
                everywhere += 1
            else:
                ends[child] += 1
        # Each child's end begins at its start, and moves on as `_deal` writes its entries.
        bounds[j, 0] = size
        for child in range(len(ends)):
            ends[child], size = size, size + ends[child] + everywhere
    return size


@allocating_kernel
def divide_entries(node: C45Node, routes: Routes, entries: Entries, start: int, stop: int) -> None:
    if routes.in_place:
        _halve(node, routes, entries.bounds, np.empty(len(node.labels), np.int64), start, stop)
    else:
        _deal(node, routes, entries, start, stop)


@kernel
def _halve(
    node: C45Node, routes: Routes, bounds: np.ndarray, held: np.ndarray, start: int, stop: int
) -> None:
    for j in range(start, stop):
        first, last = node.spans[j, START], node.spans[j, STOP]
        words, right = node.words[first:last], Index(0)
        # Writing to both halves, and moving on in one, leaves no branch to mispredict.
        for at in range(Index(len(words))):
            row = position_of(words[at])
            word, child = words[at] - row + routes.places[row], routes.children[row]
            words[at - right], held[right] = word, word
            right += Index(child)
        left = Index(len(words)) - right
        for at in range(right):
            words[left + at] = held[at]
        bounds[j, 0], bounds[j, 1], bounds[j, 2] = first, first + Signed(left), last


@kernel
def _deal(node: C45Node, routes: Routes, entries: Entries, start: int, stop: int) -> None:
    for j in range(start, stop):
        ends = entries.bounds[j, 1:]
        for at in range(node.spans[j, START], node.spans[j, STOP]):
            row = position_of(node.words[at])
            first = last = Signed(routes.children[row])
            if first == MISSING:
                first, last = 0, len(ends) - 1
            for child in range(first, last + 1):
                entries.words[ends[child]] = keyed(key_of(node.words[at]), routes.places[row])
                ends[child] += 1


@allocating_kernel
def child_node(
    node: C45Node, routes: Routes, entries: Entries, rules: SplitRules, child: int
) -> C45Node:
    labels, weights = np.empty(routes.sizes[child], np.uint32), np.empty(routes.sizes[child])
    spans = np.empty((len(node.spans), 3), np.int64)
    made = C45Node(labels, weights, spans, entries.words)
    kept = _fill_child(node, routes, entries.bounds, rules, child, made)
    return C45Node(labels, weights, spans[:kept], entries.words)


@kernel
def _fill_child(
    node: C45Node, routes: Routes, bounds: np.ndarray, rules: SplitRules, child: int, made: C45Node
) -> int:
    """Fill in `made`. Return how many columns keep enough non-zeros to fill a branch."""
    heaviest = 0.0
    for i in range(len(node.labels)):
        if routes.children[i] == child or routes.children[i] == MISSING:
            share = routes.shares[child] if routes.children[i] == MISSING else 1.0
            made.labels[routes.places[i]] = node.labels[i]
            made.weights[routes.places[i]] = share * node.weights[i]
            heaviest = max(heaviest, share * node.weights[i])
    kept = 0
    for j in range(len(bounds)):
        span = made.spans[kept]
        span[FEATURE], span[START], span[STOP] = (
            node.spans[j, FEATURE],
            bounds[j, child],
            bounds[j, child + 1],
        )
        kept += (span[STOP] - span[START]) * heaviest > rules.min_leaf - SLACK
    return kept
