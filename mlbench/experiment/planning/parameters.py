"""Check algorithm names and parameters against the estimators themselves."""

import inspect
import re
from dataclasses import dataclass
from typing import Any

from sklearn.utils._param_validation import make_constraint

from mlbench.algorithms.registry import find
from mlbench.errors import InputError
from mlbench.experiment.config.document import Document, Place
from mlbench.peers.imported import import_class
from mlbench.tasks.registry import TASK_NAMES, find_task
from mlbench.tasks.task import Task
from mlbench.wording import suggestion

_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Interface:
    """What an algorithm's class takes and does. `defaults` has every named parameter."""

    name: str
    estimator: Any
    task: Task
    promise: str | None
    defaults: dict[str, Any]
    takes_any: bool

    def takes(self, parameter: str) -> bool:
        return self.takes_any or parameter in self.defaults

    def constraints(self, parameter: str) -> list[Any]:
        declared = getattr(self.estimator, "_parameter_constraints", {}).get(parameter, [])
        return [] if declared == "no_validation" else [make_constraint(one) for one in declared]


def interface_of(name: str) -> Interface:
    """For a registered name, or an import path such as `my_package.models:MySvm`."""
    algorithm = None if ":" in name else find(name)
    estimator = algorithm.estimator_class() if algorithm else _import(name)
    parameters = inspect.signature(estimator).parameters.values()
    defaults = {one.name: one.default for one in parameters if one.kind in _NAMED}
    takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters)
    if algorithm:
        task = find_task(algorithm.task)
        return Interface(name, estimator, task, algorithm.promise, defaults, takes_any)
    tasks = list(map(find_task, TASK_NAMES))
    for task in tasks:
        if task.claims(estimator, defaults):
            return Interface(name, estimator, task, None, defaults, takes_any)
    kinds = " nor a ".join(sorted(task.model_noun for task in tasks))
    raise InputError(f"{name!r} is neither a {kinds}, or has no `predict`.")


def _import(path: str) -> Any:
    try:
        return import_class(path)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"importing {path!r} raised {type(error).__name__}: {error}") from error


def check_algorithm(name: str, document: Document, place: Place) -> Interface:
    try:
        return interface_of(name)
    except InputError as error:
        module, _, last = name.rpartition(".")
        dotted_class = (
            module
            and ":" not in name
            and last[:1].isupper()
            and "did you mean" not in str(error).lower()
        )
        advice = f" A class is written {module}:{last}." if dotted_class else ""
        raise document.error(place, f"{error}{advice}") from error


def unknown_parameter(key: str, interfaces: list[Interface]) -> str:
    names = " or ".join(dict.fromkeys(interface.name for interface in interfaces))
    known = [name for interface in interfaces for name in interface.defaults]
    return f"{key!r} is not a parameter of {names}. {suggestion(key, known)}"


def check_value(
    interface: Interface, key: str, value: Any, document: Document, place: Place
) -> Any:
    """`value` as the estimator wants it: `1e3` is whole where a whole number is asked for."""
    if not interface.takes(key):
        raise document.error(place, unknown_parameter(key, [interface]))
    constraints = interface.constraints(key)
    if not constraints:
        return value
    whole = [int(value)] if isinstance(value, float) and value.is_integer() else []
    for candidate in [value, *whole]:
        if any(_satisfies(candidate, constraint) for constraint in constraints):
            return candidate
    wanted = " or ".join(str(constraint) for constraint in constraints if not constraint.hidden)
    message = f"{key!r} of {interface.name} should be {wanted}, not {value!r:.60}."
    raise document.error(place, f"{message} {_advice(value, constraints)}".strip())


def _satisfies(value: Any, constraint: Any) -> bool:
    # Python counts True as 1, but `C: yes` is a slip.
    if isinstance(value, bool) and hasattr(constraint, "closed"):
        return False
    return constraint.is_satisfied_by(value)


def _advice(value: Any, constraints: list[Any]) -> str:
    if isinstance(value, str) and re.match(r"[-+]?\.?\d", value):
        return "Write a number plainly and without quotes, as in 0.001 or 1e-3."
    options = sorted(str(word) for one in constraints for word in getattr(one, "options", ()))
    if options and (value is None or isinstance(value, str)):
        return suggestion(str(value), options)
    return ""
