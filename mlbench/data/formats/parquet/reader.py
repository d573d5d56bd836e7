"""Stream a Parquet file, or a folder of them, through pyarrow."""

import json
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyarrow import types

from mlbench.data import limits
from mlbench.data.dataset import Attribute
from mlbench.data.formats.parquet.table import ParquetFile, ParquetTable, reading
from mlbench.data.formats.text_columns import DistinctTexts, encode_texts
from mlbench.data.reader import BLOCK_CELLS, Block, Hints, Reader
from mlbench.data.streams.source import Source
from mlbench.errors import InputError
from mlbench.wording import quoted

# Field metadata that mlbench writes: a nominal column's labels as a JSON list, or else null.
LABELS_KEY = b"mlbench.labels"
_LEAST_BATCH_ROWS = 256
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class ParquetReader(Reader):
    format = "parquet"

    def __init__(self, source: Source | ParquetTable, hints: Hints) -> None:
        self._table = table = ParquetFile(source) if isinstance(source, Source) else source
        self._hints, self.name = hints, table.stem
        with reading(self._table.name):
            fields = list(table.schema)
            if not 0 < len(fields) <= limits.TABLE_COLUMNS:
                raise self._error(f"must have from 1 to {limits.TABLE_COLUMNS:,} columns.")
            if len({field.name for field in fields}) < len(fields):
                raise self._error("has two columns of the same name. Rename one.")
            index, self._categories = _pandas_columns(table.schema)
            self.row_names = tuple(name for name in index if not hints.wants_values(name))
            # These are stored last, where they would be taken for the target.
            fields.sort(key=lambda field: field.name not in (*index, *table.partition_names))
            target = hints.choose_target([one.name for one in fields if one.name not in index])
            fields.sort(key=lambda field: hints.target is None and field.name == target)
            self._columns = self._describe(fields, target)
        self.attributes, self.target = tuple(self._columns[:-1]), self._columns[-1]

    def blocks(self) -> Iterator[Block]:
        read, done = [one.name for one in self._columns if not self._hints.skips(one.name)], 0
        with reading(self._table.name):
            for batch in self._batches(read):
                values, strings = np.full((len(self._columns), batch.num_rows), np.nan), [""]
                for at, column in enumerate(self._columns):
                    if not self._hints.skips(column.name):
                        values[at] = self._convert(batch[column.name], column, strings)
                done += batch.num_rows
                self._table.report(done / max(self._table.rows, done, 1))
                yield Block(np.ascontiguousarray(values[:-1].T), values[-1], strings=strings)
            if done != self._table.rows:
                raise self._error("is damaged: it does not hold as many rows as it says.")

    def _batches(self, names: list[str]) -> Iterator[pa.RecordBatch]:
        return self._table.batches(names, max(_LEAST_BATCH_ROWS, BLOCK_CELLS // max(len(names), 1)))

    def _describe(self, fields: list[pa.Field], target: str | None) -> list[Attribute]:
        columns = {field.name: self._declared(field) for field in fields}
        labelled = {field.name for field in fields if self._is_labels(field)}
        distinct = {name: DistinctTexts(name in labelled) for name in columns if not columns[name]}
        for batch in self._batches(list(distinct)) if distinct else ():
            for name, texts in distinct.items():
                texts.add(_as_text(batch[name]))
        return [
            known or distinct[name].attribute(name, name == target or name in labelled)
            for name, known in columns.items()
        ]

    def _is_category(self, field: pa.Field) -> bool:
        if like := self._hints.like.get(field.name):
            return like.kind == "nominal"
        return field.name in self._categories or types.is_dictionary(field.type)

    def _is_labels(self, field: pa.Field) -> bool:
        return self._is_category(field) or self._hints.wants_labels(field.name)

    def _declared(self, field: pa.Field) -> Attribute | None:
        """The attribute, or None for labels or text, whose values must be counted first."""
        name, kind = field.name, field.type
        plain = kind.value_type if types.is_dictionary(kind) else kind
        if self._hints.skips(name) or name in self.row_names:
            return Attribute(name, "string")
        if types.is_timestamp(plain) or types.is_date(plain):
            return Attribute(name, "date")
        numeric = (types.is_integer, types.is_floating, types.is_decimal, types.is_boolean)
        if types.is_null(plain) or any(test(plain) for test in numeric):
            return None if self._is_category(field) else Attribute(name)
        if plain not in (pa.string(), pa.large_string(), pa.string_view()):
            message = f"{quoted(name)} has the type {quoted(str(kind))}, which is not supported."
            raise self._error(f"{message} Flatten it into numbers or text, or ignore it.")
        if LABELS_KEY not in (field.metadata or {}):
            return None
        if (labels := json.loads(field.metadata[LABELS_KEY])) is None:
            return None if self._is_labels(field) else Attribute(name, "string")
        return Attribute(name, "nominal", tuple(pa.array(labels, pa.string()).to_pylist()))

    def _convert(self, cells: pa.Array, column: Attribute, strings: list[str]) -> np.ndarray:
        if column.kind in ("nominal", "string"):
            codes = encode_texts(texts := _as_text(cells), column, strings)
            if np.isnan(codes).sum() > texts.null_count:
                raise self._error(f"{quoted(column.name)} has a value that its metadata lacks.")
            return codes
        if types.is_dictionary(cells.type):
            cells = cells.dictionary_decode()
        if types.is_date(cells.type):
            cells = cells.cast(pa.timestamp("ms"))
        if types.is_timestamp(cells.type):
            ticks = cells.cast(pa.int64()).cast(pa.float64(), safe=False)
            return ticks.to_numpy(zero_copy_only=False) / _TICKS_A_SECOND[cells.type.unit]
        if types.is_decimal(cells.type):
            cells = cells.cast(pa.string())  # the direct cast does not round correctly
        return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)

    def _error(self, message: str) -> InputError:
        return InputError(message, self._table.name)


def _pandas_columns(schema: pa.Schema) -> tuple[list[str], set[str]]:
    """The names of the index columns, and of the categories, as pandas recorded them."""
    described = schema.pandas_metadata or {}
    listed = described.get("index_columns", [])
    index = [name for name in schema.names if name in listed or name.startswith("__index_level_")]
    categories = {
        column.get("field_name")
        for column in described.get("columns", [])
        if column.get("pandas_type") == "categorical"
    }
    return index, categories


def _as_text(cells: pa.Array) -> pa.Array:
    texts = cells.cast(pa.large_string())
    texts.validate(full=True)
    return texts
