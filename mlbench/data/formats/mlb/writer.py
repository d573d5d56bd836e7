"""Write a `.mlb` file in constant memory, each array in the narrowest type that is exact."""

import contextlib
import shutil
import struct
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, BinaryIO

import numpy as np

from mlbench.data.convert.outline import Outline, ValueRange
from mlbench.data.dataset import Dataset
from mlbench.data.formats.mlb.layout import ALIGNMENT, HEADER, encode_header
from mlbench.data.reader import NO_GROUP, Block, as_sparse, columns_of_kind


def write_mlb(file: BinaryIO, outline: Outline, blocks: Iterable[Block]) -> None:
    types = _member_types(outline)
    main = "data" if outline.sparse else "X"
    shape = (outline.stored,) if outline.sparse else (outline.rows, len(outline.attributes))
    with zipfile.ZipFile(file, "w") as archive, contextlib.ExitStack() as cleanup:
        header = encode_header(outline.name, outline.attributes, outline.target)
        archive.writestr(zipfile.ZipInfo(HEADER), header)
        # A ZIP takes one member at a time, so all but the values wait in temporary files.
        waiting = {
            name: cleanup.enter_context(tempfile.TemporaryFile(dir=outline.scratch_folder))
            for name in types
            if name != main
        }
        with _member(archive, main, types[main], shape) as values:
            for name, array in _pieces(outline, blocks):
                if name in types:
                    stored = np.ascontiguousarray(array, types[name])
                    waiting.get(name, values).write(stored.ravel().data)
        for name, spool in waiting.items():
            size = spool.tell() // types[name].itemsize
            with _member(archive, name, types[name], (size,)) as out:
                spool.seek(0)
                shutil.copyfileobj(spool, out)


def write_as_held(data: Dataset, path: Path) -> None:
    """Data without string columns, in the type that it has, which needs no pass over it."""
    block, floats = Block(data.X, data.y, data.weights, data.groups), ValueRange(1, whole=False)
    doubles = replace(floats, can_be_rounded=False)
    outline = Outline(
        data.name,
        data.attributes,
        data.target,
        rows=len(data.y),
        stored=len(block.cells),
        sparse=not isinstance(data.X, np.ndarray),
        value_range=floats if data.X.dtype == np.float32 else doubles,
        target_range=doubles,
        weight_range=ValueRange() if data.weights is None else doubles,
        largest_group=NO_GROUP if data.groups is None else int(data.groups.max()),
    )
    with path.open("wb") as file:
        write_mlb(file, outline, [block])


def _member_types(outline: Outline) -> dict[str, np.dtype]:
    types: dict[str, Any] = {"y": outline.target_range.narrowest()}
    types["data" if outline.sparse else "X"] = outline.value_range.narrowest()
    if outline.sparse:
        # Indices are as SciPy needs them, so that they can be mapped too.
        types["indices"] = types["indptr"] = np.int32 if outline.stored < 1 << 31 else np.int64
    if outline.weight_range.count:
        types["weights"] = outline.weight_range.narrowest()
    if outline.largest_group > NO_GROUP:
        types["groups"] = np.min_scalar_type(-outline.largest_group - 1)
    if outline.string_cells:
        types |= {"strings": np.uint8, "string_starts": np.int64}
    return {name: np.dtype(kind).newbyteorder("<") for name, kind in types.items()}


def _pieces(outline: Outline, blocks: Iterable[Block]) -> Iterator[tuple[str, Any]]:
    """The members' contents, a piece at a time, including some that the file may not need."""
    stored, strings = 0, _StringTable(outline)
    yield "indptr", [0]
    yield "string_starts", [0, 0]
    for block in blocks:
        if outline.string_cells:
            yield from strings.add(block)
        if outline.sparse:
            X = as_sparse(block.X)
            yield from (("data", X.data), ("indices", X.indices))
            yield "indptr", X.indptr[1:].astype(np.int64) + stored
            stored += len(X.data)
        else:
            yield "X", block.X
        yield "y", block.y
        yield "weights", np.ones(len(block.y)) if block.weights is None else block.weights
        yield "groups", np.full(len(block.y), NO_GROUP) if block.groups is None else block.groups


class _StringTable:
    """One entry for each string cell, after the empty string: merging repeats would take memory."""

    def __init__(self, outline: Outline) -> None:
        self._columns = columns_of_kind(outline.attributes, "string")
        self._in_target = outline.target.kind == "string"
        self._count, self._bytes = 1, 0

    def add(self, block: Block) -> Iterator[tuple[str, Any]]:
        """Recode the block's string cells in place, and yield the entries that they point to."""
        in_x = np.flatnonzero(np.isin(block.cell_columns, self._columns))
        in_y = np.arange(len(block.y) if self._in_target else 0)
        for cells, places in ((block.cells, in_x), (block.y, in_y)):
            places = places[cells[places] > 0]
            texts = [block.strings[int(code)].encode() for code in cells[places].tolist()]
            cells[places] = np.arange(self._count, self._count + len(texts))
            yield "strings", np.frombuffer(b"".join(texts), np.uint8)
            yield "string_starts", self._bytes + np.cumsum([len(text) for text in texts], dtype=int)
            self._count, self._bytes = self._count + len(texts), self._bytes + sum(map(len, texts))


@contextlib.contextmanager
def _member(
    archive: zipfile.ZipFile, name: str, dtype: np.dtype, shape: tuple[int, ...]
) -> Iterator[IO[bytes]]:
    """Open a `.npy` member, its header padded so that the data is aligned within the whole file."""
    with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
        assert archive.fp is not None
        magic = np.lib.format.magic(1, 0)
        header = repr({"descr": dtype.str, "fortran_order": False, "shape": shape}).encode()
        end = archive.fp.tell() + len(magic) + 2 + len(header) + 1
        header += b" " * (-end % ALIGNMENT) + b"\n"
        member.write(magic + struct.pack("<H", len(header)) + header)
        yield member
