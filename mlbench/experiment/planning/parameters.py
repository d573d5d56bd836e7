"""Check algorithm names and parameters against the estimators themselves."""

import inspect
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from sklearn.utils._param_validation import make_constraint

from mlbench.algorithms.registry import find
from mlbench.errors import InputError
from mlbench.experiment.config.document import Document, Place
from mlbench.peers.imported import import_source, is_set_later, parameters_of
from mlbench.peers.pipelines import final_step
from mlbench.tasks.registry import TASK_NAMES, find_task
from mlbench.tasks.task import Task
from mlbench.wording import suggestion

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Signature:
    """What an algorithm takes. `estimator` is its class, or whatever its import path leads to.

    `defaults` has every named parameter. `example` is a built model, or else `estimator` again.
    """

    name: str
    estimator: Any
    defaults: dict[str, Any]
    takes_any: bool
    example: Any

    def takes(self, parameter: str) -> bool:
        if parameter in self.defaults:
            return True
        return self.takes_any and not is_set_later(self.estimator, parameter)

    def constraints(self, parameter: str) -> list[Any]:
        path, _, own = parameter.rpartition("__")
        owner = parameters_of(self.example)[0].get(path) if path else self.estimator
        declared = getattr(owner, "_parameter_constraints", {}).get(own, [])
        return [] if declared == "no_validation" else [make_constraint(one) for one in declared]

    def as_built(self, model: Any) -> Self:
        """With the parameters of the estimators inside `model`, such as `step__C`."""
        inner = parameters_of(model)[0]
        defaults = self.defaults | {key: value for key, value in inner.items() if "__" in key}
        return replace(self, defaults=defaults, example=model)


@dataclass(frozen=True)
class Interface(Signature):
    """What it does, as well."""

    task: Task
    promise: str | None


def signature_of(name: str, task: str | None = None) -> Signature:
    """For a registered name, or an import path such as `my_package.models:MySvm`."""
    estimator = _import(name) if ":" in name else find(name).estimator_class(task)
    try:
        return Signature(name, estimator, *parameters_of(estimator), example=estimator)
    except Exception as error:
        raise InputError(f"cannot read the parameters of {name!r}: {error}") from error


def with_task(signature: Signature, wanted: str) -> Interface:
    """With the `wanted` task if it can do that, and otherwise with its own."""
    name, last = signature.name, final_step(signature.example)
    if ":" not in name:
        algorithm = find(name)
        task = find_task(algorithm.task_for(wanted))
        return Interface(**vars(signature), task=task, promise=algorithm.promise)
    tasks = sorted(
        map(find_task, TASK_NAMES), key=lambda one: (one.is_supervised, one.name != wanted)
    )
    for task in tasks:
        if hasattr(last, "fit") and task.claims(last, parameters_of(last)[0]):
            return Interface(**vars(signature), task=task, promise=None)
    what = repr(name) if last is signature.example else f"the last step of {name!r}"
    raise InputError(f"{what} has no `predict`, and is not a clusterer.")


def _import(path: str) -> Any:
    try:
        return import_source(path)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"importing {path!r} raised {type(error).__name__}: {error}") from error


def check_name(name: str, task: str, document: Document, place: Place) -> Signature:
    try:
        return signature_of(name, task)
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


def unknown_parameter(key: str, interfaces: Sequence[Signature]) -> str:
    names = " or ".join(dict.fromkeys(interface.name for interface in interfaces))
    known = [name for interface in interfaces for name in interface.defaults]
    return f"{key!r} is not a parameter of {names}. {suggestion(key, known)}"


def check_value(
    interface: Signature, key: str, value: Any, document: Document, place: Place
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
