"""Algorithms as the parameters of others, such as the members of a stack or a pipeline's steps.

What a pipeline or a function's model does depends on those parameters, so one is built to see.
"""

from typing import Any

from mlbench.errors import InputError
from mlbench.experiment.config.document import Document, Place
from mlbench.experiment.planning.assembly import ONE, SEVERAL, STEPS, create_model, home_of
from mlbench.experiment.planning.parameters import (
    REQUIRED,
    Interface,
    Signature,
    check_name,
    check_value,
    with_task,
)
from mlbench.peers.imported import is_plain_class, is_set_later
from mlbench.peers.library import Problem
from mlbench.peers.pipelines import is_pipeline_class
from mlbench.tasks.task import Task
from mlbench.wording import suggestion

_KEYS = ("name", "label", "params")
_ANY_PROBLEM = Problem(rows=100, columns=2, classes=2, total_weight=100)

# Parameters as the config has them, each with its place.
Given = dict[str, tuple[Any, Place]]


def check_algorithm(
    name: str, task: str, own: Given, shared: Given, document: Document, place: Place
) -> Interface:
    """`shared` are the experiment's parameters, which it need not take."""
    signature = _check_signature(name, task, own, shared, document, place)
    try:
        return with_task(signature, task)
    except InputError as error:
        raise document.error((*place, "name"), str(error)) from error


def _check_signature(
    name: str, task: str, own: Given, shared: Given, document: Document, place: Place
) -> Signature:
    signature = check_name(name, task, document, (*place, "name"))
    source, given = signature.estimator, shared | own
    reaches_in = any(
        is_set_later(source, key) and key.partition("__")[0] in signature.defaults for key in given
    )
    if ":" not in name or (is_plain_class(source) and not reaches_in):
        return signature
    params = {
        key: check_parameter(signature, task, key, value, document, at)
        for key, (value, at) in given.items()
        if not is_set_later(source, key) and (key in own or signature.takes(key))
    }
    for key, value in (signature.defaults | params).items():
        if value is REQUIRED:
            raise document.error(place, f"{name} needs the parameter {key!r}.")
    try:
        model = create_model(home_of(name, task=task), name, params, _ANY_PROBLEM)
        return signature.as_built(model)
    except InputError as error:
        raise document.error(place, str(error)) from error
    except (Exception, SystemExit) as error:
        message = f"making {name!r} raised {type(error).__name__}: {error}"
        raise document.error(place, message) from error


def check_parameter(
    signature: Signature, wanted: str, key: str, value: Any, document: Document, place: Place
) -> Any:
    """Like `check_value`. A nested algorithm comes back as `{name, params}` and any `label`.

    `wanted` is the experiment's task, for an algorithm that can do several.
    """
    if key == STEPS and is_pipeline_class(signature.estimator) and signature.takes(key):
        return _check_steps(value, wanted, document, place)
    if value is None or key not in (*ONE, SEVERAL) or not signature.takes(key):
        return check_value(signature, key, value, document, place)
    task = signature.task if isinstance(signature, Interface) else None
    if key in ONE:
        needs = [name for one in signature.constraints(key) for name in getattr(one, "methods", [])]
        return _check_part(value, wanted, task, needs, document, place)
    return [
        _check_part(part, wanted, task, [], document, (*place, at))
        for at, part in enumerate(_listed(key, value, document, place))
    ]


def _listed(key: str, value: Any, document: Document, place: Place) -> list[Any]:
    if not isinstance(value, list) or not value:
        raise document.error(place, f"{key!r} should be a list of algorithms.")
    return value


def _check_steps(value: Any, wanted: str, document: Document, place: Place) -> list[dict[str, Any]]:
    """A step without a `label` is named as `make_pipeline` would."""
    steps: dict[str, dict[str, Any]] = {}
    for at, given in enumerate(_listed(STEPS, value, document, place)):
        needs = ["transform"] if at < len(value) - 1 else []
        step = _check_part(given, wanted, None, needs, document, (*place, at))
        label = step.setdefault("label", step["name"].rpartition(":")[2].lower())
        if label in steps:
            message = f"two steps are named {label!r}. Give one another `label`."
            raise document.error((*place, at), message)
        steps[label] = step
    return list(steps.values())


def _check_part(
    part: Any, wanted: str, task: Task | None, needs: list[str], document: Document, place: Place
) -> dict[str, Any]:
    part = {"name": part} if isinstance(part, str) else part
    if not isinstance(part, dict) or not isinstance(part.get("name"), str):
        raise document.error(place, "an algorithm goes here: its name, or `{name, params}`.")
    for key in part.keys() - _KEYS:
        raise document.error((*place, key), f"{key!r} is not a key here. {suggestion(key, _KEYS)}")
    if not isinstance(listed := part.get("params") or {}, dict):
        raise document.error((*place, "params"), "'params' should be `key: value` pairs.")
    name = part["name"]
    given: Given = {str(key): (one, (*place, "params", key)) for key, one in listed.items()}
    found = (check_algorithm if task else _check_signature)(
        name, wanted, given, {}, document, place
    )
    if task and isinstance(found, Interface) and found.task is not task:
        raise document.error(place, f"{name} is not a {task.model_noun}. Choose one that is.")
    for method in needs:
        if not hasattr(found.example, method):
            raise document.error(place, f"{name} has no `{method}`. Choose one that has.")
    params = {
        key: check_parameter(found, wanted, key, value, document, at)
        for key, (value, at) in given.items()
    }
    label = {} if part.get("label") is None else {"label": str(part["label"])}
    return {"name": name, **label, "params": params}
