"""Describe a file in one pass, in memory that does not grow with it."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from mlbench.data.dataset import Attribute, Numbered
from mlbench.data.reader import Block, Reader, columns_of_kind

# A numeric target with more distinct values than this is not counted as classes.
MOST_CLASSES = 1000


@dataclass
class FileSummary:
    """`columns` includes the target, except for LIBSVM, whose label is in no sum either.

    `nonzeros` counts the feature cells that are neither zero nor missing, and `numeric_sum` the
    finite values of numeric columns. `classes` is None if the target has too many values.
    """

    format: str
    name: str
    target: Attribute
    rows: int = 0
    columns: int = 0
    features: int = 0
    kinds: dict[str, int] = field(default_factory=dict)
    sparse: bool = False
    nonzeros: int = 0
    missing: int = 0
    infinite: int = 0
    numeric_sum: float = 0.0
    nominal_code_sum: int = 0
    weight_sum: float = 0.0
    weighted: bool = False
    grouped: bool = False
    first_index: int | None = None
    classes: dict[str, int] | None = None
    notes: tuple[str, ...] = ()

    @property
    def density(self) -> float:
        return self.nonzeros / (self.rows * self.features or 1)


def summarise(reader: Reader) -> FileSummary:
    summary = FileSummary(reader.format, reader.name, reader.target, notes=reader.notes)
    has_header = not isinstance(reader.attributes, Numbered)
    nominal = columns_of_kind(reader.attributes, "nominal")
    not_numeric = columns_of_kind(reader.attributes, "nominal", "string", "date")
    counts: Counter[float] | None = (
        Counter() if reader.target.kind in ("numeric", "nominal") else None
    )
    with np.errstate(all="ignore"):
        for block in reader.blocks():
            _add_rows(summary, block)
            _add_features(summary, block, nominal, not_numeric)
            labels = _add_target(summary, block.y, has_header)
            if counts is not None:
                values, times = np.unique(labels + 0.0, return_counts=True)
                counts.update(dict(zip(values.tolist(), times.tolist())))
                if reader.target.kind == "numeric" and len(counts) > MOST_CLASSES:
                    counts = None
    summary.features = len(reader.attributes)
    summary.columns = summary.features + has_header
    if isinstance(reader.attributes, Numbered):
        summary.kinds = {"numeric": summary.features}
        summary.first_index = reader.attributes.indices.start
    else:
        summary.kinds = dict(Counter(attribute.kind for attribute in reader.attributes))
    summary.classes = None if counts is None else _name_classes(counts, reader.target)
    return summary


def _add_rows(summary: FileSummary, block: Block) -> None:
    summary.rows += len(block.y)
    summary.sparse |= not isinstance(block.X, np.ndarray)
    summary.weighted |= block.weights is not None
    summary.grouped |= block.groups is not None
    summary.weight_sum += len(block.y) if block.weights is None else float(block.weights.sum())


def _add_features(
    summary: FileSummary, block: Block, nominal: list[int], others: list[int]
) -> None:
    cells = block.cells
    summary.nonzeros += int(np.count_nonzero(cells != 0))
    total = float(cells.sum())
    if not math.isfinite(total):
        missing = int(np.isnan(cells).sum())
        summary.missing += missing
        summary.nonzeros -= missing
        summary.infinite += int(np.isinf(cells).sum())
    if others:
        columns = block.cell_columns
        summary.nominal_code_sum += int(_finite_sum(cells[np.isin(columns, nominal)]))
        total = _finite_sum(cells[~np.isin(columns, others)])
    summary.numeric_sum += total if others or math.isfinite(total) else _finite_sum(cells)


def _add_target(summary: FileSummary, y: np.ndarray, in_sums: bool) -> np.ndarray:
    """Returns the values that are not missing."""
    labels = y[~np.isnan(y)]
    summary.missing += len(y) - len(labels)
    summary.infinite += int(np.isinf(labels).sum())
    if in_sums and summary.target.kind == "numeric":
        summary.numeric_sum += _finite_sum(labels)
    elif summary.target.kind == "nominal":
        summary.nominal_code_sum += int(labels.sum())
    return labels


def _finite_sum(values: np.ndarray) -> float:
    return float(values[np.isfinite(values)].sum())


def _name_classes(counts: Counter[float], target: Attribute) -> dict[str, int]:
    if target.kind == "nominal":
        return {label: counts[code] for code, label in enumerate(target.values)}
    return {repr(value).removesuffix(".0"): counts[value] for value in sorted(counts)}
