"""What every estimator shares: from whatever the caller has, to kernels' rows."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import assert_all_finite
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import unique_labels

from mlbench.algorithms.validation import checked_new_data, checked_training_data, encoded_classes
from mlbench.kernels.rows import Rows, as_rows, frozen, scan_values

_TABLE_COLUMNS, _TABLE_DENSITY = 512, 0.05

# For `_parameter_constraints`, which config validation reads too.
POSITIVE = Interval(Real, 0, None, closed="neither")
NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
COUNT = Interval(Integral, 1, None, closed="left")


def is_table(shape: tuple[int, int], nonzeros: int) -> bool:
    """Whether rows are narrow and full enough to be a table with one-hot columns, and not text."""
    return shape[1] <= _TABLE_COLUMNS and nonzeros >= _TABLE_DENSITY * shape[0] * shape[1]


class Estimator(BaseEstimator):
    """After `fit`, `work_` holds counts of the work done; predicting may add its own."""

    # Training rows with a smaller share of non-zeros are held sparse, however they arrived.
    _sparse_below: ClassVar[float] = 0.08
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _training_rows(self, X: Any) -> Rows:
        return self._laid_out(checked_training_data(self, X), choose=True)

    def _new_rows(self, X: Any) -> Rows:
        """Rows for a fitted model, in the layout that its training rows had."""
        return self._laid_out(checked_new_data(self, X), choose=False)

    def _laid_out(self, X: Any, choose: bool) -> Rows:
        nonzeros, finite = scan_values(X)
        if not finite:
            assert_all_finite(X, input_name="X")
        if choose:
            self._dense = self._keeps_dense(X.shape, nonzeros)
        return as_rows(X, self._dense)

    def _keeps_dense(self, shape: tuple[int, int], nonzeros: int) -> bool:
        return nonzeros >= self._sparse_below * shape[0] * shape[1]


class Supervised(Estimator):
    def _training_set(self, X: Any, y: Any) -> tuple[Rows, np.ndarray]:
        """The rows, and each one's position in `classes_` as int32, or its quantity as float64."""
        X, y = checked_training_data(self, X, y)
        return self._laid_out(X, choose=True), self._encode_target(y)

    def _encode_target(self, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class Regressor(RegressorMixin, Supervised):
    def _encode_target(self, y: np.ndarray) -> np.ndarray:
        targets = frozen(y, np.float64)
        if y.dtype.kind not in "iuf":  # objects and text may hide NaN
            assert_all_finite(targets, input_name="y")
        return targets


class Classifier(ClassifierMixin, Supervised):
    classes_: np.ndarray

    def _next_batch(self, X: Any, y: Any, classes: Any) -> tuple[Rows, np.ndarray, bool]:
        """For `partial_fit`: like `_training_set`, and whether these are the first rows."""
        first = not hasattr(self, "classes_")
        if first and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        known = self.classes_ if classes is None else unique_labels(classes)
        if not first and not np.array_equal(known, self.classes_):
            raise ValueError(f"classes={classes!r} differs from the first call's {self.classes_!r}")
        X, y = checked_training_data(self, X, y, reset=first)
        if not (found := np.isin(y, known)).all():
            raise ValueError(f"y holds {y[~found][0]!r}, which is not among the classes")
        rows, self.classes_ = self._laid_out(X, choose=first), known
        return rows, frozen(np.searchsorted(known, y), np.int32), first

    def _encode_target(self, y: np.ndarray) -> np.ndarray:
        self.classes_, labels = encoded_classes(y)
        return labels
