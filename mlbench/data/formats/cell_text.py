"""Cells and rows as text, for the writers. pyarrow does the work, a block at a time."""

from collections.abc import Callable, Sequence
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlbench.data.convert.outline import Outline
from mlbench.data.reader import Block

TEXT = pa.large_string()


def number_texts(values: np.ndarray, missing: str, infinity: str = "inf") -> pa.Array:
    """The shortest decimals that read back as the same doubles. Each distinct one is made once."""
    encoded = pa.array(np.ascontiguousarray(values).view(np.int64)).dictionary_encode()
    distinct = encoded.dictionary.view(pa.float64())
    texts = pc.replace_substring(distinct.cast(TEXT), "inf", infinity)
    return pc.if_else(pc.is_nan(distinct), pa.scalar(missing, TEXT), texts).take(encoded.indices)


def concatenate(*parts: Any) -> pa.Array:
    """Arrays of text, whole numbers and plain strings, joined item by item."""
    texts = [pa.scalar(p, TEXT) if isinstance(p, str) else pa.array(p).cast(TEXT) for p in parts]
    return pc.binary_join_element_wise(*texts, pa.scalar("", TEXT))


def join_rows(cells: pa.Array, starts: np.ndarray, separator: str) -> pa.Array:
    rows = pa.LargeListArray.from_arrays(starts.astype(np.int64), cells)
    return pc.binary_join(rows, pa.scalar(separator, TEXT))


def write_lines(file: BinaryIO, *parts: Any) -> None:
    """Write a line for each item of the arrays among `parts`."""
    lines = concatenate(*parts, "\n")
    _, starts, text = lines.buffers()
    if len(lines):
        file.write(memoryview(text)[: np.frombuffer(starts, np.int64)[len(lines)]])


class CellFormatter:
    """Spells cells of every kind. `quote` makes a label or a string safe for the format."""

    def __init__(
        self, outline: Outline, quote: Callable[[str], str], missing: str, infinity: str, unit: Any
    ) -> None:
        columns = outline.columns
        self._quote, self._missing, self._infinity, self._unit = quote, missing, infinity, unit
        self._is_kind = {
            kind: np.array([column.kind == kind for column in columns])
            for kind in ("nominal", "string", "date")
        }
        self._labels = pa.array([quote(v) for column in columns for v in column.values], TEXT)
        self._first_labels = np.cumsum([0, *(len(column.values) for column in columns)])

    def spell(self, values: np.ndarray, columns: np.ndarray, strings: Sequence[str]) -> pa.Array:
        """The text of each of `values`, which is in the matching one of `columns`."""
        texts = number_texts(values, self._missing, self._infinity)
        for kind, is_kind in self._is_kind.items():
            if not is_kind.any() or not (chosen := is_kind[columns] & ~np.isnan(values)).any():
                continue
            cells = values[chosen]
            if kind == "nominal":
                spelled = self._labels.take(self._first_labels[columns[chosen]] + cells.astype(int))
            elif kind == "string":
                spelled = pa.array([self._quote(strings[int(at)]) for at in cells.tolist()], TEXT)
            else:
                moments = np.rint(cells * 1e6).astype(np.int64).view("datetime64[us]")
                spelled = pa.array(np.datetime_as_string(moments, self._unit).tolist(), TEXT)
            texts = pc.replace_with_mask(texts, pa.array(chosen), spelled)
        return texts

    def spell_target(self, block: Block) -> pa.Array:
        return self.spell(block.y, np.full(len(block.y), block.X.shape[1]), block.strings)

    def dense_rows(self, block: Block, separator: str) -> pa.Array:
        """A dense block's rows, each ending in its target."""
        rows, width = len(block.y), block.X.shape[1]
        if width == 0:
            return self.spell_target(block)
        cells = self.spell(block.cells, block.cell_columns, block.strings)
        features = join_rows(cells, np.arange(rows + 1) * width, separator)
        return concatenate(features, separator, self.spell_target(block))
