"""The splits, metric and algorithms that suit a dataset, for a run without a config."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.data.prepared import PreparedData
from mlbench.errors import InputError
from mlbench.tasks.class_targets import TARGET_ADVICE

MAJORITY = "sklearn.dummy:DummyClassifier"
_FOLDS_UP_TO_ROWS = ((500, 10), (5000, 5))
_UNBALANCED = 5  # the largest class, as a multiple of the mean of the others
_MOST_EXACT_SVM_ROWS = 50_000
_FEW_ROWS = 2000


@dataclass
class Family:
    """An experiment. `why` is its comment in a saved config."""

    name: str
    why: str
    algorithms: list[dict[str, Any]]
    keys: dict[str, Any] = field(default_factory=dict)


def check_learnable(prepared: PreparedData, target: str, file: Any) -> None:
    counts = np.bincount(prepared.train.y)
    rows, classes = counts.sum(), np.count_nonzero(counts)
    found = f"the target {target!r} has {classes:,} values in {rows:,} rows"
    if prepared.test is None and np.count_nonzero(counts > 1) < 2:
        cause = "too few to learn from and test on: two classes need two rows each"
        raise InputError(f"{found}, which is {cause}. {TARGET_ADVICE}", file)


def choose_folds(prepared: PreparedData, metric: str) -> int | None:
    """None for a test file, or for rows so many that holding out a quarter is enough."""
    rows = len(prepared.train.y)
    folds = next((folds for most, folds in _FOLDS_UP_TO_ROWS if rows <= most), None)
    if prepared.test or folds is None:
        return None
    if metric in ("auc", "balanced_error"):  # every fold needs two classes
        y = prepared.train.y
        if prepared.groups is not None:
            y = y[np.unique(prepared.groups, return_index=True)[1]]
        folds = min(folds, max(2, int(np.sort(np.bincount(y, minlength=2))[-2])))
    return min(folds, prepared.units)


def largest_share_if_unbalanced(prepared: PreparedData) -> float | None:
    counts = np.sort(np.bincount(prepared.train.y, prepared.train.weights))
    counts = counts[counts > 0]
    if len(counts) > 1 and counts[-1] >= _UNBALANCED * counts[:-1].mean():
        return float(counts[-1] / counts.sum())
    return None


def choose_scale(prepared: PreparedData) -> str:
    X = prepared.train.X
    if sparse.issparse(X):
        return "minmax" if np.any(np.abs(X.data) > 1) else "none"
    highest = np.delete(np.fmax.reduce(X), list(prepared.nominal))
    highest = highest[~np.isnan(highest)]
    if not len(highest):
        return "none"
    # Columns on one scale, such as pixels: standardising would blow up the nearly constant ones.
    is_one_scale = not np.any(X < 0) and np.median(highest) >= 0.9 * highest.max()
    return "minmax" if is_one_scale else "standard"


def _row(name: str, **params: Any) -> dict[str, Any]:
    return {"name": name} | ({"params": params} if params else {})


def classifiers(prepared: PreparedData, metric: str) -> list[Family]:
    """Those that may be slow come last, where they get what the quick ones left of the budget."""
    rows, scale = len(prepared.train.y), {"scale": choose_scale(prepared)}

    def margin_model(name: str, **params: Any) -> dict[str, Any]:
        if metric != "log_loss":
            return _row(name, **params)
        return _row("calibrate.platt", estimator=_row(name, **params)) | {"label": f"{name}, Platt"}

    families = [
        Family(
            "Linear",
            "alpha is 1 / rows, which is the same penalty as C = 1.",
            [
                _row("logistic.lbfgs", alpha=float(f"{1 / rows:.2g}")),
                margin_model("svm.linear", C=1.0),
            ],
            scale,
        ),
        Family(
            "Trees",
            "These need no scaling.",
            [
                _row("tree.c45"),
                _row("forest.random", n_estimators=100 if rows <= 100_000 else 50),
            ],
        ),
        Family(
            "Yardsticks",
            "What guessing achieves, and scikit-learn's histogram gradient boosting.",
            [{"name": MAJORITY, "label": "majority class"}, _boosting(prepared)],
            {"baseline": "none"},
        ),
    ]
    why = "gamma follows the columns' variance. More rows bear a larger C."
    neighbours = _row("knn.brute", n_neighbors=1 if rows < 50 else 5)
    kernel = {"C": 1.0 if rows <= _FEW_ROWS else 4.0, "gamma": "scale"}
    if rows <= _MOST_EXACT_SVM_ROWS:
        both = [neighbours, margin_model("svm.smo", **kernel)]
        families.append(Family("Neighbours and kernels", why, both, scale))
    else:
        why += " scikit-learn's counterpart would take 30 kB a row."
        alone = scale | {"libraries": ["mlbench"]}
        families.append(Family("Kernels", why, [margin_model("svm.rks", **kernel)], alone))
        families.append(Family("Neighbours", "Every distance is computed.", [neighbours], scale))
    for family in families if metric == "balanced_error" else ():
        family.keys = family.keys | {"class_weight": "balanced"}
    return families


def _boosting(prepared: PreparedData) -> dict[str, Any]:
    name = "sklearn.ensemble:HistGradientBoostingClassifier"
    counts = np.bincount(prepared.train.y)
    params: dict[str, Any] = {"min_samples_leaf": int(np.clip(counts.sum() // 25, 1, 20))}
    if counts[counts > 0].min() < 10:  # its validation split needs two rows of every class
        params["early_stopping"] = False
    return _row(name, **params) | {"label": "sklearn boosting"}


def clusterers(prepared: PreparedData, classes: int | None) -> list[Family]:
    rows = len(prepared.train.y)
    count = min(classes or min(10, max(2, round(math.sqrt(rows / 2)))), rows)
    return [
        Family(
            f"k-means, k={count}",
            "One cluster a class." if classes else "k is √(rows / 2), and at most 10.",
            [_row(f"kmeans.{name}") for name in ("lloyd", "hamerly", "elkan")],
            {"scale": choose_scale(prepared), "params": {"n_clusters": count}},
        )
    ]
