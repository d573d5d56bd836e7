"""A row of the table as cases: one for each library that offers it, and for each grid setting."""

from typing import Any

from mlbench.experiment.config.model import Experiment
from mlbench.experiment.planning.case import MEANS_ONLY, OWN_LIBRARIES, Case
from mlbench.experiment.planning.variants import Variant
from mlbench.experiment.search import warm_starts
from mlbench.experiment.search.grids import describe_setting, settings_of
from mlbench.metrics.registry import METRICS
from mlbench.peers.registry import find_library


class Promises:
    """Numbers the sets of rows that must agree."""

    def __init__(self, variants: list[Variant]) -> None:
        self._groups: dict[str, int] = {}
        # A parameter that only some of a promise's variants have, such as a leaf size, is a means.
        self._shared: dict[tuple[str | None, str], set[str]] = {}
        for variant in variants:
            keys = set(variant.interface.defaults) - MEANS_ONLY
            kind = variant.interface.promise, variant.interface.task.name
            self._shared.setdefault(kind, keys).intersection_update(keys)

    def bind(self, case: Case, experiment: Experiment, variant: Variant) -> None:
        promise = variant.interface.promise
        predicts_classes = case.metric_entry.method == "predict"
        key: Any
        if experiment.agree:
            case.promise, key = "predictions", case.experiment
        elif variant.tune:
            return
        elif promise and not variant.grid and (promise != "neighbours" or predicts_classes):
            shared = sorted(self._shared[promise, case.task])
            settings = [variant.settings[name] for name in shared]
            problem = case.dataset, case.rows, case.threads, case.scale, case.class_weight
            settings += [case.task, case.scales_target]
            case.promise, key = promise, (promise, problem, settings)
        else:
            return
        case.group = self._groups.setdefault(repr(key), len(self._groups))


def libraries_for(variant: Variant, libraries: list[str]) -> list[str]:
    name, settings = variant.interface.name, settings_of(variant.grid)
    if ":" in name:
        return ["import"]
    if variant.is_blend:
        return [name for name in libraries if name == "mlbench"]
    return [
        library.name
        for library in (find_library(one, variant.interface.task.name) for one in libraries)
        if all(library.offers(name, variant.params | setting) for setting in settings)
    ]


def cases_of(
    variant: Variant, experiment: Experiment, library: str, dataset: str, folds: int | None
) -> list[Case]:
    """The row's case in this library, followed by those of its grid's settings."""
    is_own, task = library in OWN_LIBRARIES, variant.interface.task
    metric = METRICS[experiment.metric or task.default_metric]
    metric = metric if metric.task == task.name else METRICS[task.default_metric]
    # A class of the user's own may need the target as it is, for a Poisson loss say.
    scales_target = ":" not in variant.interface.name
    scales_target = scales_target if experiment.scale_target is None else experiment.scale_target
    case = Case(
        dataset=dataset,
        experiment=experiment.name or "",
        label=variant.label or "",
        algorithm=variant.interface.name,
        library=library,
        params=variant.own_params | variant.params if is_own else variant.params,
        task=task.name,
        scale=variant.scale,
        scales_target=task.has_quantities and scales_target,
        metric=metric.loss_name,
        against=variant.against,
        folds=folds if task.is_supervised else None,
        warm_start=variant.warm_start and is_own and not variant.grid,
        grid=variant.grid or None,
        tune=variant.tune,
        search_folds=experiment.search_folds if variant.tune else None,
    )
    # With equal weights there is no largest class to guess, and any guess scores alike.
    if experiment.class_weight == "balanced" and task.has_classes and not case.is_yardstick:
        case.class_weight = "balanced"
    if case.warm_start:
        case.notes = warm_starts.cautions(variant.interface, case.params)
    elif variant.warm_start and not is_own:
        case.notes = ["starts cold"]
    if is_own and "tol" in variant.own_params.keys() - variant.params.keys():
        tol = variant.own_params["tol"]
        case.notes = [*case.notes, f"solved to a tighter tol, {tol:g}, so that no warm start leaks"]
    if not variant.grid:
        return [case]
    shared = {
        "grid": None,
        "setting_of": case.label,
        "search_folds": experiment.search_folds,
        "warm_start": variant.warm_start and is_own,
    }
    candidates = [
        {
            "label": f"{case.label} [{describe_setting(setting)}]",
            "params": case.params | setting,
            "setting": setting,
        }
        for setting in settings_of(variant.grid)
    ]
    return [case, *(case.model_copy(update=shared | one) for one in candidates)]
