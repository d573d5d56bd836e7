"""Dealing rows into folds."""

from typing import Any

import numpy as np


def deal(strata: np.ndarray, groups: np.ndarray | None, folds: int, random: Any) -> np.ndarray:
    """Each row's fold. Rows are shuffled, sorted by stratum and dealt in turn, so that strata of
    any size are spread evenly. Groups are dealt whole, under the stratum of their first row.

    `random` is a seed, or a generator of NumPy's.
    """
    if groups is not None:
        _, first, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
        return deal(strata[first], None, folds, random)[group_of_row]
    generator = random if hasattr(random, "permutation") else np.random.default_rng(random)
    order = generator.permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    fold_of_row = np.empty(len(strata), np.intp)
    fold_of_row[order] = np.arange(len(strata)) % folds
    return fold_of_row
