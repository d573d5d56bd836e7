"""What a parameter's "auto" stands for."""

import math
from typing import Any

import numpy as np

AUTO = "auto"
MOST_ROUNDS = 100_000
# Without early stopping: scikit-learn's values. Randomness pays only over many more rounds.
PLAIN: dict[str, Any] = {
    "max_iter": 100,
    "learning_rate": 0.1,
    "max_leaf_nodes": 31,
    "min_samples_leaf": 20,
    "l2_regularization": 0.0,
    "subsample": 1.0,
    "max_features": 1.0,
    "random_thresholds": 0,
}

# Noisy targets are learnt in a few small steps. Those that go on improving bear larger ones.
_RISING_RATE, _RISING_ROUNDS = (0.06, 0.3), 250
_ROUNDS = 400
# With a constant rate, the rounds and the patience are these over the rate.
_SUM_OF_RATES, _STALLED_RATES = 90, 1.5
_LEAST_PATIENCE = 25


def tuned(rows: int, has_classes: bool, learning_rate: Any) -> dict[str, Any]:
    """With early stopping."""
    return {
        "max_iter": _ROUNDS if learning_rate == AUTO else _rounds(_SUM_OF_RATES, learning_rate),
        "learning_rate": _RISING_RATE,
        "max_leaf_nodes": 16 if rows < 3000 else 31 if rows < 100_000 else 63,
        "min_samples_leaf": 1 if rows < 100 else 4,
        "l2_regularization": min(10.0, rows / 30),
        "subsample": 0.85,
        "max_features": 0.6 if has_classes else 1.0,
        "random_thresholds": 16,
    }


def resolved(params: dict[str, Any], automatic: dict[str, Any]) -> dict[str, Any]:
    return params | {name: value for name, value in automatic.items() if params[name] == AUTO}


def rates(learning_rate: Any) -> np.ndarray:
    """Those of the first rounds, from a number or from the two ends of a rise."""
    if isinstance(learning_rate, tuple):
        return np.linspace(learning_rate[0], learning_rate[1], _RISING_ROUNDS)
    return np.full(1, learning_rate, np.float64)


def patience(first_rate: float) -> int:
    """How many rounds may pass without a lower held-back loss."""
    return max(_LEAST_PATIENCE, _rounds(_STALLED_RATES, first_rate))


def _rounds(total: float, rate: float) -> int:
    return math.ceil(min(total / rate, MOST_ROUNDS))
