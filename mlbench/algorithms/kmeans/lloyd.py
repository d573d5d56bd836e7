"""Lloyd's k-means: measure every row against every centre, move the centres, and repeat.

Lloyd, "Least squares quantization in PCM", 1982.
"""

import numpy as np

from mlbench.algorithms.kmeans.assigner import Assigner, Labeller
from mlbench.algorithms.kmeans.estimator import KMeans
from mlbench.algorithms.kmeans.geometry import Points
from mlbench.algorithms.kmeans.side_by_side import SideBySideAssigner, can_be_rounded


class LloydKMeans(KMeans):
    """k-means that computes every distance."""

    def _assigner(self, points: Points, centres: np.ndarray) -> Labeller:
        if can_be_rounded(points, centres):
            return SideBySideAssigner(points, centres, skips=False)
        return Assigner(points, centres)
