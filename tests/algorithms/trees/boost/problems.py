import numpy as np

from mlbench import create

NOMINAL = {4: 6}


def table(rows, classes=0, seed=0):
    """Four numeric columns of under 255 values, of which one is mostly zeros, and a nominal one.
    Two have gaps, which say something of the target."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 5)).round(1)
    X[:, 2] *= rng.random(rows) < 0.3
    X[:, 4] = rng.integers(6, size=rows)
    y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 3] + X[:, 2] + np.isin(X[:, 4], (1, 4))
    y += rng.normal(scale=0.3, size=rows)
    X[(rng.random(rows) < 0.3) & (y > 0), 1] = X[rng.random(rows) < 0.1, 4] = np.nan
    if classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y)
    return X, y


def booster(classes=0, **params):
    params = {"random_state": 0} | params
    return create("boost.histogram", "classify" if classes else "regress", **params)


def plain(classes=0, **params):
    return booster(classes, early_stopping=False, **params)


def scores(model, X):
    return getattr(model, "decision_function", model.predict)(X)
