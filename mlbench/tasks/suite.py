"""The experiments that a task proposes for a data file, in a config's own words."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.algorithms.registry import BLEND
from mlbench.data.prepared import PreparedData

_FOLDS_UP_TO_ROWS = ((500, 10), (5000, 5))
_MOST_EXACT_SVM_ROWS = 50_000
_INNER_FOLDS = 4
_WIDE = 500
_SEARCHES = "knn.brute", "knn.kd_tree", "knn.filtered"
_MOST_KD_TREE_COLUMNS, _FEWEST_FILTERED_ROWS = 16, 10_000


@dataclass
class Family:
    """An experiment. `why` is its comment in a saved config."""

    name: str
    why: str
    algorithms: list[dict[str, Any]]
    keys: dict[str, Any] = field(default_factory=dict)


@dataclass
class Suite:
    """`notes` explain its choices."""

    families: list[Family]
    metric: str | None = None
    folds: int | None = None
    notes: list[str] = field(default_factory=list)


def row(name: str, **params: Any) -> dict[str, Any]:
    return {"name": name} | ({"params": params} if params else {})


def tuned(name: str, *others: str, scale: str = "none") -> dict[str, Any]:
    """A row that `others` could also fill, though more slowly."""
    found = {"name": name, "tune": True, "others": [other for other in others if other != name]}
    return found | ({} if scale == "none" else {"scale": scale})


def folds_by_size(prepared: PreparedData) -> int | None:
    """None for a test file, or for rows so many that holding out a quarter is enough."""
    rows = len(prepared.train.y)
    folds = next((folds for most, folds in _FOLDS_UP_TO_ROWS if rows <= most), None)
    return None if prepared.test or folds is None else min(folds, prepared.units)


def encoded_width(prepared: PreparedData) -> int:
    """The columns, once the nominal ones are one-hot."""
    extra = sum(count - 1 for count in prepared.nominal.values() if count > 2)
    return prepared.train.X.shape[1] + extra


def race(prepared: PreparedData, linear: list[list[str]], tree: str) -> Family:
    """Every family, tuned, and their blend. Each of `linear` has a family's variants."""
    rows, scale = len(prepared.train.y), choose_scale(prepared)
    search = "knn.filtered" if rows >= _FEWEST_FILTERED_ROWS else "knn.brute"
    search = "knn.kd_tree" if encoded_width(prepared) <= _MOST_KD_TREE_COLUMNS else search
    kernels = ["svm.smo", "svm.rks"] if rows <= _MOST_EXACT_SVM_ROWS else ["svm.rks", "svm.smo"]
    algorithms = [
        tuned("boost.histogram"),
        *(tuned(*variants, scale=scale) for variants in linear),
        *map(tuned, ["forest.random", "forest.extra", tree]),
        tuned(search, *_SEARCHES, scale=scale),
        tuned(*kernels, scale=scale),
    ]
    # A short budget may reach only the first. On very wide rows, some are slow however few.
    if encoded_width(prepared) > _WIDE:
        algorithms.sort(key=lambda one: one["name"].startswith(("boost.", "logistic.")))
    algorithms.append(tuned(BLEND) | {"label": "Blend"})
    why = "Settings are chosen on folds of the training rows. The last row blends the best models."
    return Family("Tuned", why, algorithms, {"search_folds": _INNER_FOLDS})


def choose_scale(prepared: PreparedData) -> str:
    X = prepared.train.X
    if sparse.issparse(X):
        return "minmax" if np.any(np.abs(X.data) > 1) else "none"
    highest = np.delete(np.fmax.reduce(X), list(prepared.nominal))
    highest = highest[~np.isnan(highest)]
    if not len(highest):
        return "none"
    # Columns on one scale, such as pixels: standardising would blow up the nearly constant ones.
    is_one_scale = not np.any(X < 0) and np.median(highest) >= 0.9 * highest.max()
    return "minmax" if is_one_scale else "standard"
