"""When dual coordinate descent may stop, and which model it then returns.

Small dual gradients say little of the objective where the costs are large, so the duality gap must
be small too. While it is not, the descent goes on to a tighter tolerance.

The descent improves only the dual objective. Far from the optimum, as on unscaled columns, its
weights can be worse than none. So a fit that hits its cap returns the best blend of the weights
that it passed through and the bias-only model.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from mlbench.algorithms.linear import dual
from mlbench.algorithms.linear.dual import ALPHA, SIGNED_COST, DualSolution, Machine
from mlbench.algorithms.linear.primal import Primal, PrimalPoint
from mlbench.kernels.jit import kernel
from mlbench.kernels.products import aligned_empty
from mlbench.kernels.rows import Rows, prefetch_ahead

# Takes a tolerance and the most rows to visit. Returns the visits, and whether it was met.
Descent = Callable[[float, int], tuple[int, bool]]

# The gap allowed, as a share of the optimum, in multiples of the tolerance. The hinge's gap falls
# only as fast as the dual gradients do, and the logistic loss's as their square.
_HINGE_GAP_PER_TOL, _LOGISTIC_GAP_PER_TOL = 0.3, 0.1
_CHECKPOINTS, _LEAST_PASSES_BETWEEN = 10, 100


def solve(
    rows: Rows, machine: Machine, descend: Descent, tol: float, max_iter: int, hinge: bool
) -> DualSolution:
    count = len(machine.members)
    share = tol * (_HINGE_GAP_PER_TOL if hinge else _LOGISTIC_GAP_PER_TOL)
    primal = Primal(np.abs(machine.table[:, SIGNED_COST]), hinge, precision=share / 10)
    stretch = max(_LEAST_PASSES_BETWEEN, max_iter // _CHECKPOINTS) * count
    visits, budget, checkpoints = 0, max_iter * count, [machine.weights.copy()]
    while visits + count <= budget:
        spent, met = descend(tol, min(stretch, budget - visits))
        visits += spent
        if met:
            point = _point(rows, machine, machine.weights)
            value, least = primal.value(point), primal.lower_bound(point, machine.table[:, ALPHA])
            if value - least > share * least:
                # Margins a little short of their due cost much, and a longer vector mends them.
                point = primal.best_multiple(point)
                value = primal.value(point)
            if value - least <= share * least:
                return DualSolution(visits, True, point.weights, value)
            tol *= min(0.5, max(0.1, 0.5 * share * least / (value - least)))
        checkpoints.append(machine.weights.copy())
    bias = PrimalPoint(np.zeros(len(machine.weights)), np.sign(machine.table[:, SIGNED_COST]))
    bias.weights[-1] = 1
    best = primal.best_blend(bias, filter(np.any, checkpoints), partial(_point, rows, machine))
    return DualSolution(visits, False, best.weights, primal.value(best))


def _point(rows: Rows, machine: Machine, weights: np.ndarray) -> PrimalPoint:
    """In float64: on separable rows, float32's rounding of the margins can outweigh the penalty."""
    point = PrimalPoint(aligned_empty(weights.shape, np.float64), np.empty(len(machine.members)))
    point.weights[:] = weights
    _fill_margins(rows, machine._replace(weights=point.weights), point.margins)
    return point


@kernel
def _fill_margins(rows: Rows, machine: Machine, margins: np.ndarray) -> None:
    for member, entry in enumerate(machine.table):
        prefetch_ahead(rows, machine.members, member)
        margins[member] = dual.margin(rows, machine.members[member], machine, entry)
