"""The splits and regressors that suit a dataset, for a run without a config."""

from typing import Any

import numpy as np

from mlbench.data.prepared import PreparedData
from mlbench.metrics.registry import Metric
from mlbench.tasks.suite import (
    Family,
    Suite,
    choose_scale,
    folds_by_size,
    local_families,
    row,
)
from mlbench.tasks.task import Yardstick

MEAN = Yardstick(
    "sklearn.dummy:DummyRegressor", "the mean", "predicting the {strategy}", {"strategy": "mean"}
)
_MANY_ROWS = 100_000
_ROWS_A_VARIED_FOLD = 10


def choose_suite(prepared: PreparedData, metric: Metric) -> Suite:
    rows, folds = len(prepared.train.y), folds_by_size(prepared)
    if folds and metric.needs_variety:
        unusual = rows - np.unique(prepared.train.y, return_counts=True)[1].max()
        folds = min(folds, max(2, int(min(prepared.units, unusual)) // _ROWS_A_VARIED_FOLD))
    scale = {"scale": choose_scale(prepared)}
    forest = {"max_features": 0.5, "n_estimators": 100}
    if rows > _MANY_ROWS:
        forest |= {"n_estimators": 30, "min_samples_leaf": 5}
    guesses: list[dict[str, Any]] = [{"name": MEAN.algorithm, "label": MEAN.label}]
    if metric.name == "mae":  # by which no other constant does as well
        guesses.append(row(MEAN.algorithm, strategy="median") | {"label": "the median"})
    mean_weight = 1 if prepared.train.weights is None else prepared.train.weights.mean()

    def kernel_row(name: str, C: float, gamma: str) -> dict[str, Any]:
        """Weights multiply C, and their unit is arbitrary."""
        return row(name, C=float(f"{C / mean_weight:.3g}"), gamma=gamma)

    families = [
        Family(
            "Linear",
            "The penalties fall as the rows grow. They are for a standardised target.",
            [
                row("linear.ridge", alpha=float(f"{1 / rows:.2g}")),
                row("linear.elastic_net", alpha=float(f"{0.5 / rows**0.5:.2g}")),
            ],
            scale,
        ),
        Family(
            "Trees",
            "These need no scaling. A forest's nodes each try half of the columns.",
            [
                row("tree.cart", min_samples_leaf=int(np.clip(rows // 25, 1, 20))),
                row("forest.random", **forest),
                row("forest.extra", **forest),
                row("boost.histogram"),
            ],
        ),
        Family(
            "Yardsticks",
            "What guessing achieves.",
            guesses,
            {"baseline": "none", "scale_target": True},
        ),
        *local_families(prepared, scale, kernel_row),
    ]
    return Suite(families, metric.name, folds)
