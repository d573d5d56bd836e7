"""One-vs-one: a binary machine for each pair of classes, and their vote."""

from itertools import combinations
from typing import Any

import numpy as np
from sklearn.utils._param_validation import StrOptions

from mlbench.algorithms.base import POSITIVE, Classifier
from mlbench.kernels.jit import kernel
from mlbench.kernels.rows import Csr, Rows, squared_norms

GAMMA = [POSITIVE, StrOptions({"scale"})]


def class_pairs(classes: int) -> list[tuple[int, int]]:
    """(0, 1), (0, 2), ... (1, 2), ...: the order of every array that has one entry a pair."""
    return list(combinations(range(classes), 2))


def resolve_gamma(gamma: float | str, rows: Rows) -> float:
    """The RBF kernel's gamma. "scale" is scikit-learn's: 1 / (columns · variance of all cells)."""
    if not isinstance(gamma, str):
        return float(gamma)
    if isinstance(rows, Csr):
        cells = rows.shape[0] * rows.shape[1]
        mean = rows.data.sum(dtype=np.float64) / cells
        variance = squared_norms(rows).sum() / cells - mean**2
    else:
        mean = rows.mean(dtype=np.float64)
        blocks = (rows[at : at + 256] - mean for at in range(0, len(rows), 256))
        variance = sum(np.square(block, dtype=np.float64).sum() for block in blocks) / rows.size
    return float(1 / (rows.shape[1] * variance)) if variance > 0 else 1.0


class PairwiseClassifier(Classifier):
    def _pair_scores(self, X: Any) -> np.ndarray:
        """Shape (rows, pairs), positive for a pair's first class."""
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        """The class with most votes; ties go to the lowest."""
        votes, _ = self._tally(self._pair_scores(X))
        return self.classes_[votes.argmax(axis=1)]

    def decision_function(self, X: Any) -> np.ndarray:
        """For two classes, the second's margin. Otherwise each class's votes, plus its summed
        margins squeezed to less than a third of a vote."""
        scores = self._pair_scores(X)
        if len(self.classes_) == 2:
            return -scores[:, 0]
        votes, margins = self._tally(scores)
        return votes + margins / (3 * (np.abs(margins) + 1))

    def class_margins(self, X: Any) -> np.ndarray:
        """Each class's margin over its strongest rival: smoother than votes, for calibration."""
        scores = self._pair_scores(X)
        margins = np.full((len(scores), len(self.classes_)), np.inf if scores.size else 0.0)
        for pair, (first, second) in enumerate(class_pairs(len(self.classes_))):
            margins[:, first] = np.minimum(margins[:, first], scores[:, pair])
            margins[:, second] = np.minimum(margins[:, second], -scores[:, pair])
        return margins

    def _tally(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        votes, margins = np.zeros((2, len(scores), len(self.classes_)))
        _count_votes(np.ascontiguousarray(scores, np.float64), votes, margins)
        return votes, margins


@kernel
def _count_votes(scores: np.ndarray, votes: np.ndarray, margins: np.ndarray) -> None:
    for i in range(len(scores)):
        pair = 0
        for first in range(votes.shape[1]):
            for second in range(first + 1, votes.shape[1]):
                score = scores[i, pair]
                votes[i, first] += score >= 0
                votes[i, second] += score < 0
                margins[i, first] += score
                margins[i, second] -= score
                pair += 1
