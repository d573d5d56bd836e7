"""A job's parameters, with its starting centres."""

from typing import Any

from mlbench.experiment.planning.parameters import signature_of
from mlbench.peers.library import Unsupported
from mlbench.runner.child.split_cache import View
from mlbench.runner.protocol import Job


def params_for(job: Job, view: View) -> dict[str, Any]:
    """The job's parameters, with the shared centres wherever k-means++ would draw its own."""
    params = job.case.params | (job.step.setting or {})
    if view.task.is_supervised:
        return params
    settings = signature_of(job.case.algorithm).defaults | params
    if settings.get("init") != "k-means++" or "n_clusters" not in settings:
        return params
    if settings["n_clusters"] > len(view.train.y):
        raise Unsupported(f"there are fewer than n_clusters={settings['n_clusters']} rows")
    seed = job.seed if settings.get("random_state") is None else settings["random_state"]
    return params | {"init": view.starting_centres(settings["n_clusters"], seed)}
