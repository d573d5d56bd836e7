"""The two parts of preconditioned L-BFGS: a memory of recent steps, and a line search.

Liu and Nocedal, "On the limited memory BFGS method for large scale optimization", 1989.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlbench.kernels.jit import kernel
from mlbench.kernels.rows import row_add, row_dot

_SUFFICIENT_DECREASE = 1e-4
_MOST_BACKTRACKS = 30
_SHORT_SUM = 4096
_LARGE = 1 << 17  # unknowns, whose steps then take longer to read than to use


class Iterate(NamedTuple):
    point: np.ndarray
    value: float
    gradient: np.ndarray


def inner(a: np.ndarray, b: np.ndarray) -> float:
    """BLAS spreads a long sum over its threads, and the result changes with their number."""
    return float(np.vdot(a, b) if a.size < _SHORT_SUM else np.einsum("ij,ij->", a, b))


class Memory:
    """The latest steps and the changes of gradient that they made.

    Each change is also kept preconditioned, so an iteration applies the preconditioner only once.
    """

    def __init__(self, size: int, length: int) -> None:
        dtype = np.float32 if size > _LARGE else np.float64  # rounding changes only the path
        self._steps, self._changes, self._images = np.empty((3, length, size), dtype)
        self._curvatures = np.empty(length)
        self._slots: list[int] = []  # oldest first

    def __len__(self) -> int:
        return len(self._slots)

    def clear(self) -> None:
        self._slots = []

    def remember(self, step: np.ndarray, change: np.ndarray, image: np.ndarray) -> None:
        curvature, with_image = inner(step, change), inner(change, image)
        if curvature > 0 and with_image > 0:
            self._latest = with_image
            slot = len(self) if len(self) < len(self._steps) else self._slots.pop(0)
            self._steps[slot], self._changes[slot] = step.ravel(), change.ravel()
            self._images[slot], self._curvatures[slot] = image.ravel(), curvature
            self._slots.append(slot)

    def direction(self, gradient: np.ndarray, image: np.ndarray) -> np.ndarray:
        """The quasi-Newton step, from the gradient and its preconditioned image."""
        direction = -image.ravel()
        if self._slots:
            pairs = (self._steps, self._changes, self._images, self._curvatures)
            slots, amounts = np.array(self._slots), np.empty(len(self))
            _two_loops(pairs, slots, -gradient.ravel(), direction, amounts, self._latest)
        return direction.reshape(gradient.shape)


@kernel
def _two_loops(
    pairs: tuple[np.ndarray, ...],
    slots: np.ndarray,
    rest: np.ndarray,
    direction: np.ndarray,
    amounts: np.ndarray,
    latest: float,
) -> None:
    """`latest` is the product of the latest change with its image."""
    steps, changes, images, curvatures = pairs
    for age in range(len(slots) - 1, -1, -1):
        amounts[age] = row_dot(steps, slots[age], rest) / curvatures[slots[age]]
        row_add(changes, slots[age], -amounts[age], rest)
        row_add(images, slots[age], -amounts[age], direction)
    scale = curvatures[slots[-1]] / latest
    for at in range(len(direction)):
        direction[at] *= scale
    for age in range(len(slots)):
        back = row_dot(changes, slots[age], direction) / curvatures[slots[age]]
        row_add(steps, slots[age], amounts[age] - back, direction)


def line_search(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    here: Iterate,
    direction: np.ndarray,
    noise: float,
) -> Iterate | None:
    """A lower point of a convex objective along `direction`, if one can be found.

    Where values differ by less than their rounding `noise`, the slope decides, as in Hager and
    Zhang, "A new conjugate gradient method with guaranteed descent", 2005.
    """
    slope, length = inner(here.gradient, direction), 1.0
    if not slope < 0:
        return None
    for _ in range(_MOST_BACKTRACKS):
        point = here.point + length * direction
        there = Iterate(point, *objective(point))
        rise, end_slope = there.value - here.value, inner(there.gradient, direction)
        if rise <= _SUFFICIENT_DECREASE * length * slope:
            return there
        if rise <= noise and end_slope <= -0.9 * slope:
            return there
        parabola = -slope * length / (2 * (rise - slope * length))
        length *= min(parabola, 0.5) if parabola > 0.05 else 0.05
    return None
