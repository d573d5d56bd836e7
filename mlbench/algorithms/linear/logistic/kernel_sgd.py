"""Kernel logistic regression by stochastic gradient descent on a budget of basis vectors."""

from typing import Any

import numpy as np
from scipy.special import softmax

from mlbench.algorithms.svm.sgd import BudgetMachine


class KernelLogistic(BudgetMachine):
    """An RBF machine with the softmax loss, learnt by SGD on a budget."""

    _hinge = False

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(self._scores(self._new_rows(X)), axis=1)
