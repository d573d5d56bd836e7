"""Stochastic gradient descent on an RBF expansion, one row a step.

Step t shrinks the model by 1 − η·alpha, with η = 1 / (alpha·t + 2), scores the row, and adds it
with −η times the loss's gradient. Distances are computed for a block of rows at a time.
"""

import numpy as np

from mlbench.algorithms.online import strongest_rival
from mlbench.algorithms.svm.budget import Basis, DistanceBlock, add_vector, empty_basis
from mlbench.kernels.distances import (
    PackedColumns,
    Space,
    as_columns,
    distance_rows,
    product_type,
    space_of,
    unsafe_rows,
)
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.rows import Csr, Rows, as_matrix, as_rows, frozen, row_cost, squared_norms
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.elementary import exp
from mlbench.kernels.vectors.simd import LANES

_BLOCK_ROWS = 192


class KernelDescent:
    def __init__(
        self, rows: Rows, classes: int, budget: int, gamma: float, alpha: float, hinge: bool
    ) -> None:
        self.gamma, self._alpha, self._hinge = gamma, alpha, hinge
        self.basis = empty_basis(budget, rows.shape[1], classes, product_type(gamma, rows.dtype))
        self.steps = self.kernel_values = 0

    def learn(self, rows: Rows, labels: np.ndarray, order: np.ndarray) -> np.ndarray:
        """Take one step for each row in `order`. Returns each one's scores before its step."""
        scores = np.empty((len(order), len(self.basis.coefficients)))
        for first in range(0, len(order), _BLOCK_ROWS):
            chosen = order[first : first + _BLOCK_ROWS]
            block, clock = self._measured(rows, chosen), (self.steps, float(self._alpha))
            scratch = np.empty(len(self.basis.strengths), np.float32), np.empty(scores.shape[1])
            _descend(self.basis, block, labels[chosen], clock, self._hinge, scratch, scores[first:])
            self.steps += len(chosen)
            self.kernel_values += len(chosen) * int(self.basis.counts[0])
        return scores

    def expansion(self) -> tuple[np.ndarray, np.ndarray]:
        """The basis vectors, and their coefficients as (vectors, classes)."""
        held = np.flatnonzero(np.isfinite(self.basis.strengths))
        coefficients = self.basis.coefficients[:, held].T.astype(np.float64)
        return self.basis.vectors[held], coefficients

    def _measured(self, rows: Rows, chosen: np.ndarray) -> DistanceBlock:
        vectors, used = self.basis.vectors, int(self.basis.counts[0])
        rows = as_rows(as_matrix(rows)[chosen].astype(vectors.dtype, copy=False))
        own, everyone = space_of(rows, squared_norms(rows), self.gamma), np.arange(len(chosen))
        columns = as_columns(own, everyone)
        among = np.empty((len(chosen), len(chosen)), np.float32)
        to_basis = np.zeros((len(chosen), len(self.basis.strengths)), np.float32)
        basis = space_of(frozen(vectors[:used]), self.basis.norms[:used], self.gamma)
        _measure(own, columns, everyone, among)
        _measure(basis, columns, np.arange(used), to_basis)
        if isinstance(rows, Csr) and own.cancels and len(slots := unsafe_rows(basis)):
            compressed = as_rows(vectors[slots], dense=False)
            _measure(space_of(compressed, basis.norms[slots], self.gamma), columns, slots, to_basis)
        return DistanceBlock(rows, to_basis, among)


def _measure(space: Space, columns: PackedColumns, places: np.ndarray, out: np.ndarray) -> None:
    """out[j, places[i]] = gamma·‖column j − row i‖²."""

    def measure_some(start: int, stop: int) -> None:
        distances = np.empty((stop - start, len(columns.norms)), columns.norms.dtype)
        distance_rows(space, np.arange(start, stop), columns, distances)
        _store_scaled(distances, space.gamma, places[start:stop], out)

    cost = len(out) * (row_cost(columns.rows or space.rows) + 16)
    over_range(measure_some, len(places), cost=cost)


@kernel
def _store_scaled(distances: np.ndarray, gamma: float, places: np.ndarray, out: np.ndarray) -> None:
    for j in range(len(out)):
        for i, place in enumerate(places):
            # Past 1e30 the kernel is as much zero, and float32 arithmetic stays finite.
            distance = gamma * distances[i, j]
            out[j, np.uint64(place)] = distance if distance < 1e30 else 1e30


@kernel
def _descend(
    basis: Basis,
    block: DistanceBlock,
    labels: np.ndarray,
    clock: tuple[int, float],
    hinge: bool,
    scratch: tuple[np.ndarray, np.ndarray],
    scores: np.ndarray,
) -> None:
    (steps, alpha), (values, update) = clock, scratch
    scale = 1.0  # the coefficients are this times those stored, until the block ends
    for r, label in enumerate(labels):
        rate = 1 / (alpha * (steps + r + 1) + 2)
        scale *= 1 - rate * alpha
        _score(basis, block.to_basis[r], scale, values, scores[r])
        if hinge:
            descends = _hinge_descent(scores[r], label, update)
        else:
            descends = _log_descent(scores[r], label, update)
        if descends:
            for c in range(len(update)):
                update[c] *= rate / scale
            add_vector(basis, block, r, update)
    for slot in range(len(basis.strengths)):
        basis.strengths[slot] *= scale * scale
        for c in range(len(update)):
            basis.coefficients[c, slot] *= scale


@helper
def _score(
    basis: Basis, distances: np.ndarray, scale: float, values: np.ndarray, scores: np.ndarray
) -> None:
    for at in range(0, basis.counts[0], LANES):
        simd.store(values, at, exp(0 - simd.load(distances, at)))
    for c in range(len(scores)):
        total = simd.cast(0, values)
        for at in range(0, basis.counts[0], LANES):
            total = simd.fma(simd.load(values, at), simd.load(basis.coefficients, (c, at)), total)
        scores[c] = scale * simd.total(total)


@helper
def _hinge_descent(scores: np.ndarray, label: int, direction: np.ndarray) -> bool:
    rival = strongest_rival(scores, label)
    if rival == label or scores[label] - scores[rival] >= 1:
        return False
    for c in range(len(scores)):
        direction[c] = (c == label) - (c == rival)
    return True


@helper
def _log_descent(scores: np.ndarray, label: int, direction: np.ndarray) -> bool:
    top, total = scores[label], 0.0
    for score in scores:
        top = max(top, score)
    for c in range(len(scores)):
        direction[c] = np.exp(scores[c] - top)
        total += direction[c]
    for c in range(len(scores)):
        direction[c] = (c == label) - direction[c] / total
    return direction[label] != 0
