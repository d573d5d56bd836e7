"""Write Parquet: doubles, UTC timestamps and text, with each column's labels in its metadata."""

import json
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from mlbench.data.convert.outline import Outline
from mlbench.data.dataset import Attribute
from mlbench.data.formats.parquet.reader import LABELS_KEY
from mlbench.data.reader import Block, dense_blocks

# The footer is held in memory, with an entry for each column of each group: keep them few.
_ROW_GROUP_BYTES = 128 << 20
_TIMESTAMP = pa.timestamp("us", "UTC")


def write_parquet(file: BinaryIO, outline: Outline, blocks: Iterable[Block]) -> None:
    columns = outline.columns
    schema = pa.schema(map(_field, columns))
    with parquet.ParquetWriter(
        file, schema, write_statistics=False, write_page_checksum=True
    ) as writer:
        group, size = [], 0
        for block in (part for whole in blocks for part in dense_blocks(whole)):
            values = np.vstack([block.X.T, block.y]).copy()
            arrays = [_array(cells, column, block) for cells, column in zip(values, columns)]
            group.append(pa.record_batch(arrays, schema=schema))
            size += group[-1].nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def _field(column: Attribute) -> pa.Field:
    if column.kind in ("numeric", "date"):
        return pa.field(column.name, pa.float64() if column.kind == "numeric" else _TIMESTAMP)
    labels = json.dumps(column.values if column.kind == "nominal" else None)
    return pa.field(column.name, pa.string(), metadata={LABELS_KEY: labels})


def _array(cells: np.ndarray, column: Attribute, block: Block) -> pa.Array:
    missing = np.isnan(cells)
    if column.kind == "numeric":
        return pa.array(cells, mask=missing)
    cells = np.nan_to_num(cells)
    if column.kind == "date":
        return pa.array(np.rint(cells * 1e6).astype(np.int64), _TIMESTAMP, mask=missing)
    names = column.values if column.kind == "nominal" else block.strings
    texts = [
        None if gap else names[int(code)] for code, gap in zip(cells.tolist(), missing.tolist())
    ]
    return pa.array(texts, pa.string())
