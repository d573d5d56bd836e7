"""scikit-learn's checks of input, passed over where a glance shows that they would change nothing.

They take a few hundred microseconds a call, which is more than a fit on a thousand rows does.
"""

import functools
from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import validate_parameter_constraints
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from mlbench.kernels.rows import frozen

# NaN and infinity are left to a pass that has other work to do too.
_UNCHECKED_FLOATS = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32],
    "ensure_all_finite": False,
}
_NO_TARGET = "no_validation"
_SCALARS = {int, float, str, bool, type(None)}


def _is_plain(model: Any, X: Any) -> bool:
    is_matrix = type(X) is np.ndarray and X.ndim == 2 and X.size > 0
    return (
        is_matrix
        and X.dtype in (np.float64, np.float32)
        and not hasattr(model, "feature_names_in_")
    )


def _is_plain_target(y: Any, count: int) -> bool:
    if type(y) is not np.ndarray or y.shape != (count,):
        return False
    return y.dtype.kind in "iu" or (y.dtype.kind == "f" and bool(np.isfinite(y).all()))


def checked_training_data(model: Any, X: Any, y: Any = _NO_TARGET, reset: bool = True) -> Any:
    """X as floats, or with `y` the pair of them. Also checks the model's parameters."""
    _check_parameters(model)
    if reset and _is_plain(model, X) and (y is _NO_TARGET or _is_plain_target(y, len(X))):
        model.n_features_in_ = X.shape[1]
        return X if y is _NO_TARGET else (X, y)
    return validate_data(model, X, y, reset=reset, **_UNCHECKED_FLOATS)


def checked_new_data(model: Any, X: Any) -> Any:
    """X as floats, for a fitted model."""
    if _is_plain(model, X) and X.shape[1] == getattr(model, "n_features_in_", None):
        return X
    check_is_fitted(model)
    return validate_data(model, X, reset=False, **_UNCHECKED_FLOATS)


def _check_parameters(model: Any) -> None:
    owner: Any = type(model)
    for name, constraints in owner._parameter_constraints.items():
        if type(value := getattr(model, name)) in _SCALARS:
            _check_scalar(owner, name, value)
        else:
            validate_parameter_constraints({name: constraints}, {name: value}, owner.__name__)


@functools.lru_cache(maxsize=1024, typed=True)
def _check_scalar(owner: Any, name: str, value: Any) -> None:
    validate_parameter_constraints(owner._parameter_constraints, {name: value}, owner.__name__)


def encoded_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each row's position among them as int32."""
    if y.dtype.kind == "i" and y.min() >= 0 and y.max() < len(y) // 2:
        present = np.bincount(y) > 0
        labels = y if present.all() else (np.cumsum(present) - 1)[y]
        return present.nonzero()[0].astype(y.dtype), frozen(labels.astype(np.int32))
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    return classes, frozen(labels, np.int32)


def checked_weights(sample_weight: Any, X: Any) -> np.ndarray:
    """Float64 weights, all 1 by default."""
    if sample_weight is None:
        return frozen(np.ones(X.shape[0]))
    weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
    return frozen(weights)


def draw_seed(random_state: Any) -> int:
    return (_seed_of_number if type(random_state) is int else _seed_of)(random_state)


def _seed_of(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


_seed_of_number = functools.lru_cache(_seed_of)
