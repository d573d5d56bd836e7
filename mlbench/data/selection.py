"""Choose another target, or leave columns out."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from mlbench.data import limits
from mlbench.data.dataset import Attribute, Numbered
from mlbench.data.reader import Block, Hints, Reader, as_dense, csr_view, drop_zeros
from mlbench.errors import InputError
from mlbench.wording import quoted, suggestion


def changes_columns(reader: Reader, hints: Hints) -> bool:
    return bool(hints.ignore) or hints.target not in (None, reader.target.name)


def selected(reader: Reader, hints: Hints, file: str) -> Reader:
    # A test file need not have the columns that are kept or ignored in its training file.
    keep, ignore = ((), ()) if hints.like else (hints.keep, hints.ignore)
    if keep and not isinstance(reader.attributes, Numbered):  # LIBSVM's are not known yet
        names = [column.name for column in (*reader.attributes, reader.target)]
        _require_columns(keep, "to keep", names, file)
    if not changes_columns(reader, hints):
        return reader
    reader.find_columns()
    if len(reader.attributes) > limits.ARFF_ATTRIBUTES:
        limit = f"{limits.ARFF_ATTRIBUTES:,}"
        raise InputError(f"columns can be chosen by name only up to a width of {limit}.", file)
    columns = [*reader.attributes, reader.target]
    positions = {column.name: at for at, column in enumerate(columns)}
    _require_columns(ignore, "to ignore", positions, file)
    if hints.target is not None:
        _require_columns([hints.target], "to use as the target", positions, file)
        if hints.target in hints.ignore:
            raise InputError(f"{quoted(hints.target)} is both the target and ignored.", file)
    kept = [at for at, column in enumerate(columns) if column.name not in hints.ignore]
    if not kept:
        raise InputError("every column is ignored.", file)
    target = kept[-1] if hints.target is None else positions[hints.target]
    return _Selection(reader, columns, [at for at in kept if at != target], target)


def without_target(reader: Reader, target: Attribute) -> Reader:
    """All the columns as features, and a `target` that is missing in every row."""
    columns = [*reader.attributes, reader.target, target]
    return _Selection(reader, columns, range(len(columns) - 1), len(columns) - 1)


def _require_columns(wanted: Iterable[str], use: str, names: Collection[str], file: str) -> None:
    for name in sorted(name for name in wanted if name not in names):
        message = f"there is no column {quoted(name)} {use}. {suggestion(name, names)}"
        raise InputError(message, file)


class _Selection(Reader):
    """`kept` and `target` are positions in `columns`. A target past the file's own is missing."""

    def __init__(
        self, reader: Reader, columns: list[Attribute], kept: Sequence[int], target: int
    ) -> None:
        self._reader, self.format, self.name = reader, reader.format, reader.name
        self.notes, self.row_names, self.notation = reader.notes, reader.row_names, reader.notation
        self.attributes, self.target = tuple(columns[at] for at in kept), columns[target]
        self._kept, self._target = np.array(kept, np.intp), target
        self._new_positions = np.full(len(columns), -1, np.int32)
        self._new_positions[self._kept] = np.arange(len(kept))

    def blocks(self) -> Iterator[Block]:
        return map(self._select, self._reader.blocks())

    def row_lines(self) -> Iterator[int]:
        return self._reader.row_lines()

    def _select(self, block: Block) -> Block:
        X, old_target = block.X, block.X.shape[1]
        if self._target < old_target:
            y = as_dense(X[:, [self._target]])[:, 0].copy()
        else:
            y = block.y if self._target == old_target else np.full(len(block.y), np.nan)
        if isinstance(X, np.ndarray):
            return replace(block, X=np.column_stack([X, block.y]).take(self._kept, axis=1), y=y)
        ends = X.indptr[1:]
        values = np.insert(X.data, ends, block.y)
        indices = self._new_positions[np.insert(X.indices, ends, old_target)]
        values[indices < 0] = 0
        starts = (X.indptr + np.arange(len(X.indptr))).astype(np.int32)
        drop_zeros(X := csr_view(values, indices, starts, len(self._kept)))
        return replace(block, X=X, y=y)
