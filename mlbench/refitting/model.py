"""A fitted row of a result, with all that stands between it and a user's own columns and labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlbench.data.dataset import Dataset
from mlbench.experiment.prepare.preprocessor import Preprocessor
from mlbench.experiment.prepare.target_scale import TargetScale
from mlbench.refitting.columns import Columns
from mlbench.runner.child.tuning.setups import Setup
from mlbench.tasks.task import SupervisedTask


@dataclass(frozen=True, repr=False)
class RefittedModel:
    """Its methods take a path, a DataFrame, or what `mlbench.load` returns.

    `estimator` is the model itself. `probabilities_from` is the same, its calibration, or None.
    `classes_` has the file's own labels, in the order of `predict_proba`'s columns.
    """

    title: str
    training_rows: int
    estimator: Any
    probabilities_from: Any
    classes_: np.ndarray | None
    columns: Columns
    preprocessor: Preprocessor
    setup: Setup
    task: SupervisedTask
    target_scale: TargetScale | None

    def __repr__(self) -> str:
        return f"<{self.title}, fitted on {self.training_rows:,} rows>"

    def predict(self, rows: Any) -> np.ndarray:
        return self.predict_encoded(self.encode(self.columns.read(rows)))

    def predict_proba(self, rows: Any) -> np.ndarray:
        if self.probabilities_from is None:
            raise AttributeError(f"{self.title} gives no probabilities")
        return self.predict_proba_encoded(self.encode(self.columns.read(rows)))

    def encode(self, data: Dataset) -> Any:
        """What `columns.read` returned, as the estimator takes it."""
        X = self.columns.values(data)
        return self.setup.lay_out(self.preprocessor.transform(X)) if X.shape[0] else X

    def predict_encoded(self, X: Any) -> np.ndarray:
        found = np.zeros(0, np.intp)
        if count := X.shape[0]:
            found = self.task.read_predictions(self.estimator.predict(X), self._codes, count)
        if self.classes_ is not None:
            return self.classes_[found]
        return self.target_scale.restore(found) if self.target_scale else found.astype(np.float64)

    def predict_proba_encoded(self, X: Any) -> np.ndarray:
        model, by_class = self.probabilities_from, np.zeros((X.shape[0], len(self._codes)))
        if count := X.shape[0]:
            found = self.task.probabilities(
                model, lambda _: model.predict_proba(X), self._codes, count
            )
            assert found
            by_class[:, found[0]] = found[1]
        return by_class

    @property
    def _codes(self) -> np.ndarray:
        return np.arange(0 if self.classes_ is None else len(self.classes_))
