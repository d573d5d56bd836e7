"""Target statistics: a nominal column with many levels, as each level's mean target.

The rows are put in a random order, and each sees only the targets of earlier groups. So a row's own
target, and those of its copies, never reach its features. New rows see all the training rows.

Prokhorenkova and others, "CatBoost: unbiased boosting with categorical features", NeurIPS 2018.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mlbench.kernels.jit import helper, kernel

_PRIOR_ROWS = 5.0
_MOST_CLASSES = 16


class Statistic(NamedTuple):
    of_rows: np.ndarray
    of_levels: np.ndarray


class TargetStatistics:
    """`times` puts the rows in order, and is equal within a group."""

    def __init__(
        self, targets: np.ndarray, classes: int, weights: np.ndarray, times: np.ndarray
    ) -> None:
        self._weights, self._times, self._order = weights, times, np.argsort(times, kind="stable")
        self._targets = [targets]
        if classes > 2:
            self._targets = _indicators(targets.astype(np.intp))

    def of(self, levels: np.ndarray, count: int) -> Iterator[Statistic]:
        """For each row's level, out of `count`. The last statistic is how common the level is."""
        for targets in self._targets:
            prior = np.average(targets, weights=self._weights)
            sums = np.tile([prior * _PRIOR_ROWS, _PRIOR_ROWS], (count, 1))
            means = np.empty(len(levels))
            _earlier_means(self._order, self._times, levels, targets, self._weights, sums, means)
            yield Statistic(means, sums[:, 0] / sums[:, 1])
        sizes = np.bincount(levels, minlength=count).astype(np.float64)
        yield Statistic(sizes[levels], sizes)


def _indicators(labels: np.ndarray) -> list[np.ndarray]:
    """One for each of the commonest classes. The rest share a few, as the bits of their ranks."""
    ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    own = [ranks == rank for rank in range(min(ranks.max() + 1, _MOST_CLASSES))]
    rest = np.maximum(ranks + 1 - _MOST_CLASSES, 0)
    shared = [rest >> bit & 1 for bit in range(int(rest.max()).bit_length())]
    return [one.astype(np.float64) for one in own + shared]


@kernel
def _earlier_means(
    order: np.ndarray,
    times: np.ndarray,
    levels: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    means: np.ndarray,
) -> None:
    added = 0
    for i in order:
        while times[order[added]] < times[i]:
            _add_row(order[added], levels, targets, weights, sums)
            added += 1
        means[i] = sums[levels[i], 0] / sums[levels[i], 1]
    for i in order[added:]:
        _add_row(i, levels, targets, weights, sums)


@helper
def _add_row(
    i: int, levels: np.ndarray, targets: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    sums[levels[i], 0] += weights[i] * targets[i]
    sums[levels[i], 1] += weights[i]
