"""What a parameter's "auto" stands for."""

from typing import Any

AUTO = "auto"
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


def tuned(rows: int, classes: int) -> dict[str, Any]:
    """With early stopping. `classes` is 0 for a quantity."""
    return {
        "max_iter": 3000,
        "learning_rate": 0.06,
        "max_leaf_nodes": 31,
        "min_samples_leaf": 4,
        "l2_regularization": 3.0,
        "subsample": 0.8,
        "max_features": 0.6,
        "random_thresholds": 16,
    }


def patience(learning_rate: float) -> int:
    """How many rounds may pass without a lower held-back loss."""
    return max(20, round(3.6 / learning_rate))


def resolved(params: dict[str, Any], automatic: dict[str, Any]) -> dict[str, Any]:
    return params | {name: value for name, value in automatic.items() if params[name] == AUTO}
