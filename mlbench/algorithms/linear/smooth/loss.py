"""What a solver sees of a linear model's objective: a weighted mean loss + alpha/2·‖W‖²."""

from typing import Any

import numpy as np

from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_empty, padded
from mlbench.kernels.rows import Rows, row_cost
from mlbench.kernels.vectors.simd import LANES

_MOST_BLOCKS = 16
_VALUES_A_BLOCK = 200_000


def block_rows(rows: Rows) -> int:
    """Rows to a partial sum: enough to be worth the sum's own memory, whatever the threads."""
    count, width = rows.shape
    values = count * (row_cost(rows) + LANES)
    blocks = int(values / max(_VALUES_A_BLOCK, 50 * width))
    fewest = 2 if values >= 2 * max(_VALUES_A_BLOCK, 5 * width) else 1  # a second gains the most
    return -(-count // min(_MOST_BLOCKS, max(fewest, blocks - blocks % 2)))


class Loss:
    """A point has shape (vectors, columns + 1), and its last column is the bias.

    The curvature is always that at the latest point to be evaluated.
    """

    kind: int  # of those in `pointwise.py`
    bias_alpha = 0.0
    binary = False

    def __init__(
        self, rows: Rows, labels: np.ndarray, weights: np.ndarray, vectors: int, alpha: float
    ) -> None:
        self.labels, self.shares = labels, weights / weights.sum()
        self.vectors, self.alpha, self.passes = vectors, alpha, 0
        self.use(rows)

    def use(self, rows: Rows) -> None:
        """Read these rows from now on."""
        self.rows, self._block = rows, block_rows(rows)
        lanes = 1 if self.binary else padded(self.vectors)
        self._residuals = aligned_empty((len(self.labels), lanes), rows.dtype)
        self._cost = (row_cost(rows) + LANES) * max(lanes, 8)

    @property
    def dtype(self) -> np.dtype:
        """That of its arithmetic."""
        return self._residuals.dtype

    @property
    def pass_cost(self) -> float:
        """In multiply-adds, as a Gram matrix would spend them."""
        lanes = 2 * LANES if self.binary else 4 * padded(self.vectors)
        return self.rows.shape[0] * row_cost(self.rows) * lanes

    @property
    def rounding(self) -> float:
        """The share of the objective by which rounding may change it."""
        return 10 * float(np.finfo(self.dtype).eps)

    def is_exhausted(self) -> bool:
        """Whether the latest gradient was only rounding, as far as that can be told."""
        return False

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The objective and its gradient."""
        return self._pass(point, is_product=False)

    def hessian_times(self, direction: np.ndarray) -> np.ndarray:
        return self._pass(direction, is_product=True)[1]

    def curvatures(self) -> np.ndarray:
        """Each row's weight in each vector's own Hessian, of shape (vectors, rows)."""
        raise NotImplementedError

    def couplings(self) -> np.ndarray:
        """Shape (vectors, rows). A row's weight in the Hessian of one vector against another is
        minus the product of their couplings. With a lone vector, it is the square of its own."""
        raise NotImplementedError

    def _model(self, point: np.ndarray) -> tuple[Any, Any]:
        """The weights and the bias, as `_block_sums` takes them."""
        raise NotImplementedError

    def _block_sums(
        self, coef: Any, bias: Any, is_product: bool, start: int, stop: int
    ) -> tuple[float, np.ndarray]:
        """These rows' part of the loss and of its gradient."""
        raise NotImplementedError

    def _as_point(self, sums: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _pass(self, point: np.ndarray, is_product: bool) -> tuple[float, np.ndarray]:
        self.passes += 1
        model = (*self._model(point), is_product)
        (value, total), *others = over_range(
            self._block_sums, len(self.labels), *model, cost=self._cost, block=self._block
        )
        total = total.astype(np.float64, copy=False)
        for loss, sums in others:
            value += loss
            total += sums
        pull = self.alpha * point
        pull[:, -1] = self.bias_alpha * point[:, -1]
        return float(value + np.einsum("ij,ij->", pull, point) / 2), self._as_point(total) + pull
