"""Gather a reader's blocks into one dataset."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from mlbench.data.dataset import Attribute, Dataset, Numbered
from mlbench.data.growing import GrowingArray
from mlbench.data.reader import (
    BLOCK_CELLS,
    NO_GROUP,
    Block,
    Reader,
    as_sparse,
    columns_of_kind,
    csr_view,
)


def collect(reader: Reader, dtype: np.dtype) -> Dataset:
    """Raises FloatingPointError if a value is too large for `dtype`."""
    matrix, y, strings = _Matrix(dtype), GrowingArray(np.float64), _Strings(reader)
    weights, groups = GrowingArray(np.float64), GrowingArray(np.int64)
    with np.errstate(over="raise", under="ignore"):
        for block in reader.blocks():
            strings.intern(block)
            matrix.extend(block.X, y.size)
            for column, values, default in (
                (weights, block.weights, 1),
                (groups, block.groups, NO_GROUP),
            ):
                if values is not None:
                    _pad(column, y.size, default)
                    column.extend(values)
            y.extend(block.y)
    return Dataset(
        X=matrix.finish(y.size, len(reader.attributes), reader.spare_columns),
        y=y.finish(),
        attributes=strings.describe(reader.attributes, first=0),
        target=strings.describe([reader.target], first=len(reader.attributes))[0],
        weights=_pad(weights, y.size, 1).finish() if weights.size else None,
        groups=_pad(groups, y.size, NO_GROUP).finish() if groups.size else None,
        name=reader.name,
        notes=reader.notes,
        row_names=reader.row_names,
        notation=reader.notation,
    )


def _pad(column: GrowingArray, size: int, default: int) -> GrowingArray:
    column.extend(np.broadcast_to(default, size - column.size))
    return column


class _Matrix:
    """Rows that stay dense until the first sparse block."""

    def __init__(self, dtype: np.dtype) -> None:
        self._values = GrowingArray(dtype)
        self._indices = GrowingArray(np.int32)
        self._starts = GrowingArray(np.int64)

    def extend(self, X: np.ndarray | sparse.csr_array, rows_so_far: int) -> None:
        if not self._starts.size:
            if isinstance(X, np.ndarray):
                return self._values.extend(X)
            self._become_sparse(rows_so_far, X.shape[1])
        X = as_sparse(X)
        self._starts.extend(X.indptr[1:].astype(np.int64) + self._values.size)
        self._values.extend(X.data)
        self._indices.extend(X.indices)

    def _become_sparse(self, rows: int, width: int) -> None:
        dense = self._values.finish().reshape(rows, width)
        self._values = GrowingArray(dense.dtype)
        self._starts.extend(np.zeros(1))
        step = max(1, BLOCK_CELLS // (width + 1))
        for start in range(0, len(dense), step):
            self.extend(dense[start : start + step], start)

    def finish(self, rows: int, width: int, spare_columns: int) -> np.ndarray | sparse.csr_array:
        values = self._values.finish()
        if not self._starts.size:
            return values.reshape(rows, width)
        index_type = np.int32 if len(values) < 1 << 31 else np.int64
        indices: np.ndarray = self._indices.finish().astype(index_type, copy=False)
        if spare_columns:
            indices -= spare_columns
        return csr_view(values, indices, self._starts.finish().astype(index_type), width)


class _Strings:
    """Each string column's values: the empty string, then the rest in order of appearance."""

    def __init__(self, reader: Reader) -> None:
        self._target = len(reader.attributes) if reader.target.kind == "string" else None
        columns = columns_of_kind(reader.attributes, "string")
        columns += [] if self._target is None else [self._target]
        self._codes: dict[int, dict[str, int]] = {column: {"": 0} for column in columns}

    def intern(self, block: Block) -> None:
        """Recode the block's string cells in place."""
        for column, codes in self._codes.items():
            if column == self._target:
                cells, places = block.y, np.arange(len(block.y))
            elif isinstance(block.X, np.ndarray):
                cells, places = block.X[:, column], np.arange(len(block.y))
            else:
                cells, places = block.X.data, np.flatnonzero(block.X.indices == column)
            places = places[~np.isnan(cells[places])]
            positions = cells[places].astype(np.int64).tolist()
            cells[places] = [codes.setdefault(block.strings[at], len(codes)) for at in positions]

    def describe(self, attributes: Sequence[Attribute], first: int) -> Sequence[Attribute]:
        if isinstance(attributes, Numbered):
            return attributes
        return tuple(
            replace(attribute, values=tuple(self._codes[at])) if at in self._codes else attribute
            for at, attribute in enumerate(attributes, first)
        )
