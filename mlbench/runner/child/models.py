"""A job's estimator, with its starting centres and the algorithms nested in it."""

import itertools
from dataclasses import replace
from typing import Any

from mlbench.experiment.planning.case import OWN_LIBRARIES
from mlbench.experiment.planning.nesting import with_parts_built
from mlbench.experiment.planning.parameters import interface_of
from mlbench.peers.library import Library, Problem, Unsupported
from mlbench.peers.registry import find_library
from mlbench.runner.child.split_cache import View
from mlbench.runner.protocol import Job


def params_for(job: Job, view: View) -> dict[str, Any]:
    """The job's parameters, with the shared centres wherever k-means++ would draw its own."""
    params = job.case.params | (job.step.setting or {})
    if view.task.is_supervised:
        return params
    settings = interface_of(job.case.algorithm).defaults | params
    if settings.get("init") != "k-means++" or "n_clusters" not in settings:
        return params
    if settings["n_clusters"] > len(view.train.y):
        raise Unsupported(f"there are fewer than n_clusters={settings['n_clusters']} rows")
    seed = job.seed if settings.get("random_state") is None else settings["random_state"]
    return params | {"init": view.starting_centres(settings["n_clusters"], seed)}


def create_model(library: Library, algorithm: str, params: dict[str, Any], problem: Problem) -> Any:
    # With one seed, two like members of a stack would be the same model.
    seeds = itertools.count(problem.seed + 1)

    def create_part(name: str, part_params: dict[str, Any]) -> Any:
        home = "mlbench" if library.name in OWN_LIBRARIES else library.name
        maker = find_library("import" if ":" in name else home)
        return maker.create(name, part_params, replace(problem, seed=next(seeds)))

    return library.create(algorithm, with_parts_built(params, create_part), problem)
