"""The binary SVM dual by an interior-point method in float64, as the oracle."""

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.spatial.distance import cdist


def exact_kernel(A, B, gamma):
    return np.exp(-gamma * cdist(A, B, "sqeuclidean"))


def dual_objective(K, signs, beta):
    return beta @ K @ beta / 2 - signs @ beta


def optimum(K, signs, C):
    """The least dual objective, proved to six digits by the primal one."""
    count, Q = len(signs), K * np.outer(signs, signs)
    alpha = min(C, 1) / (2 * np.where(signs > 0, np.sum(signs > 0), np.sum(signs < 0)))
    room, bias, below, above = C - alpha, 0.0, np.ones(count), np.ones(count)
    for _ in range(200):
        slopes = Q @ alpha - 1 + bias * signs
        value = dual_objective(K, signs, signs * alpha)
        if alpha @ slopes + C * np.maximum(-slopes, 0).sum() <= 1e-6 * -value:
            return value
        barrier = 0.1 * (alpha @ below + room @ above) / (2 * count)
        system = np.block([[Q + np.diag(below / alpha + above / room), signs[:, None]], [signs, 0]])
        wanted = np.append(barrier / alpha - barrier / room - slopes, -signs @ alpha)
        solved = lu_solve(lu_factor(system), wanted)
        move = solved[:-1]
        values = np.array([alpha, room, below, above])
        moves = np.array(
            [
                move,
                -move,
                (barrier - below * move) / alpha - below,
                (barrier + above * move) / room - above,
            ]
        )
        step = 0.99 / max(0.99, (-moves / values).max())
        (alpha, room, below, above), bias = values + step * moves, bias + step * solved[-1]
    raise AssertionError("the oracle did not converge")
