"""The training rows as features, held column by column."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlbench.algorithms.trees.boost.features.coding import (
    MISSING,
    Coding,
    dense_codes,
    encoded_runs,
    zero_codes,
)
from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import kernel
from mlbench.kernels.products import aligned_zeros
from mlbench.kernels.rows import Rows, as_matrix
from mlbench.kernels.vectors.bitsets import whole_words

# In a histogram, an entry of a sparse row costs as much as a few bytes of a dense one, and a sparse
# row as much again as this many.
ENTRY_COST, _ROW_COST = 2.5, 24


class CodedColumns(NamedTuple):
    """Feature f is `dense[places[f]]`. If its place is -1, it has its `defaults` code except in
    `rows[starts[f]:starts[f + 1]]`, where it has `codes`. Rows are padded to whole words."""

    dense: np.ndarray
    places: np.ndarray
    defaults: np.ndarray
    starts: np.ndarray
    rows: np.ndarray
    codes: np.ndarray


class CodedTable(NamedTuple):
    """The last `sets` features are split as sets of levels, and the others at thresholds."""

    columns: CodedColumns
    height: int  # in rows
    bins: np.ndarray  # each feature's highest code
    has_gaps: np.ndarray
    sets: int


def coded_table(
    rows: Rows, coding: Coding, bins: np.ndarray, sets: int, given: dict[int, np.ndarray]
) -> CodedTable:
    """`given` holds the codes of features that differ for the training rows."""
    count, defaults = rows.shape[0], zero_codes(coding)
    is_dense = np.zeros(len(bins), bool)
    is_dense[list(given)] = is_dense[len(bins) - sets :] = True
    if isinstance(rows, np.ndarray):
        dense = dense_codes(coding, rows)
        is_dense |= _suits_dense(
            np.count_nonzero(dense[:, :count] != defaults[:, None], 1) / count, bins
        )
        places = np.arange(len(bins))
        starts, listed, codes = _entries_of(dense[:, :count], defaults, is_dense)
    else:
        entries = sparse.csc_array(as_matrix(rows))[:, coding.features["column"]]
        codes = encoded_runs(coding, entries.indptr, entries.data)
        sizes = np.diff(entries.indptr)
        is_dense |= _suits_dense(sizes / count, bins)
        places, owners = np.cumsum(is_dense) - 1, np.repeat(np.arange(len(bins)), sizes)
        dense = aligned_zeros((int(is_dense.sum()), whole_words(count)), np.uint8)
        dense[:, :count], spread = defaults[is_dense, None], is_dense[owners]
        dense[places[owners[spread]], entries.indices[spread]] = codes[spread]
        kept = ~spread & (codes != defaults[owners])
        starts, listed, codes = (
            np.append(0, kept.cumsum())[entries.indptr],
            entries.indices[kept],
            codes[kept],
        )
    for f, own in given.items():
        dense[places[f], :count] = own
    has_gaps = np.zeros(len(bins), bool)
    has_gaps[is_dense] = (dense[:, :count].min(axis=1) == MISSING)[places[is_dense]]
    has_gaps[np.searchsorted(starts, np.flatnonzero(codes == MISSING), "right") - 1] = True
    places = np.where(is_dense, places, -1)
    columns = CodedColumns(
        dense, places, defaults, starts.astype(np.int64), listed.astype(np.uint32), codes
    )
    return CodedTable(columns, count, bins, has_gaps, sets)


def _suits_dense(shares: np.ndarray, bins: np.ndarray) -> np.ndarray:
    """Given the share of each feature's rows that lack its default code.

    Dense features with few bins cost less, since they are bundled.
    """
    savings = np.maximum(np.minimum(np.log2(bins + 1) / 5, 1) - ENTRY_COST * shares, 0)
    return (savings == 0) | (savings.sum() < _ROW_COST)


def _entries_of(
    dense: np.ndarray, defaults: np.ndarray, is_dense: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    chosen = np.flatnonzero(~is_dense)
    entries = np.flatnonzero(dense[chosen] != defaults[chosen, None])
    owners, rows = np.divmod(entries, dense.shape[1])
    owners = chosen[owners]
    return np.searchsorted(owners, np.arange(len(dense) + 1)), rows, dense[owners, rows]


@kernel
def spread_sparse(columns: CodedColumns, f: int, spare: np.ndarray) -> None:
    """Write out the codes of a sparse feature."""
    default = columns.defaults[f]
    for i in range(len(spare)):
        spare[i] = default
    for at in range(Index(columns.starts[f]), Index(columns.starts[f + 1])):
        spare[columns.rows[at]] = columns.codes[at]
