"""From a config's `data` to the rows that a run uses, saying what was left out."""

import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.data.dataset import Dataset, Numbered
from mlbench.errors import InputError
from mlbench.experiment.config import Data
from mlbench.experiment.groups import grouped_by
from mlbench.experiment.material import Material, Part

# A target with more values than this is taken for classes only if they look like classes.
_FEW_CLASSES = 20
_MIN_ROWS_A_CLASS = 5

TARGET_ADVICE = (
    "Name the class column with --target (`target` in a config), or run the file with "
    "--task cluster."
)


def find_generator(data: Data) -> Callable[..., Any]:
    try:
        generator = pkgutil.resolve_name(data.generate or "")
        inspect.signature(generator).bind(**data.params)
    except Exception as error:
        raise InputError(f"cannot call {data.generate!r}: {error}") from error
    return generator


def _generate(data: Data, seed: int) -> tuple[Dataset, Dataset | None]:
    generator = find_generator(data)
    seeded = {"seed": seed} if "seed" in inspect.signature(generator).parameters else {}
    try:
        made = generator(**seeded | data.params)
    except Exception as error:
        raise InputError(f"{data.generate} raised {type(error).__name__}: {error}") from error
    match made:
        case (Dataset() as train, Dataset() | None as test):
            return train, test
    raise InputError(f"{data.generate} should return two Datasets: (train, test or None).")


def read_data(data: Data, seed: int) -> tuple[Dataset, Dataset | None]:
    if data.generate:
        return _generate(data, seed)
    if data.name:
        from mlbench.data.named import load_named

        return load_named(data.name, data.dtype)
    from mlbench.data.loading import load, load_pair

    assert data.train
    options: dict[str, Any] = data.model_dump(include={"format", "target", "ignore", "dtype"})
    if data.group:  # float32 would merge long identifiers
        options |= {"dtype": "float64", "ignore": set(data.ignore) - {data.group}}
    train, test = (
        load_pair(data.train, data.test, **options)
        if data.test
        else (load(data.train, **options), None)
    )
    if data.group == train.target.name and not data.target and len(train.attributes):
        return read_data(data.model_copy(update={"target": train.attributes[-1].name}), seed)
    return train, test


def load_material(data: Data, seed: int, classify: bool) -> tuple[Material, list[str]]:
    """The rows, and notes on what was left out. Only classifiers need the target to be classes."""
    return material_of(*read_data(data, seed), data, classify)


def material_of(
    train: Dataset, test: Dataset | None, data: Data, classify: bool
) -> tuple[Material, list[str]]:
    test = None if data.folds else test
    sets = [train] if test is None else [train, test]
    files = [data.train or data.name or data.generate, data.test or data.name or data.generate]
    notes = []
    if data.ignore:
        notes.append(f"Ignored, as asked: {', '.join(data.ignore)}.")
    if data.group:
        sets, shared = grouped_by(data.group, sets, files[0])
        train = sets[0]
        notes.append(f"Rows with one value of {data.group} stay on one side of every split.")
        if shared:
            found = f"The two files share {shared:,} of their {data.group} values"
            notes[-1] = f"{found}, so the errors may be too low."
    elif train.groups is not None and classify and test is None:
        notes.append("Rows with one qid stay on one side of every split.")
    if data.train and not classify:
        notes.append(f"The target column, {train.target.name}, is left out.")

    # Numbered columns are all numeric, and there can be millions.
    described = () if isinstance(train.attributes, Numbered) else train.attributes
    unusable = {at: one.name for at, one in enumerate(described) if one.kind in ("string", "date")}
    usable = np.delete(np.arange(train.X.shape[1]), list(unusable))
    if unusable:
        notes.append(f"Text and date columns are left out: {', '.join(unusable.values())}.")
    if not len(usable):
        why = ": text and date columns are left out" if unusable else ""
        raise InputError(f"it has no numeric or nominal column to learn from{why}.", files[0])

    kept = [~np.isnan(one.y) if classify else np.ones(len(one.y), bool) for one in sets]
    if unlabelled := sum(int((~rows).sum()) for rows in kept):
        notes.append(f"Rows with no label are left out: {unlabelled:,}.")
    for rows, file in zip(kept, files):
        if not rows.any():
            raise InputError(f"it has no {'labelled ' if len(rows) else ''}rows.", file)
    if classify:
        _check_classes(train, train.y[kept[0]], files[0])

    classes = np.unique(np.concatenate([one.y[rows] for one, rows in zip(sets, kept)]))
    parts = [
        _part(one, rows, usable, classes if classify else None, data.dtype, file)
        for one, rows, file in zip(sets, kept, files)
    ]
    columns = [one for at, one in enumerate(described) if at not in unusable]
    nominal = {at: len(one.values) for at, one in enumerate(columns) if one.kind == "nominal"}
    groups = None if train.groups is None else train.groups[kept[0]]
    material = Material(parts[0], None if test is None else parts[1], nominal, groups)
    if classify and test is None and material.units < 2:
        raise InputError("all its rows are in one group, so none can be held out.", files[0])
    if classify and material.units < (data.folds or 0):
        units = f"{material.units} {'rows' if groups is None else 'groups'}"
        raise InputError(f"its {units} are too few for {data.folds} folds. Use fewer.", files[0])
    return material, notes


def _check_classes(train: Dataset, y: np.ndarray, file: Any) -> None:
    values = np.unique(y)
    advice = TARGET_ADVICE
    if len(values) < 2:
        raise InputError(f"the target {train.target.name!r} has only one class. {advice}", file)
    if not looks_like_classes(train.target.kind, y):
        found = f"the target {train.target.name!r} has {len(values):,} values in {len(y):,} rows"
        kind = "continuous" if train.target.kind in ("numeric", "date") else "like free text"
        raise InputError(f"{found}, so it is not a class: it looks {kind}. {advice}", file)


def looks_like_classes(kind: str, y: np.ndarray) -> bool:
    values = np.unique(y)
    is_few, is_whole = len(values) <= _FEW_CLASSES, np.array_equal(values, np.floor(values))
    repeats = len(y) >= _MIN_ROWS_A_CLASS * len(values)
    return kind == "nominal" or is_few + is_whole + repeats >= 2


def _part(
    dataset: Dataset,
    rows: np.ndarray,
    columns: np.ndarray,
    classes: np.ndarray | None,
    dtype: str,
    file: Any,
) -> Part:
    X = dataset.X if len(columns) == dataset.X.shape[1] else dataset.X[:, columns]
    X = sparse.csr_array(X, dtype=dtype) if sparse.issparse(X) else np.ascontiguousarray(X, dtype)
    if np.isinf(X.data if sparse.issparse(X) else X).any():
        raise InputError(f"it holds a value that is infinite, or too large for {dtype}.", file)
    y = np.zeros(len(rows), np.intp) if classes is None else np.searchsorted(classes, dataset.y)
    weights = None if dataset.weights is None or np.all(dataset.weights == 1) else dataset.weights
    part = Part(X, y, weights)
    return part if rows.all() else part.take(np.flatnonzero(rows))
