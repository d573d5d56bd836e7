"""Turn a column into the groups whose rows must stay on one side of every split."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlbench.data.dataset import Dataset
from mlbench.data.reader import as_dense
from mlbench.errors import InputError
from mlbench.wording import suggestion


def grouped_by(name: str, sets: list[Dataset], file: Any) -> tuple[list[Dataset], int]:
    """The training and test sets without the column, and how many groups are in both."""
    names = [attribute.name for attribute in sets[0].attributes]
    if name == sets[0].target.name:
        raise InputError(f"{name!r} is both the target and the group.", file)
    if name not in names:
        advice = suggestion(name, names)
        raise InputError(f"there is no column {name!r} to group by. {advice}", file)
    at = names.index(name)
    found = [_values(one, at) for one in sets]
    shared = len(found[0] & found[1]) if len(found) > 1 else 0
    return [_without(one, at) for one in sets], shared


def _values(dataset: Dataset, at: int) -> set[float | str]:
    column, spellings = as_dense(dataset.X[:, [at]]).ravel(), dataset.attributes[at].values
    known = np.unique(column[~np.isnan(column)]).tolist()
    return {spellings[int(code)] if spellings else code for code in known}


def _without(dataset: Dataset, at: int) -> Dataset:
    # A row with no value is related to no other.
    groups = np.unique(as_dense(dataset.X[:, [at]]).ravel(), return_inverse=True, equal_nan=False)[
        1
    ]
    others = np.delete(np.arange(len(dataset.attributes)), at)
    attributes = tuple(dataset.attributes[other] for other in others.tolist())
    return replace(dataset, X=dataset.X[:, others], attributes=attributes, groups=groups)
