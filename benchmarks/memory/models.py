"""Two models whose peak memory depends on how their threads happen to overlap."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

import mlbench


class Forest:
    """Our own kernels, on our own threads."""

    def fit(self, X, y):
        self.model_ = mlbench.create("forest.random", n_estimators=2, max_depth=2).fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


class Prototypes:
    """Each class's mean of the rows, after a squashing that makes large temporary arrays."""

    def __init__(self, n_jobs=1):
        self.n_jobs = n_jobs

    def fit(self, X, y):
        def mean_of(label):
            rows = X[y == label]
            return np.tanh(np.log1p(rows * rows) + rows).mean(0)

        with ThreadPoolExecutor(self.n_jobs) as pool:
            means = np.array([*pool.map(mean_of, range(y.max() + 1))])
        self.directions_ = means - means.mean(0)
        return self

    def predict(self, X):
        return (X @ self.directions_.T).argmax(1)
