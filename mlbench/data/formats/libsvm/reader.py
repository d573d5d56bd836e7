"""Stream a LIBSVM file. It has no header, so its width and index base are known only at its end."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from mlbench.data import limits
from mlbench.data.dataset import Attribute, Numbered
from mlbench.data.formats.libsvm.faults import describe_fault
from mlbench.data.formats.libsvm.scan import NO_FAULT, LibsvmBuffers, scan_rows
from mlbench.data.formats.lines import ChunkBuffers, LineError, Lines
from mlbench.data.reader import NO_GROUP, Block, Hints, Reader, csr_view, drop_zeros
from mlbench.data.streams.source import Source
from mlbench.errors import InputError


class LibsvmReader(Reader):
    format = "libsvm"

    def __init__(self, source: Source, hints: Hints) -> None:
        self._source = source
        self._indices: range | None = None
        self.name = source.plain_name.stem
        self.attributes, self.target = Numbered(range(1, 1)), Attribute("label")

    def find_columns(self) -> None:
        if self._indices is None:
            self._source.allow_rereading()
            for _ in self.blocks():
                pass

    def row_lines(self) -> Iterator[int]:
        return Lines(self._source).content_lines(b"#")

    def blocks(self) -> Iterator[Block]:
        """On the first pass, each block's columns are the file's own indices, from 0."""
        first, stop, rows = 1, 1, 0
        known = self._indices
        for block, uses_zero in Lines(self._source).parsed(_parse):
            assert isinstance(block.X, sparse.csr_array)
            first, stop = 0 if uses_zero else first, max(stop, block.X.shape[1])
            rows += len(block.y)
            if known is not None:
                if first < known.start or stop > known.stop:
                    raise InputError("changed while it was being read.", self._source.name)
                block.X.indices -= known.start
                X = csr_view(block.X.data, block.X.indices, block.X.indptr, len(known))
                block = replace(block, X=X)
            yield block
        if rows == 0:
            raise InputError("holds no rows.", self._source.name)
        self.spare_columns = first if known is None else 0
        self._indices = range(first, stop)
        self.attributes = Numbered(self._indices)


def _parse(text: np.ndarray, scratch: ChunkBuffers) -> tuple[tuple[Block, bool], int]:
    most_rows, most_pairs = len(text) // 2 + 2, len(text) // 3 + 2
    out = LibsvmBuffers(
        labels=scratch.array("labels", most_rows, np.float64),
        groups=scratch.array("groups", most_rows, np.int64),
        lines=scratch.array("lines", most_rows, np.int32),
        starts=scratch.array("starts", most_rows, np.int32),
        indices=scratch.array("indices", most_pairs, np.int32),
        values=scratch.array("values", most_pairs, np.float64),
    )
    rows, lines, fault, ascending, any_zero = scan_rows(
        text, out, limits.LIBSVM_INDEX, scratch.work
    )
    starts = out.starts[: rows + 1]
    indices = out.indices[: starts[-1]]
    width, uses_zero = int(indices.max(initial=0)) + 1, bool(indices.min(initial=1) == 0)
    X = csr_view(out.values, indices, starts, width)
    if not ascending:
        _sort(X, out.lines)
    if fault != NO_FAULT:
        raise LineError(describe_fault(text.tobytes(), fault), lines)
    if any_zero:
        drop_zeros(X)
    groups = out.groups[:rows] if out.groups[:rows].max(initial=NO_GROUP) > NO_GROUP else None
    return (Block(X, out.labels[:rows], groups=groups), uses_zero), lines


def _sort(X: sparse.csr_array, lines: np.ndarray) -> None:
    """Order each row's pairs in place, and refuse an index that a row gives twice."""
    X.sort_indices()
    repeats = np.flatnonzero(X.indices[1:] == X.indices[:-1]) + 1
    repeats = repeats[~np.isin(repeats, X.indptr)]
    if len(repeats):
        row = np.searchsorted(X.indptr, repeats[0], side="right") - 1
        raise LineError(f"the index {X.indices[repeats[0]]} appears twice in this row.", lines[row])
