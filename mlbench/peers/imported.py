"""Any scikit-learn-style model, named by its import path: `my_package.models:MySvm`.

The path leads to a class, to a function that returns a new model, or to a ready instance.
"""

import inspect
import pkgutil
from typing import Any

from sklearn.base import clone

from mlbench.errors import InputError
from mlbench.peers.construction import construct, offer_within
from mlbench.peers.library import Library, Outcome, Problem
from mlbench.peers.ours import self_reported
from mlbench.peers.pipelines import final_step, is_pipeline_class

_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def import_source(path: str) -> Any:
    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import {path!r}: {error}") from error
    if not hasattr(found, "fit") and (isinstance(found, type) or not callable(found)):
        raise InputError(
            f"{path!r} is not a class or an object with a `fit` method, "
            "nor a function that returns one."
        )
    return found


def is_instance(source: Any) -> bool:
    return hasattr(source, "fit") and not isinstance(source, type)


def is_plain_class(source: Any) -> bool:
    """Whether it shows what it does without being built."""
    return isinstance(source, type) and not is_pipeline_class(source)


def parameters_of(source: Any) -> tuple[dict[str, Any], bool]:
    """Its named parameters with their defaults, and whether it takes any others."""
    if is_instance(source):
        return (source.get_params() if hasattr(source, "get_params") else {}), False
    parameters = inspect.signature(source).parameters.values()
    defaults = {one.name: one.default for one in parameters if one.kind in _NAMED}
    return defaults, any(one.kind is one.VAR_KEYWORD for one in parameters)


def is_set_later(source: Any, key: str) -> bool:
    """Whether the parameter goes to the built model's `set_params`, as `step__C` does."""
    if is_instance(source):
        return True
    if "__" not in key:
        return False
    named, takes_any = parameters_of(source)
    return key not in named and not (takes_any and is_plain_class(source))


class Imported(Library):
    name = "import"
    is_traceable = False

    def version(self) -> str:
        """Empty, because each class has a package of its own."""
        return ""

    def offers(self, algorithm: str, params: dict[str, Any]) -> bool:
        return ":" in algorithm

    def create(self, algorithm: str, params: dict[str, Any], problem: Problem) -> Any:
        source = import_source(algorithm)
        later = {key: value for key, value in params.items() if is_set_later(source, key)}
        first = {key: value for key, value in params.items() if key not in later}
        if is_instance(source):
            model = clone(source, safe=False)
        else:
            model = construct(source, first, problem)
        if isinstance(model, type) or not hasattr(model, "fit"):
            raise InputError(f"{algorithm!r} should return a model with `fit`, not {model!r:.60}.")
        if later:
            model.set_params(**later)
        if not is_plain_class(source) and hasattr(model, "get_params"):
            offer_within(model, params, problem)
        return model

    def outcome(
        self, algorithm: str, params: dict[str, Any], model: Any, X: Any, y: Any, weights: Any
    ) -> Outcome:
        return self_reported(final_step(model))
