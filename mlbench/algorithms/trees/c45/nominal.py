"""Which columns are nominal, and how many values each has."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from mlbench.algorithms.trees.shared.columns import SortedColumns
from mlbench.errors import InputError

# A nominal split has a node for every value.
MOST_VALUES = 100_000


def declared_values(categorical_features: Any, columns: SortedColumns) -> np.ndarray:
    """Each column's number of nominal values, or 0 if it is numeric. Codes are checked."""
    declared = np.zeros(len(columns.starts) - 1, np.int64)
    for column in () if categorical_features is None else categorical_features:
        if not _is_whole(column) or not 0 <= column < len(declared):
            raise InputError(
                f"categorical_features names column {column!r}, "
                f"but the columns are numbered 0 to {len(declared) - 1}."
            )
        given = isinstance(categorical_features, Mapping)
        count = categorical_features[column] if given else MOST_VALUES
        if not _is_whole(count) or not 0 <= count <= MOST_VALUES:
            raise InputError(
                f"categorical_features declares {count!r} values for column {column}. "
                f"A nominal column may have up to {MOST_VALUES:,}."
            )
        origin = columns.origins[column]
        codes = columns.levels[
            origin + columns.lowest[column] : origin + columns.highest[column] + 1
        ]
        wrong = codes[(codes < 0) | (codes >= max(1, count)) | (codes != np.floor(codes))]
        if wrong.size:
            raise InputError(
                f"Nominal column {column} holds {wrong[0]:g}. "
                f"Code its values as whole numbers from 0 to {count - 1}, with NaN for missing."
            )
        declared[column] = max(1, count if given else codes.max() + 1)
    return declared


def _is_whole(number: Any) -> bool:
    return isinstance(number, Integral) and not isinstance(number, bool)
