"""What the dual coordinate descent solvers share.

A machine minimises ½(‖w‖² + b²) + Σ cost·loss(sign·(w·x + b)) over its rows. It keeps one dual
variable α in [0, cost] for each, with w = Σ α·sign·x and b = Σ α·sign. Machines run in threads.

Rows that are not centred all lean along their mean, so a step on one α jolts every margin and
must be short. In an *eased* sweep, a proximal term holds the weights' part along the mean near
where it was: most of each jolt is put off into `Machine.deferred`, where the steps of the two
classes cancel. Only a plain sweep, with nothing deferred, can end the search.
"""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from mlbench.algorithms.base import COUNT, POSITIVE
from mlbench.algorithms.linear.compact import LONG_ROW, ScaledRows
from mlbench.algorithms.linear.model import LinearClassifier
from mlbench.algorithms.validation import checked_weights, draw_seed
from mlbench.kernels import random
from mlbench.kernels.few_values import sample_positions
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import each, over_range
from mlbench.kernels.products import aligned_empty
from mlbench.kernels.rows import Csr, Rows, row_add, row_cost, row_dot, row_norm2

# The columns of `Machine.table`. LEAN is the row's length along the mean row, times its sign.
ALPHA, SIGNED_COST, NORM2, LEAN = range(4)

_MOST_EASE = 0.98
_ROWS_TO_CANCEL = 10  # deferred jolts cancel only among many rows
_SAMPLE_ROWS = 256
_STIFFNESS_KEPT = 0.1  # along the mean row, as a share of that across it
_FLOAT32_TOL = 1e-2  # a looser stop than this cannot see the drift of float32 weights


class Machine(NamedTuple):
    members: np.ndarray  # its rows' numbers
    table: np.ndarray
    weights: np.ndarray  # w, then b
    unit: float
    ease: float  # the share of a jolt that an eased sweep defers
    deferred: np.ndarray  # one number: what the weights lack along the mean row
    random: np.ndarray


class DualSolution(NamedTuple):
    visits: int
    converged: bool
    weights: np.ndarray  # the model, which need not be the machine's last weights
    objective: float


class DualStart(NamedTuple):
    """`shares[i, k]` is α / cost of row i in its machine for class k: feasible for any C."""

    classes: np.ndarray
    shares: np.ndarray


class BinaryProblem(NamedTuple):
    """One machine's rows, their signs, and each one's column of the shares."""

    members: np.ndarray
    positive: np.ndarray
    columns: np.ndarray | int


class DualClassifier(LinearClassifier):
    leak_free_tol: ClassVar[float] = 1e-4
    _sparse_below: ClassVar[float] = 0.08  # `compacted` decides for the rest
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "C": [POSITIVE],
        "tol": [POSITIVE],
        "max_iter": [COUNT],
        "random_state": ["random_state"],
    }

    def __init__(
        self, C: float = 1.0, tol: float = 0.1, max_iter: int = 1000, random_state: Any = None
    ) -> None:
        self.C = C
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def warm_state(self, rows: np.ndarray | None = None) -> DualStart:
        """A start for a fit on these `rows` of this model's training set, by default all."""
        return DualStart(self.classes_, self._shares if rows is None else self._shares[rows])

    def _costs(self, sample_weight: Any, labels: np.ndarray) -> np.ndarray:
        return self.C * checked_weights(sample_weight, labels)

    def _first_shares(self, count: int, start: DualStart | None) -> np.ndarray:
        shares = np.zeros((len(self.classes_), count)).T
        if start is not None:
            if len(start.shares) != count:
                raise ValueError(f"`start` is for {len(start.shares)} rows, but X has {count}")
            _, ours, theirs = np.intersect1d(self.classes_, start.classes, return_indices=True)
            shares[:, ours] = start.shares[:, theirs]
        return shares

    def _fit_machines(
        self,
        solve: Callable[[Rows, Machine, float, int], DualSolution],
        problems: list[Callable[[], BinaryProblem]],
        data: ScaledRows,
        width: int,
        costs: np.ndarray,
        start: DualStart | None,
    ) -> None:
        rows, unit = data
        norms, leans = _lengths(data)
        along, across = np.square(leans).mean(), (norms - np.square(leans)).mean()
        ease = float(np.clip(1 - _STIFFNESS_KEPT * across / along, 0, _MOST_EASE))
        shares, seed = self._first_shares(len(costs), start), draw_seed(self.random_state)
        models = np.empty((len(problems), width + 1))
        passes = np.zeros(len(problems), int)
        long_rows = not isinstance(rows, Csr) and rows.itemsize <= 4 and width >= LONG_ROW
        dtype = np.float32 if long_rows and self.tol >= _FLOAT32_TOL else np.float64

        def fit_machine(number: int) -> DualSolution:
            members, positive, columns = problems[number]()
            table, cost = aligned_empty((len(members), 4), np.float64), costs[members]
            table[:, ALPHA] = 0 if start is None else shares[members, columns] * cost
            signs = 2.0 * positive - 1
            table[:, SIGNED_COST], table[:, LEAN] = signs * cost, signs * leans[members]
            table[:, NORM2] = norms[members]
            weights = aligned_empty((rows.shape[1] + 1,), dtype)
            state = random.new_state(seed, number)
            own_ease = min(ease, max(0.0, 1 - _ROWS_TO_CANCEL / max(1, len(members))))
            machine = Machine(members, table, weights, unit, own_ease, np.zeros(1), state)
            _rebuild_weights(rows, machine)
            solution = solve(rows, machine, float(self.tol), int(self.max_iter))
            shares[members, columns] = table[:, ALPHA] / cost
            models[number, :-1] = solution.weights[:width]
            models[number, -1] = solution.weights[-1]
            passes[number] = -(-solution.visits // max(1, len(members)))
            return solution._replace(weights=models[number])  # so that its own array is freed

        solutions = each(fit_machine, range(len(problems)))
        self._shares = shares
        self.coef_, self.intercept_ = models[:, :-1].copy(), models[:, -1].copy()
        self.objective_ = float(sum(s.objective for s in solutions))
        self.converged_ = all(s.converged for s in solutions)
        self.n_iter_ = int(passes.max(initial=0))
        self.work_ = {
            "iterations": int(passes.sum()),
            "row_visits": sum(s.visits for s in solutions),
        }


def _lengths(data: ScaledRows) -> np.ndarray:
    """Each row's squared length and its length along the mean row, counting the bias's 1."""
    rows, unit = data
    count, width = rows.shape
    sample = sample_positions(count, _SAMPLE_ROWS)
    mean, lengths = np.zeros(width), np.empty((2, count))
    _add_rows(rows, sample, unit / len(sample), mean)
    over_range(_measure, count, rows, mean, lengths, cost=4 * row_cost(rows))
    lengths = lengths * unit ** np.array([[2], [1]]) + 1
    lengths[1] /= np.sqrt(np.square(mean).sum() + 1)
    return lengths


@kernel
def _add_rows(rows: Rows, chosen: np.ndarray, share: float, total: np.ndarray) -> None:
    for i in chosen:
        row_add(rows, i, share, total)


@kernel
def _measure(rows: Rows, mean: np.ndarray, lengths: np.ndarray, start: int, stop: int) -> None:
    for i in range(start, stop):
        lengths[0, i], lengths[1, i] = row_norm2(rows, i), row_dot(rows, i, mean)


@helper
def begin_sweep(machine: Machine, order: np.ndarray, row_numbers: np.ndarray, eased: bool) -> float:
    """Shuffle an order of members, and list their rows for prefetching. Returns the ease."""
    random.shuffle(machine.random, order)
    for position in range(len(order)):
        row_numbers[position] = machine.members[np.uint64(order[position])]
    ease = machine.ease if eased else 0.0
    machine.deferred[0] *= ease
    return ease


@helper
def margin(rows: Rows, i: int, machine: Machine, entry: np.ndarray) -> float:
    """The margin of row i, whose line of the table is `entry`."""
    weights, sign = machine.weights, np.copysign(1.0, entry[SIGNED_COST])
    rest = sign * weights[-1] + entry[LEAN] * machine.deferred[0]
    return sign * machine.unit * row_dot(rows, np.uint64(i), weights) + rest


@helper
def stiffness(entry: np.ndarray, ease: float) -> float:
    """How far a row's own margin moves when its α grows by 1."""
    return entry[NORM2] - ease * entry[LEAN] ** 2


@helper
def _add_row(rows: Rows, i: int, machine: Machine, entry: np.ndarray, amount: float) -> None:
    weights, sign = machine.weights, np.copysign(1.0, entry[SIGNED_COST])
    row_add(rows, np.uint64(i), weights.dtype.type(sign * machine.unit * amount), weights)
    weights[-1] += sign * amount


@helper
def set_alpha(
    rows: Rows, i: int, machine: Machine, entry: np.ndarray, alpha: float, ease: float
) -> None:
    change, entry[ALPHA] = alpha - entry[ALPHA], alpha
    _add_row(rows, i, machine, entry, change)
    machine.deferred[0] -= ease * entry[LEAN] * change


@kernel
def _rebuild_weights(rows: Rows, machine: Machine) -> None:
    for column in range(len(machine.weights)):
        machine.weights[column] = 0
    for member, entry in enumerate(machine.table):
        if entry[ALPHA] > 0:
            _add_row(rows, machine.members[member], machine, entry, entry[ALPHA])
