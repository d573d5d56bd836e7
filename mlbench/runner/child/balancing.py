"""`class_weight: balanced`: any model of any library treats its classes as equally common.

Most models are trained on weighted rows if they take weights. If not, a model decides from its
probabilities, each divided by its class's share. One that can do neither gets resampled rows.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from mlbench.data.prepared import Part
from mlbench.experiment.planning.parameters import signature_of
from mlbench.peers.imported import is_plain_class
from mlbench.peers.pipelines import final_step, fit_keyword

Method = Literal["weights", "decisions", "resampling"]

# Parameters by which scikit-learn, XGBoost, LightGBM and CatBoost weigh classes themselves.
_OWN_WEIGHTS = (
    *("class_weight", "scale_pos_weight", "is_unbalance", "class_weights", "auto_class_weights"),
    "priors",
)


def choose_method(model: Any, algorithm: str, params: dict[str, Any]) -> Method | None:
    """None for a model that was given class weights of its own."""
    signature, last = signature_of(algorithm), final_step(model)
    settings = signature.defaults | params
    reported = last.get_params(deep=False) if hasattr(last, "get_params") else {}
    if not is_plain_class(signature.estimator):
        settings |= reported
    if any(settings.get(name) is not None and settings[name] is not False for name in _OWN_WEIGHTS):
        return None
    # Many trees fit every training row whatever its weight, but their probabilities are good.
    names = {*settings, *reported}
    is_many_trees = names & {"max_features", "subsample"} and names & {
        "n_estimators",
        "learning_rate",
    }
    takes_weights = fit_keyword(model, "sample_weight") is not None
    if hasattr(model, "predict_proba") and (is_many_trees or not takes_weights):
        return "decisions"
    return "weights" if takes_weights else "resampling"


def class_factors(train: Part) -> np.ndarray:
    """What makes each class weigh the same, and keeps the total weight."""
    totals = np.bincount(train.y, train.weights).astype(float)
    share = totals.sum() / np.count_nonzero(totals)
    return np.divide(share, totals, out=np.zeros(len(totals)), where=totals > 0)


def weighted(train: Part) -> Part:
    factors = class_factors(train)[train.y]
    return replace(train, weights=factors if train.weights is None else factors * train.weights)


def resampled(train: Part, seed: int) -> Part:
    """As many rows, in equal numbers from each class, each row used as evenly as can be."""
    rng, classes = np.random.default_rng(seed), np.unique(train.y)
    each = -(-len(train.y) // len(classes))
    drawn = [np.resize(rng.permutation(np.flatnonzero(train.y == one)), each) for one in classes]
    return train.take(rng.permutation(np.concatenate(drawn)))


@dataclass(frozen=True)
class BalancedDecisions:
    """A fitted model's answers, had its classes been equally common."""

    model: Any
    factors: np.ndarray

    def predict_proba(self, X: Any) -> np.ndarray:
        scaled = self._scaled(self.model.predict_proba(X))
        return scaled / scaled.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        return self._scaled(self.model.predict_proba(X)).argmax(axis=1)

    def vote(self, neighbours: np.ndarray) -> np.ndarray:
        return self._scaled(self.model.vote_shares(neighbours)).argmax(axis=1)

    def _scaled(self, probabilities: Any) -> np.ndarray:
        classes = np.asarray(getattr(self.model, "classes_", np.arange(len(self.factors))))
        return np.asarray(probabilities)[:, np.argsort(classes)] * self.factors
