"""Seeded problems for a config's `generate`."""

import numpy as np
from scipy import sparse

from mlbench.data.dataset import Attribute, Dataset, Numbered


def _labelled(X: np.ndarray | sparse.csr_array, y: np.ndarray, name: str) -> Dataset:
    return Dataset(
        X, y.astype(float), Numbered(range(1, X.shape[1] + 1)), Attribute("y"), name=name
    )


def random_rows(
    rows: int, columns: int, density: float = 1.0, seed: int = 0, levels: int | None = None
) -> tuple[Dataset, None]:
    """Uniform values, sparse if `density` is below 1, in two classes that a plane divides.

    With `levels`, dense values are whole numbers below that.
    """
    random = np.random.default_rng(seed)
    if density < 1:
        X = sparse.random_array((rows, columns), density=density, format="csr", rng=random)
    else:
        X = random.random((rows, columns))
        X = np.floor(X * levels) if levels else X
    side = X @ random.normal(size=columns)
    return _labelled(X, side > np.median(side), "random rows"), None


def few_causes(rows: int, columns: int, causes: int = 30, seed: int = 0) -> tuple[Dataset, None]:
    """Normal columns, each correlated with the next. The target is a quantity: a weighted sum of a
    few of them, and noise."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    X[:, 1:] += 0.7 * X[:, :-1]
    signal = X[:, random.choice(columns, causes, replace=False)] @ random.normal(size=causes)
    return _labelled(X, signal + 0.2 * signal.std() * random.normal(size=rows), "few causes"), None


def mixed_scales(rows: int = 5000, test_rows: int = 5000, seed: int = 0) -> tuple[Dataset, Dataset]:
    """Two classes in the plane that no one kernel width suits.

    Half the rows are in a small, dense patch of fine rings. The rest are spread thinly over a large
    square, whose classes a broad wave divides. One label in twenty is flipped.
    """
    random = np.random.default_rng(seed)

    def draw(count: int) -> Dataset:
        in_patch = random.random((count, 1)) < 0.5
        X = np.where(in_patch, random.normal(0, 0.6, (count, 2)), random.uniform(-8, 8, (count, 2)))
        radius = np.hypot(*X.T)
        y = np.where(radius < 1.6, radius % 0.8 < 0.4, X[:, 1] > 3 * np.sin(X[:, 0] / 2))
        return _labelled(X, y ^ (random.random(count) < 0.05), "mixed scales")

    return draw(rows), draw(test_rows)
