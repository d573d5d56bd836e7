"""Softmax regression by L-BFGS, preconditioned with each class's curvature.

Minimises the weighted mean softmax loss + alpha/2·‖W‖², with a free bias. The preconditioner
changes the path and not the optimum: the stop is tested on the true gradient and duality gap. A fit
that float32 cannot finish goes on in float64.
"""

from typing import Any

import numpy as np

from mlbench.algorithms.linear.logistic.exact import ExactLogistic, SoftmaxStart
from mlbench.algorithms.linear.logistic.stopping import StoppingRule
from mlbench.algorithms.linear.smooth.curvature import Preconditioner
from mlbench.algorithms.linear.smooth.loss import Loss
from mlbench.algorithms.linear.smooth.moments import Moments
from mlbench.algorithms.linear.smooth.precision import (
    widened,
)
from mlbench.algorithms.linear.smooth.quasi_newton import Iterate, Memory, line_search
from mlbench.algorithms.linear.smooth.rough import RoughLoss
from mlbench.algorithms.linear.smooth.table import as_table, suits_table
from mlbench.kernels.rows import row_cost

# The curvature falls as rows become well classified, so it is measured again at these iterations.
_MEASURE_AGAIN_AT = (5, 16, 40, 100, 250)
_GRACE = 4
_PATIENCE = 20  # iterations that lower neither the value nor the gradient: rounding has won
_SETTLED_BY = 20  # a warm start's curvature is trusted for this many iterations
_LEAST_MEMORY, _MOST_MEMORY = 10, 100


class LbfgsLogistic(ExactLogistic):
    def _keeps_dense(self, shape: tuple[int, int], nonzeros: int) -> bool:
        return super()._keeps_dense(shape, nonzeros) or suits_table(shape, nonzeros)

    def _minimise(
        self,
        loss: Loss,
        moments: Moments,
        rule: StoppingRule,
        point: np.ndarray,
        start: SoftmaxStart | None,
    ) -> Iterate:
        table = as_table(loss.rows, loss.shares, moments, loss.vectors)
        first = RoughLoss(loss, table) if table else loss
        here, self.n_iter_ = Iterate(point, *first(point)), 0
        self._preconditioner = self._first_preconditioner(first, moments, start)
        here = self._descend(first, rule, here, warm=start is not None)
        if table:
            loss.passes += first.passes
            here = self._descend(loss, rule, Iterate(here.point, *loss(here.point)), warm=True)
        if not self.converged_ and self.n_iter_ < self.max_iter and loss.rows.dtype == np.float32:
            loss.use(widened(loss.rows))
            here = Iterate(here.point, *loss(here.point))
            self._preconditioner = Preconditioner(loss)
            here = self._descend(loss, rule, here, warm=True)
        return here

    def __getstate__(self) -> dict[str, Any]:
        """The preconditioner is many times the model's size, and only hastens a warm start."""
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name != "_preconditioner"}

    def _first_preconditioner(
        self, loss: Loss, moments: Moments, start: SoftmaxStart | None
    ) -> Preconditioner:
        if start is None:
            return Preconditioner(loss, alike=moments)
        same = (
            start.alpha == self.alpha
            and np.array_equal(start.classes, self.classes_)
            and np.array_equal(start.shifted, self._origin != 0)
        )
        return start.preconditioner if same and start.preconditioner else Preconditioner(loss)

    def _descend(self, loss: Loss, rule: StoppingRule, here: Iterate, warm: bool) -> Iterate:
        """Until the rule is met, the cap is reached, or rounding leaves no way down."""
        precondition, memory = self._preconditioner, Memory(here.point.size, _memory_length(loss))
        trusted = self.n_iter_ + _SETTLED_BY if warm else 0
        measure_at = [at for at in _MEASURE_AGAIN_AT if at > trusted]
        image = precondition(here.gradient)
        lowest, idle = np.array([np.inf, np.inf]), 0
        while not (met := rule.is_met(here)) and self.n_iter_ < self.max_iter and idle < _PATIENCE:
            if loss.is_exhausted():
                break
            # A fit that is all but done gets a few iterations to spare itself the measuring.
            if measure_at and self.n_iter_ >= measure_at[0] + _GRACE * rule.nearly_met:
                measure_at.pop(0)
                precondition = Preconditioner(loss)
                image = precondition(here.gradient)
                memory.clear()
            direction = memory.direction(here.gradient, image)
            there = line_search(loss, here, direction, loss.rounding * (1 + here.value))
            if there is None:
                if not memory:
                    break
                memory.clear()
                continue
            self.n_iter_ += 1
            new_image = precondition(there.gradient)
            step, change = there.point - here.point, there.gradient - here.gradient
            memory.remember(step, change, new_image - image)
            here, image = there, new_image
            reached = np.array([here.value, np.abs(here.gradient).max()])
            idle = 0 if (reached < lowest).any() else idle + 1
            lowest = np.minimum(lowest, reached)
        self._preconditioner, self.converged_ = precondition, met
        return here


def _memory_length(loss: Loss) -> int:
    """Steps to remember. More serve badly scaled columns, and cost little beside many rows."""
    count, width = loss.rows.shape
    return int(np.clip(count * row_cost(loss.rows) / (30 * width), _LEAST_MEMORY, _MOST_MEMORY))
