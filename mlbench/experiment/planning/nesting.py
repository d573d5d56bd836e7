"""Algorithms as the parameters of others, such as a calibrated model or the members of a stack."""

from collections.abc import Callable
from typing import Any

from mlbench.experiment.config.document import Document, Place
from mlbench.experiment.planning.parameters import Interface, check_algorithm, check_value
from mlbench.tasks.task import Task
from mlbench.wording import suggestion

_ONE = ("estimator", "final_estimator")
_SEVERAL = "estimators"
_KEYS = ("name", "label", "params")


def check_parameter(
    interface: Interface, key: str, value: Any, document: Document, place: Place
) -> Any:
    """Like `check_value`. A nested algorithm comes back as `{name, params}` and any `label`."""
    if value is None or key not in (*_ONE, _SEVERAL) or not interface.takes(key):
        return check_value(interface, key, value, document, place)
    if key in _ONE:
        needs = [name for one in interface.constraints(key) for name in getattr(one, "methods", [])]
        return _check_part(value, interface.task, needs, document, place)
    if not isinstance(value, list) or not value:
        raise document.error(place, f"{key!r} should be a list of algorithms.")
    return [
        _check_part(part, interface.task, [], document, (*place, at))
        for at, part in enumerate(value)
    ]


def _check_part(
    part: Any, task: Task, needs: list[str], document: Document, place: Place
) -> dict[str, Any]:
    part = {"name": part} if isinstance(part, str) else part
    if not isinstance(part, dict) or not isinstance(part.get("name"), str):
        raise document.error(place, "an algorithm goes here: its name, or `{name, params}`.")
    for key in part.keys() - _KEYS:
        raise document.error((*place, key), f"{key!r} is not a key here. {suggestion(key, _KEYS)}")
    interface = check_algorithm(part["name"], document, (*place, "name"))
    if interface.task is not task:
        message = f"{interface.name} is not a {task.model_noun}. Choose one that is."
        raise document.error(place, message)
    for method in needs:
        if not hasattr(interface.estimator, method):
            raise document.error(place, f"{interface.name} has no `{method}`. Choose one that has.")
    if not isinstance(given := part.get("params") or {}, dict):
        raise document.error((*place, "params"), "'params' should be `key: value` pairs.")
    params = {
        key: check_parameter(interface, key, value, document, (*place, "params", key))
        for key, value in given.items()
    }
    label = {} if part.get("label") is None else {"label": str(part["label"])}
    return {"name": interface.name, **label, "params": params}


def with_parts_built(
    params: dict[str, Any], create: Callable[[str, dict[str, Any]], Any]
) -> dict[str, Any]:
    """`params`, with each nested algorithm replaced by `create(its name, its params)`."""

    def build(part: dict[str, Any]) -> Any:
        return create(part["name"], with_parts_built(part["params"], create))

    built = {key: build(params[key]) for key in _ONE if params.get(key)}
    if parts := params.get(_SEVERAL):
        built[_SEVERAL] = [(p.get("label") or f"model{at}", build(p)) for at, p in enumerate(parts)]
    return params | built
