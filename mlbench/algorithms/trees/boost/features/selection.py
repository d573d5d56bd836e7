"""Choose the features that a booster gets from raw columns.

Numbers are binned. A nominal column keeps its levels if they are few, to be split as sets, and is
otherwise replaced by target statistics.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.algorithms.trees.boost.features.coding import (
    FEATURE,
    Coding,
    dense_codes,
    encoded_runs,
)
from mlbench.algorithms.trees.boost.features.statistics import Statistic, TargetStatistics
from mlbench.algorithms.trees.boost.features.table import CodedTable, coded_table
from mlbench.algorithms.trees.boost.features.thresholds import Thresholds, choose_thresholds
from mlbench.algorithms.trees.shared.nominal import declared_values
from mlbench.algorithms.trees.shared.nonzeros import column_sizes
from mlbench.kernels.rows import Rows, as_matrix, frozen

MOST_SET_LEVELS = 31  # with the missing value, a set is 32 bits
_MOST_LEVELS = 10_000_000


def choose_features(
    rows: Rows,
    categorical_features: Any,
    most_bins: int,
    is_wanted: np.ndarray,
    has_gaps: np.ndarray,
    statistics: Callable[[], TargetStatistics],
) -> tuple[Coding, CodedTable]:
    """`is_wanted` and `has_gaps` have an entry for each column."""
    values_of = _column_reader(rows)
    declared = declared_values(categorical_features, rows.shape[1], values_of, _MOST_LEVELS)
    # Two declared values are split alike as numbers, which keeps sparse flags sparse.
    is_nominal = declared > (2 if isinstance(categorical_features, Mapping) else 0)
    thresholds = choose_thresholds(rows, most_bins)
    is_useful = ((thresholds.counts > 0) | has_gaps) & is_wanted
    numeric = _numeric_coding(thresholds, np.flatnonzero(is_useful & ~is_nominal))

    # For each nominal feature: its column, its table and its highest code.
    means: list[tuple[int, np.ndarray, int]] = []
    sets, given = means.copy(), dict[int, np.ndarray]()
    for column in np.flatnonzero(is_useful & is_nominal).tolist():
        values, slots = values_of(column), declared[column] + 2
        levels = np.where(np.isnan(values), -1, values).astype(np.int64) + 1
        is_seen = np.bincount(levels, minlength=slots) > 0
        is_seen[0] = False
        if (seen := int(is_seen.sum())) <= MOST_SET_LEVELS:
            sets.append((column, is_seen.cumsum() * is_seen, seen))
            continue
        for statistic in statistics().of(levels, slots):
            codes, table, bins = _binned(statistic, most_bins)
            given[len(numeric.features) + len(means)] = codes
            means.append((column, table, bins))

    coding = _with_tables(numeric, means + sets)
    highest = np.append(numeric.features["size"] + 1, [one[2] for one in means + sets])
    return coding, coded_table(rows, coding, highest.astype(np.int64), len(sets), given)


def _column_reader(rows: Rows) -> Callable[[int], np.ndarray]:
    if isinstance(rows, np.ndarray):
        return lambda column: np.ascontiguousarray(rows[:, column])
    by_column = functools.cache(lambda: sparse.csc_array(as_matrix(rows)))
    return lambda column: by_column()[:, [column]].toarray().ravel()


def census(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Each column's number of non-zeros, and whether it has a missing value."""
    if isinstance(rows, np.ndarray):
        return column_sizes(rows), np.asarray(np.isnan(rows).any(axis=0))
    nonzeros, gaps = (
        np.bincount(rows.indices[chosen], minlength=rows.shape[1])
        for chosen in (rows.data != 0, np.isnan(rows.data))
    )
    return nonzeros, gaps > 0


def _numeric_coding(thresholds: Thresholds, columns: np.ndarray) -> Coding:
    features = np.zeros(len(columns), FEATURE)
    features["column"], features["start"] = columns, thresholds.starts[columns]
    features["size"] = thresholds.counts[columns]
    return Coding(features, thresholds.values, np.empty(0, np.uint8))


def _binned(statistic: Statistic, most_bins: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The codes of the rows and of the levels, and the highest."""
    column = frozen(statistic.of_rows[:, None])
    coding = _numeric_coding(choose_thresholds(column, most_bins), np.zeros(1, np.intp))
    table = encoded_runs(coding, np.array([0, len(statistic.of_levels)]), statistic.of_levels)
    return dense_codes(coding, column)[0, : len(column)], table, coding.features["size"][0] + 1


def _with_tables(numeric: Coding, nominal: list[tuple[int, np.ndarray, int]]) -> Coding:
    if not nominal:
        return numeric
    columns, tables, _ = zip(*nominal)
    features, lengths = np.zeros(len(tables), FEATURE), np.array([*map(len, tables)])
    features["column"], features["start"] = columns, lengths.cumsum() - lengths
    features["size"], features["is_nominal"] = lengths - 2, True
    joined = np.zeros(len(numeric.features) + len(features), FEATURE)
    joined[: len(numeric.features)], joined[len(numeric.features) :] = numeric.features, features
    return Coding(joined, numeric.thresholds, np.concatenate(tables).astype(np.uint8))
