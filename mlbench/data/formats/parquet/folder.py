"""A folder of Parquet files as one table, with a column for partitions such as `year=2024`."""

import os
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from pyarrow import dataset

from mlbench.data.formats.parquet.table import READ_OPTIONS, ParquetTable, reading
from mlbench.errors import InputError
from mlbench.wording import listed


class ParquetFolder(ParquetTable):
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name, folder = os.fspath(path), Path(path).expanduser().absolute()
        self.stem = folder.stem
        if (folder / "_delta_log").exists():
            cause = "is a Delta Lake table, whose files include deleted rows."
            raise InputError(f"{cause} Export it as Parquet.", self.name)
        with reading(self.name):
            format = dataset.ParquetFileFormat(**READ_OPTIONS)
            parts = dataset.dataset(folder, format=format, partitioning="hive")
            schemas = [fragment.physical_schema for fragment in parts.get_fragments()]
            stored = {frozenset(schema.names) for schema in schemas}
            if odd := frozenset.union(*stored) - frozenset.intersection(*stored):
                message = f"its files are not one table: only some have {listed(sorted(odd))}."
                raise InputError(f"{message} Name one file.", self.name)
            self.schema = pa.unify_schemas([parts.schema, *schemas], promote_options="permissive")
            self._parts = parts.replace_schema(self.schema)
            self.rows = self._parts.count_rows()
        self.partition_names = tuple(set(self.schema.names) - set(schemas[0].names))

    def batches(self, names: list[str], rows: int) -> Iterator[pa.RecordBatch]:
        for fragment in self._parts.get_fragments():
            yield from fragment.to_batches(
                self.schema, names, batch_size=rows, batch_readahead=1, use_threads=False
            )
