"""One-vs-one linear SVMs by dual coordinate descent, with shrinking.

Each pair of classes minimises ½(‖w‖² + b²) + C·Σ weight·max(0, 1 - sign·(w·x + b)). Most rows soon
rest at a bound and are set aside. Only a sweep over all the rows can end the search.

Hsieh, Chang, Lin, Keerthi and Sundararajan, "A dual coordinate descent method for large-scale
linear SVM", ICML 2008.
"""

from functools import partial
from typing import Any

import numpy as np

from mlbench.algorithms.convergence import warn_if_unconverged
from mlbench.algorithms.linear import dual, dual_stopping
from mlbench.algorithms.linear.compact import ScaledRows, compacted
from mlbench.algorithms.linear.dual import ALPHA, SIGNED_COST, Machine
from mlbench.algorithms.svm.pairs import PairwiseClassifier, class_pairs
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.rows import Rows, prefetch_ahead
from mlbench.kernels.vectors import simd

# Once eased sweeps meet the tolerance, a plain one takes up what they deferred, and a plain one
# over all the rows checks the result.
_EASED, _SETTLING, _CHECKING = range(3)
_OVERSHOOT = 1.2  # later steps undo part of each eased one, so it pays to go further
_CLEARANCE = 0.25  # of the last span
_HEADROOM = 0.75  # of the tolerance, so that the check seldom fails
_VISITS_TO_RECALL = 3  # in multiples of the rows: then those set aside are tried again


class LinearSvm(PairwiseClassifier, dual.DualClassifier):
    """`coef_` has a row for each pair, positive for its first class; for two classes, positive for
    the second, as in scikit-learn. `tol` bounds the span of the projected gradients, and
    0.3·`tol` a pair's duality gap as a share of its optimum. `max_iter` caps a pair's visits at
    that many times its rows."""

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, start: dual.DualStart | None = None
    ) -> LinearSvm:
        rows, labels = self._training_set(X, y)
        costs = self._costs(sample_weight, labels)
        self._fit_pairs(compacted(rows), rows.shape[1], labels, costs, start)
        warn_if_unconverged(self)
        return self

    def _fit_pairs(
        self,
        data: ScaledRows,
        width: int,
        labels: np.ndarray,
        costs: np.ndarray,
        start: dual.DualStart | None,
    ) -> None:
        classes = len(self.classes_)
        of_class = [np.flatnonzero((labels == k) & (costs > 0)) for k in range(classes)]

        def problem(positive: int, negative: int) -> dual.BinaryProblem:
            members = np.concatenate([of_class[positive], of_class[negative]])
            signs = np.arange(len(members)) < len(of_class[positive])
            return dual.BinaryProblem(members, signs, np.where(signs, negative, positive))

        pairs = [(1, 0)] if classes == 2 else class_pairs(classes)
        problems: list[Any] = [partial(problem, *pair) for pair in pairs]
        self._fit_machines(_solve, problems, data, width, costs, start)

    def _pair_scores(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return -scores if len(self.classes_) == 2 else scores


def _solve(rows: Rows, machine: Machine, tol: float, max_iter: int) -> dual.DualSolution:
    order = np.arange(len(machine.members))
    descend = partial(_descend, rows, machine, order, np.empty_like(order))
    return dual_stopping.solve(rows, machine, descend, tol, max_iter, hinge=True)


@helper
def _sweep(
    rows: Rows,
    machine: Machine,
    order: np.ndarray,
    row_numbers: np.ndarray,
    clearance: float,
    eased: bool,
) -> tuple[float, Any]:
    """Visit the members in `order`, shuffled, and move those still in play to its front.

    A row leaves play when its gradient presses it against a bound by more than `clearance`.
    Returns the span of the projected gradients, and how many rows stay.
    """
    highest, lowest, kept = 0.0, 0.0, np.uint64(0)
    ease = dual.begin_sweep(machine, order, row_numbers, eased)
    overshoot = _OVERSHOOT if eased else 1.0
    for position in range(len(order)):
        prefetch_ahead(rows, row_numbers, position)
        simd.prefetch(machine.table, (order[min(position + 6, len(order) - 1)], 0))
        i, member = row_numbers[position], order[position]
        entry = machine.table[np.uint64(member)]
        alpha, reach = entry[ALPHA], overshoot / dual.stiffness(entry, ease)
        gradient = dual.margin(rows, i, machine, entry) - 1
        moved = min(max(alpha - reach * gradient, 0.0), abs(entry[SIGNED_COST]))
        if moved != alpha:
            highest, lowest = max(highest, gradient), min(lowest, gradient)
            dual.set_alpha(rows, i, machine, entry, moved, ease)
        order[position], order[kept] = order[kept], member
        kept += np.uint64((moved != alpha) | (abs(gradient) <= clearance))
    return highest - lowest, np.int64(kept)


@kernel
def _descend(
    rows: Rows,
    machine: Machine,
    order: np.ndarray,
    row_numbers: np.ndarray,
    tol: float,
    budget: int,
) -> tuple[int, bool]:
    count = active = len(order)
    visits = last_full = 0
    span, stage, converged = 2.0, _EASED, False
    while visits + count <= budget and not converged:
        if stage == _CHECKING or visits - last_full > _VISITS_TO_RECALL * count:
            active = count
        visits += active
        if active == count:
            last_full = visits
        eased = stage == _EASED and visits + count <= budget
        clearance = np.inf if stage == _SETTLING else _CLEARANCE * span
        reached, active = _sweep(
            rows, machine, order[:active], row_numbers[:active], clearance, eased
        )
        if stage == _SETTLING:
            stage = _CHECKING
        else:
            span, converged = reached, stage == _CHECKING and reached <= tol
            stage = _SETTLING if span <= _HEADROOM * tol else _EASED
    return visits, converged
