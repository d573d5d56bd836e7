"""A run holds quantities in the file's own unit, and scores predictions in it."""

from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np

from mlbench.data.dataset import Attribute, Dataset
from mlbench.data.prepared import PreparedData
from mlbench.errors import InputError
from mlbench.metrics.registry import METRICS, Metric
from mlbench.tasks.classify.targets import looks_like_classes
from mlbench.tasks.regress.suite import MEAN, choose_suite
from mlbench.tasks.suite import Suite
from mlbench.tasks.task import Scorer, SupervisedTask, declared_kind
from mlbench.wording import quoted

_STRATA = 20
_LARGEST = 1e100  # so that sums of squared errors, and their variances, are finite and not zero
_ADVICE = "Name another column with --target (`target` in a config)."


class Regression(SupervisedTask):
    name = "regress"
    model_noun = "regressor"
    default_metric = "rmse"
    yardstick = MEAN
    has_quantities = True

    def claims(self, estimator: Any, parameters: Collection[str]) -> bool:
        return hasattr(estimator, "predict") and declared_kind(estimator) != "classifier"

    def suits(self, target: Attribute, y: np.ndarray) -> bool:
        return target.kind == "numeric" and len(y) > 0 and not looks_like_classes(target, y)

    def remark_on(self, target: Attribute, y: np.ndarray) -> str:
        return "It is taken as a quantity, so this is regression. For classes: --task classify."

    def encode_target(
        self, target: Attribute, ys: list[np.ndarray], insist: bool, file: Any
    ) -> list[np.ndarray]:
        name, ys = quoted(target.name), [_numbers(target, y, file) for y in ys]
        if (largest := max(np.abs(y).max() for y in ys)) > _LARGEST:
            found = f"the target {name} holds a value of size {largest:g}"
            raise InputError(f"{found}, and the limit is {_LARGEST:g}.", file)
        if not (span := np.ptp(ys[0])):
            raise InputError(f"the target {name} has only one value. {_ADVICE}", file)
        if span < 1 / _LARGEST:
            found = f"the values of the target {name} differ by only {span:g}"
            raise InputError(f"{found}, and the limit is {1 / _LARGEST:g}.", file)
        return ys

    def strata(self, y: np.ndarray) -> np.ndarray:
        """Equal shares of the rows, in order of target. Equal targets are in the same one."""
        _, places, counts = np.unique(y, return_inverse=True, return_counts=True)
        return ((np.cumsum(counts) - counts // 2 - 1) * _STRATA // max(len(y), 1))[places]

    def read_predictions(self, predicted: Any, classes: np.ndarray, rows: int) -> np.ndarray:
        values = np.asarray(predicted)
        if values.shape not in ((rows,), (rows, 1)):
            raise ValueError(f"predict returned shape {values.shape} for {rows} rows")
        if values.dtype.kind not in "biuf" or not (np.abs(values) <= 1e30 * _LARGEST).all():
            raise ValueError("predict should return finite numbers")
        return values.ravel().astype(np.float64)

    def suite(
        self, prepared: PreparedData, source: Dataset, metric: Metric | None, file: Any
    ) -> Suite:
        return choose_suite(prepared, metric or METRICS[self.default_metric])

    def prediction_method(self, model: Any, metric: Metric) -> str:
        return "predict"

    def read_answers(
        self, answers: Any, model: Any, classes: np.ndarray, truth: np.ndarray, metric: Metric
    ) -> tuple[np.ndarray, Scorer]:
        predicted = self.read_predictions(answers, classes, len(truth))
        return predicted, partial(metric.compute, truth, predicted)


def _numbers(target: Attribute, y: np.ndarray, file: Any) -> np.ndarray:
    """A nominal target will do if its values are numbers, as ARFF's `{1,2,3}` are."""
    if target.kind in ("numeric", "date"):
        return y.astype(np.float64)
    codes, places = np.unique(y, return_inverse=True)
    values = np.empty(len(codes))
    for at, text in enumerate(target.labels(codes)):
        try:
            values[at] = float(text)
        except ValueError:
            values[at] = np.nan
        if np.isnan(values[at]):
            found = f"the target {quoted(target.name)} holds {quoted(text)}, which is not a number"
            advice = "If that means no value, say so with --missing (`missing` in a config)."
            raise InputError(f"{found}. {advice} {_ADVICE}", file)
    return values[places]
