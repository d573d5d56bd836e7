from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from mlbench.peers.library import Problem
from mlbench.peers.onedal import has_logistic_regression
from mlbench.peers.registry import find_library


def installed(name, task=None):
    library = find_library(name, task)
    if command := library.missing():
        pytest.skip(f"needs {command}")
    return library


def skip_if_outdated(name, algorithm):
    if (name, algorithm) == ("onedal", "logistic.lbfgs") and not has_logistic_regression():
        pytest.skip("needs scikit-learn-intelex 2026.4")


def problem_of(X, y, weights=None, **more):
    total = X.shape[0] if weights is None else float(np.sum(weights))
    return Problem(
        *X.shape, len(np.unique(y)), total, sparse.issparse(X), weights is not None, **more
    )


def run(name, algorithm, params, X, y, weights=None, task=None, **more):
    """Fit, predict and describe, as the runner does. Returns the model and its outcome."""
    library = installed(name, task)
    skip_if_outdated(name, algorithm)
    problem = problem_of(X, y, weights, **more)
    model = library.create(
        algorithm, params, replace(problem, classes=0) if task == "regress" else problem
    )
    model.fit(X, y, **({} if weights is None else {"sample_weight": weights}))
    model.predict(X[:5])
    return model, library.outcome(algorithm, params, model, X, y, weights)
