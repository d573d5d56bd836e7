"""The experiments that a task proposes for a data file, in a config's own words."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.data.prepared import PreparedData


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


def best_of(name: str, *others: str, **params: Any) -> dict[str, Any]:
    """A row that `others` could also fill, with the same parameters, though more slowly."""
    return row(name, **params) | {"others": [other for other in others if other != name]}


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
