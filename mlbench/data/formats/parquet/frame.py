"""A DataFrame, read by the rules for the Parquet file that it would be saved as."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from mlbench.data.formats.parquet.table import ParquetTable
from mlbench.data.reader import Hints
from mlbench.errors import InputError
from mlbench.wording import quoted


class FrameTable(ParquetTable):
    name = stem = "the DataFrame"

    def __init__(self, frame: Any, hints: Hints) -> None:
        names = [str(name) for name in frame.columns]
        columns = [
            pa.nulls(len(frame)) if hints.skips(name) else self._column(frame, label)
            for name, label in zip(names, frame.columns)
        ]
        self._table = pa.table(columns, names)
        self.schema, self.rows = self._table.schema, len(frame)

    def _column(self, frame: Any, label: Any) -> pa.Array:
        try:
            return pa.array(frame[label], from_pandas=True)
        except (pa.ArrowException, TypeError, ValueError):
            message = f"{quoted(str(label))} must be one column, of numbers or of text."
            raise InputError(message, self.name) from None

    def batches(self, names: list[str], rows: int) -> Iterator[pa.RecordBatch]:
        return iter(self._table.select(names).to_batches(rows))
