"""The metrics that scikit-learn does not have in the form that we need."""

import warnings

import numpy as np
from sklearn.metrics import balanced_accuracy_score

_LEAST_PROBABILITY = 1e-15


def balanced_error(truth: np.ndarray, predicted: np.ndarray, sample_weight: np.ndarray) -> float:
    with warnings.catch_warnings(action="ignore"):  # a class that the test rows lack is left out
        return 1 - balanced_accuracy_score(truth, predicted, sample_weight=sample_weight)


def log_loss(truth: np.ndarray, probabilities: np.ndarray, sample_weight: np.ndarray) -> float:
    """scikit-learn's floor follows the type of the probabilities, which differs by library."""
    of_truth = np.clip(probabilities[np.arange(len(truth)), truth], _LEAST_PROBABILITY, 1)
    return np.average(-np.log(of_truth), weights=sample_weight)


def r_squared(truth: np.ndarray, predicted: np.ndarray, sample_weight: np.ndarray) -> float:
    """NaN if the truth does not vary. scikit-learn's would say 0 or 1."""
    gaps = truth - truth[sample_weight.argmax()]
    spread = sample_weight @ (gaps - np.average(gaps, weights=sample_weight)) ** 2
    return 1 - sample_weight @ (truth - predicted) ** 2 / spread if spread else np.nan


def area_under_roc(is_positive: np.ndarray, ranks: np.ndarray, sample_weight: np.ndarray) -> float:
    """The share of (positive, negative) pairs that are in order; an equal pair counts half.

    scikit-learn's sorts the rows on every call, and a jackknife makes 21 calls for each class.
    """
    positive = np.bincount(ranks, sample_weight * is_positive)
    negative = np.bincount(ranks, sample_weight * ~is_positive)
    return positive @ (negative.cumsum() - negative / 2) / (positive.sum() * negative.sum())
