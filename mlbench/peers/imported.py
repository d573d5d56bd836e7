"""Any scikit-learn-style class, named by its import path: `my_package.models:MySvm`."""

import pkgutil
from typing import Any

from mlbench.errors import InputError
from mlbench.peers.construction import construct
from mlbench.peers.library import Library, Outcome, Problem
from mlbench.peers.ours import self_reported


def import_class(path: str) -> Any:
    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import {path!r}: {error}") from error
    if not (isinstance(found, type) and hasattr(found, "fit")):
        raise InputError(f"{path!r} is not a class with a `fit` method.")
    return found


class Imported(Library):
    name = "import"
    is_traceable = False

    def version(self) -> str:
        """Empty, because each class has a package of its own."""
        return ""

    def offers(self, algorithm: str, params: dict[str, Any]) -> bool:
        return ":" in algorithm

    def create(self, algorithm: str, params: dict[str, Any], problem: Problem) -> Any:
        return construct(import_class(algorithm), params, problem)

    def outcome(
        self, algorithm: str, params: dict[str, Any], model: Any, X: Any, y: Any, weights: Any
    ) -> Outcome:
        return self_reported(model)
