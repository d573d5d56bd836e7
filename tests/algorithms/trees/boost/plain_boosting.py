"""Boosting in plain NumPy and float64, trying every cut of the raw values."""

import numpy as np
from scipy.special import expit, softmax

SET_ROWS = 10  # of smoothing, and of extra penalty, for a set of levels


def derivatives(scores, y, classes):
    """Each of shape (rows, outputs)."""
    if not classes:
        return scores - y[:, None], np.ones_like(scores)
    if classes == 2:
        chances = expit(scores)
        return chances - y[:, None], chances * (1 - chances)
    chances = softmax(scores, axis=1)
    return chances - np.eye(classes)[y], chances * (1 - chances) * classes / (classes - 1)


def threshold_sides(values):
    for value in np.unique(values[~np.isnan(values)]):
        yield values >= value
        yield (values >= value) | np.isnan(values)


def set_sides(values, g, h):
    levels = np.unique(np.nan_to_num(values, nan=-1), return_inverse=True)[1]
    G, H = np.bincount(levels, g), np.bincount(levels, h)
    keys = (G - H * g.sum() / h.sum()) / (H + SET_ROWS * h.mean())
    return (keys[levels] <= key for key in keys)


def best_split(X, g, h, nominal, fewest, l2):
    """Its gain, its column, and the rows of one side."""
    best, least = (0, None, None), max((fewest - 1) * h.mean() * (1 + 1e-6), 1e-3)
    for column in range(X.shape[1]) if len(X) >= 2 * fewest else ():
        is_set = column in nominal
        penalty = l2 + is_set * SET_ROWS * h.mean()
        for side in set_sides(X[:, column], g, h) if is_set else threshold_sides(X[:, column]):
            if min(h[side].sum(), h[~side].sum()) >= least:
                one, other, both = (
                    g[rows].sum() ** 2 / (h[rows].sum() + penalty)
                    for rows in (side, ~side, slice(None))
                )
                best = max(best, (one + other - both, column, side), key=lambda split: split[0])
    return best


def grow_tree(X, g, h, nominal, most_leaves, fewest, l2):
    """The columns in the order that they were split, and each row's Newton step."""

    def leaf(rows):
        return rows, *best_split(X[rows], g[rows], h[rows], nominal, fewest, l2)

    leaves, columns, steps = [leaf(np.arange(len(X)))], [], np.empty(len(X))
    while len(leaves) < most_leaves and max(one[1] for one in leaves) > 0:
        rows, _, column, side = leaves.pop(np.argmax([one[1] for one in leaves]))
        leaves += [leaf(rows[side]), leaf(rows[~side])]
        columns.append(column)
    for rows, *_ in leaves:
        steps[rows] = -g[rows].sum() / (h[rows].sum() + l2)
    return columns, steps


def boost(X, y, weights, classes, nominal, rounds, rate, **tree_params):
    """Each tree's columns, and the training rows' scores."""
    weights = weights / weights.mean()
    logs = np.log(np.bincount(y, weights) / len(y)) if classes else None
    start = np.diff(logs) if classes == 2 else logs if classes else [weights @ y / len(y)]
    scores, trees = np.tile(start, (len(y), 1)), []
    for _ in range(rounds):
        gradients, hessians = derivatives(scores, y, classes)
        for k, (g, h) in enumerate(zip(gradients.T * weights, hessians.T * weights)):
            columns, steps = grow_tree(X, g, h, nominal, **tree_params)
            scores[:, k] += rate * steps
            trees.append(columns)
    return trees, scores
