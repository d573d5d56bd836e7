"""What the rest of mlbench may ask of a task. No other code asks which task it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mlbench.data.dataset import Attribute, Dataset
from mlbench.data.prepared import PreparedData
from mlbench.metrics.registry import Metric
from mlbench.tasks.suite import Suite

# A score as a function of the test rows' weights, so that a jackknife can leave rows out.
Scorer = Callable[[np.ndarray], float]


@dataclass(frozen=True)
class Yardstick:
    """The model that ignores the features. `action` is what it does, as in "always ACTION", with
    braces round any parameter that it depends on."""

    algorithm: str
    label: str
    action: str
    defaults: dict[str, Any] = field(default_factory=dict)

    def describe(self, params: dict[str, Any]) -> str:
        return self.action.format_map(self.defaults | params)


def declared_kind(estimator: Any) -> str | None:
    """ "classifier" or "regressor", if a model or its class says so in scikit-learn's way."""
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import get_tags

    if isinstance(estimator, type):
        kinds = {"regressor": RegressorMixin, "classifier": ClassifierMixin}
        return next((name for name, kind in kinds.items() if issubclass(estimator, kind)), None)
    return get_tags(estimator).estimator_type if isinstance(estimator, BaseEstimator) else None


class Task(ABC):
    name: str
    model_noun: str
    default_metric: str
    best_title: str
    yardstick: Yardstick | None = None
    has_classes = False
    has_quantities = False

    @property
    def is_supervised(self) -> bool:
        return isinstance(self, SupervisedTask)

    @abstractmethod
    def claims(self, estimator: Any, parameters: Collection[str]) -> bool:
        """Whether a model that a config names by import path, or its class, does this task."""

    @abstractmethod
    def encode_target(
        self, target: Attribute, ys: list[np.ndarray], insist: bool, file: Any
    ) -> list[np.ndarray]:
        """The training and test targets as a run holds them. Refuses a target of the wrong kind,
        unless the user insists."""

    def remark_on(self, target: Attribute, y: np.ndarray) -> str:
        """What to tell a user who did not ask for this task, given the encoded target."""
        return ""

    def labels(self, target: Attribute, ys: list[np.ndarray]) -> np.ndarray | None:
        """The file's own label for each code that a model may predict, given the targets as they
        were read. None if predictions stand for themselves."""
        return None

    @abstractmethod
    def strata(self, y: np.ndarray) -> np.ndarray:
        """A small whole number for each row. Every split spreads each number evenly."""

    def fit_target(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The classes among these training rows, and `y` as a model gets it."""
        return np.unique(y, return_inverse=True) if self.has_classes else (np.arange(0), y)

    @abstractmethod
    def read_predictions(self, predicted: Any, classes: np.ndarray, rows: int) -> np.ndarray:
        """What `predict` returned, checked, and in the run's coding."""

    @abstractmethod
    def suite(
        self, prepared: PreparedData, source: Dataset, metric: Metric | None, file: Any
    ) -> Suite:
        """What to run on a file that came without a config."""


class SupervisedTask(Task):
    """Its models learn from the target, and are scored on rows that they have not seen."""

    best_title = "Most accurate"

    @abstractmethod
    def suits(self, target: Attribute, y: np.ndarray) -> bool:
        """Whether a target looks like one of this task's. `y` has no missing value."""

    @abstractmethod
    def prediction_method(self, model: Any, metric: Metric) -> str:
        """The name of the model's method that `metric` needs. Raises `Unsupported`."""

    @abstractmethod
    def read_answers(
        self, answers: Any, model: Any, classes: np.ndarray, truth: np.ndarray, metric: Metric
    ) -> tuple[np.ndarray, Scorer]:
        """From what that method returned: a prediction for each row, and the score by `metric`."""

    def probabilities(
        self, model: Any, answers_of: Callable[[str], Any], classes: np.ndarray, rows: int
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """The classes that the model knows, and a column of probabilities for each, if it gives
        any. `answers_of` calls the model's method of that name on the test rows."""
        return None
