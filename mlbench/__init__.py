"""mlbench: fast classical machine learning, and fair benchmarks of it."""

from importlib import import_module
from typing import Any

__all__ = ["InputError", "create", "load", "refit"]

# Resolved on first use, so that `mlbench --help` imports neither NumPy nor numba.
_HOMES = {
    "InputError": "mlbench.errors",
    "create": "mlbench.algorithms.registry",
    "load": "mlbench.data.loading",
    "refit": "mlbench.refitting.fitting",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mlbench' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
