"""scikit-learn's gradient boosting for sparse files, which it does not take as they are."""

from typing import Any

from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier

from mlbench.experiment.preprocessing import is_too_sparse_for_an_array
from mlbench.peers.library import Unsupported

_MOST_COLUMNS = 1000
_MOST_CELLS = 10**8


class NarrowSparseBoosting(HistGradientBoostingClassifier):
    """Makes narrow rows dense, inside its times, and refuses wide ones."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        return super().fit(_dense(X), y, sample_weight)

    def predict(self, X: Any) -> Any:
        return super().predict(_dense(X))

    def predict_proba(self, X: Any) -> Any:
        return super().predict_proba(_dense(X))


def _dense(X: Any) -> Any:
    if not sparse.issparse(X):
        return X
    is_large = X.shape[1] > _MOST_COLUMNS or X.shape[0] * X.shape[1] > _MOST_CELLS
    if is_large or is_too_sparse_for_an_array(X.shape[0], X.shape[1], X.nnz):
        raise Unsupported("it needs dense rows, and these are too wide to be made dense")
    return X.toarray()
