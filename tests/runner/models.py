"""Small models that behave, and misbehave, in known ways."""

import os
import signal
import subprocess
import time
import warnings
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path

import numba
import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning

from mlbench.data.dataset import Attribute, Dataset

ROWS = 600


def two_classes(weighted=False, seed=0):
    """The sign of the first column is the class."""
    X = np.random.default_rng(seed).normal(size=(2 * ROWS, 2))
    columns, weights = (Attribute("a"), Attribute("b")), np.full(ROWS, 2.0) if weighted else None
    return tuple(
        Dataset(half, 1.0 * (half[:, 0] > 0), columns, Attribute("y"), weights)
        for half in (X[:ROWS], X[ROWS:])
    )


class Sign:
    def __init__(self, column=0, act=None):
        self.column, self.act = column, act

    def fit(self, X, y):
        print("a model may print")
        self.work_ = {"threads": numba.get_num_threads(), "rows": len(X)}
        if self.act and len(X) == ROWS:  # not in the warm-up
            globals()[self.act](X)
        return self

    def predict(self, X):
        return (X[:, self.column] > 0).astype(int)


class Weighted(Sign):
    def fit(self, X, y, sample_weight=None):
        self.objective_ = sample_weight.sum()
        return self


def crash(X):
    os.kill(os.getpid(), signal.SIGSEGV)


def get_killed(X):
    os.kill(os.getpid(), signal.SIGKILL)


def fail(X):
    raise ValueError("no good: \udc80")  # as from a file name that is not UTF-8


def hang(X):
    child = subprocess.Popen(["sleep", "600"])
    Path("pids.tmp").write_text(f"{os.getpid()} {child.pid}")
    Path("pids.tmp").rename("pids")
    time.sleep(600)


def hog(X):
    held = np.ones(800_000_000, np.uint8)
    time.sleep(600)
    return held


def borrow(X):
    np.ones(60_000_000, np.uint8)


def share(X):
    Path("shared").write_text(SharedMemory(create=True, size=8).name)


def scribble(X):
    X *= -1


def warn(X):
    warnings.warn("stopped", ConvergenceWarning, stacklevel=1)


@numba.njit
def _kernel(X):
    return X[0, 0]


def compile_late(X):
    with Path("attempts").open("a") as log:
        log.write("x")
    _kernel(X)


def rare_class(lone=False, seed=0):
    """One row in twenty is of the class that lies two deviations away. A `lone` test row has a
    class that comes before the others, and that no training row has."""
    rng = np.random.default_rng(seed)
    y = 1.0 + (np.arange(4 * ROWS) % 20 == 0)
    X = rng.normal(size=(len(y), 2)) + 1.4 * y[:, None]
    y[-1] -= lone
    columns = Attribute("a"), Attribute("b")
    return tuple(
        Dataset(X[half], y[half], columns, Attribute("y"))
        for half in np.split(np.arange(len(y)), 2)
    )


class Strict(LinearDiscriminantAnalysis):
    """Takes classes from 0 to k − 1 only, as XGBoost does."""

    def fit(self, X, y):
        assert set(y) == set(range(len(set(y))))
        return super().fit(X, y)


class Unseeded(Sign):
    def predict(self, X):
        return np.random.default_rng().integers(2, size=len(X))
