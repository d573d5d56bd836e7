"""Choose another target, or leave columns out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from mlbench.data import limits
from mlbench.data.dataset import Attribute, Numbered
from mlbench.data.reader import Block, Hints, Reader, as_dense, as_sparse, csr_view
from mlbench.errors import InputError
from mlbench.wording import quoted, suggestion


def changes_columns(reader: Reader, hints: Hints) -> bool:
    return bool(hints.ignore) or hints.target not in (None, reader.target.name)


def selected(reader: Reader, hints: Hints, file: str) -> Reader:
    # A test file need not have them, and LIBSVM's columns are not known yet.
    if hints.keep and not hints.like and not isinstance(reader.attributes, Numbered):
        names = [column.name for column in (*reader.attributes, reader.target)]
        for name in sorted(hints.keep.difference(names)):
            message = f"there is no column {quoted(name)} to keep. {suggestion(name, names)}"
            raise InputError(message, file)
    return _Selection(reader, hints, file) if changes_columns(reader, hints) else reader


def without_target(reader: Reader, target: Attribute) -> Reader:
    """All the columns as features, and a `target` that is missing in every row."""
    return _Unlabelled(reader, target)


class _Unlabelled(Reader):
    def __init__(self, reader: Reader, target: Attribute) -> None:
        self._reader, self.format, self.name = reader, reader.format, reader.name
        self.attributes, self.target = (*reader.attributes, reader.target), target
        self.notes, self.row_names, self.notation = reader.notes, reader.row_names, reader.notation

    def blocks(self) -> Iterator[Block]:
        for block in self._reader.blocks():
            if isinstance(block.X, np.ndarray):
                X = np.column_stack([block.X, block.y])
            else:
                X = sparse.hstack([block.X, as_sparse(block.y[:, None])], format="csr")
            yield replace(block, X=X, y=np.full(len(block.y), np.nan))

    def row_lines(self) -> Iterator[int]:
        return self._reader.row_lines()


class _Selection(Reader):
    def __init__(self, reader: Reader, hints: Hints, file: str) -> None:
        reader.settle()
        if len(reader.attributes) > limits.ARFF_ATTRIBUTES:
            limit = f"{limits.ARFF_ATTRIBUTES:,}"
            raise InputError(f"columns can be chosen by name only up to a width of {limit}.", file)
        columns = [*reader.attributes, reader.target]
        positions = {column.name: at for at, column in enumerate(columns)}
        # A test file need not have the columns that are ignored in its training file.
        wanted = [(name, "to ignore") for name in sorted(hints.ignore) if not hints.like]
        wanted += [] if hints.target is None else [(hints.target, "to use as the target")]
        for name, use in wanted:
            if name not in positions:
                message = f"there is no column {quoted(name)} {use}. {suggestion(name, positions)}"
                raise InputError(message, file)
        if hints.target in hints.ignore:
            raise InputError(f"{quoted(str(hints.target))} is both the target and ignored.", file)
        kept = [at for at, column in enumerate(columns) if column.name not in hints.ignore]
        if not kept:
            raise InputError("every column is ignored.", file)
        self._reader, self.format, self.name = reader, reader.format, reader.name
        self.notes, self.row_names, self.notation = reader.notes, reader.row_names, reader.notation
        self._target = kept[-1] if hints.target is None else positions[hints.target]
        self._kept = np.array([at for at in kept if at != self._target], np.intp)
        self._new_positions = np.full(len(columns), -1, np.int32)
        self._new_positions[self._kept] = np.arange(len(self._kept))
        self.attributes = tuple(columns[at] for at in self._kept)
        self.target = columns[self._target]

    def blocks(self) -> Iterator[Block]:
        return map(self._select, self._reader.blocks())

    def row_lines(self) -> Iterator[int]:
        return self._reader.row_lines()

    def _select(self, block: Block) -> Block:
        X, old_target = block.X, block.X.shape[1]
        y = block.y if self._target == old_target else as_dense(X[:, [self._target]])[:, 0].copy()
        if isinstance(X, np.ndarray):
            return replace(block, X=np.column_stack([X, block.y]).take(self._kept, axis=1), y=y)
        ends = X.indptr[1:]
        values = np.insert(X.data, ends, block.y)
        indices = self._new_positions[np.insert(X.indices, ends, old_target)]
        stored = (indices >= 0) & (values.view(np.int64) != 0)
        starts = np.append(0, stored.cumsum())[X.indptr + np.arange(len(X.indptr))]
        X = csr_view(values[stored], indices[stored], starts.astype(np.int32), len(self._kept))
        return replace(block, X=X, y=y)
