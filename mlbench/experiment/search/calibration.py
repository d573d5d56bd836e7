"""Put any classifier's answers on one scale, so that they can be compared and blended.

One slope serves all classes, and each has a bias. They are fitted on held-out rows by Newton's
method. Arrays have a row for each class, since NumPy is slow along a short last axis.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlbench.experiment.search.tuned import Calibration

_LEAST_SLOPE = 1e-3  # a model that is worse than chance is ignored, not reversed
_MOST_STEPS = 30


def evidence_of(model: Any, X: Any, resolution: float) -> np.ndarray:
    """Shape (the model's classes, rows)."""
    if hasattr(model, "predict_proba"):
        return np.log(np.asarray(model.predict_proba(X), np.float64).T + resolution, order="C")
    scores = np.asarray(getattr(model, "class_margins", model.decision_function)(X), np.float64)
    return np.stack([-scores, scores]) if scores.ndim == 1 else np.ascontiguousarray(scores.T)


def probabilities(evidence: np.ndarray, slope: float, biases: np.ndarray) -> np.ndarray:
    scores = slope * evidence + biases[:, None]
    scores -= scores.max(axis=0)
    np.exp(scores, out=scores)
    return scores / scores.sum(axis=0)


def fit_calibration(
    evidence: np.ndarray, truth: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The slope and the biases. The weights' mean is 1.

    One row's worth of doubt is spread over all rows, as in Platt's method, so that a model without
    a mistake is not taken to be certain. The biases have a standard normal prior.
    """
    (classes, rows), evidence = evidence.shape, evidence - evidence.max(axis=0)
    doubt = 1 / (rows + 1)
    wanted = (1 - doubt) * evidence[truth, np.arange(rows)] + doubt * evidence.mean(axis=0)
    counts = (1 - doubt) * np.bincount(truth, weights, classes) + doubt * rows / classes
    linear = np.append((weights * wanted).sum(), counts)

    def at(point: np.ndarray) -> tuple[float, np.ndarray]:
        scores = point[0] * evidence + point[1:, None]
        shares = np.exp(scores - (highest := scores.max(axis=0)))
        totals = shares.sum(axis=0)
        loss = (weights * (np.log(totals) + highest)).sum() - (linear * point).sum()
        return loss + np.square(point[1:]).sum() / 2, shares / totals

    point = np.append(min(1, 10 / (np.abs(evidence).mean() or 1)), np.zeros(classes))
    loss, shares = at(point)
    for _ in range(_MOST_STEPS):
        gradient, hessian = _derivatives(evidence, shares, weights)
        gradient += np.append(0, point[1:]) - linear
        hessian += np.diag(np.append(1e-9, np.ones(classes)))
        step = -np.linalg.solve(hessian, gradient)
        if point[0] <= _LEAST_SLOPE and step[0] < 0:
            step = np.append(0, -np.linalg.solve(hessian[1:, 1:], gradient[1:]))
        if -(step * gradient).sum() <= 1e-4 * loss:
            break
        for length in 0.5 ** np.arange(40):
            moved = point + length * step
            moved[0] = max(moved[0], _LEAST_SLOPE)
            if (found := at(moved))[0] < loss:
                break
        else:
            break
        point, (loss, shares) = moved, found
    return float(point[0]), point[1:]


def _derivatives(
    evidence: np.ndarray, shares: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of the weighted sum of log Σ exp(scores), by the slope and then by each bias."""
    weighted, means = shares * weights, (shares * evidence).sum(axis=0)
    gaps, totals = evidence - means, weighted.sum(axis=1)
    hessian = np.empty((len(shares) + 1,) * 2)
    hessian[0, 0] = (weighted * gaps * gaps).sum()
    hessian[0, 1:] = hessian[1:, 0] = (weighted * gaps).sum(axis=1)
    hessian[1:, 1:] = np.diag(totals) - weighted @ shares.T
    return np.append((weights * means).sum(), totals), hessian


@dataclass(frozen=True)
class Calibrated:
    """A fitted model with its calibration. `classes` has the dataset's numbers for its own."""

    model: Any
    calibration: Calibration
    classes: np.ndarray

    def predict_proba(self, X: Any) -> np.ndarray:
        found = self.calibration
        evidence = evidence_of(self.model, X, found.resolution)
        return probabilities(evidence, found.slope, self._own(found.biases, 0)).T

    def predict(self, X: Any) -> np.ndarray:
        return (self.predict_proba(X) * self._own(self.calibration.factors or [], 1)).argmax(axis=1)

    def _own(self, by_class: list[float], usual: float) -> np.ndarray:
        """A class that tuning never saw gets the `usual` value."""
        known = dict(enumerate(by_class))
        return np.array([known.get(one, usual) for one in self.classes.tolist()], np.float64)
