"""Load a data file, or a training file and its test file, into memory."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from mlbench.data.collect import collect
from mlbench.data.dataset import Dataset, Numbered
from mlbench.data.formats.in_memory import MemoryReader
from mlbench.data.locating import refusal_of_large_value
from mlbench.data.named import registry as named
from mlbench.data.opening import Place, is_named_part, open_reader, shown_name
from mlbench.data.pairing import align, conform
from mlbench.data.reader import Hints, Reader
from mlbench.data.selection import changes_columns, selected, without_target
from mlbench.errors import InputError


def load(
    path: Place,
    *,
    format: str | None = None,
    target: str | None = None,
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    missing: Iterable[str] | None = None,
    dtype: Any = None,
    like: Dataset | None = None,
) -> Dataset:
    """Read ARFF, LIBSVM, CSV, TSV, Parquet or `.mlb`, plain or compressed.

    `path` is a file, `-` for standard input, or a named part such as `mnist:train`. The target is
    the last column, or LIBSVM's label, unless `target` names another; `ignore` leaves columns out.
    `keep` reads row names as an ordinary column, and any text as labels. `missing` replaces the
    spellings of a missing cell in CSV. `like` is a training set, whose columns and codes are used.

    `data.X` is a NumPy array, or CSR if the file is sparse. `dtype` is "float64" or "float32".
    Without it `X` is float64, except that a `.mlb` file is memory-mapped in the type it stores.
    `data.y` is float64: a numeric target's values, or a nominal one's codes, which `data.labels`
    spells out. Raises `InputError`.
    """
    hints = Hints.of(target, ignore, keep, missing)
    if like is None:
        return read_file(path, format, hints, _checked(dtype))
    if not isinstance(like, Dataset):
        raise InputError("`like` must be a dataset that `mlbench.load` returned.")
    dtype = _checked(dtype) or (like.X.dtype if like.X.dtype.kind == "f" else np.dtype(float))
    return _read_like(path, format, hints, dtype, like)


def load_pair(
    train: Place,
    test: Place,
    *,
    format: str | None = None,
    target: str | None = None,
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    missing: Iterable[str] | None = None,
    dtype: Any = None,
) -> tuple[Dataset, Dataset]:
    """Like `load`, for two files whose width, index base, columns and labels must line up."""
    return read_pair(train, test, format, Hints.of(target, ignore, keep, missing), _checked(dtype))


def read_file(path: Place, format: str | None, hints: Hints, dtype: np.dtype | None) -> Dataset:
    if is_named_part(path) and hints.target is None and not hints.ignore:
        return named.load_part(os.fspath(path), "float64" if dtype is None else dtype.name)
    with open_reader(path, format, hints) as (reader, _):
        return _read(reader, hints, dtype, path)


def read_pair(
    train: Place, test: Place, format: str | None, hints: Hints, dtype: np.dtype | None
) -> tuple[Dataset, Dataset]:
    if train == "-" and test == "-":
        raise InputError("standard input can be the training file or the test file, not both.")
    with open_reader(train, format, hints) as (reader, _):
        # A LIBSVM column may be in just one of the files, so it can be chosen only afterwards.
        choose_later = isinstance(reader.attributes, Numbered) and changes_columns(reader, hints)
        first_hints, first_dtype = (Hints(), np.dtype(float)) if choose_later else (hints, dtype)
        first = _read(reader, first_hints, first_dtype, train)
    second = read_file(test, format, hints_like(first, first_hints), first_dtype)
    first, second = align(first, second, shown_name(test))
    if choose_later:
        first = _read(MemoryReader(first, "libsvm"), hints, dtype, train)
        second = _read(MemoryReader(second, "libsvm"), hints, dtype, test)
    return first, second


def hints_like(train: Dataset, hints: Hints) -> Hints:
    """For a second file, which is to have the training file's target, kinds and notation."""
    if isinstance(train.attributes, Numbered):
        return hints
    like = {column.name: column for column in (*train.attributes, train.target)}
    notation = train.notation
    if hints.notation.missing is not None:
        notation = replace(notation, missing=hints.notation.missing)
    return replace(hints, target=train.target.name, like=like, notation=notation)


def _read_like(
    path: Place, format: str | None, hints: Hints, dtype: np.dtype, train: Dataset
) -> Dataset:
    if hints.target not in (None, train.target.name):
        raise InputError(f"with `like`, the target is the training set's: {train.target.name!r}.")
    hints = replace(hints_like(train, hints), ignore=frozenset(), only_like=True)
    with open_reader(path, format, hints) as (reader, _):
        return _conformed(reader, hints, dtype, train, path)


def read_to_predict(
    path: Place, format: str | None, missing: Iterable[str] | None, train: Dataset
) -> Dataset:
    hints = replace(Hints.of(missing=missing), to_predict=True)
    return _read_like(path, format, hints, np.dtype(float), train)


def read_frame(frame: Any, train: Dataset) -> Dataset:
    """A DataFrame, in the training set's columns and codes."""
    from mlbench.data.formats.parquet.frame import FrameTable
    from mlbench.data.formats.parquet.reader import ParquetReader

    hints = replace(hints_like(train, Hints()), only_like=True)
    table = FrameTable(frame, hints)
    return _conformed(ParquetReader(table, hints), hints, np.dtype(float), train, table.name)


def _conformed(
    reader: Reader, hints: Hints, dtype: np.dtype, train: Dataset, path: Place
) -> Dataset:
    if isinstance(reader.attributes, Numbered):
        data = _read(reader, Hints(), dtype, path)
    elif train.target.name in (one.name for one in (*reader.attributes, reader.target)):
        data = _read(reader, replace(hints, target=train.target.name), dtype, path)
    else:
        data = _read(without_target(reader, train.target), Hints(), dtype, path)
    return conform(data, train, shown_name(path))


def _checked(dtype: Any) -> np.dtype | None:
    if dtype not in (None, "float64", "float32", float, np.float64, np.float32):
        raise InputError(f"dtype must be 'float64' or 'float32', not {dtype!r}.")
    return None if dtype is None else np.dtype(dtype)


def _read(reader: Reader, hints: Hints, dtype: np.dtype | None, path: Place) -> Dataset:
    reader = selected(reader, hints, shown_name(path))
    try:
        return reader.mapped(dtype) or collect(reader, np.dtype(dtype))
    except FloatingPointError:
        raise refusal_of_large_value(reader, path, np.dtype(dtype)) from None
