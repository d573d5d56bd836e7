"""Write LIBSVM. Indices start at 1, unless the input is itself LIBSVM that starts at 0."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from mlbench.data.convert.outline import Outline
from mlbench.data.dataset import Attribute, Numbered
from mlbench.data.formats.cell_text import concatenate, join_rows, number_texts, write_lines
from mlbench.data.reader import NO_GROUP, Block, as_sparse, columns_of_kind
from mlbench.data.recoding import recode, recode_columns

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def all_numbers(labels: Iterable[str]) -> bool:
    return all(map(_NUMBER.fullmatch, labels))


def labels_as_numbers(attribute: Attribute) -> np.ndarray | None:
    """The number that each label spells, if they are all numbers and all different."""
    if not all_numbers(attribute.values):
        return None
    numbers = np.array([float(label) for label in attribute.values])
    return numbers if len(set(numbers)) == len(numbers) else None


def write_libsvm(file: BinaryIO, outline: Outline, blocks: Iterable[Block]) -> None:
    attributes = outline.attributes
    base = attributes.indices.start if isinstance(attributes, Numbered) else 1
    numbers = dict(_label_numbers(attributes))
    classes = labels_as_numbers(outline.target) if outline.target.values else None
    first = True
    for block in blocks:
        X = as_sparse(recode_columns(block.X, numbers))
        y = block.y if classes is None else recode(block.y, classes)
        values, indices, starts = X.data, X.indices, X.indptr
        if first and len(y) and len(attributes):
            # Explicit zeros in the first row record the width, and a base of 0.
            for column in {len(attributes) - 1, 0 if base == 0 else len(attributes) - 1}:
                at = np.searchsorted(indices[: starts[1]], column)
                if at == starts[1] or indices[at] != column:
                    values, indices = np.insert(values, at, 0), np.insert(indices, at, column)
                    starts = np.append(0, starts[1:] + 1)
            first = False
        pairs = concatenate(" ", indices + base, ":", number_texts(values, "nan"))
        groups = "" if block.groups is None else _group_texts(block.groups)
        write_lines(file, number_texts(y, "nan"), groups, join_rows(pairs, starts, ""))


def _group_texts(groups: np.ndarray) -> pa.Array:
    return pa.array(["" if group == NO_GROUP else f" qid:{group}" for group in groups.tolist()])


def _label_numbers(attributes: Sequence[Attribute]) -> Iterator[tuple[int, np.ndarray]]:
    """The columns whose labels spell numbers other than their codes, and those numbers."""
    for column in columns_of_kind(attributes, "nominal"):
        numbers = labels_as_numbers(attributes[column])
        if numbers is not None and not np.array_equal(numbers, np.arange(len(numbers))):
            yield column, numbers
