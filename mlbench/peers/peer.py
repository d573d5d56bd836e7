"""A peer is a table of counterparts: how to build each one, and how to read its result."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

from mlbench.algorithms.registry import create
from mlbench.peers.library import Library, Outcome, Problem, Unsupported


@dataclass(frozen=True)
class Fitted:
    """A peer's model, the rows that it was fitted on, and every parameter in mlbench's names."""

    model: Any
    X: Any
    y: Any
    weights: Any
    settings: dict[str, Any]


@dataclass(frozen=True)
class Counterpart:
    """`build` takes the problem, then by name those of mlbench's parameters that it honours.

    `ignores` names the ones that `notes` accounts for. A case that changes any other from its
    default is skipped, so that a peer never runs a different case unannounced. `solvers` lists
    the values of `problem.solver` that are worth trying.
    """

    build: Callable[..., Any]
    describe: Callable[[Fitted], Outcome] = lambda fitted: Outcome()
    notes: tuple[str, ...] = ()
    ignores: tuple[str, ...] = ()
    solvers: Callable[[Problem], tuple[str, ...]] = lambda problem: ()


def missing_extra(module: str) -> str | None:
    """The command that installs the `peers` extra, if `module` is absent."""
    return None if find_spec(module) else 'pip install ".[peers]"'


def _defaults(algorithm: str) -> dict[str, Any]:
    return create(algorithm).get_params(deep=False)


class Peer(Library):
    counterparts: Mapping[str, Counterpart]

    def offers(self, algorithm: str, params: dict[str, Any]) -> bool:
        return algorithm in self.counterparts

    def solvers(self, algorithm: str, problem: Problem) -> tuple[str, ...]:
        return self.counterparts[algorithm].solvers(problem)

    def create(self, algorithm: str, params: dict[str, Any], problem: Problem) -> Any:
        if not self.offers(algorithm, params):
            raise Unsupported(f"{self.name} has no counterpart of {algorithm}")
        counterpart, defaults = self.counterparts[algorithm], _defaults(algorithm)
        honoured = list(inspect.signature(counterpart.build).parameters)[1:]
        for name in sorted(params.keys() - {*honoured, *counterpart.ignores, "random_state"}):
            if name not in defaults or params[name] != defaults[name]:
                raise Unsupported(f"{self.name} has no counterpart of the parameter {name!r}")
        if params.get("random_state") is not None:
            problem = replace(problem, seed=params["random_state"])
        settings = defaults | params
        return counterpart.build(problem, **{name: settings[name] for name in honoured})

    def outcome(
        self, algorithm: str, params: dict[str, Any], model: Any, X: Any, y: Any, weights: Any
    ) -> Outcome:
        counterpart = self.counterparts[algorithm]
        outcome = counterpart.describe(Fitted(model, X, y, weights, _defaults(algorithm) | params))
        return replace(outcome, notes=counterpart.notes + outcome.notes)
