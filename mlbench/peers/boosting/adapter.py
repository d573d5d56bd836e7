"""The counterparts of `boost.histogram`.

A parameter that is "auto" is left at the library's own default. But without early stopping it
stands for a plain value, which the library gets too.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module, metadata
from typing import Any

from mlbench.algorithms.trees.boost.defaults import AUTO, PLAIN, resolved
from mlbench.peers import objectives
from mlbench.peers.library import Outcome, Problem, Unsupported
from mlbench.peers.peer import Counterpart, Fitted, Peer, missing_extra

BOOSTING = "boost.histogram"
Params = dict[str, Any]


@dataclass(frozen=True)
class Translation:
    """`names` has the library's for those parameters that it takes as they are. `others` gives the
    rest of its own from ours, and `differences` says what is still not the same.

    If it `sums_weights`, its penalty is in their unit. Ours is for weights whose mean is 1.
    """

    estimator: str
    names: dict[str, str]
    others: Callable[[Params, Problem], Params]
    differences: Callable[[Params, Fitted], Iterator[str]]
    solvers: tuple[str, ...] = ()
    sums_weights: bool = True


@dataclass(frozen=True)
class BoostingCounterpart(Counterpart):
    """Its `build` takes all the settings at once."""

    @property
    def honoured(self) -> list[str]:
        return [*PLAIN, "max_bins", "early_stopping", "categorical_features"]


def _given(settings: Params) -> Params:
    settings = settings if settings["early_stopping"] else resolved(settings, PLAIN)
    return {name: value for name, value in settings.items() if not _is_auto(value)}


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == AUTO


def _is_all_given(given: Params) -> bool:
    return given.keys() >= PLAIN.keys()


def _has_many_classes(fitted: Fitted) -> bool:
    return len(getattr(fitted.model, "classes_", ())) > 2


def counterpart(translation: Translation, kind: str) -> dict[str, Counterpart]:
    def build(problem: Problem, categorical_features: Any, **settings: Any) -> Any:
        given = _given(settings)
        if "l2_regularization" in given and translation.sums_weights:
            given["l2_regularization"] *= problem.total_weight / problem.rows
        params = {own: given[name] for name, own in translation.names.items() if name in given}
        params |= translation.others(given, problem) | {"random_state": problem.seed}
        estimator = getattr(import_module(f"{__package__}.estimators"), translation.estimator)
        return estimator(kind, params, _nominal(problem, categorical_features), problem.threads)

    def describe(fitted: Fitted) -> Outcome:
        model, given = fitted.model, _given(fitted.settings)
        notes = tuple(translation.differences(given, fitted))
        if not _is_all_given(given):
            notes = ("its own defaults stand for `auto`", *notes)
        objective = objectives.mean_loss(model, fitted.X, fitted.y, fitted.weights)
        return Outcome(objective, work={"iterations": int(model.rounds)}, notes=notes)

    return {BOOSTING: BoostingCounterpart(build, describe, solvers=lambda _: translation.solvers)}


def _nominal(problem: Problem, categorical_features: Any) -> dict[int, int]:
    nominal = dict(problem.nominal)
    if isinstance(categorical_features, dict):
        nominal = categorical_features
    elif categorical_features is not None:
        nominal = {column: nominal.get(column, problem.rows) for column in categorical_features}
    # Two values are split alike as numbers, which keeps sparse flags sparse.
    return {at: count for at, count in nominal.items() if count > 2 or not problem.sparse}


def _refuse(library: str, given: Params, **allowed: Any) -> None:
    for name, value in allowed.items():
        if given.get(name, value) != value:
            raise Unsupported(
                f"{library} has no counterpart of `{name}: {str(given[name]).lower()}`"
            )


def _lightgbm(given: Params, problem: Problem) -> Params:
    _refuse("lightgbm", given, early_stopping=False)
    params: Params = {"subsample_freq": 1} if given.get("subsample", 1) < 1 else {}
    if given.get("random_thresholds"):
        params["extra_trees"] = True
    if problem.solver in ("by rows", "by columns"):
        params["force_row_wise" if problem.solver == "by rows" else "force_col_wise"] = True
    return params


def _lightgbm_differences(given: Params, fitted: Fitted) -> Iterator[str]:
    if given.get("random_thresholds", 0) > 1:
        yield "tries one random threshold a column"


def _xgboost(given: Params, problem: Problem) -> Params:
    _refuse("xgboost", given, early_stopping=False, random_thresholds=0)
    params: Params = {}
    if "max_leaf_nodes" in given:
        params |= {"grow_policy": "lossguide", "max_depth": 0}
    if "min_samples_leaf" in given and not problem.classes:
        params["min_child_weight"] = given["min_samples_leaf"] * problem.total_weight / problem.rows
    return params


def _xgboost_differences(given: Params, fitted: Fitted) -> Iterator[str]:
    if "min_samples_leaf" in given and fitted.model.kind == "Classifier":
        yield "a leaf needs a hessian of 1, not a number of rows"


def _catboost(given: Params, problem: Problem) -> Params:
    _refuse("catboost", given, early_stopping=False, random_thresholds=0)
    if problem.sparse and any(count > 2 for _, count in problem.nominal):
        raise Unsupported("CatBoost needs dense rows for nominal columns")
    params: Params = {"border_count": given["max_bins"] - 1}
    if given.keys() & {"max_leaf_nodes", "min_samples_leaf"}:
        params |= {"grow_policy": "Lossguide", "depth": 16}
    if given.get("subsample") == 1:
        params["bootstrap_type"] = "No"
    elif "subsample" in given:
        params |= {"bootstrap_type": "Bernoulli", "subsample": given["subsample"]}
    if "random_thresholds" in given:  # one plain Newton step, on cuts scored without noise
        params |= {"random_strength": 0, "leaf_estimation_iterations": 1}
    return params


def _catboost_differences(given: Params, fitted: Fitted) -> Iterator[str]:
    if _is_all_given(given):
        yield "scores cuts by its own rule"
        if _has_many_classes(fitted):
            yield "grows one tree for all classes"


def _scikit_learn(given: Params, problem: Problem) -> Params:
    _refuse("sklearn", given, subsample=1, random_thresholds=0)
    if problem.sparse:
        raise Unsupported("it needs dense rows")
    return {"max_features": float(given["max_features"])} if "max_features" in given else {}


def _scikit_learn_differences(given: Params, fitted: Fitted) -> Iterator[str]:
    if _has_many_classes(fitted) and _is_all_given(given):
        yield "takes longer steps, with over two classes"
    if max(fitted.model.nominal.values(), default=0) > given["max_bins"]:
        yield f"merges a nominal column's rarest values, to leave {given['max_bins']}"


_LIGHTGBM = Translation(
    "LightGbmBooster",
    {
        "max_iter": "n_estimators",
        "learning_rate": "learning_rate",
        "max_leaf_nodes": "num_leaves",
        "min_samples_leaf": "min_child_samples",
        "l2_regularization": "reg_lambda",
        "subsample": "subsample",
        "max_features": "feature_fraction_bynode",
        "max_bins": "max_bin",
    },
    _lightgbm,
    _lightgbm_differences,
    solvers=("its own choice", "by rows", "by columns"),
)
_XGBOOST = Translation(
    "XgBooster",
    {
        "max_iter": "n_estimators",
        "learning_rate": "learning_rate",
        "max_leaf_nodes": "max_leaves",
        "l2_regularization": "reg_lambda",
        "subsample": "subsample",
        "max_features": "colsample_bynode",
        "max_bins": "max_bin",
    },
    _xgboost,
    _xgboost_differences,
)
_CATBOOST = Translation(
    "CatBooster",
    {
        "max_iter": "iterations",
        "learning_rate": "learning_rate",
        "max_leaf_nodes": "max_leaves",
        "min_samples_leaf": "min_data_in_leaf",
        "l2_regularization": "l2_leaf_reg",
        "max_features": "rsm",
    },
    _catboost,
    _catboost_differences,
    sums_weights=False,
)
_SAME_IN_SCIKIT_LEARN = (
    *("max_iter", "learning_rate", "max_leaf_nodes", "min_samples_leaf", "l2_regularization"),
    *("max_bins", "early_stopping"),
)
SCIKIT_LEARN = Translation(
    "ScikitBooster",
    {name: name for name in _SAME_IN_SCIKIT_LEARN},
    _scikit_learn,
    _scikit_learn_differences,
)


class BoostingPeer(Peer):
    """A library that offers nothing else."""

    translation: Translation

    def __init__(self, task: str | None = None) -> None:
        super().__init__(task)
        self.others = counterpart(self.translation, "Classifier")
        self.regressors = counterpart(self.translation, "Regressor")

    def missing(self) -> str | None:
        return missing_extra(self.name)

    def version(self) -> str:
        return metadata.version(self.name)

    def takes_raw_columns(self, algorithm: str) -> bool:
        return True


class LightGbm(BoostingPeer):
    name, title, translation = "lightgbm", "LightGBM", _LIGHTGBM


class XgBoost(BoostingPeer):
    name, title, translation = "xgboost", "XGBoost", _XGBOOST

    def version(self) -> str:
        installed = [*metadata.distributions(name="xgboost-cpu")]
        return installed[0].version if installed else super().version()


class CatBoost(BoostingPeer):
    name, title, translation = "catboost", "CatBoost", _CATBOOST
