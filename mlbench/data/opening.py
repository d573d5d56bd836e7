"""From a file's name to a reader of it."""

import contextlib
import os
from collections.abc import Iterator

from mlbench.data.formats import registry as formats
from mlbench.data.formats.in_memory import MemoryReader
from mlbench.data.formats.parquet import is_parquet_folder
from mlbench.data.named import registry as named
from mlbench.data.reader import Hints, Reader
from mlbench.data.streams.source import OnProgress, Source
from mlbench.errors import InputError

Place = str | os.PathLike[str]


def is_named_part(path: Place) -> bool:
    """Whether `path` means a named dataset. A file of that very name comes first."""
    return named.is_named(os.fspath(path)) and not os.path.isfile(path)


def shown_name(path: Place) -> str:
    return "<stdin>" if path == "-" else os.fspath(path)


@contextlib.contextmanager
def open_reader(
    path: Place,
    format: str | None,
    hints: Hints,
    *,
    several_passes: bool = False,
    on_progress: OnProgress | None = None,
) -> Iterator[tuple[Reader, Source | None]]:
    """A reader of all the file's columns, and the file; a named dataset or a folder has none."""
    if is_named_part(path):
        yield MemoryReader(named.load_part(os.fspath(path)), "named"), None
        return
    if is_parquet_folder(path):
        _check_missing("parquet", hints, path)
        from mlbench.data.formats.parquet.folder import ParquetFolder

        yield formats.reader_class("parquet")(ParquetFolder(path), hints), None
        return
    with contextlib.closing(Source(path, on_progress)) as source:
        format = formats.recognise(source, format)
        _check_missing(format, hints, path)
        if several_passes:
            source.allow_rereading()
        yield formats.reader_class(format)(source, hints), source


def _check_missing(format: str, hints: Hints, path: Place) -> None:
    if hints.notation.missing is not None and format not in ("csv", "tsv") and not hints.like:
        message = "`missing` is for CSV and TSV. This format has its own mark for a missing value."
        raise InputError(message, shown_name(path))
