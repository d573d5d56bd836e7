"""mlbench's own algorithms, behind the same interface as their peers."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import metadata
from typing import Any, SupportsFloat

from mlbench.algorithms.registry import ALGORITHMS, find
from mlbench.peers.construction import construct
from mlbench.peers.library import Library, Outcome, Problem


def _approximations(part: Any) -> Iterator[str]:
    """Those that an estimator's class declares, and those of the estimators it was given."""
    if isinstance(part, list | tuple):
        for item in part:
            yield from _approximations(item)
    elif hasattr(part, "get_params"):
        yield from getattr(part, "approximations", ())
        yield from _approximations(list(part.get_params(deep=False).values()))


def self_reported(model: Any) -> Outcome:
    """What a model says in `objective_`, `converged_` and `work_`, as plain Python values."""
    objective = getattr(model, "objective_", getattr(model, "inertia_", None))
    converged = getattr(model, "converged_", None)
    work = getattr(model, "work_", None)
    return Outcome(
        # Some libraries keep the name of their loss function in `objective_`.
        objective=float(objective) if isinstance(objective, SupportsFloat) else None,
        converged=None if converged is None else bool(converged),
        work={name: int(count) for name, count in work.items()} if work else None,
    )


class Mlbench(Library):
    name = title = "mlbench"
    is_tunable = False

    def version(self) -> str:
        return metadata.version("mlbench")

    def offers(self, algorithm: str, params: dict[str, Any]) -> bool:
        return algorithm in ALGORITHMS

    def takes_raw_columns(self, algorithm: str) -> bool:
        return find(algorithm).raw_columns

    def create(self, algorithm: str, params: dict[str, Any], problem: Problem) -> Any:
        return construct(find(algorithm).estimator_class(self.task), params, problem)

    def outcome(
        self, algorithm: str, params: dict[str, Any], model: Any, X: Any, y: Any, weights: Any
    ) -> Outcome:
        return replace(self_reported(model), notes=tuple(dict.fromkeys(_approximations(model))))
