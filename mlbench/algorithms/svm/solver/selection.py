"""Which variables of the SVM dual to work on next."""

import numpy as np

from mlbench.algorithms.svm.solver.working_set import Dual
from mlbench.kernels.jit import allocating_kernel, helper, kernel
from mlbench.kernels.vectors import shuffles, simd
from mlbench.kernels.vectors.simd import LANES

_LARGEST_SET = 1536
_FEWEST_NEW, _MOST_NEW = 64, 512
_FEW_MOVED, _MANY_MOVED = 0.3, 0.7  # of a working set
_SMALLEST_POOL = 3000


class WorkingSets:
    """The worst violators are often neighbours, so that moving a few of them settles the rest.
    While that happens, they are sought in only a part of the variables, a new part each time."""

    def __init__(self, dual: Dual) -> None:
        self._dual, self._members = dual, np.flatnonzero(dual.beta)
        self._parts, self._turn = 1, 0

    def next(self, least: float, greatest: float) -> np.ndarray:
        self._turn += 1
        pool = self._turn % self._parts * LANES, self._parts * LANES
        self._members = _next_set(self._dual, self._members, least, greatest, pool)
        return self._members

    def go_on_after(self, moved: int) -> bool:
        """False if not even the worst violators of all could move."""
        if not moved:
            was_partial, self._parts = self._parts > 1, 1
            return was_partial
        if moved < _FEW_MOVED * len(self._members):
            self._parts = max(1, min(2 * self._parts, len(self._dual.beta) // _SMALLEST_POOL))
        elif moved > _MANY_MOVED * len(self._members):
            self._parts = max(1, self._parts // 2)
        return True


@allocating_kernel
def violators(dual: Dual, least: float, greatest: float, most: int) -> np.ndarray:
    """The variables that are in some violating pair, or none if they are more than `most`."""
    found, count = np.empty(most + 2 * LANES, np.int64), 0
    for at in range(0, len(dual.beta), LANES):
        beta, gradient = simd.load(dual.beta, at), simd.load(dual.gradient, at)
        rises = (beta < simd.load(dual.high, at)) & (gradient <= greatest)
        falls = (beta > simd.load(dual.low, at)) & (gradient >= least)
        count = shuffles.append(found, count, simd.positions() + at, rises | falls)
        if count > most:
            return found[:0]
    return found[:count]


@allocating_kernel
def _next_set(
    dual: Dual, previous: np.ndarray, least: float, greatest: float, pool: tuple[int, int]
) -> np.ndarray:
    """The last set's free variables, youngest last, then the worst violators from each side.

    Few join while there are few support vectors: early guesses are poor, and each costs a row.
    """
    support = at = 0
    while at < len(dual.beta) and support < 2 * _MOST_NEW:
        support, at = (
            support + simd.count_bits(simd.bits(simd.load(dual.beta, at) != 0)),
            at + LANES,
        )
    joining = min(max(support // 2, _FEWEST_NEW), _MOST_NEW)
    members, taken = np.empty(_LARGEST_SET, np.int64), np.zeros(len(dual.beta), np.bool_)
    count = 0
    for i in previous[max(0, len(previous) + joining - _LARGEST_SET) :]:
        if dual.low[i] < dual.beta[i] < dual.high[i]:
            members[count], taken[i] = i, True
            count += 1
    scores = np.empty(joining // 2)
    count += _worst(dual, pool, 1.0, greatest, taken, scores, members[count:])
    count += _worst(dual, pool, -1.0, -least, taken, scores, members[count:])
    return members[:count]


@kernel
def _worst(
    dual: Dual,
    pool: tuple[int, int],
    side: float,
    bar: float,
    taken: np.ndarray,
    scores: np.ndarray,
    heap: np.ndarray,
) -> int:
    """Take the variables that can move to this side with the least side·gradient below `bar`."""
    size, room = len(scores), dual.high if side > 0 else dual.low
    for place in range(size):
        scores[place], heap[place] = bar, -1
    for at in range(pool[0], len(taken), pool[1]):
        can_move = simd.load(dual.beta, at) != simd.load(room, at)
        waiting = simd.bits(can_move & (simd.load(dual.gradient, at) * side < scores[0]))
        while waiting:
            i = at + simd.lowest_bit(waiting)
            if side * dual.gradient[i] < scores[0] and not taken[i]:
                _replace_top(scores, heap, side * dual.gradient[i], i)
            waiting &= waiting - 1
    count = 0
    for i in heap[:size]:
        if i >= 0:
            heap[count], taken[i] = i, True
            count += 1
    return count


@helper
def _replace_top(scores: np.ndarray, heap: np.ndarray, score: float, item: int) -> None:
    place, child = 0, 1
    while child < len(scores):
        child += scores[np.uint64(min(child + 1, len(scores) - 1))] > scores[np.uint64(child)]
        if scores[child] <= score:
            break
        scores[place], heap[place] = scores[child], heap[child]
        place, child = child, 2 * child + 1
    scores[place], heap[place] = score, item
