"""k-means++: each new centre is a row, drawn by its squared distance from the centres so far.

Arthur and Vassilvitskii, "k-means++: the advantages of careful seeding", SODA 2007.
"""

from typing import Any

import numpy as np
from sklearn.utils import check_array, check_random_state

from mlbench.algorithms.kmeans.closest import bracket
from mlbench.algorithms.kmeans.geometry import Centres, Points, prepare_centres, prepare_points
from mlbench.algorithms.validation import checked_weights
from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.rows import as_matrix, as_rows, row_cost


def kmeans_plus_plus(
    X: Any, n_clusters: int, random_state: Any, sample_weight: Any = None
) -> np.ndarray:
    """Starting centres of X's type, for several estimators to share as `init`."""
    X = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32])
    points, weights = prepare_points(as_rows(X)), checked_weights(sample_weight, X)
    return draw_centres(points, weights, n_clusters, random_state).astype(X.dtype)


def draw_centres(points: Points, weights: np.ndarray, count: int, random_state: Any) -> np.ndarray:
    random, matrix = check_random_state(random_state), as_matrix(points.exact)
    centres = np.empty((count, matrix.shape[1]))
    nearest2, odds = np.full(len(weights), np.inf), weights
    for j in range(count):
        # With fewer distinct rows than centres, some must repeat.
        running = np.cumsum(odds if odds.any() else weights)
        row = matrix[[np.searchsorted(running, (1 - random.random_sample()) * running[-1])]]
        centres[j : j + 1] = row if isinstance(row, np.ndarray) else row.toarray()
        if j + 1 < count:
            latest, cost = prepare_centres(points, centres[j : j + 1]), 4 * row_cost(points.exact)
            over_range(_approach, len(weights), points, latest, nearest2, cost=cost)
            odds = weights * nearest2
    return centres


@kernel
def _approach(points: Points, latest: Centres, nearest2: np.ndarray, start: int, stop: int) -> None:
    for i in range(start, stop):
        nearest2[i] = min(nearest2[i], max(0.0, bracket(points, i, latest, 0)[0]))
