"""From checked parameters to an estimator, with the algorithms that are nested in it."""

import itertools
from dataclasses import replace
from typing import Any

from mlbench.experiment.planning.case import OWN_LIBRARIES
from mlbench.peers.imported import import_source
from mlbench.peers.library import Library, Problem
from mlbench.peers.pipelines import is_pipeline_class
from mlbench.peers.registry import find_library

# The parameters that hold algorithms. `steps` does so only in a pipeline.
ONE, SEVERAL, STEPS = ("estimator", "final_estimator"), "estimators", "steps"


def home_of(algorithm: str, library: str = "mlbench", task: str | None = None) -> Library:
    """The library that makes `algorithm` as a part of one of `library`'s."""
    if ":" in algorithm:
        return find_library("import", task)
    return find_library("mlbench" if library in OWN_LIBRARIES else library, task)


def create_model(library: Library, algorithm: str, params: dict[str, Any], problem: Problem) -> Any:
    # With one seed, two like members of a stack would be the same model.
    seeds = itertools.count(problem.seed + 1)

    def create_part(part: dict[str, Any]) -> Any:
        name, built = part["name"], with_parts(part["name"], part["params"])
        home = home_of(name, library.name, library.task)
        return home.create(name, built, replace(problem, seed=next(seeds)))

    def with_parts(name: str, given: dict[str, Any]) -> dict[str, Any]:
        built = {key: create_part(given[key]) for key in ONE if given.get(key)}
        has_steps = ":" in name and is_pipeline_class(import_source(name))
        for key in filter(given.get, [SEVERAL, STEPS] if has_steps else [SEVERAL]):
            parts = enumerate(given[key])
            built[key] = [(one.get("label") or f"model{at}", create_part(one)) for at, one in parts]
        return given | built

    return library.create(algorithm, with_parts(algorithm, params), problem)
