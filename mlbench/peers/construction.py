"""Build an estimator with the run's seed and threads, under whichever names its class uses."""

import inspect
from typing import Any

from mlbench.peers.library import Problem

# scikit-learn's name, then those of CatBoost, XGBoost and LightGBM.
_SEED_NAMES = ("random_state", "random_seed", "seed")
_THREAD_NAMES = ("n_jobs", "thread_count", "nthread", "nthreads", "num_threads", "num_thread")


def construct(estimator_class: Any, params: dict[str, Any], problem: Problem) -> Any:
    """`params` win under any alias, since CatBoost refuses two names for one setting."""
    taken, offered = _parameter_names(estimator_class), dict[str, Any]()
    for aliases, value in (_SEED_NAMES, problem.seed), (_THREAD_NAMES, problem.threads):
        names = [name for name in aliases if name in taken]
        if names and all(params.get(alias) is None for alias in aliases):
            offered[names[0]] = value
    if problem.nominal and "categorical_features" in taken:
        offered["categorical_features"] = dict(problem.nominal)
    return estimator_class(**offered | params)


def copy_threads(source: Any, model: Any) -> None:
    """Give `model`, which may be fitted, the thread counts of its twin `source`."""
    had, wanted = model.get_params(), source.get_params()
    names = [name for name in wanted if name.rpartition("__")[2] in _THREAD_NAMES]
    if changed := {name: wanted[name] for name in names if wanted[name] != had[name]}:
        model.set_params(**changed)


def own_threads(params: dict[str, Any]) -> dict[str, Any]:
    """The thread counts that `params` set, which win over the run's."""
    return {name: params[name] for name in _THREAD_NAMES if params.get(name) is not None}


def _parameter_names(estimator_class: Any) -> set[str]:
    """Those of its constructor, and those that it passes to its base classes in `**kwargs`."""
    parameters = inspect.signature(estimator_class).parameters
    names = set(parameters)
    if any(one.kind is one.VAR_KEYWORD for one in parameters.values()):
        # Only an instance can tell: a subclass may well fix what its base class takes.
        names |= _reported_names(estimator_class)
    return names


def _reported_names(estimator_class: Any) -> set[str]:
    try:
        return set(estimator_class().get_params(deep=False))
    except Exception:  # it needs arguments, or has no `get_params`
        return set()
