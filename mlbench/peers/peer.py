"""A peer is a table of counterparts: how to build each one, and how to read its result."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from mlbench.algorithms.registry import find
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

    @property
    def honoured(self) -> list[str]:
        return list(inspect.signature(self.build).parameters)[1:]

    def from_settings(self, problem: Problem, settings: dict[str, Any]) -> Any:
        return self.build(problem, **{name: settings[name] for name in self.honoured})


def averaging(search: Counterpart) -> Counterpart:
    """The regressor that goes with a counterpart from `voting.py`."""

    def build(problem: Problem, n_neighbors: int) -> Any:
        voting = import_module("mlbench.peers.voting")
        return voting.MeanOfNeighbors(search.build(problem, n_neighbors))

    return Counterpart(build)


def missing_extra(module: str) -> str | None:
    """The command that installs the `peers` extra, if `module` is absent."""
    return None if find_spec(module) else 'pip install ".[peers]"'


class Peer(Library):
    """`regressors` are the counterparts for that task, and `others` those for the rest."""

    others: Mapping[str, Counterpart]
    regressors: Mapping[str, Counterpart]

    @property
    def counterparts(self) -> Mapping[str, Counterpart]:
        return self.regressors if self.task == "regress" else self.others

    def offers(self, algorithm: str, params: dict[str, Any]) -> bool:
        return algorithm in self.counterparts

    def solvers(self, algorithm: str, problem: Problem) -> tuple[str, ...]:
        return self.counterparts[algorithm].solvers(problem)

    def create(self, algorithm: str, params: dict[str, Any], problem: Problem) -> Any:
        if not self.offers(algorithm, params):
            raise Unsupported(f"{self.name} has no counterpart of {algorithm}")
        counterpart, defaults = self.counterparts[algorithm], find(algorithm).defaults(self.task)
        for name in sorted(
            params.keys() - {*counterpart.honoured, *counterpart.ignores, "random_state"}
        ):
            if name not in defaults or params[name] != defaults[name]:
                raise Unsupported(f"{self.name} has no counterpart of the parameter {name!r}")
        if params.get("random_state") is not None:
            problem = replace(problem, seed=params["random_state"])
        return counterpart.from_settings(problem, defaults | params)

    def outcome(
        self, algorithm: str, params: dict[str, Any], model: Any, X: Any, y: Any, weights: Any
    ) -> Outcome:
        counterpart = self.counterparts[algorithm]
        settings = find(algorithm).defaults(self.task) | params
        outcome = counterpart.describe(Fitted(model, X, y, weights, settings))
        return replace(outcome, notes=counterpart.notes + outcome.notes)
