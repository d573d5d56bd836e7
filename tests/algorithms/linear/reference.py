"""The optima of the linear objectives, by Newton's method in NumPy. Shares no code with mlbench.

Rows are turned to their principal axes, which changes no objective and leaves no more columns than
rows. Each axis can then be scaled on its own.
"""

from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import expit, logsumexp, softmax


def principal(X):
    U, sizes, _ = np.linalg.svd(X, full_matrices=False)
    return U * sizes


def newton(value, derivatives, point):
    for _ in range(200):
        gradient, hessian = derivatives(point)
        scale = 1 / np.sqrt(np.diag(hessian))
        scaled = hessian * np.outer(scale, scale) + 1e-10 * np.eye(len(point))
        step, here = -scale * np.linalg.solve(scaled, scale * gradient), value(point)
        if -gradient @ step < 1e-10 * here:
            break
        while value(point + step) > here + gradient @ step / 10:
            step /= 2
        point = point + step
    return point


def softmax_value(X, y, weights, alpha, coef, intercept):
    scores = X @ coef.T + intercept
    scores -= scores[np.arange(len(y)), y, None]
    return np.average(logsumexp(scores, axis=1), weights=weights) + alpha / 2 * np.sum(coef**2)


def softmax_optimum(X, y, weights, alpha):
    axes, classes, shares = principal(X - X.mean(axis=0)), y.max() + 1, weights / weights.sum()
    Z = np.column_stack([axes, np.ones(len(y))])
    penalty = np.tile(np.append(np.full(axes.shape[1], alpha), 0), classes)

    def value(point):
        W = point.reshape(classes, -1)
        return softmax_value(axes, y, weights, alpha, W[:, :-1], W[:, -1])

    def derivatives(point):
        p, same = softmax(Z @ point.reshape(classes, -1).T, axis=1), np.eye(classes)
        gradient = ((p - same[y]).T * shares) @ Z
        blocks = [
            [(Z.T * (shares * p[:, j] * (same[j, k] - p[:, k]))) @ Z for k in range(classes)]
            for j in range(classes)
        ]
        return gradient.ravel() + penalty * point, np.block(blocks) + np.diag(penalty)

    return value(newton(value, derivatives, np.zeros(len(penalty))))


def signs_of_machines(y, hinge):
    """Shape (machines, rows): ±1, or 0 for a row outside the machine's pair."""
    one_hot = np.eye(y.max() + 1)[y].T
    if len(one_hot) == 2 or not hinge:
        return 2 * one_hot[len(one_hot) == 2 :] - 1
    return np.array([first - second for first, second in combinations(one_hot, 2)])


def machine_value(Z, costs, hinge, w):
    """`Z` holds each row and a 1, times the row's sign."""
    return w @ w / 2 + costs @ (np.maximum(0, 1 - Z @ w) if hinge else np.logaddexp(0, -Z @ w))


def machine_optimum(Z, costs, hinge):
    """The hinge is the limit of a logistic loss whose bend, at a margin of 1, grows sharp."""
    Z, bend_at = principal(Z), float(hinge)

    def value(width, w):
        return w @ w / 2 + width * costs @ np.logaddexp(0, (bend_at - Z @ w) / width)

    def derivatives(width, w):
        p = expit((bend_at - Z @ w) / width)
        return w - (costs * p) @ Z, np.eye(len(w)) + (Z.T * (costs * p * (1 - p) / width)) @ Z

    w = np.zeros(Z.shape[1])
    for width in 10.0 ** -np.arange(7 if hinge else 1):
        w = newton(partial(value, width), partial(derivatives, width), w)
    return machine_value(Z, costs, hinge, w)
