"""From a config's `data` to its training and test sets, as their files or generator give them."""

import inspect
import pkgutil
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np

from mlbench.data.dataset import Dataset
from mlbench.data.reader import Hints
from mlbench.errors import InputError
from mlbench.experiment.config.model import Data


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


def read_data(
    data: Data, seed: int, target_by_name: bool = False
) -> tuple[Dataset, Dataset | None]:
    if data.generate:
        return _generate(data, seed)
    if data.name:
        from mlbench.data.named.registry import load_named

        return load_named(data.name, data.dtype)
    from mlbench.data.loading import read_file, read_pair

    assert data.train
    hints = replace(_hints(data), target_by_name=target_by_name)
    # float32 would merge long identifiers.
    dtype = np.dtype("float64" if data.group else data.dtype)
    train, test = (
        read_pair(data.train, data.test, data.format, hints, dtype)
        if data.test
        else (read_file(data.train, data.format, hints, dtype), None)
    )
    if data.group == train.target.name and not data.target and len(train.attributes):
        return read_data(data.model_copy(update={"target": train.attributes[-1].name}), seed)
    return train, test


def _hints(data: Data) -> Hints:
    return Hints.of(data.target, set(data.ignore) - {data.group}, data.keep, data.missing)


def refusal_of_infinity(
    data: Data, train: Dataset, in_test: bool, left_out: Collection[str]
) -> InputError:
    """The error for a value that no model can take, with its line and column if it has a file."""
    if data.train is None:
        message = f"it holds a value that is infinite, or too large for {data.dtype}."
        return InputError(message, data.name or data.generate)
    from mlbench.data.loading import hints_like
    from mlbench.data.locating import refusal_of_large_value
    from mlbench.data.opening import open_reader
    from mlbench.data.selection import selected

    path, hints = data.train, replace(_hints(data), target=train.target.name)
    if in_test and data.test:
        path, hints = data.test, hints_like(train, hints)
    with open_reader(path, data.format, hints) as (reader, _):
        reader = selected(reader, hints, str(path))
        return refusal_of_large_value(reader, path, np.dtype(data.dtype), left_out)
