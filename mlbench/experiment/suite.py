"""The splits, metric and algorithms that suit a dataset, for a run without a config."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.errors import InputError
from mlbench.experiment.case import MAJORITY
from mlbench.experiment.config import NO_BASELINE
from mlbench.experiment.material import Material
from mlbench.experiment.targets import TARGET_ADVICE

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


def check_learnable(material: Material, target: str, file: Any) -> None:
    counts = np.bincount(material.train.y)
    rows, classes = counts.sum(), np.count_nonzero(counts)
    found = f"the target {target!r} has {classes:,} values in {rows:,} rows"
    if material.test is None and np.count_nonzero(counts > 1) < 2:
        cause = "too few to learn from and test on: two classes need two rows each"
        raise InputError(f"{found}, which is {cause}. {TARGET_ADVICE}", file)


def choose_folds(material: Material, metric: str) -> int | None:
    """None for a test file, or for rows so many that holding out a quarter is enough."""
    rows = len(material.train.y)
    folds = next((folds for most, folds in _FOLDS_UP_TO_ROWS if rows <= most), None)
    if material.test or folds is None:
        return None
    if metric in ("auc", "balanced_error"):  # every fold needs two classes
        y = material.train.y
        if material.groups is not None:
            y = y[np.unique(material.groups, return_index=True)[1]]
        folds = min(folds, max(2, int(np.sort(np.bincount(y, minlength=2))[-2])))
    return min(folds, material.units)


def largest_share_if_unbalanced(material: Material) -> float | None:
    counts = np.sort(np.bincount(material.train.y, material.train.weights))
    counts = counts[counts > 0]
    if len(counts) > 1 and counts[-1] >= _UNBALANCED * counts[:-1].mean():
        return float(counts[-1] / counts.sum())
    return None


def choose_scale(material: Material) -> str:
    X = material.train.X
    if sparse.issparse(X):
        return "minmax" if np.any(np.abs(X.data) > 1) else "none"
    highest = np.delete(np.fmax.reduce(X), list(material.nominal))
    highest = highest[~np.isnan(highest)]
    if not len(highest):
        return "none"
    # Columns on one scale, such as pixels: standardising would blow up the nearly constant ones.
    is_one_scale = not np.any(X < 0) and np.median(highest) >= 0.9 * highest.max()
    return "minmax" if is_one_scale else "standard"


def _row(name: str, **params: Any) -> dict[str, Any]:
    return {"name": name} | ({"params": params} if params else {})


def classifiers(material: Material, metric: str) -> list[Family]:
    """Those that may be slow come last, where they get what the quick ones left of the budget."""
    rows, scale = len(material.train.y), {"scale": choose_scale(material)}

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
            [{"name": MAJORITY, "label": "majority class"}, _boosting(material)],
            {"baseline": NO_BASELINE},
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


def _boosting(material: Material) -> dict[str, Any]:
    name = "sklearn.ensemble:HistGradientBoostingClassifier"
    counts = np.bincount(material.train.y)
    params: dict[str, Any] = {"min_samples_leaf": int(np.clip(counts.sum() // 25, 1, 20))}
    if counts[counts > 0].min() < 10:  # its validation split needs two rows of every class
        params["early_stopping"] = False
    return _row(name, **params) | {"label": "sklearn boosting"}


def clusterers(material: Material, classes: int | None) -> list[Family]:
    rows = len(material.train.y)
    count = min(classes or min(10, max(2, round(math.sqrt(rows / 2)))), rows)
    return [
        Family(
            f"k-means, k={count}",
            "One cluster a class." if classes else "k is √(rows / 2), and at most 10.",
            [_row(f"kmeans.{name}") for name in ("lloyd", "hamerly", "elkan")],
            {"scale": choose_scale(material), "params": {"n_clusters": count}},
        )
    ]
