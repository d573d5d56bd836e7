"""Which of a file's columns a run learns from, with a line on each kind that it leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.data.dataset import Attribute, Dataset, Kind, Numbered
from mlbench.data.reader import as_dense, columns_of_kind
from mlbench.data.repeats.copies import distinct_rows
from mlbench.data.repeats.row_hashes import block_hashes
from mlbench.experiment.prepare.leaks.identifiers import find_identifiers
from mlbench.experiment.prepare.leaks.recodings import find_conversions, find_recodings
from mlbench.tasks.classify.targets import looks_like_classes
from mlbench.wording import how_to_keep, listed

_AS_USED: dict[Kind, Kind] = {"string": "nominal", "date": "numeric"}


@dataclass
class Features:
    """`columns` are positions in the file, and `attributes` describes them. `leaks` names those
    left out for what they hold, and `unusable` those left out for their kind."""

    columns: np.ndarray
    attributes: Sequence[Attribute] = ()
    leaks: list[str] = field(default_factory=list)
    unusable: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def of(self, X: Any) -> Any:
        if len(self.columns) == X.shape[1]:
            return X
        if not sparse.issparse(X):
            return X[:, self.columns]
        # SciPy's indexing takes memory for every column, and hashed features have millions.
        places = np.searchsorted(self.columns, X.indices).astype(X.indices.dtype)
        kept = np.append(self.columns, -1)[places] == X.indices
        starts = np.append(0, kept.cumsum())[X.indptr].astype(X.indptr.dtype)
        shape = X.shape[0], len(self.columns)
        return sparse.csr_array((X.data[kept], places[kept], starts), shape=shape)


def choose_features(sets: list[Dataset], keep: list[str], has_quantities: bool = False) -> Features:
    """Leaks are judged on the training rows, which come first in `sets`."""
    train = sets[0]
    features = _in_use(sets)
    X, attributes = features.of(train.X), _Chosen(train.attributes, features.columns)
    left_out: set[int] = set()

    def leave_out(columns: list[int], why: str) -> list[str]:
        found = {at: attributes[at].name for at in columns if at not in left_out}
        found = {at: name for at, name in found.items() if name not in keep}
        left_out.update(found)
        if names := list(found.values()):
            features.notes.append(f"{why}: {listed(names)}. {how_to_keep(names)}")
        return names

    text = columns_of_kind(train.attributes, "string", "date")
    row_names = [at for at in text if attributes[at].name in train.row_names]
    features.unusable += leave_out(row_names, "Row names are left out")
    features.unusable += leave_out(text, "Text and date columns are left out")
    if min(X.shape) > 0:
        rows = distinct_rows(block_hashes(X))
        identifiers = find_identifiers(X, rows, attributes)
        features.leaks += leave_out(identifiers, "Row numbers and identifiers are left out")
        if any(_repeats(X[:, [at]], rows) for at in left_out.intersection(identifiers)):
            features.notes[-1] += " To hold out the rows of one value together: --group NAME."
        features.leaks += leave_out(
            _recodings(X, train, has_quantities), "Left out, as the target recoded"
        )

    features.columns = np.delete(features.columns, list(left_out))
    features.attributes = Numbered(range(len(features.columns)))  # LIBSVM's have no names to keep
    if not isinstance(train.attributes, Numbered):
        kept = _Chosen(train.attributes, features.columns)
        features.attributes = [replace(a, kind=_AS_USED.get(a.kind, a.kind)) for a in kept]
    return features


def _in_use(sets: list[Dataset]) -> Features:
    """All the columns, unless there are more of them than values, as with hashed features."""
    width = sets[0].X.shape[1]
    stored = [one.X.indices for one in sets if not isinstance(one.X, np.ndarray)]
    if not isinstance(sets[0].attributes, Numbered) or not 0 < sum(map(len, stored)) < width / 2:
        return Features(np.arange(width))
    used = np.unique(np.concatenate(stored))
    return Features(
        used, notes=[f"Columns that hold only zeros are left out: {width - len(used):,}."]
    )


def _repeats(column: Any, rows: np.ndarray) -> bool:
    return len(np.unique(as_dense(column)[rows], equal_nan=False)) < 0.9 * len(rows)


def _recodings(X: Any, train: Dataset, has_quantities: bool) -> list[int]:
    labelled = ~np.isnan(train.y)
    classes, y = np.unique(train.y[labelled], return_inverse=True)
    X = X if labelled.all() else X[labelled]
    if len(classes) < 2:
        return []
    found = find_recodings(X, y) if looks_like_classes(train.target, train.y[labelled]) else []
    return found or (find_conversions(X, train.y[labelled]) if has_quantities else [])


@dataclass(frozen=True)
class _Chosen(Sequence[Attribute]):
    """Some of the attributes, looked up on demand because there can be millions."""

    attributes: Sequence[Attribute]
    columns: np.ndarray

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, position: Any) -> Any:
        return self.attributes[int(self.columns[position])]
