"""What a model's predictions were worth."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np

from mlbench.data.prepared import Part
from mlbench.experiment.prepare.splits import deal
from mlbench.peers.library import Unsupported
from mlbench.results import mistakes
from mlbench.results.record import Sample

_LEAST_PROBABILITY = 1e-15
_JACKKNIFE_SLICES = 20

# A metric as a function of the rows' weights, so that the jackknife can leave rows out.
Weighed = Callable[[np.ndarray], float]


def fingerprint(answer: Any) -> str:
    return hashlib.sha256(np.asarray(answer, np.int64).tobytes()).hexdigest()[:32]


def _weights(test: Part) -> np.ndarray:
    return np.ones(len(test.y)) if test.weights is None else test.weights


def _mean(losses: np.ndarray) -> Weighed:
    return lambda weights: float(np.average(losses, weights=weights))


def _mean_over_classes(wrong: np.ndarray, y: np.ndarray) -> Weighed:
    def balanced(weights: np.ndarray) -> float:
        totals, lost = np.bincount(y, weights), np.bincount(y, weights * wrong)
        return float(np.mean(lost[totals > 0] / totals[totals > 0]))

    return balanced


def jackknife(metric: Weighed, test: Part) -> list[float] | None:
    """The metric without each stratified slice of the rows in turn."""
    slices, weights = min(_JACKKNIFE_SLICES, len(test.y)), _weights(test)
    slice_of_row = deal(test.y, None, slices, [0])
    remainders = (weights * (slice_of_row != left_out) for left_out in range(slices))
    values = [metric(rest) if rest.any() else np.nan for rest in remainders]
    return values if np.isfinite(values).all() else None


def predicted_classes(predicted: Any, known: np.ndarray, rows: int) -> np.ndarray:
    """The dataset's number for each class that a model predicted. It was given 0 for `known[0]`."""
    labels = np.asarray(predicted)
    if labels.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"predict returned shape {labels.shape} for {rows} rows")
    if labels.dtype.kind not in "biuf" or not np.isin(labels, np.arange(len(known))).all():
        raise ValueError("predict should return classes, as the whole numbers that fit was given")
    return known[labels.ravel().astype(np.intp)]


def score_classes(sample: Sample, classes: np.ndarray, test: Part) -> dict[str, Weighed]:
    error, balanced = _mean(classes != test.y), _mean_over_classes(classes != test.y, test.y)
    sample.error, sample.balanced_error = error(_weights(test)), balanced(_weights(test))
    sample.mistakes = mistakes.pack(classes, test.y)
    return {"error": error, "balanced_error": balanced}


def score_probabilities(sample: Sample, predicted: Any, classes: np.ndarray, test: Part) -> Weighed:
    """`classes` names the columns. One that the model never saw has no probability."""
    probabilities = np.asarray(predicted, np.float64)
    if probabilities.shape != (len(test.y), len(classes)):
        raise ValueError(f"predict_proba returned shape {probabilities.shape}")
    if not np.allclose(probabilities.sum(axis=1), 1, atol=1e-3):
        raise ValueError("predict_proba returned rows that do not sum to 1")
    of_truth = (probabilities * (test.y[:, None] == classes)).sum(axis=1)
    losses = -np.log(np.clip(of_truth, _LEAST_PROBABILITY, 1))
    sample.log_loss = float(np.average(losses, weights=test.weights))
    score_classes(sample, classes[probabilities.argmax(axis=1)], test)
    return _mean(losses)


def score_ranking(sample: Sample, predicted: Any, classes: np.ndarray, test: Part) -> Weighed:
    """AUC: the mean, over the classes in the test rows, of each against the rest."""
    scores = np.asarray(predicted, np.float64)
    if scores.ndim == 1 and len(classes) == 2:
        scores = np.column_stack([-scores, scores])
    if scores.shape != (len(test.y), len(classes)):
        raise Unsupported("it gives no score for each class, so it has no AUC")
    # A class that the model never saw ranks all rows alike.
    columns, alike = dict(zip(classes.tolist(), scores.T)), np.zeros(len(test.y))
    levels = {
        label: np.unique(columns.get(label, alike), return_inverse=True)[1]
        for label in np.unique(test.y).tolist()
    }

    def loss(weights: np.ndarray) -> float:
        areas = [_area(level, test.y == label, weights) for label, level in levels.items()]
        known = [area for area in areas if area is not None]
        return 1 - float(np.mean(known)) if known else np.nan

    if np.isnan(lost := loss(_weights(test))):
        raise Unsupported("its test rows have one class only, so there is no AUC")
    sample.auc = 1 - lost
    score_classes(sample, classes[scores.argmax(axis=1)], test)
    return loss


def _area(level: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> float | None:
    """The share of (positive, negative) pairs that are in order; an equal pair counts half."""
    positive = np.bincount(level, weights * is_positive)
    negative = np.bincount(level, weights * ~is_positive)
    pairs = positive.sum() * negative.sum()
    return float(positive @ (negative.cumsum() - negative / 2) / pairs) if pairs else None
