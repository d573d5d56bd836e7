"""J48's rules with relative tolerances, in plain Python, as the oracle.

A sample is a list of (values, class, weight).
"""

from dataclasses import dataclass, field
from itertools import pairwise
from math import isnan, log2, sqrt

import numpy as np
from scipy.stats import norm

SLACK = 1e-6
SHARE_OF_GAP = 1e-4


@dataclass
class Node:
    class_weights: np.ndarray
    column: int = -1
    threshold: float | None = None
    children: list = field(default_factory=list)


def weight(sample):
    return sum(w for _, _, w in sample)


def information(parts):
    """Total weight times entropy."""
    total = sum(parts)
    return sum(part * log2(total / part) for part in parts if part > SLACK)


def errors(class_weights):
    return class_weights.sum() - class_weights.max()


def apart(low, high):
    return high - low > 1e-5 * max(abs(low), abs(high))


class PlainC45:
    def __init__(self, prune=True, min_samples_leaf=2, confidence=0.25, categorical_features=None):
        self.prune, self.min_leaf, self.confidence = prune, min_samples_leaf, confidence
        self.nominal = categorical_features or {}

    def fit(self, X, y, sample_weight=None):
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        self.classes = max(y) + 1
        self.everything = list(zip(X.tolist(), y, weights))
        self.precision = float(np.finfo(X.dtype).eps)
        self.levels = [np.unique(column[~np.isnan(column)]).tolist() for column in X.T]
        self.has_offset = [
            2 * sum(not apart(*pair) for pair in pairwise(levels)) > len(levels) - 1
            for levels in self.levels
        ]
        self.root = self.grown(self.everything)
        self.collapse(self.root)
        if self.prune:
            self.root = self.pruned(self.root, self.everything)
        return self

    def predict_proba(self, X):
        return np.array([self.shares(self.root, values) for values in X.tolist()])

    def size(self, node):
        return 1 + sum(map(self.size, node.children))

    def tally(self, sample):
        return np.bincount([k for _, k, _ in sample], [w for _, _, w in sample], self.classes)

    def bags(self, sample, column, threshold):
        bags = [[] for _ in range(self.nominal.get(column, 2))]
        for row in sample:
            if not isnan(row[0][column]):
                bags[self.branch(row[0][column], threshold)].append(row)
        return bags

    @staticmethod
    def branch(value, threshold):
        return int(value) if threshold is None else int(value > threshold)

    def split(self, sample, node):
        bags = self.bags(sample, node.column, node.threshold)
        known = sum(map(weight, bags))
        missing = [row for row in sample if isnan(row[0][node.column])]
        for bag in bags:
            share = weight(bag) / known if known > SLACK else 1 / len(bags)
            bag += [(values, k, w * share) for values, k, w in missing if share > SLACK]
        return bags

    def gain(self, bags, total):
        tallies = [self.tally(bag) for bag in bags]
        return (information(sum(tallies)) - sum(map(information, tallies))) / total

    def best_split(self, sample, column):
        """The gain, the branches' rows and the midpoint, or None."""
        total = weight(sample)
        if column in self.nominal:
            bags = self.bags(sample, column, None)
            if sum(weight(bag) > self.min_leaf - SLACK for bag in bags) < 2:
                return None
            return self.gain(bags, total), bags, None
        known = [row for row in sample if not isnan(row[0][column])]
        least = 0.1 * weight(known) / self.classes
        least = self.min_leaf if least <= self.min_leaf else min(least, 25)
        best, cuts = (0, None, None), 0
        for low, high in pairwise(sorted({values[column] for values, _, _ in known})):
            bags = self.bags(known, column, low)
            slack = max(SHARE_OF_GAP * (high - low), self.precision * abs(low + high))
            middle = min((low + high) / 2 + slack, np.nextafter(high, low))
            if min(map(weight, bags)) > least - SLACK:
                cuts += self.has_offset[column] or apart(low, high)
                if self.gain(bags, total) > best[0] + SLACK:
                    best = self.gain(bags, total), bags, middle
        gain = best[0] - log2(max(cuts, 1)) / total
        return (gain, *best[1:]) if gain >= SLACK else None

    def grown(self, sample):
        node, total = Node(self.tally(sample)), weight(sample)
        if total < 2 * self.min_leaf - SLACK or errors(node.class_weights) < SLACK:
            return node
        columns = range(len(sample[0][0]))
        limit = 0.3 * weight(self.everything) - SLACK
        averaged = [c for c in columns if self.nominal.get(c, -1) < limit] or columns
        splits = {c: split for c in columns if (split := self.best_split(sample, c))}
        gains = [splits[c][0] for c in averaged if c in splits]
        best = 0
        for column, (gain, bags, midpoint) in splits.items() if gains else ():
            parts = [weight(bag) for bag in bags]
            ratio = gain * total / information([*parts, total - sum(parts)])
            if gain >= np.mean(gains) - 1e-3 and ratio > best + SLACK:
                best, node.column, node.threshold = ratio, column, midpoint
        if best == 0:
            return node
        if node.threshold is not None:
            node.threshold = max(v for v in self.levels[node.column] if v <= node.threshold)
        node.children = [self.grown(bag) for bag in self.split(sample, node)]
        return node

    def training_errors(self, node):
        if not node.children:
            return errors(node.class_weights)
        return sum(map(self.training_errors, node.children))

    def collapse(self, node):
        if self.training_errors(node) >= errors(node.class_weights) - 1e-3:
            node.children = []
        for child in node.children:
            self.collapse(child)

    def upper_limit(self, total, wrong):
        if wrong < 1:
            flawless = total * (1 - self.confidence ** (1 / total))
            return wrong + flawless + wrong * (self.upper_limit(total, 1) - 1 - flawless)
        if wrong + 0.5 >= total:
            return max(total, wrong)
        z, f = norm.isf(self.confidence), (wrong + 0.5) / total
        spread = z * sqrt(f / total - f**2 / total + z**2 / (4 * total**2))
        return total * (f + z**2 / (2 * total) + spread) / (1 + z**2 / total)

    def estimate(self, node, sample):
        if node.children:
            return sum(map(self.estimate, node.children, self.split(sample, node)))
        return self.upper_limit(weight(sample), errors(self.tally(sample))) if sample else 0

    def pruned(self, node, sample):
        node.class_weights = self.tally(sample)
        if not node.children:
            return node
        bags = self.split(sample, node)
        node.children = list(map(self.pruned, node.children, bags))
        most = max(map(weight, bags))
        largest = [c for c, bag in zip(node.children, bags) if weight(bag) > most - SLACK][-1]
        leaf = Node(node.class_weights)
        as_leaf, as_it_is, raised = (self.estimate(n, sample) for n in (leaf, node, largest))
        if as_leaf <= min(as_it_is, raised) + 0.1:
            return leaf
        return self.pruned(largest, sample) if raised <= as_it_is + 0.1 else node

    def shares(self, node, values):
        total = node.class_weights.sum()
        if node.children and isnan(values[node.column]):
            reached = [child for child in node.children if child.class_weights.any()]
            return sum(c.class_weights.sum() / total * self.shares(c, values) for c in reached)
        if node.children:
            limit = node.threshold
            if limit is not None:
                above = min(v for v in self.levels[node.column] if v > limit)
                limit += SHARE_OF_GAP * (above - limit)
            child = node.children[self.branch(values[node.column], limit)]
            if child.class_weights.any():
                return self.shares(child, values)
        return node.class_weights / total
