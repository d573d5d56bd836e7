"""What a writer must know before its first row, learnt in one pass over the input."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mlbench.data.dataset import Attribute
from mlbench.data.reader import NO_GROUP, Block, Reader, columns_of_kind

_INTEGER_TYPES = (np.uint8, np.int8, np.uint16, np.int16, np.uint32, np.int32)
_NEGATIVE_ZERO_BITS = np.iinfo(np.int64).min


@dataclass
class ValueRange:
    """Which types hold every value seen, bit for bit."""

    count: int = 0
    least: float = 0
    greatest: float = 0
    whole: bool = True
    can_be_rounded: bool = True

    def add(self, values: np.ndarray) -> None:
        self.count += len(values)
        if not len(values):
            return
        with np.errstate(all="ignore"):
            if self.whole:
                self.whole = bool((values == np.rint(values)).all())
                self.whole &= bool(values.view(np.int64).min() != _NEGATIVE_ZERO_BITS)
                self.least = min(self.least, values.min())
                self.greatest = max(self.greatest, values.max())
            if self.can_be_rounded and not (self.whole and self.greatest - self.least < 1 << 24):
                self.can_be_rounded = np.array_equal(values.astype("f4"), values, equal_nan=True)

    def narrowest(self) -> np.dtype:
        for kind in _INTEGER_TYPES if self.whole else ():
            if np.iinfo(kind).min <= self.least and self.greatest <= np.iinfo(kind).max:
                return np.dtype(kind)
        return np.dtype(np.float32 if self.can_be_rounded else np.float64)


@dataclass
class Outline:
    """`stored` counts the cells of `X` that CSR would keep; `sparse` is whether the input is."""

    name: str
    attributes: Sequence[Attribute]
    target: Attribute
    rows: int = 0
    stored: int = 0
    sparse: bool = False
    value_range: ValueRange = field(default_factory=ValueRange)
    target_range: ValueRange = field(default_factory=ValueRange)
    weight_range: ValueRange = field(default_factory=ValueRange)
    weighted: bool = False
    largest_group: int = NO_GROUP
    string_cells: int = 0
    # The coarsest of "s", "ms" and "us" that every date fits, or None if none does.
    date_unit: str | None = "s"
    scratch_folder: Path | None = None
    notes: tuple[str, ...] = ()

    @property
    def columns(self) -> list[Attribute]:
        return [*self.attributes, self.target]


def read_outline(reader: Reader) -> Outline:
    outline = Outline(reader.name, reader.attributes, reader.target, notes=reader.notes)
    dates, strings = (columns_of_kind(reader.attributes, kind) for kind in ("date", "string"))
    for block in reader.blocks():
        outline.rows += len(block.y)
        dense = isinstance(block.X, np.ndarray)
        outline.sparse |= not dense
        cells = block.cells
        outline.stored += int(np.count_nonzero(cells.view(np.int64))) if dense else len(cells)
        _add_ranges(outline, block)
        if dates:
            _add_dates(outline, cells[np.isin(block.cell_columns, dates)])
        if reader.target.kind == "date":
            _add_dates(outline, block.y)
    outline.attributes = reader.attributes
    outline.string_cells = outline.rows * (len(strings) + (reader.target.kind == "string"))
    # A .mlb file numbers its string cells through the whole file.
    codes = np.array([outline.string_cells, max(outline.string_cells - 1, 0)], np.float64)
    outline.value_range.add(codes[: 2 * bool(strings)])
    outline.target_range.add(codes[: 2 * (reader.target.kind == "string")])
    return outline


def _add_ranges(outline: Outline, block: Block) -> None:
    outline.value_range.add(block.cells)
    outline.target_range.add(block.y)
    if block.weights is not None:
        outline.weight_range.add(block.weights)
        outline.weighted |= bool((block.weights != 1).any())
    if block.groups is not None:
        outline.largest_group = int(block.groups.max(initial=outline.largest_group))


def _add_dates(outline: Outline, seconds: np.ndarray) -> None:
    seconds = seconds[~np.isnan(seconds)]
    units = [("s", 1), ("ms", 1e3), ("us", 1e6), (None, 1)]
    for unit, ticks in units[[name for name, _ in units].index(outline.date_unit) :]:
        outline.date_unit = unit
        if np.array_equal(np.rint(seconds * ticks) / ticks, seconds):
            break
