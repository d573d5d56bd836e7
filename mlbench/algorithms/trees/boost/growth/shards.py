"""A thread's share of the features, laid out for building histograms.

A histogram is one array with a run of cells for each feature. A cell's cut moves the codes of its
run up to and including its own. A feature with gaps has a second run that leaves out the missing
code, so that both sides are tried for it. The cells of nominal levels come last, and form no runs.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlbench.algorithms.trees.boost.features.bundles import Bundle
from mlbench.algorithms.trees.boost.features.table import ENTRY_COST, CodedTable
from mlbench.data.repeats.row_hashes import cell_hashes
from mlbench.kernels.parallel import each
from mlbench.kernels.products import padded
from mlbench.kernels.vectors.simd import LANES

GROUP = 8  # bytes in a word, whose cells fit the nearest cache together
_CELL_COST = 30  # in rows of a dense feature


class RowCells(NamedTuple):
    """Which cells row i adds to: `bases[g, j]` plus byte j of `words[g, i]`, for j under
    `widths[g]`, and `cells[starts[i]:starts[i + 1]]`.

    A bundle's combinations have cells of their own after the histogram's, up to `size`.
    """

    words: np.ndarray
    bases: np.ndarray
    widths: np.ndarray
    unbundling: np.ndarray  # a combination's cell, and one that it is added to
    size: int
    starts: np.ndarray
    cells: np.ndarray
    defaults: np.ndarray  # for sparse features that need it: first cell, end, and the default's
    copies: np.ndarray  # for features with gaps: first cell, its copy in the second run, and count


class CellCuts(NamedTuple):
    """What each cell stands for. Those from `first_level` on are levels."""

    features: np.ndarray  # int32, and -1 for padding
    codes: np.ndarray
    depths: np.ndarray  # how many cells of its run come before it
    lengths: np.ndarray  # of its run
    feature_salts: np.ndarray  # odd random uint32
    cut_salts: np.ndarray
    first_level: int
    windows: np.ndarray  # for each vector of levels: the first and last cell of its features


class Shard(NamedTuple):
    bins: RowCells
    cells: CellCuts


class _Share(NamedTuple):
    bundles: list[Bundle]
    sparse_features: list[int]


def costs_of(table: CodedTable, bundles: list[Bundle]) -> np.ndarray:
    """Those of the bundles, and then of the sparse features."""
    cells, columns = _CELL_COST * table.bins * (1 + table.has_gaps), table.columns
    own = [table.height + cells[bundle.features].sum() for bundle in bundles]
    return np.append(own, (cells + ENTRY_COST * np.diff(columns.starts))[columns.places < 0])


def shards_of(table: CodedTable, bundles: list[Bundle], count: int) -> list[Shard]:
    """Of about equal cost."""
    costs, sparse_features = costs_of(table, bundles), np.flatnonzero(table.columns.places < 0)
    shares, totals = [_Share([], []) for _ in range(count)], [0.0] * count
    for at in np.argsort(-costs, kind="stable").tolist():
        lightest = totals.index(min(totals))
        totals[lightest] += costs[at]
        if at < len(bundles):
            shares[lightest].bundles.append(bundles[at])
        else:
            shares[lightest].sparse_features.append(sparse_features[at - len(bundles)])
    return each(lambda share: _shard(table, share), shares)


def _shard(table: CodedTable, share: _Share) -> Shard:
    bundled = [f for bundle in share.bundles for f in bundle.features]
    features = np.sort(np.array(bundled + share.sparse_features, np.int64))
    columns, bins, has_gaps = table.columns, table.bins[features], table.has_gaps[features]
    is_set, is_sparse = features >= len(table.bins) - table.sets, columns.places[features] < 0
    # The last code of a run is in no cut, so a sparse feature need not find how many rows have it.
    lacks_last = is_sparse & (columns.defaults[features] == bins) & ~has_gaps
    lows = np.where(has_gaps | is_set, 0, 1)
    first_runs, second_runs = bins + 1 - lows - lacks_last, (bins - 1) * (has_gaps & ~is_set)
    runs = np.column_stack([first_runs, second_runs]).ravel()
    starts, are_levels = runs.cumsum() - runs, np.repeat(is_set, 2)
    cut_cells = int(runs[~are_levels].sum())
    starts[are_levels] += padded(cut_cells) - cut_cells
    run_lows = np.column_stack([lows, np.ones_like(lows)]).ravel()
    cells = _cells(np.repeat(features, 2), starts, runs, run_lows, padded(cut_cells))

    firsts = starts[::2]
    bases = np.zeros(len(table.bins), np.int64)
    bases[features] = firsts - lows
    spans = np.column_stack([firsts, firsts + first_runs, (bases + columns.defaults)[features]])
    copies = np.column_stack([firsts + 1, starts[1::2], second_runs])
    found = RowCells(
        *_grouped(table.height, share.bundles, bases, len(cells.features)),
        *_listed(table, features[is_sparse], bases),
        spans[is_sparse & ~lacks_last],
        copies[second_runs > 0],
    )
    return Shard(found, cells)


def _cells(
    features: np.ndarray, starts: np.ndarray, runs: np.ndarray, lows: np.ndarray, first_level: int
) -> CellCuts:
    """From each run's feature, first cell, length and first code."""
    run = np.repeat(np.arange(len(runs)), runs)
    depths = np.arange(len(run)) - (runs.cumsum() - runs)[run]
    places = starts[run] + depths
    size = padded(int(places.max(initial=0)) + 1)

    def spread(values: np.ndarray, dtype: type, padding: int = 0) -> np.ndarray:
        every: np.ndarray = np.full(size, padding, dtype)
        every[places] = values
        return every

    owners, codes = features[run], lows[run] + depths
    firsts = spread(starts[run], np.int64, size)[first_level:].reshape(-1, LANES)
    ends = spread((starts + runs)[run], np.int64)[first_level:].reshape(-1, LANES)
    return CellCuts(
        spread(owners, np.int32, -1),
        spread(codes, np.uint8),
        spread(depths * (places < first_level), np.uint8),
        spread(runs[run], np.uint16),
        spread(_salts(owners), np.uint32),
        spread(_salts(~(owners << 8 | codes)), np.uint32),
        first_level,
        np.column_stack([firsts.min(axis=1), ends.max(axis=1)]),
    )


def _salts(numbers: np.ndarray) -> np.ndarray:
    hashes = cell_hashes(numbers + 0.5, np.zeros(1, np.int64))
    return hashes >> np.uint64(32) | np.uint64(1)


def _grouped(
    count: int, bundles: list[Bundle], bases: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int]:
    groups = -(-len(bundles) // GROUP)
    codes, unbundling = np.zeros((groups, count, GROUP), np.uint8), [np.empty((0, 2), np.int64)]
    group_bases, widths = np.zeros((groups, GROUP), np.int64), np.zeros(groups, np.int64)
    for at, bundle in enumerate(bundles):
        j, g = divmod(at, groups)
        codes[g, :, j], group_bases[g, j], widths[g] = (
            bundle.codes,
            bases[bundle.features[0]],
            j + 1,
        )
        if len(bundle.features) > 1:
            targets = bases[bundle.features] + bundle.combinations
            sources = size + np.arange(targets.size) // len(bundle.features)
            unbundling.append(np.column_stack([sources, targets.ravel()]))
            group_bases[g, j], size = size, size + len(targets)
    words = codes.view("<u8").reshape(groups, count)
    return words, group_bases, widths, np.concatenate(unbundling).astype(np.uint32), size


def _listed(
    table: CodedTable, features: np.ndarray, bases: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    if not len(features):
        return np.empty(0, np.int64), np.empty(0, np.uint32)
    columns = table.columns
    cells = (np.repeat(bases, np.diff(columns.starts)) + columns.codes).astype(np.uint32)
    entries = sparse.csc_array((cells, columns.rows, columns.starts), (table.height, len(bases)))
    by_row = entries[:, features].tocsr()
    return by_row.indptr.astype(np.int64), by_row.data
