"""Which columns are nominal, and how many values each has."""

from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from mlbench.errors import InputError


def declared_values(
    categorical_features: Any, width: int, codes_of: Callable[[int], np.ndarray], most: int
) -> np.ndarray:
    """Each column's number of nominal values, or 0 if it is numeric. Codes are checked."""
    declared = np.zeros(width, np.int64)
    for column in () if categorical_features is None else categorical_features:
        if not _is_whole(column) or not 0 <= column < len(declared):
            raise InputError(
                f"categorical_features names column {column!r}, "
                f"but the columns are numbered 0 to {len(declared) - 1}."
            )
        given = isinstance(categorical_features, Mapping)
        count = categorical_features[column] if given else most
        if not _is_whole(count) or not 0 <= count <= most:
            raise InputError(
                f"categorical_features declares {count!r} values for column {column}. "
                f"A nominal column may have up to {most:,}."
            )
        codes = codes_of(column)
        codes = codes[~np.isnan(codes)]
        wrong = codes[(codes < 0) | (codes >= max(1, count)) | (codes != np.floor(codes))]
        if wrong.size:
            raise InputError(
                f"Nominal column {column} holds {wrong[0]:g}. "
                f"Code its values as whole numbers from 0 to {max(1, count) - 1}, "
                "with NaN for missing."
            )
        declared[column] = max(1, count if given else codes.max(initial=0) + 1)
    return declared


def _is_whole(number: Any) -> bool:
    return isinstance(number, Integral) and not isinstance(number, bool)
