"""What models of models share: seeded copies of their parts, and held-out outputs."""

from collections import Counter
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import (
    check_consistent_length,
    column_or_1d,
    has_fit_parameter,
)

from mlbench.algorithms.base import Classifier, Regressor, Supervised
from mlbench.algorithms.validation import (
    checked_new_data,
    checked_training_data,
    checked_weights,
    draw_seed,
)

FOLDS = Interval(Integral, 2, None, closed="left")  # one fold would leak the labels
PART_ADVICE = "One of its parts did: scale the columns, or raise that part's max_iter or tol."

ByRow = dict[str, np.ndarray]  # what `fit` takes besides the rows and their labels


class Composite(Supervised):
    random_state: Any

    def _start(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        X, y = checked_training_data(self, X, y)
        self._reset()
        return X, self._encode_target(y)

    def _reset(self) -> None:
        self._random = np.random.default_rng(draw_seed(self.random_state))
        self.work_: dict[str, int] = {}
        self._parts_converged = True

    def _checked(self, X: Any) -> Any:
        return checked_new_data(self, X)

    def _fresh(self, part: Any) -> Any:
        """An unfitted copy, which takes its seed from ours unless it has one."""
        copy, seed = clone(part), int(self._random.integers(2**31 - 1))
        unseeded = copy.get_params(deep=False).get("random_state", seed) is None
        return copy.set_params(random_state=seed) if unseeded else copy

    def _fitted(self, part: Any, X: Any, labels: np.ndarray, by_row: ByRow) -> Any:
        takes_groups = has_fit_parameter(part, "groups")
        taken = {
            name: values for name, values in by_row.items() if name != "groups" or takes_groups
        }
        model = self._fresh(part).fit(X, labels, **taken)
        work = Counter(self.work_)
        work.update({"fits": 1, **getattr(model, "work_", {})})
        self.work_ = dict(work)
        self._parts_converged &= bool(getattr(model, "converged_", True))
        return model

    def _held_out(
        self,
        part: Any,
        X: Any,
        labels: np.ndarray,
        folds: np.ndarray,
        by_row: ByRow,
        outputs: Callable[..., Any],
    ) -> np.ndarray:
        """`outputs(model, rows, width, seen)` for each row, from a model that never saw it.

        NaN where the other folds have nothing to teach.
        """
        found = np.full((len(labels), self._width), np.nan)
        for fold in np.unique(folds):
            kept, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            if "sample_weight" in by_row:
                kept = kept[by_row["sample_weight"][kept] > 0]
            if posed := self._pose(labels[kept]):
                seen, target = posed
                own = {name: values[kept] for name, values in by_row.items()}
                model = self._fitted(part, X[kept], target, own)
                found[held] = outputs(model, X[held], self._width, seen)
        return found

    @property
    def _width(self) -> int:
        """How many figures a part gives for a row."""
        raise NotImplementedError

    def _pose(self, labels: np.ndarray) -> tuple[Any, np.ndarray] | None:
        """The classes among these labels, and the labels as a part gets them."""
        raise NotImplementedError


class CompositeClassifier(Composite, Classifier):
    """Parts are fitted on positions in `classes_`, so their columns can be lined up. In a fold,
    they are positions among those seen, because some libraries allow no gap in them."""

    @property
    def _width(self) -> int:
        return len(self.classes_)

    def _pose(self, labels: np.ndarray) -> tuple[Any, np.ndarray] | None:
        seen, positions = np.unique(labels, return_inverse=True)
        return (seen, positions) if len(seen) > 1 else None


class CompositeRegressor(Composite, Regressor):
    @property
    def _width(self) -> int:
        return 1

    def _pose(self, labels: np.ndarray) -> tuple[Any, np.ndarray] | None:
        return (None, labels) if len(labels) else None


def checked_by_row(labels: np.ndarray, groups: Any, sample_weight: Any = None) -> ByRow:
    """Those that were given."""
    found = {} if groups is None else {"groups": column_or_1d(groups)}
    if sample_weight is not None:
        found["sample_weight"] = checked_weights(sample_weight, labels)
    check_consistent_length(labels, *found.values())
    return found
