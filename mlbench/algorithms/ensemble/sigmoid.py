"""Platt's sigmoid P = 1 / (1 + exp(a·score + b)), fitted by Newton's method with backtracking.

Platt, "Probabilistic outputs for support vector machines", 1999; Lin, Lin and Weng, "A note on
Platt's probabilistic outputs", Machine Learning 68, 2007.
"""

import numpy as np

from mlbench.kernels.jit import kernel
from mlbench.kernels.vectors import elementary, simd
from mlbench.kernels.vectors.simd import LANES

_Sums = tuple[float, float, float, float, float, float]


def fit_sigmoid(scores: np.ndarray, positive: np.ndarray, fast_math: bool) -> tuple[float, float]:
    """(a, b). With `fast_math`, exp and log are the vectorised float32 ones."""
    count, positives = len(scores), int(positive.sum())
    negatives = count - positives
    targets = np.where(positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    centre, spread = (scores.mean(), scores.std() or 1.0) if count else (0.0, 1.0)
    standard = (scores - centre) / spread
    sums = _fast_sums if fast_math else _exact_sums
    point = np.array([0.0, np.log((negatives + 1) / (positives + 1))])
    here = sums(standard, targets, *point)
    for _ in range(100):
        loss, slope_a, slope_b, bend_aa, bend_ab, bend_bb = here
        hessian = np.array([[bend_aa, bend_ab], [bend_ab, bend_bb]]) + 1e-12 * (count + 1) * np.eye(
            2
        )
        direction = -np.linalg.solve(hessian, [slope_a, slope_b])
        gain, step = -(direction @ [slope_a, slope_b]), 1.0
        if gain <= 1e-8 * count:
            break
        while step > 1e-10:
            here = sums(standard, targets, *(point + step * direction))
            if here[0] < loss - 1e-4 * step * gain:
                break
            step /= 2
        else:
            break
        point += step * direction
    return point[0] / spread, point[1] - point[0] * centre / spread


@kernel
def _exact_sums(scores: np.ndarray, targets: np.ndarray, a: float, b: float) -> _Sums:
    """The cross-entropy, its gradient, and the Hessian's three entries."""
    loss = slope_a = slope_b = bend_aa = bend_ab = bend_bb = 0.0
    for score, target in zip(scores, targets):
        z = a * score + b
        small = np.exp(-abs(z))
        loss += target * z - min(z, 0.0) + np.log1p(small)
        miss, bend = target - (small if z > 0 else 1.0) / (1 + small), small / (1 + small) ** 2
        slope_a, slope_b = slope_a + miss * score, slope_b + miss
        bend_aa, bend_ab = bend_aa + bend * score * score, bend_ab + bend * score
        bend_bb += bend
    return loss, slope_a, slope_b, bend_aa, bend_ab, bend_bb


@kernel
def _fast_sums(scores: np.ndarray, targets: np.ndarray, a: float, b: float) -> _Sums:
    loss = slope_a = slope_b = bend_aa = bend_ab = bend_bb = 0.0
    for first in range(0, len(scores), 16 * LANES):  # float32 sums stay short
        losses = miss_a = miss_b = aa = ab = bb = simd.cast(0, np.float32)
        for at in range(first, min(first + 16 * LANES, len(scores)), LANES):
            left = len(scores) - at
            score = simd.cast(simd.load_first(scores, at, left), np.float32)
            target = simd.cast(simd.load_first(targets, at, left), np.float32)
            z, real = (
                simd.fma(score, a, b),
                simd.select(simd.positions() < left, simd.cast(1, score), 0),
            )
            small = elementary.exp(0 - simd.absolute(z))
            losses += real * (target * z - simd.minimum(z, 0) + elementary.log(1 + small))
            large = real / (1 + small)
            miss, bend = target - simd.select(z > 0, small, 1) * large, small * large * large
            miss_a, miss_b = simd.fma(miss, score, miss_a), miss_b + miss
            aa, ab, bb = simd.fma(bend * score, score, aa), simd.fma(bend, score, ab), bb + bend
        loss += simd.total(losses)
        slope_a, slope_b = slope_a + simd.total(miss_a), slope_b + simd.total(miss_b)
        bend_aa, bend_ab = bend_aa + simd.total(aa), bend_ab + simd.total(ab)
        bend_bb += simd.total(bb)
    return loss, slope_a, slope_b, bend_aa, bend_ab, bend_bb
