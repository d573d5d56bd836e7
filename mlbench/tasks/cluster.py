"""Clustering: a model sees no target, and is judged by the objective that it reaches."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from mlbench.data.dataset import Attribute, Dataset
from mlbench.data.prepared import PreparedData
from mlbench.metrics.registry import Metric
from mlbench.tasks.classify.targets import looks_like_classes, read_classes
from mlbench.tasks.suite import Family, Suite, choose_scale, row
from mlbench.tasks.task import Task


class Clustering(Task):
    name = "cluster"
    model_noun = "clusterer"
    default_metric = "objective"
    best_title = "Lowest objective"

    def claims(self, estimator: Any, parameters: Collection[str]) -> bool:
        return hasattr(estimator, "fit_predict") or "n_clusters" in parameters

    def encode_target(
        self, target: Attribute, ys: list[np.ndarray], insist: bool, file: Any
    ) -> list[np.ndarray]:
        return [np.zeros(len(y), np.intp) for y in ys]

    def strata(self, y: np.ndarray) -> np.ndarray:
        """The classes, if the rows are shared with a classifier, so that both get the same ones."""
        return y if y.dtype.kind == "i" else np.zeros(len(y), np.intp)

    def read_predictions(self, predicted: Any, classes: np.ndarray, rows: int) -> np.ndarray:
        return read_classes(predicted, np.arange(np.max(predicted) + 1), rows)

    def suite(
        self, prepared: PreparedData, source: Dataset, metric: Metric | None, file: Any
    ) -> Suite:
        y, rows = source.y[~np.isnan(source.y)], len(prepared.train.y)
        count, why = len(np.unique(y)), "One cluster a class."
        if not (1 < count <= len(y) / 2 and looks_like_classes(source.target, y)):
            count = min(10, max(2, round(math.sqrt(rows / 2))))
            why = "k is √(rows / 2), and at most 10."
        count = min(count, rows)
        variants = [row(f"kmeans.{name}") for name in ("lloyd", "hamerly", "elkan")]
        keys = {"scale": choose_scale(prepared), "params": {"n_clusters": count}}
        return Suite([Family(f"k-means, k={count}", why, variants, keys)])
