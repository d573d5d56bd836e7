"""Problems that reach each storage and each preconditioner of the linear solvers."""

import numpy as np

KINDS = ["short", "long", "sparse", "wide", "pixels", "half_empty", "off_centre"]


def problem(kind, classes=3, dtype=np.float64, rows=400):
    rng = np.random.default_rng(0)
    columns = {"short": 7, "off_centre": 7, "wide": 3000}.get(kind, 83)
    y = np.arange(rows) % classes
    X = rng.normal(size=(rows, columns)) + rng.normal(size=(classes, columns))[y] / 2
    X *= rng.random(X.shape) < {"sparse": 0.05, "wide": 0.01, "half_empty": 0.2}.get(kind, 1)
    if kind == "pixels":
        X = np.rint(60 * X).clip(0, 255) / 255
    elif kind == "off_centre":
        X += 3
    elif kind == "long":
        X /= 4
    weights = rng.integers(0, 4, size=rows).astype(float)
    return X.astype(dtype), y, weights
