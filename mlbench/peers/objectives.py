"""mlbench's objectives, computed in float64 from a peer's fitted model.

`y` holds class positions or quantities, and `weights` may be None.
Rows are widened a block at a time.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

_BLOCK_VALUES = 1 << 22


def _blocks(rows: int, width: int) -> Iterator[slice]:
    step = max(1, _BLOCK_VALUES // width)
    return (slice(start, start + step) for start in range(0, rows, step))


def _weighted_sum(losses: np.ndarray, weights: Any) -> float:
    return float(losses.sum() if weights is None else losses @ np.asarray(weights, np.float64))


def _squared_norms(X: Any) -> np.ndarray:
    return np.asarray((X.multiply(X) if sparse.issparse(X) else X * X).sum(axis=1)).ravel()


def _scores(X: Any, coef: np.ndarray, intercept: Any) -> np.ndarray:
    columns = np.asarray(coef, np.float64).T
    if sparse.issparse(X):
        return X @ columns + intercept
    return np.concatenate([X[rows] @ columns for rows in _blocks(*X.shape)]) + intercept


def mean_loss(model: Any, X: Any, y: Any, weights: Any) -> float:
    """Of the model's own predictions: the log-loss, or half the squared error."""
    if not hasattr(model, "predict_proba"):
        return float(
            np.average((model.predict(X) - np.asarray(y, float)) ** 2, weights=weights) / 2
        )
    chances = model.predict_proba(X)[np.arange(len(y)), np.searchsorted(model.classes_, y)]
    return float(np.average(-np.log(np.maximum(chances, 1e-15), dtype=float), weights=weights))


def inertia(X: Any, weights: Any, centres: np.ndarray, labels: np.ndarray) -> float:
    """The summed squared distance from each row to its centre."""
    centres = np.asarray(centres, np.float64)
    if sparse.issparse(X):
        entries = sparse.coo_array(X, dtype=np.float64)
        terms = entries.data * (entries.data - 2 * centres[labels[entries.row], entries.col])
        losses = np.bincount(entries.row, terms, X.shape[0]) + _squared_norms(centres)[labels]
    else:
        losses = np.concatenate(
            [_squared_norms(X[rows] - centres[labels[rows]]) for rows in _blocks(*X.shape)]
        )
    return _weighted_sum(losses, weights)


def softmax(X: Any, y: Any, weights: Any, coef: np.ndarray, intercept: Any, alpha: float) -> float:
    """Mean softmax loss + alpha/2·‖W‖², with one row of `coef` a class.

    Adding one vector to every row changes no probability, so the least penalty among those is used.
    """
    coef = coef - coef.mean(axis=0, dtype=np.float64)
    scores = _scores(X, coef, intercept)
    losses = logsumexp(scores, axis=1) - scores[np.arange(len(y)), y]
    return float(np.average(losses, weights=weights) + alpha / 2 * np.sum(coef**2))


def squares(X: Any, y: Any, weights: Any, coef: Any, intercept: Any, l1: float, l2: float) -> float:
    """Mean squared error / 2 + l1·‖w‖₁ + l2/2·‖w‖²."""
    coef = np.ravel(coef).astype(np.float64)
    errors = _scores(X, coef[None], intercept)[:, 0] - y
    penalty = l1 * np.abs(coef).sum() + l2 / 2 * coef @ coef
    return float(np.average(errors**2, weights=weights) / 2 + penalty)


def hinge(margins: np.ndarray) -> np.ndarray:
    return np.maximum(0, 1 - margins)


def logistic(margins: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, -margins)


def binary_primals(
    X: Any,
    signs: np.ndarray,
    weights: Any,
    coef: np.ndarray,
    intercept: np.ndarray,
    C: float,
    loss: Callable[[np.ndarray], np.ndarray],
) -> float:
    """The sum over binary models of ½(‖w‖² + b²) + C·Σ loss.

    `signs` has shape (rows, models): ±1, or 0 for a row that the model is not fitted on.
    """
    losses = np.sum(loss(signs * _scores(X, coef, intercept)), axis=1, where=signs != 0)
    return float(np.sum(coef**2) + np.sum(intercept**2)) / 2 + C * _weighted_sum(losses, weights)


def rbf_dual(vectors: Any, signed_alphas: np.ndarray, gamma: float) -> float:
    """½αᵀQα − Σα of one binary SVM, from its support vectors."""
    vectors, alphas = vectors.astype(np.float64), np.asarray(signed_alphas, np.float64)
    if len(alphas) == 0:
        return 0.0
    if sparse.issparse(vectors) and vectors.nnz * 20 > np.prod(vectors.shape):
        vectors = vectors.toarray()  # BLAS beats a sparse product at this density
    if not sparse.issparse(vectors):
        vectors -= vectors.mean(axis=0)  # so that the norms below do not cancel
    norms, quadratic = _squared_norms(vectors), 0.0
    for rows in _blocks(len(alphas), len(alphas)):
        products = vectors[rows] @ vectors.T
        products = products.toarray() if sparse.issparse(products) else products
        squared = np.maximum(norms[rows, None] + norms - 2 * products, 0)
        quadratic += alphas[rows] @ np.exp(-gamma * squared) @ alphas
    return float(quadratic / 2 - np.abs(alphas).sum())


def svr_dual(X: Any, y: np.ndarray, beta: np.ndarray, settings: dict[str, Any]) -> float:
    """½βᵀKβ − yᵀβ + ε·‖β‖₁, with a β for every row."""
    used, gamma = np.flatnonzero(beta), rbf_gamma(settings["gamma"], X)
    linear = (1 + settings["epsilon"]) * np.abs(beta).sum() - (y - y.mean()) @ beta
    return rbf_dual(X[used], beta[used], gamma) + float(linear)


def rbf_gamma(gamma: float | str, X: Any) -> float:
    """The number that `gamma` stands for: "scale" is 1 / (columns · the variance of all cells)."""
    if not isinstance(gamma, str):
        return gamma
    if gamma == "auto":
        return 1 / X.shape[1]
    if sparse.issparse(X):
        X = X.astype(np.float64)
        variance = X.multiply(X).mean() - X.mean() ** 2
    else:
        variance = X.var(dtype=np.float64)
    return float(1 / (X.shape[1] * variance)) if variance > 0 else 1.0
