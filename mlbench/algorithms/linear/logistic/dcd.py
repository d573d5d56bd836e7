"""One-vs-all logistic regression by dual coordinate descent.

Each class minimises ½(‖w‖² + b²) + C·Σ weight·log(1 + exp(-sign·(w·x + b))). A row's α is held
with its logit t, so that α = cost·σ(t) stays inside its bounds and the dual gradient is margin + t.
One visit settles a row that is far from the boundary, but moves a doubtful row only a small part
of the way. So between full sweeps, rows are visited again in proportion to their curvature.

Yu, Huang and Lin, "Dual coordinate descent methods for logistic regression and maximum entropy
models", 2011. Csiba, Qu and Richtárik, "Stochastic dual coordinate ascent with adaptive
probabilities", 2015.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import log_expit, logit, softmax

from mlbench.algorithms.convergence import warn_if_unconverged
from mlbench.algorithms.linear import dual, dual_stopping
from mlbench.algorithms.linear.compact import compacted
from mlbench.algorithms.linear.dual import ALPHA, NORM2, SIGNED_COST, Machine
from mlbench.algorithms.linear.model import two_class_probabilities
from mlbench.kernels import random
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.rows import Rows, prefetch_ahead
from mlbench.kernels.vectors import simd

_FARTHEST_LOGIT = 40.0
_NEWTON_STEPS, _SMALL_STEP = 100, 0.25
_NEGLIGIBLE = 1e-3  # of the tolerance: the most that a skipped step would have moved a margin
_OVERSHOOT = 1.4  # later steps undo part of each one, so it pays to go further
_MOST_REPEATS = 3  # between full sweeps, in multiples of the rows
_SETTLING_VISITS, _SETTLING_SHARE = 32, 16


class DualLogistic(dual.DualClassifier):
    """`tol` bounds every row's dual gradient in a full sweep, and 0.1·`tol` a class's duality gap
    as a share of its optimum. `max_iter` caps each class's visits at that many times the rows."""

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, start: dual.DualStart | None = None
    ) -> DualLogistic:
        rows, labels = self._training_set(X, y)
        costs = self._costs(sample_weight, labels)
        members, classes = np.flatnonzero(costs), len(self.classes_)
        own = [1] if classes == 2 else range(classes)
        problems: list[Any] = [
            partial(dual.BinaryProblem, members, labels[members] == k, k) for k in own
        ]
        self._fit_machines(_solve, problems, compacted(rows), rows.shape[1], costs, start)
        if classes == 2:
            self._shares[:, 0] = self._shares[:, 1]
        warn_if_unconverged(self)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's own probability, scaled so that they sum to 1."""
        scores = self.decision_function(X)
        if scores.ndim == 1:
            return two_class_probabilities(scores)
        return softmax(log_expit(scores), axis=1)


def _solve(rows: Rows, machine: Machine, tol: float, max_iter: int) -> dual.DualSolution:
    table, count = machine.table, len(machine.members)
    logits = np.full(count, -_FARTHEST_LOGIT)
    if table[:, ALPHA].any():
        logits = logit(table[:, ALPHA] / np.abs(table[:, SIGNED_COST]))
        logits = logits.clip(-_FARTHEST_LOGIT, _FARTHEST_LOGIT)
    everyone, repeats = np.arange(count), np.empty(_MOST_REPEATS * count, np.intp)
    row_numbers = np.empty_like(repeats)
    # Where all the costs are tiny, so is every step, and only together do they move the margins.
    reach = float(np.abs(table[:, SIGNED_COST] * table[:, NORM2]).max(initial=0))

    def descend(tol: float, budget: int) -> tuple[int, bool]:
        nonlocal machine
        visits, negligible = 0, _NEGLIGIBLE * tol * min(1.0, reach)

        def sweep(order: np.ndarray, eased: bool) -> float:
            nonlocal visits
            visits += len(order)
            scratch = row_numbers[: len(order)]
            return _sweep(rows, machine, logits, order, scratch, negligible, eased)

        worst = lowest = np.inf
        while visits + count <= budget and (worst := sweep(everyone, eased=False)) >= tol:
            if machine.ease:
                # Plain steps always lower the dual objective. Eased ones must show that they do.
                reached = _dual_objective(machine, logits)
                if reached >= lowest:
                    machine = machine._replace(ease=max(0.0, 2 * machine.ease - 1))
                lowest = min(lowest, reached)
            room = repeats[: (budget - visits) // 2]
            drawn = repeats[: _draw_repeats(machine, room)]
            sweep(drawn, eased=True)
            # A plain sweep takes up what was deferred.
            sweep(drawn[: max(_SETTLING_VISITS, len(drawn) // _SETTLING_SHARE)], eased=False)
        return visits, worst < tol

    return dual_stopping.solve(rows, machine, descend, tol, max_iter, hinge=False)


def _dual_objective(machine: Machine, logits: np.ndarray) -> float:
    alphas, costs = machine.table[:, ALPHA], np.abs(machine.table[:, SIGNED_COST])
    softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
    entropy = np.sum(costs * softplus - alphas * logits)
    return float(np.square(machine.weights, dtype=np.float64).sum() / 2 - entropy)


@helper
def _best_alpha(
    entry: np.ndarray, t: float, margin: float, stiffness: float
) -> tuple[float, float]:
    """Solve t + margin + stiffness·(cost·σ(t) - α) = 0 for t, by Newton's method.

    The left side is convex below zero and concave above, so steps that stop at zero converge.
    """
    alpha, cost = entry[ALPHA], abs(entry[SIGNED_COST])
    for _ in range(_NEWTON_STEPS):
        excess = t + margin + stiffness * (alpha - entry[ALPHA])
        step = -excess * cost / (cost + stiffness * alpha * (cost - alpha))
        t = 0.0 if t * (t + step) < 0 else t + step
        alpha = cost / (1 + np.exp(-t))
        if abs(step) < _SMALL_STEP:
            break
    return alpha, t


@kernel
def _sweep(
    rows: Rows,
    machine: Machine,
    logits: np.ndarray,
    order: np.ndarray,
    row_numbers: np.ndarray,
    negligible: float,
    eased: bool,
) -> float:
    """Visit the members in `order`, shuffled. Returns the largest dual gradient that it met."""
    ease, worst = dual.begin_sweep(machine, order, row_numbers, eased), 0.0
    for position in range(len(order)):
        prefetch_ahead(rows, row_numbers, position)
        coming = order[min(position + 6, len(order) - 1)]
        simd.prefetch(machine.table, (coming, 0))
        simd.prefetch(logits, coming)
        i, member = row_numbers[position], np.uint64(order[position])
        entry, t = machine.table[member], logits[member]
        margin, stiffness = dual.margin(rows, i, machine, entry), dual.stiffness(entry, ease)
        worst = max(worst, abs(margin + t))
        alpha, logits[member] = _best_alpha(entry, t, margin, stiffness / _OVERSHOOT)
        if abs(alpha - entry[ALPHA]) * entry[NORM2] > negligible:
            dual.set_alpha(rows, i, machine, entry, alpha, ease)
    return worst


@helper
def _curvature(entry: np.ndarray, ease: float) -> float:
    """How many visits it takes to move a row as far as one would if it were alone."""
    alpha = entry[ALPHA]
    return dual.stiffness(entry, ease) * alpha * (1 - alpha / abs(entry[SIGNED_COST]))


@kernel
def _draw_repeats(machine: Machine, repeats: np.ndarray) -> int:
    """List members in proportion to their curvature, as many times as `repeats` has room for."""
    total = 0.0
    for entry in machine.table:
        total += _curvature(entry, machine.ease)
    rate = min(1.0, len(repeats) / total)
    due, drawn = random.uniform(machine.random), 0
    for member, entry in enumerate(machine.table):
        due += rate * _curvature(entry, machine.ease)
        while drawn + 1 <= due and drawn < len(repeats):
            repeats[drawn] = member
            drawn += 1
    return drawn
