"""A dataset as a run uses it. Workers read it from a folder of `.mlb` files."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse

from mlbench.data.dataset import Attribute, Dataset, Notation
from mlbench.data.reader import columns_of_kind


def level_counts(attributes: Sequence[Attribute]) -> dict[int, int]:
    """Each nominal column's number of values, by its position."""
    return {at: len(attributes[at].values) for at in columns_of_kind(attributes, "nominal")}


@dataclass(frozen=True)
class Part:
    """Rows with their target, as its task codes it. The rows of a fit have their `groups`.
    `rows` are their numbers in the file that they came from."""

    X: Any
    y: np.ndarray
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    rows: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Part:
        optional = (
            one if one is None else one[rows] for one in (self.weights, self.groups, self.rows)
        )
        return Part(self.X[rows], self.y[rows], *optional)

    def arrays(self) -> dict[str, np.ndarray]:
        X = self.X
        arrays = {"X": X}
        if sparse.issparse(X):
            arrays = {"data": X.data, "indices": X.indices, "indptr": X.indptr}
        return arrays | {"y": self.y} | ({} if self.weights is None else {"weights": self.weights})


@dataclass(frozen=True)
class Origin:
    """The target as it was read: `ys` has every row of the training file, and of any test file.
    Of the file's `attributes`, those at `columns` are learnt from."""

    target: Attribute
    ys: list[np.ndarray]
    attributes: Sequence[Attribute]
    columns: np.ndarray
    notation: Notation


@dataclass(frozen=True)
class PreparedData:
    """Rows in one of `groups` stay together. `leaks` names the columns that were left out as such.
    It and `origin` are not stored."""

    train: Part
    test: Part | None
    attributes: Sequence[Attribute]
    groups: np.ndarray | None = None
    leaks: tuple[str, ...] = ()
    origin: Origin | None = None

    @cached_property
    def nominal(self) -> dict[int, int]:
        return level_counts(self.attributes)

    @property
    def units(self) -> int:
        """How many ways the training rows can be divided."""
        return len(self.train.y if self.groups is None else np.unique(self.groups))

    def content(self) -> tuple[str, dict[str, np.ndarray]]:
        """All that a model can learn from: its layout as JSON, and its arrays by name."""
        arrays = {f"train.{name}": array for name, array in self.train.arrays().items()}
        if self.test:
            arrays |= {f"test.{name}": array for name, array in self.test.arrays().items()}
        if self.groups is not None:
            arrays["all.groups"] = self.groups
        layout = {"columns": self.train.X.shape[1], "nominal": [*self.nominal.items()]}
        return json.dumps(layout), arrays

    def digest(self) -> str:
        """Stored results are compared by it, so the way to compute it must not change."""
        layout, arrays = self.content()
        digest = hashlib.sha256(layout.encode())
        for name, array in arrays.items():
            digest.update(f"{name} {array.dtype} {array.shape}".encode())
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def save(self, folder: Path, with_rows: bool = False) -> None:
        from mlbench.data.formats.mlb.writer import write_as_held

        folder.mkdir()
        groups = None if self.groups is None else np.unique(self.groups, return_inverse=True)[1]
        for name, part in {"train": replace(self.train, groups=groups), "test": self.test}.items():
            if part:
                target = Attribute(part.y.dtype.name)  # a `.mlb` file's target opens as float64
                data = Dataset(part.X, part.y, self.attributes, target, part.weights, part.groups)
                write_as_held(data, folder / f"{name}.mlb")
                if with_rows and part.rows is not None:
                    np.save(folder / f"{name}-rows.npy", part.rows)

    @classmethod
    def load(cls, folder: Path) -> Self:
        from mlbench.data.loading import load

        def part(data: Dataset, name: str) -> Part:
            rows = np.load(file) if (file := folder / f"{name}-rows.npy").exists() else None
            # Copied, as mapped pages would be read in under the clock.
            return Part(data.X.copy(), data.y.astype(data.target.name), data.weights, rows=rows)

        train, tested = load(folder / "train.mlb"), folder / "test.mlb"
        test = part(load(tested), "test") if tested.exists() else None
        return cls(part(train, "train"), test, train.attributes, train.groups)
