"""What a model's predictions were worth."""

import hashlib
from typing import Any

import numpy as np

from mlbench.data.folds import deal
from mlbench.data.prepared import Part
from mlbench.kernels.few_values import sample_positions
from mlbench.metrics.registry import METRICS, Metric
from mlbench.peers.library import Unsupported
from mlbench.results import packing
from mlbench.results.record import Sample
from mlbench.tasks.task import Scorer, Task

_JACKKNIFE_SLICES = 20
_KEPT_PAIRS = 300


def fingerprint(answer: Any) -> str:
    return hashlib.sha256(np.asarray(answer, np.int64).tobytes()).hexdigest()[:32]


def weights_of(test: Part) -> np.ndarray:
    return np.ones(len(test.y)) if test.weights is None else test.weights


def enter_scores(
    sample: Sample, task: Task, metric: Metric, predicted: np.ndarray, scorer: Scorer, test: Part
) -> None:
    if np.isnan(score := scorer(weights_of(test))):
        kind = "class" if task.has_classes else "value"
        advice = "; use fewer folds or another metric" * task.has_quantities
        found = f"its test rows have one {kind} only, so there is no {metric.title}"
        raise Unsupported(found + advice)
    sample.set_score(metric, score)
    for other in METRICS.values():
        if other.is_always_scored and other.task == task.name and other is not metric:
            score = other.compute(test.y, predicted, weights_of(test))
            sample.set_score(other, score if np.isfinite(score) else None)
    if task.has_classes:
        sample.mistakes = packing.pack_mistakes(predicted, test.y)


def some_pairs(truth: np.ndarray, predicted: np.ndarray, folds: int) -> str:
    """This fold's share of a few rows, spread evenly from the lowest truth to the highest."""
    places = sample_positions(len(truth), -(-_KEPT_PAIRS // folds))
    rows = np.argsort(truth, kind="stable")[places]
    return packing.pack_pairs(truth[rows], predicted[rows])


def jackknife(task: Task, metric: Metric, scorer: Scorer, test: Part) -> list[float] | None:
    """The metric's loss without each stratified slice of the rows in turn."""
    slices, weights = min(_JACKKNIFE_SLICES, len(test.y)), weights_of(test)
    slice_of_row = deal(task.strata(test.y), None, slices, [0])
    remainders = (weights * (slice_of_row != left_out) for left_out in range(slices))
    losses = [metric.loss(scorer(rest)) if rest.any() else np.nan for rest in remainders]
    return losses if np.isfinite(losses).all() else None
