"""The splits, metric and classifiers that suit a dataset, for a run without a config."""

from typing import Any

import numpy as np

from mlbench.data.prepared import PreparedData
from mlbench.errors import InputError
from mlbench.metrics.registry import METRICS, Metric
from mlbench.tasks.classify.targets import TARGET_ADVICE
from mlbench.tasks.suite import Family, Suite, encoded_width, folds_by_size, race
from mlbench.tasks.task import Yardstick

MAJORITY = Yardstick(
    "sklearn.dummy:DummyClassifier", "majority class", "guessing the largest class"
)
_UNBALANCED = 5  # the largest class, as a multiple of the mean of the others
_LOGISTICS = "logistic.lbfgs", "logistic.newton"
_MOST_NEWTON_WEIGHTS = 500


def choose_suite(prepared: PreparedData, target: str, metric: Metric | None, file: Any) -> Suite:
    _check_learnable(prepared, target, file)
    notes = []
    if not metric and (share := _largest_share_if_unbalanced(prepared)):
        metric = METRICS["balanced_error"]
        found = f"One class has {share:.0%} of the rows, far more than most"
        notes.append(f"{found}, so the metric is balanced error. To undo: --metric error.")
    metric = metric or METRICS["error"]
    return Suite(_families(prepared, metric), metric.name, _choose_folds(prepared, metric), notes)


def _check_learnable(prepared: PreparedData, target: str, file: Any) -> None:
    counts = np.bincount(prepared.train.y)
    rows, classes = counts.sum(), np.count_nonzero(counts)
    found = f"the target {target!r} has {classes:,} values in {rows:,} rows"
    if prepared.test is None and np.count_nonzero(counts > 1) < 2:
        cause = "too few to learn from and test on: two classes need two rows each"
        raise InputError(f"{found}, which is {cause}. {TARGET_ADVICE}", file)


def _choose_folds(prepared: PreparedData, metric: Metric) -> int | None:
    folds = folds_by_size(prepared)
    if folds and metric.needs_variety:
        y = prepared.train.y
        if prepared.groups is not None:
            y = y[np.unique(prepared.groups, return_index=True)[1]]
        folds = min(folds, max(2, int(np.sort(np.bincount(y, minlength=2))[-2])))
    return folds


def _largest_share_if_unbalanced(prepared: PreparedData) -> float | None:
    counts = np.sort(np.bincount(prepared.train.y, prepared.train.weights))
    counts = counts[counts > 0]
    if len(counts) > 1 and counts[-1] >= _UNBALANCED * counts[:-1].mean():
        return float(counts[-1] / counts.sum())
    return None


def _families(prepared: PreparedData, metric: Metric) -> list[Family]:
    logistic, linear_svm = _quickest_variants(prepared)
    linear = [[logistic, *_LOGISTICS], [linear_svm, "svm.linear", "svm.newton"]]
    models = race(prepared, linear, "tree.c45")
    if metric.balances_classes:
        models.keys["class_weight"] = "balanced"
    guess = {"name": MAJORITY.algorithm, "label": MAJORITY.label}
    return [models, Family("Yardsticks", "What guessing achieves.", [guess], {"baseline": "none"})]


def _quickest_variants(prepared: PreparedData) -> tuple[str, str]:
    """Of logistic regression and of the linear SVM, by the data's shape."""
    rows, classes = len(prepared.train.y), len(np.unique(prepared.train.y))
    weights = encoded_width(prepared) * (1 if classes == 2 else classes)
    is_narrow = weights <= min(_MOST_NEWTON_WEIGHTS, rows // 4)
    return (
        "logistic.newton" if is_narrow else "logistic.lbfgs",
        # With more classes, a machine for each pair of them is more accurate.
        "svm.newton" if is_narrow and classes == 2 else "svm.linear",
    )
