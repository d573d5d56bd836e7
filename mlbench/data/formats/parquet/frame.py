"""A DataFrame, read by the rules for the Parquet file that it would be saved as."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from mlbench.data.dataset import Attribute
from mlbench.data.formats.parquet.table import ParquetTable
from mlbench.data.reader import Hints
from mlbench.errors import InputError
from mlbench.wording import quoted


class FrameTable(ParquetTable):
    name = stem = "the DataFrame"

    def __init__(self, frame: Any, hints: Hints) -> None:
        names = [str(name) for name in frame.columns]
        if len(set(names)) < len(names):
            raise InputError("has two columns of the same name. Rename one.", self.name)
        columns = [
            pa.nulls(len(frame))
            if hints.skips(name)
            else self._column(frame[label], hints.like.get(name, Attribute(name)))
            for name, label in zip(names, frame.columns)
        ]
        self._table = pa.table(columns, names)
        self.schema, self.rows = self._table.schema, len(frame)

    def _column(self, cells: Any, like: Attribute) -> pa.Array:
        try:
            column = pa.array(cells, from_pandas=True)
            is_unparsed = like.kind == "date" and not pa.types.is_temporal(column.type)
            return column.cast(pa.string()).cast(pa.timestamp("us")) if is_unparsed else column
        except pa.ArrowException, TypeError, ValueError:
            wanted = "dates: see pandas.to_datetime" if like.kind == "date" else "numbers or text"
            raise InputError(f"{quoted(like.name)} must hold only {wanted}.", self.name) from None

    def batches(self, names: list[str], rows: int) -> Iterator[pa.RecordBatch]:
        return iter(self._table.select(names).to_batches(rows))
