"""Text columns of CSV and Parquet files, which declare no labels: nominal if they have few."""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlbench.data.dataset import Attribute

MOST_LABELS = 1000
_ALWAYS_FEW = 10


class DistinctTexts:
    """A column's first distinct values, or all if `unlimited`, and its count of filled cells."""

    def __init__(self, unlimited: bool = False) -> None:
        self.values: dict[str, None] = {}
        self.filled = 0
        self._most = sys.maxsize - 1 if unlimited else MOST_LABELS

    def add(self, cells: pa.Array) -> None:
        self.filled += len(cells) - cells.null_count
        if len(self.values) <= self._most:
            for value in pc.unique(cells).drop_null()[: self._most + 1].to_pylist():
                if len(self.values) <= self._most:
                    self.values[value] = None

    @property
    def repeats(self) -> bool:
        """Whether there are few values, each used twice on average."""
        return len(self.values) <= min(MOST_LABELS, self.filled // 2)

    def attribute(self, name: str, as_labels: bool) -> Attribute:
        """With `as_labels`, as for a target, the values need not repeat."""
        if self.repeats or len(self.values) <= (self._most if as_labels else _ALWAYS_FEW):
            return Attribute(name, "nominal", tuple(sorted(self.values)))
        return Attribute(name, "string")


def encode_texts(cells: pa.Array, attribute: Attribute, strings: list[str]) -> np.ndarray:
    """A column's codes. A string column's texts are added to its block's `strings`."""
    if attribute.kind == "nominal":
        codes = pc.index_in(cells, pa.array(attribute.values, cells.type))
        return codes.cast(pa.float64()).to_numpy(zero_copy_only=False)
    encoded = cells.dictionary_encode()
    codes = encoded.indices.cast(pa.float64()).to_numpy(zero_copy_only=False) + len(strings)
    strings += encoded.dictionary.to_pylist()
    return codes
