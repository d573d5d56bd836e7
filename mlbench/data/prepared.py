"""A dataset as a run uses it, and its form on disk, from which workers read it."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Part:
    """Rows with their classes, which are numbered from 0. The rows of a fit have their `groups`."""

    X: Any
    y: np.ndarray
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Part":
        weights, groups = (one if one is None else one[rows] for one in (self.weights, self.groups))
        return Part(self.X[rows], self.y[rows], weights, groups)

    def arrays(self) -> dict[str, np.ndarray]:
        X = self.X
        arrays = {"X": X}
        if sparse.issparse(X):
            arrays = {"data": X.data, "indices": X.indices, "indptr": X.indptr}
        return arrays | {"y": self.y} | ({} if self.weights is None else {"weights": self.weights})

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], columns: int) -> Self:
        X = arrays.get("X")
        if X is None:
            stored = arrays["data"], arrays["indices"], arrays["indptr"]
            X = sparse.csr_array(stored, shape=(len(arrays["y"]), columns))
        return cls(X, arrays["y"], arrays.get("weights"))


@dataclass(frozen=True)
class PreparedData:
    """`nominal` maps a column to its number of values. Rows in one of `groups` stay together.
    `leaks` names the columns that were left out as such, and is not stored."""

    train: Part
    test: Part | None
    nominal: dict[int, int]
    groups: np.ndarray | None = None
    leaks: tuple[str, ...] = ()

    @property
    def units(self) -> int:
        """How many ways the training rows can be divided."""
        return len(self.train.y if self.groups is None else np.unique(self.groups))

    def save(self, folder: Path) -> str:
        """Write it into a new folder, and return a hash of its content."""
        arrays = {f"train.{name}": array for name, array in self.train.arrays().items()}
        if self.test:
            arrays |= {f"test.{name}": array for name, array in self.test.arrays().items()}
        if self.groups is not None:
            arrays["all.groups"] = self.groups
        layout = json.dumps({"columns": self.train.X.shape[1], "nominal": [*self.nominal.items()]})
        folder.mkdir()
        (folder / "layout.json").write_text(layout)
        digest = hashlib.sha256(layout.encode())
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array)
            digest.update(f"{name} {array.dtype} {array.shape}".encode())
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    @classmethod
    def load(cls, folder: Path) -> Self:
        layout = json.loads((folder / "layout.json").read_text())
        train, test, shared = (
            {path.name.split(".")[1]: np.load(path) for path in folder.glob(f"{part}.*.npy")}
            for part in ("train", "test", "all")
        )
        return cls(
            Part.from_arrays(train, layout["columns"]),
            Part.from_arrays(test, layout["columns"]) if test else None,
            dict(layout["nominal"]),
            shared.get("groups"),
        )
