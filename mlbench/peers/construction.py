"""Build an estimator with the run's seed and threads, under whichever names its class uses."""

import inspect
import itertools
from typing import Any

from mlbench.peers.library import Problem

# scikit-learn's name, then those of CatBoost, XGBoost and LightGBM.
_SEED_NAMES = ("random_state", "random_seed", "seed")
_THREAD_NAMES = ("n_jobs", "thread_count", "nthread", "nthreads", "num_threads", "num_thread")


def construct(estimator_class: Any, params: dict[str, Any], problem: Problem) -> Any:
    """Call a class, or a function in its place. `params` win under any alias, since CatBoost
    refuses two names for one setting."""
    taken, offered = _parameter_names(estimator_class), dict[str, Any]()
    for aliases, value in (_SEED_NAMES, problem.seed), (_THREAD_NAMES, problem.threads):
        names = [name for name in aliases if name in taken]
        if names and _is_unset("", aliases, params):
            offered[names[0]] = value
    if problem.nominal and "categorical_features" in taken:
        offered["categorical_features"] = dict(problem.nominal)
    return estimator_class(**offered | params)


def offer_within(model: Any, params: dict[str, Any], problem: Problem) -> None:
    """Give the run's seed and threads to a built `model` and to the estimators inside it.

    A seed that it has stays. A thread count stays if it is within the limit, or is in `params`.
    """
    found, offered = model.get_params(), dict[str, Any]()
    # The last step comes first, and so gets the seed that it would get alone.
    seeds = itertools.count(problem.seed)
    threaded = {name: _owner(name) for name in found if _leaf(name) in _THREAD_NAMES}
    for name, value in reversed(found.items()):
        owner = _owner(name)
        if _leaf(name) in _SEED_NAMES and _is_unset(owner, _SEED_NAMES, found | offered):
            offered[name] = next(seeds)
        elif name in threaded and _is_unset(owner, _THREAD_NAMES, params | offered):
            # Inside an estimator that has the threads already, more would multiply them.
            is_inside = any(owner != one and owner.startswith(one) for one in threaded.values())
            if _is_unset(owner, _THREAD_NAMES, found) or value not in (
                None,
                *range(1, problem.threads + 1),
            ):
                offered[name] = 1 if is_inside else problem.threads
    if offered:
        model.set_params(**offered)


def _leaf(name: str) -> str:
    return name.rpartition("__")[2]


def _owner(name: str) -> str:
    return name.removesuffix(_leaf(name))


def _is_unset(owner: str, aliases: tuple[str, ...], params: dict[str, Any]) -> bool:
    return all(params.get(owner + alias) is None for alias in aliases)


def copy_threads(source: Any, model: Any) -> None:
    """Give `model`, which may be fitted, the thread counts of its twin `source`."""
    had, wanted = model.get_params(), source.get_params()
    names = [name for name in wanted if _leaf(name) in _THREAD_NAMES]
    if changed := {name: wanted[name] for name in names if wanted[name] != had[name]}:
        model.set_params(**changed)


def own_threads(params: dict[str, Any]) -> dict[str, Any]:
    """The thread counts that `params` set, which win over the run's."""
    return {
        name: count
        for name, count in params.items()
        if _leaf(name) in _THREAD_NAMES and count is not None
    }


def _parameter_names(estimator_class: Any) -> set[str]:
    """Those of its constructor, and those that it passes to its base classes in `**kwargs`."""
    parameters = inspect.signature(estimator_class).parameters
    names = set(parameters)
    takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    if takes_any and isinstance(estimator_class, type):
        # Only an instance can tell: a subclass may well fix what its base class takes.
        names |= _reported_names(estimator_class)
    return names


def _reported_names(estimator_class: Any) -> set[str]:
    try:
        return set(estimator_class().get_params(deep=False))
    except Exception:  # it needs arguments, or has no `get_params`
        return set()
