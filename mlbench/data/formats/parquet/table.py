"""What the Parquet reader reads from: a schema, and batches of rows."""

import contextlib
from collections.abc import Iterator

import pyarrow as pa
from pyarrow import parquet

from mlbench.data.streams.source import Source
from mlbench.errors import InputError

READ_OPTIONS = {"pre_buffer": False, "buffer_size": 1 << 16, "page_checksum_verification": True}


class ParquetTable:
    """`name` is for messages. `partition_names` are the columns that come from folders' names."""

    name: str
    stem: str
    schema: pa.Schema
    rows: int
    partition_names: tuple[str, ...] = ()

    def batches(self, names: list[str], rows: int) -> Iterator[pa.RecordBatch]:
        raise NotImplementedError

    def report(self, fraction: float) -> None:
        """Show how much has been read."""


class ParquetFile(ParquetTable):
    def __init__(self, source: Source) -> None:
        self._source, self.name, self.stem = source, source.name, source.plain_name.stem
        with reading(self.name):
            self._file = parquet.ParquetFile(source.plain_file(), **READ_OPTIONS)
            self.schema, self.rows = self._file.schema_arrow, self._file.metadata.num_rows

    def batches(self, names: list[str], rows: int) -> Iterator[pa.RecordBatch]:
        # A row group at a time: given them all, pyarrow holds on to what it has read.
        for group in range(self._file.num_row_groups):
            yield from self._file.iter_batches(rows, [group], names, use_threads=False)

    def report(self, fraction: float) -> None:
        self._source.report(fraction)


@contextlib.contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"is cut off, damaged or not Parquet ({cause}).", name) from None
