"""Open a `.mlb` file: memory-mapped as it is stored, or streamed in float64."""

import contextlib
import mmap
import struct
import tokenize
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mlbench.data import limits
from mlbench.data.dataset import Dataset
from mlbench.data.formats.mlb.archive import StoredArray, plain_member
from mlbench.data.formats.mlb.layout import HEADER, decode_header
from mlbench.data.reader import BLOCK_CELLS, Block, Hints, Reader, columns_of_kind, csr_view
from mlbench.data.streams.source import Source
from mlbench.errors import InputError

_OPTIONAL = {"weights": np.float64, "groups": np.int64}
_MEMBERS = ("X", "data", "indices", "indptr", "y", "strings", "string_starts", *_OPTIONAL)
_DAMAGE = (
    *(zipfile.BadZipFile, ValueError, KeyError, TypeError, OSError, EOFError, RuntimeError),
    *(OverflowError, struct.error, tokenize.TokenError, SyntaxError),
)


class MlbReader(Reader):
    format = "mlb"

    def __init__(self, source: Source, hints: Hints) -> None:
        self._source = source
        file = source.plain_file()
        with self._reading():
            archive = zipfile.ZipFile(file)
            names = set(archive.namelist())
            if HEADER not in names:
                raise InputError("is a ZIP archive, not a .mlb file. Unpack it.", source.name)
            _require(plain_member(archive, HEADER).file_size <= limits.MLB_HEADER_BYTES, "header")
            header = archive.read(HEADER)
            self.name, self.attributes, self.target = decode_header(header, source.name)
            self._arrays = {
                name: StoredArray(archive, file, f"{name}.npy")
                for name in _MEMBERS
                if f"{name}.npy" in names
            }
            _require(len(names) == len(self._arrays) + 1, "list of members")
            self._check_shapes()
            # Copy-on-write: the arrays can be changed, and the file never is.
            self._memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
            self._strings = self._map_strings()
        self._coded = columns_of_kind(self.attributes, "nominal", "string")

    def mapped(self, dtype: np.dtype | None) -> Dataset | None:
        stored = (self._arrays.get("X") or self._arrays["data"]).dtype
        has_strings = self.target.kind == "string" or columns_of_kind(self.attributes, "string")
        if has_strings or (dtype is not None and dtype != stored):
            return None
        with self._reading(), np.errstate(invalid="ignore"):
            arrays = {name: array.mapped(self._memory) for name, array in self._arrays.items()}
            if (X := arrays.get("X")) is None:
                _require(arrays["indptr"][-1] == len(arrays["data"]), "row starts")
                X = self._csr(arrays["data"], arrays["indices"], arrays["indptr"])
            extras: dict[str, Any] = {
                n: arrays[n].astype(kind) for n, kind in _OPTIONAL.items() if n in arrays
            }
            y = arrays["y"].astype(np.float64)
            self._check_codes(Block(X, y))
        return Dataset(X, y, self.attributes, self.target, name=self.name, **extras)

    def blocks(self) -> Iterator[Block]:
        arrays, done = self._arrays, 0
        with self._reading():
            for array in arrays.values():
                array.rewind()
            for X in self._dense_rows() if "X" in arrays else self._sparse_rows():
                count = X.shape[0]
                extras = {n: arrays[n].take(count, k) for n, k in _OPTIONAL.items() if n in arrays}
                block = Block(X, arrays["y"].take(count), strings=self._strings, **extras)
                self._check_codes(block)
                done += count
                self._source.report(done / arrays["y"].size)
                yield block

    def _dense_rows(self) -> Iterator[Any]:
        rows, width = self._arrays["X"].shape
        step = max(1, BLOCK_CELLS // 4 // (width + 1))
        for start in range(0, rows, step):
            count = min(step, rows - start)
            yield self._arrays["X"].take(count * width).reshape(count, width)

    def _sparse_rows(self) -> Iterator[Any]:
        data, indices, indptr = (self._arrays[name] for name in ("data", "indices", "indptr"))
        rows, cells = self._arrays["y"].size, BLOCK_CELLS // 4
        starts = indptr.take(1, np.int64)
        _require(starts[0] == 0, "row starts")
        for first in range(0, rows, cells):
            starts = np.append(starts, indptr.take(min(cells, rows - first), np.int64))
            _require(bool((np.diff(starts) >= 0).all()), "row starts")
            while len(starts) > 1:
                count = max(1, int(np.searchsorted(starts, starts[0] + cells, "right")) - 1)
                stored = int(starts[count] - starts[0])
                own_starts = (starts[: count + 1] - starts[0]).astype(np.int32)
                yield self._csr(data.take(stored), indices.take(stored, np.int32), own_starts)
                starts = starts[count:]
        _require(starts[0] == data.size, "row starts")

    def _csr(self, values: np.ndarray, indices: np.ndarray, starts: np.ndarray) -> Any:
        """Checked, because kernels trust indices. As unsigned, a negative one is too large."""
        _require(starts[0] == 0 and bool((starts[1:] >= starts[:-1]).all()), "row starts")
        unsigned = indices.view(f"u{indices.itemsize}")
        _require(not len(indices) or int(unsigned.max()) < len(self.attributes), "indices")
        return csr_view(values, indices, starts, len(self.attributes))

    def _check_shapes(self) -> None:
        arrays = self._arrays
        rows = arrays["y"].size
        shapes: dict[str, tuple[int, ...]] = {"X": (rows, len(self.attributes))}
        shapes |= dict.fromkeys(("y", *_OPTIONAL), (rows,))
        if "X" not in arrays:
            shapes |= dict.fromkeys(("data", "indices"), (arrays["data"].size,))
            shapes["indptr"] = (rows + 1,)
            _require(arrays["indices"].dtype == arrays["indptr"].dtype in ("i4", "i8"), "indices")
        for name, array in arrays.items():
            _require(array.shape == shapes.get(name, (array.size,)), f"shape of {name}")

    def _check_codes(self, block: Block) -> None:
        def count(attribute: Any) -> int:
            return len(attribute.values if attribute.kind == "nominal" else self._strings)

        checks: list[tuple[Any, Any]] = (
            [(block.y, [count(self.target)])] if self.target.kind in ("nominal", "string") else []
        )
        if self._coded:
            counts = np.array([count(self.attributes[at]) for at in self._coded])
            coded: Any = block.X[:, self._coded]
            dense = isinstance(coded, np.ndarray)
            checks.append((coded, counts) if dense else (coded.data, counts[coded.indices]))
        for codes, limit in checks:
            valid = (codes >= 0) & (codes < limit) & (codes == np.floor(codes))
            _require(bool((valid | np.isnan(codes)).all()), "codes")

    def _map_strings(self) -> Sequence[str]:
        if "strings" not in self._arrays:
            return ("",)
        text, starts = (self._arrays[n].mapped(self._memory) for n in ("strings", "string_starts"))
        _require(len(starts) > 1 and starts.dtype == np.int64, "strings")
        return _StoredStrings(text, starts, self._source.name)

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except _DAMAGE as error:
            raise _damaged(str(error)[:200], self._source.name) from None


class _StoredStrings(Sequence[str]):
    def __init__(self, text: np.ndarray, starts: np.ndarray, file: str) -> None:
        self._text, self._starts, self._file = text, starts, file

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, at: Any) -> Any:
        try:
            return self._text[self._starts[at] : self._starts[at + 1]].tobytes().decode()
        except UnicodeDecodeError:
            raise _damaged("a string is not UTF-8", self._file) from None


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"wrong {what}")


def _damaged(cause: str, file: str) -> InputError:
    return InputError(f"is truncated, damaged or not .mlb ({cause}). Convert it again.", file)
