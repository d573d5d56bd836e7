"""Rows that are copies of one another, and so must not be both learnt from and scored on.

Rows of few-valued columns also repeat by chance, and then new data would repeat them as well.
So equal rows are copies only if two tests fail to explain them:

- Columns drawn one by one, each from its own values, would seldom give that row again.
- Related columns give equal rows more often than that, but then rows that are equal but for a
  quarter of their columns are common too.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import gammainc

from mlbench.data.repeats.row_hashes import block_hashes, cell_hashes

_SAMPLED_ROWS = 10_000
# A row is unusual if it is expected fewer times than this among the other distinct rows.
_UNUSUAL = 0.25
_CHANCE = 1e-3
# Both expectations are rough, so the repeats must exceed them by these factors.
_ABOVE_INDEPENDENT, _ABOVE_RELATED = 3, 6
_NEARLY_ALL = 0.9


def distinct_rows(hashes: np.ndarray) -> np.ndarray:
    """The first of each set of equal rows, in order."""
    return np.sort(np.unique(hashes.sum(axis=1), return_index=True)[1])


def find_copies(parts: list[Any]) -> np.ndarray | None:
    """For the rows of all the parts, the first row that each is a copy of, or else itself.
    None if there are no copies."""
    hashes = np.concatenate([block_hashes(X) for X in parts])
    _, first, kind, sizes = np.unique(
        hashes.sum(axis=1), return_index=True, return_inverse=True, return_counts=True
    )
    repeated = (sizes > 1) & hashes[first].any(axis=1)  # a row of zeros is no record of anything
    if not repeated.any():
        return None
    rows, rng = len(kind), np.random.default_rng(0)
    sampled = np.sort(rng.permutation(rows)[:_SAMPLED_ROWS])
    sample = _take(parts, sampled)
    by_row = np.argsort(first[repeated])
    chances = np.empty(len(by_row))
    chances[by_row] = _chances(_take(parts, first[repeated][by_row]), sample)
    repeated[repeated] = chances * len(first) < _UNUSUAL

    usual = _chances(sample, sample)
    twins = np.minimum(usual * rows / 2, 1) * (usual * len(first) < _UNUSUAL)
    expected, found = rows * (twins / sizes[kind[sampled]]).mean(), int(repeated.sum())
    if found <= _ABOVE_INDEPENDENT * expected or gammainc(found, expected) > _CHANCE:
        return None
    if _have_near_copies(hashes[first], repeated):
        return None
    return np.where(repeated[kind], first[kind], np.arange(rows))


def joined(groups: np.ndarray | None, originals: np.ndarray) -> np.ndarray:
    """Groups in which each row also stays with the one that it is a copy of."""
    if groups is None:
        return originals
    _, first, kind = np.unique(groups, return_index=True, return_inverse=True)
    rows = np.arange(len(groups))
    links = np.tile(rows, 2), np.concatenate([first[kind], originals])
    graph = sparse.coo_array((np.ones(2 * len(rows)), links), (len(rows), len(rows)))
    return connected_components(graph, directed=False)[1]


def _take(parts: list[Any], rows: np.ndarray) -> sparse.csr_array:
    """These rows, which are in order, of the parts laid end to end."""
    starts = np.cumsum([0, *(X.shape[0] for X in parts)])
    taken = [
        sparse.csr_array(X[rows[(rows >= start) & (rows < stop)] - start])
        for X, start, stop in zip(parts, starts, starts[1:])
    ]
    rows_taken = sparse.vstack(taken, format="csr")
    rows_taken.eliminate_zeros()
    return rows_taken


def _chances(X: sparse.csr_array, sample: sparse.csr_array) -> np.ndarray:
    """Each row's probability, if every column were drawn by itself from the sample's values."""
    size = sample.shape[0]
    zeros = np.log(np.maximum(size - np.bincount(sample.indices, minlength=X.shape[1]), 1) / size)
    seen, cells = np.sort(cell_hashes(sample.data, sample.indices)), cell_hashes(X.data, X.indices)
    values, places = np.unique(cells, return_inverse=True)
    counts = (seen.searchsorted(values, "right") - seen.searchsorted(values))[places]
    logs = np.log(np.maximum(counts, 1) / size) - zeros[X.indices]
    rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    return np.exp(zeros.sum() + np.bincount(rows, logs, X.shape[0]))


def _have_near_copies(hashes: np.ndarray, repeated: np.ndarray) -> bool:
    """Whether the distinct rows lie so thickly that the repeated ones are no surprise."""
    whole, count = hashes.sum(axis=1), len(hashes)
    near = np.array([_times_seen(whole - block) - 1 for block in hashes.T])
    shares = np.array([_times_seen(block) / count for block in hashes.T])
    twins = (near * shares / np.maximum(1 - shares, 1 / count)).max(axis=0)
    expected = np.minimum(twins, 1).sum() / 2
    is_crowded = near[:, repeated].any(axis=0).mean() >= _NEARLY_ALL
    return bool(is_crowded and repeated.sum() <= _ABOVE_RELATED * expected)


def _times_seen(values: np.ndarray) -> np.ndarray:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[places]
