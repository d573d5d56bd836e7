"""Datasets known by name. Importing this module loads nothing heavy."""

from importlib import import_module
from typing import TYPE_CHECKING

from mlbench.errors import InputError
from mlbench.wording import suggestion

if TYPE_CHECKING:
    from mlbench.data.dataset import Dataset

# Each name is a module of this package with a function `load_part(part, dtype)`.
NAMES = ("mnist", "mnist_rotated")
PARTS = ("train", "test")


def load_named(name: str, dtype: str = "float64") -> tuple[Dataset, Dataset]:
    """A named dataset's training and test sets, downloaded on first use."""
    return load_part(f"{name}:train", dtype), load_part(f"{name}:test", dtype)


def is_named(place: str) -> bool:
    """Whether `place` is written like `mnist:train`."""
    return place.partition(":")[0] in NAMES


def load_part(place: str, dtype: str = "float64") -> Dataset:
    """One part of a named dataset, such as `mnist:train`."""
    name, _, part = place.partition(":")
    if name not in NAMES:
        raise InputError(f"there is no dataset named {name!r}. {suggestion(name, NAMES)}")
    if part not in PARTS:
        raise InputError(f"name a part of it: {name}:train or {name}:test.", place)
    return import_module(f"{__package__}.{name}").load_part(part, dtype)
