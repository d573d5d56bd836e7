"""One hash table from (column, label) to code, which kernels can search."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlbench.data.dataset import Attribute
from mlbench.kernels.jit import helper, kernel

NO_LABEL = -1


class Labels(NamedTuple):
    """Label `i` is `text[starts[i]:starts[i + 1]]`, and column `c`'s begin at `firsts[c]`."""

    slots: np.ndarray
    text: np.ndarray
    starts: np.ndarray
    firsts: np.ndarray


def index_labels(columns: Sequence[Attribute]) -> Labels:
    encoded = [label.encode() for column in columns for label in column.values]
    labels = Labels(
        slots=np.full(4 << len(encoded).bit_length(), NO_LABEL, np.int32),
        text=np.frombuffer(bytearray().join(encoded), np.uint8),
        starts=np.cumsum([0, *map(len, encoded)], dtype=np.int64),
        firsts=np.cumsum([0, *(len(column.values) for column in columns)], dtype=np.int64),
    )
    _fill_slots(labels)
    return labels


@helper
def _find_slot(labels: Labels, column: int, text: np.ndarray, start: int, stop: int) -> int:
    """The slot that holds the label `text[start:stop]`, or the empty one where it would go."""
    mix = 0x2545F4914F6CDD1D
    hashed = (column + 1) * mix
    for at in range(start, stop):
        hashed = (hashed ^ text[at]) * mix
    slot = hashed >> 32
    while True:
        slot = (slot + 1) & (len(labels.slots) - 1)
        label = labels.slots[slot]
        if label == NO_LABEL:
            return slot
        own = labels.starts[label]
        if (
            labels.firsts[column] <= label < labels.firsts[column + 1]
            and labels.starts[label + 1] - own == stop - start
        ):
            at = start
            while at < stop and text[at] == labels.text[own + at - start]:
                at += 1
            if at == stop:
                return slot


@kernel
def _fill_slots(labels: Labels) -> None:
    for column in range(len(labels.firsts) - 1):
        for label in range(labels.firsts[column], labels.firsts[column + 1]):
            start, stop = labels.starts[label], labels.starts[label + 1]
            labels.slots[_find_slot(labels, column, labels.text, start, stop)] = label


@helper
def find_code(labels: Labels, column: int, text: np.ndarray, start: int, stop: int) -> int:
    """The position of `text[start:stop]` among the column's labels, or `NO_LABEL`."""
    label = labels.slots[_find_slot(labels, column, text, start, stop)]
    return NO_LABEL if label == NO_LABEL else label - labels.firsts[column]
