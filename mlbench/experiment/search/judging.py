"""Judge models by what they said about the rows of inner folds, which they had not seen.

A count of mistakes is too noisy to choose by alone. So choices go by a geometric mean of the run's
metric, which counts twice, and a smooth loss: log-loss, or for a quantity the metric's own.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlbench.experiment.search.calibration import fit_calibration, probabilities
from mlbench.experiment.search.tuned import Calibration
from mlbench.metrics.registry import Metric
from mlbench.tasks.task import SupervisedTask

# Rare classes are favoured by their share to minus these powers. At 1, all classes weigh alike.
_POWERS = (0.5, 0.0, 0.25, 0.75, 1.0)
_FEWEST_ROWS_A_CLASS = 10
_TINY = 1e-30


class Judgement(NamedTuple):
    """`opinions` has a row of probabilities for each class, or one row of quantities."""

    score: float | None
    loss: float
    calibration: Calibration | None
    opinions: np.ndarray


@dataclass
class Judge:
    """The weights' mean is 1. A quantity has no `classes`."""

    task: SupervisedTask
    metric: Metric
    truth: np.ndarray
    weights: np.ndarray
    classes: int
    balances_classes: bool

    def __post_init__(self) -> None:
        self._smooth_weights = self.weights
        if self.classes:
            totals = np.bincount(self.truth, self.weights, self.classes)
            # So few rows say too little of a class to favour it by all that its rarity asks.
            least = min(_FEWEST_ROWS_A_CLASS, totals.sum() / (2 * self.classes))
            self._shares = np.maximum(totals, least) / totals.sum()
        if self.classes and self.balances_classes:
            balanced = self.weights / self._shares[self.truth]
            self._smooth_weights = balanced / balanced.mean()

    def judge(self, evidence: np.ndarray, resolution: float) -> Judgement:
        """`evidence` is as `evidence_of` gives it, or one row of predicted quantities."""
        if not self.classes:
            score, smooth = self._score(evidence[0]), self.smooth_losses(evidence)[0]
            return Judgement(score, float(smooth), None, evidence)
        slope, biases = fit_calibration(evidence, self.truth, self.weights)
        opinions = probabilities(evidence, slope, biases)
        found = Calibration(resolution=resolution, slope=slope, biases=biases.tolist())
        if self.metric.method == "predict":
            score, found.factors = self._best_thresholds(opinions)
        else:
            score = self._score(opinions.T)
            found.factors = (1 / self._shares).tolist() if self.balances_classes else None
        loss = smooth = self.smooth_losses(self.of_truth(opinions)[None])[0]
        if score is not None:
            loss = ((self.metric.loss(score) + 1 / len(self.truth)) ** 2 * smooth) ** (1 / 3)
        return Judgement(score, float(loss), found, opinions)

    def of_truth(self, opinions: np.ndarray) -> np.ndarray:
        """What the smooth loss needs: the probability of each row's class, or its prediction."""
        if not self.classes:
            return opinions[0]
        if self.balances_classes:
            opinions = opinions / self._shares[:, None]
            opinions /= opinions.sum(axis=0)
        return opinions[self.truth, np.arange(len(self.truth))].astype(np.float32)

    def smooth_losses(self, said: np.ndarray) -> np.ndarray:
        """For each row of `said`, which is what `of_truth` gives for one model."""
        power = 2 if not self.classes and self.metric.name != "mae" else 1
        losses = -np.log(said + _TINY) if self.classes else np.abs(said - self.truth) ** power
        means = np.einsum("ij,j->i", losses, self._smooth_weights) / len(self.truth)
        return np.maximum(means ** (1 / power), 1e-300)

    def optimism(self, opinions: np.ndarray) -> float:
        """The share by which each weight that was fitted on these rows flatters the loss, as in
        Akaike's criterion."""
        loss = self.smooth_losses(self.of_truth(opinions)[None])[0] if self.classes else 1
        return float(1 / max(len(self.truth) * loss, 10))

    def _best_thresholds(self, opinions: np.ndarray) -> tuple[float | None, list[float] | None]:
        """The likeliest class is the best guess for the error. Other metrics care for rare ones."""
        powers = (1.0,) if self.balances_classes else _POWERS
        powers = (0.0,) if self.metric.counts_rows and not self.balances_classes else powers
        found = []
        for power in powers:
            factors = self._shares**-power
            score = self._score((opinions * factors[:, None]).argmax(axis=0))
            found.append((score, factors.tolist() if power else None))
        return min(found, key=lambda one: self.metric.loss(one[0] or 0))

    def _score(self, answers: np.ndarray) -> float | None:
        classes = np.arange(self.classes)
        scorer = self.task.read_answers(answers, None, classes, self.truth, self.metric)[1]
        return score if np.isfinite(score := scorer(self.weights)) else None
