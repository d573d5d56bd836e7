"""Classes are numbered from 0 in the order of their codes. A model gets 0 to k − 1 even if its
training rows lack some, so its answers are numbered back before they are scored."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np

from mlbench.data.column_names import names_classes
from mlbench.data.dataset import Attribute, Dataset
from mlbench.data.prepared import PreparedData
from mlbench.metrics.registry import Metric
from mlbench.peers.library import Unsupported
from mlbench.tasks.classify.suite import MAJORITY, choose_suite
from mlbench.tasks.classify.targets import check_classes, looks_like_classes, read_classes
from mlbench.tasks.suite import Suite
from mlbench.tasks.task import Scorer, SupervisedTask, declared_kind


class Classification(SupervisedTask):
    name = "classify"
    model_noun = "classifier"
    default_metric = "error"
    yardstick = MAJORITY
    has_classes = True

    def claims(self, estimator: Any, parameters: Collection[str]) -> bool:
        return hasattr(estimator, "predict") and declared_kind(estimator) != "regressor"

    def encode_target(
        self, target: Attribute, ys: list[np.ndarray], insist: bool, file: Any
    ) -> list[np.ndarray]:
        check_classes(target, ys[0], insist, file)
        classes = _codes(ys)
        return [np.searchsorted(classes, y) for y in ys]

    def labels(self, target: Attribute, ys: list[np.ndarray]) -> np.ndarray:
        return target.labels(_codes(ys))

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y

    def read_predictions(self, predicted: Any, classes: np.ndarray, rows: int) -> np.ndarray:
        return read_classes(predicted, classes, rows)

    def suite(
        self, prepared: PreparedData, source: Dataset, metric: Metric | None, file: Any
    ) -> Suite:
        return choose_suite(prepared, source.target.name, metric, file)

    def suits(self, target: Attribute, y: np.ndarray) -> bool:
        return looks_like_classes(target, y)

    def remark_on(self, target: Attribute, y: np.ndarray) -> str:
        is_in_doubt = (
            target.kind == "numeric" and bool(y.max() > 1) and not names_classes(target.name)
        )
        return "Its numbers are taken as classes. For a quantity: --task regress." * is_in_doubt

    def prediction_method(self, model: Any, metric: Metric) -> str:
        if metric.method == "predict":
            return "predict"
        if hasattr(model, "predict_proba"):
            return "predict_proba"
        if metric.method == "probabilities":
            raise Unsupported("it gives no probabilities; calibrate.platt adds them")
        if hasattr(model, "decision_function"):
            return "decision_function"
        raise Unsupported(f"it gives neither scores nor probabilities, so it has no {metric.title}")

    def read_answers(
        self, answers: Any, model: Any, classes: np.ndarray, truth: np.ndarray, metric: Metric
    ) -> tuple[np.ndarray, Scorer]:
        if metric.method == "predict":
            predicted = read_classes(answers, classes, len(truth))
            return predicted, partial(metric.compute, truth, predicted)
        columns = _columns(model, classes)
        scores = _checked(np.asarray(answers, np.float64), (len(truth), len(columns)), metric)
        # A class that the model never saw has no probability, and ranks all rows alike.
        by_class = np.zeros((len(truth), 1 + max(truth.max(), columns.max())))
        by_class[:, columns] = scores
        predicted = columns[scores.argmax(axis=1)]
        if metric.method == "ranking":
            return predicted, _each_against_the_rest(by_class, truth, metric)
        return predicted, partial(metric.compute, truth, by_class)

    def probabilities(
        self, model: Any, answers_of: Callable[[str], Any], classes: np.ndarray, rows: int
    ) -> tuple[np.ndarray, np.ndarray] | None:
        if not hasattr(model, "predict_proba"):
            return None
        columns, found = _columns(model, classes), answers_of("predict_proba")
        return columns, _probabilities(np.asarray(found, np.float64), (rows, len(columns)))


def _codes(ys: list[np.ndarray]) -> np.ndarray:
    codes = np.unique(np.concatenate(ys))
    return codes[~np.isnan(codes)]


def _columns(model: Any, classes: np.ndarray) -> np.ndarray:
    """The run's class for each column of the model's scores."""
    return classes[np.asarray(getattr(model, "classes_", range(len(classes))), np.intp)]


def _checked(scores: np.ndarray, shape: tuple[int, int], metric: Metric) -> np.ndarray:
    if metric.method != "ranking":
        return _probabilities(scores, shape)
    if scores.ndim == 1 and shape[1] == 2:
        scores = np.column_stack([-scores, scores])
    if scores.shape != shape:
        raise Unsupported(f"it gives no score for each class, so it has no {metric.title}")
    return scores


def _probabilities(scores: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    if scores.shape != shape:
        raise ValueError(f"predict_proba returned shape {scores.shape}")
    if not np.allclose(scores.sum(axis=1), 1, atol=1e-3):
        raise ValueError("predict_proba returned rows that do not sum to 1")
    return scores


def _each_against_the_rest(by_class: np.ndarray, truth: np.ndarray, metric: Metric) -> Scorer:
    """The mean over the classes in the test rows, or NaN if they hold only one."""
    labels, counts = np.unique(truth, return_counts=True)
    if metric.rarer_of_two and by_class.shape[1] == len(labels) == 2:
        labels = labels[[int(counts[1] <= counts[0])]]
    ranks = {label: np.unique(by_class[:, label], return_inverse=True)[1] for label in labels}

    def score(weights: np.ndarray) -> float:
        present = np.unique(truth[weights > 0])
        if len(present) < 2:
            return np.nan
        ranked = filter(ranks.__contains__, present)
        return float(np.mean([metric.compute(truth == one, ranks[one], weights) for one in ranked]))

    return score
