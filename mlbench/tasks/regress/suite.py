"""The splits and regressors that suit a dataset, for a run without a config."""

from typing import Any

import numpy as np

from mlbench.data.prepared import PreparedData
from mlbench.metrics.registry import Metric
from mlbench.tasks.suite import Family, Suite, folds_by_size, race, row
from mlbench.tasks.task import Yardstick

MEAN = Yardstick(
    "sklearn.dummy:DummyRegressor", "the mean", "predicting the {strategy}", {"strategy": "mean"}
)
_ROWS_A_VARIED_FOLD = 10


def choose_suite(prepared: PreparedData, metric: Metric) -> Suite:
    rows, folds = len(prepared.train.y), folds_by_size(prepared)
    if folds and metric.needs_variety:
        unusual = rows - int(np.unique(prepared.train.y, return_counts=True)[1].max())
        folds = min(folds, max(2, min(prepared.units, unusual) // _ROWS_A_VARIED_FOLD))
    guesses: list[dict[str, Any]] = [{"name": MEAN.algorithm, "label": MEAN.label}]
    if metric.name == "mae":  # by which no other constant does as well
        guesses.append(row(MEAN.algorithm, strategy="median") | {"label": "the median"})
    keys = {"baseline": "none", "scale_target": True}
    families = [
        race(prepared, [["linear.ridge"], ["linear.elastic_net"]], "tree.cart"),
        Family("Yardsticks", "What guessing achieves.", guesses, keys),
    ]
    return Suite(families, metric.name, folds)
