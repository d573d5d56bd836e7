"""Passive-aggressive learning: the least change to the weights that gives a row a margin of 1.

With several classes the margin is between the row's own and its strongest rival. The bias is the
weight of a constant feature of 1.

Crammer, Dekel, Keshet, Shalev-Shwartz and Singer, "Online passive-aggressive algorithms", 2006.
"""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import StrOptions

from mlbench.algorithms.base import COUNT, POSITIVE
from mlbench.algorithms.linear.scores import linear_scores
from mlbench.algorithms.online import OnlineClassifier, strongest_rival
from mlbench.kernels.jit import kernel
from mlbench.kernels.products import aligned_zeros
from mlbench.kernels.rows import Rows, prefetch_ahead, row_add, row_dot, row_norm2


class PassiveAggressive(OnlineClassifier):
    """A linear online learner. "PA-I" caps each step at C, "PA-II" damps it, "PA" does neither."""

    _sparse_below: ClassVar[float] = 0.15
    _parameter_constraints: ClassVar = {
        "C": [POSITIVE],
        "variant": [StrOptions({"PA", "PA-I", "PA-II"})],
        "max_iter": [COUNT],
        "random_state": ["random_state"],
    }

    def __init__(
        self, C: float = 0.01, variant: str = "PA-I", max_iter: int = 10, random_state: Any = None
    ) -> None:
        self.C = C
        self.variant = variant
        self.max_iter = max_iter
        self.random_state = random_state

    def _begin(self, rows: Rows) -> None:
        vectors = 1 if len(self.classes_) == 2 else len(self.classes_)
        self.coef_ = aligned_zeros((vectors, rows.shape[1]), np.float64)
        self.intercept_ = np.zeros(vectors)
        self.work_ = {"steps": 0, "updates": 0}

    def _learn(self, rows: Rows, labels: np.ndarray, order: np.ndarray) -> np.ndarray:
        cap = float(self.C) if self.variant == "PA-I" else np.inf
        damping = 1 / (2 * self.C) if self.variant == "PA-II" else 0.0
        scores = np.zeros((len(order), len(self.classes_)))
        updates = _epoch(rows, labels, order, cap, damping, self.coef_, self.intercept_, scores)
        self.work_["steps"] += len(order)
        self.work_["updates"] += updates
        return scores

    def _scores(self, rows: Rows) -> np.ndarray:
        scores = linear_scores(rows, self.coef_, self.intercept_)
        return np.pad(scores, [(0, 0), (len(self.classes_) - len(self.coef_), 0)])


@kernel
def _epoch(
    rows: Rows,
    labels: np.ndarray,
    order: np.ndarray,
    cap: float,
    damping: float,
    coef: np.ndarray,
    bias: np.ndarray,
    scores: np.ndarray,
) -> int:
    fixed = scores.shape[1] - len(coef)  # of two classes, the first always scores zero
    updates = 0
    for position, i in enumerate(order):
        prefetch_ahead(rows, order, position)
        own, label = scores[position], labels[i]
        for v in range(len(coef)):
            own[fixed + v] = row_dot(rows, i, coef[v]) + bias[v]
        rival = strongest_rival(own, label)
        loss = 1 - own[label] + own[rival]
        if rival != label and loss > 0:
            step = min(cap, loss / ((2 - fixed) * (row_norm2(rows, i) + 1) + damping))
            for v, amount in ((label - fixed, step), (rival - fixed, -step)):
                if v >= 0:
                    row_add(rows, i, amount, coef[v])
                    bias[v] += amount
            updates += 1
    return updates
