"""Lloyd's k-means: measure every row against every centre, move the centres, and repeat.

Lloyd, "Least squares quantization in PCM", 1982.
"""

import numpy as np

from mlbench.algorithms.kmeans.assigner import Assigner, Labeller
from mlbench.algorithms.kmeans.estimator import KMeans
from mlbench.algorithms.kmeans.geometry import Points
from mlbench.algorithms.kmeans.long_rows import LongRowAssigner
from mlbench.algorithms.kmeans.side_by_side import SideBySideAssigner, fits_float32

_SHORT_ROW = 128


class LloydKMeans(KMeans):
    """k-means that computes every distance."""

    def _assigner(self, points: Points, centres: np.ndarray) -> Labeller:
        if not fits_float32(points, centres):
            return Assigner(points, centres)
        if centres.shape[1] <= _SHORT_ROW:
            return SideBySideAssigner(points, centres, skips=False)
        return LongRowAssigner(points, centres)
