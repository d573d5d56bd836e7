"""A dataset as its file declared it: nominal values as codes, and NaN for what is missing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from scipy import sparse

Kind = Literal["numeric", "nominal", "string", "date"]


@dataclass(frozen=True)
class Attribute:
    """One column. A nominal or string cell holds its position in `values`; a date, UTC seconds."""

    name: str
    kind: Kind = "numeric"
    values: tuple[str, ...] = ()

    def labels(self, cells: np.ndarray) -> np.ndarray:
        """`cells` as the file wrote them: numbers, or for text strings and None if missing."""
        if self.kind in ("numeric", "date"):
            return cells
        names = np.array([*self.values, None], dtype=object)
        return names[np.nan_to_num(cells, nan=-1).astype(np.intp)]


@dataclass(frozen=True)
class Numbered(Sequence[Attribute]):
    """LIBSVM's columns `x1`, `x2` and so on, made on demand because there can be millions."""

    indices: range

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Attribute]:
        return (Attribute(f"x{index}") for index in self.indices)

    def __getitem__(self, position: Any) -> Any:
        chosen = self.indices[position]
        return Numbered(chosen) if isinstance(chosen, range) else Attribute(f"x{chosen}")


@dataclass(frozen=True)
class Notation:
    """How a CSV file writes its cells, which a second file is taken to share.

    `missing` is None for the usual spellings, and `decimal_comma` if nothing shows it.
    `placeholders` has the word that stands for a missing number in a column, by its name. A file
    without a header has its `width`, and the position of its target.
    """

    missing: tuple[str, ...] | None = None
    decimal_comma: bool | None = None
    placeholders: Mapping[str, str] = field(default_factory=dict)
    width: int | None = None
    target_position: int | None = None


@dataclass(frozen=True)
class Dataset:
    """Rows of features with their target.

    `X` has shape (rows, len(attributes)). `y` is float64, coded like any other column as
    `target` describes; `labels` spells it out. `weights` and `groups` (LIBSVM's `qid`) are None
    if the file has none. `notes` say what reading it took for granted, and `row_names` are the
    string columns that hold a pandas or R index.
    """

    X: np.ndarray | sparse.csr_array
    y: np.ndarray
    attributes: Sequence[Attribute]
    target: Attribute
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    name: str = ""
    notes: tuple[str, ...] = ()
    row_names: tuple[str, ...] = ()
    notation: Notation = Notation()

    @property
    def labels(self) -> np.ndarray:
        """`y` as the file wrote it: numbers, or for a text target strings and None if missing."""
        return self.target.labels(self.y)
