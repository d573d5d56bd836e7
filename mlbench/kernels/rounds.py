"""Threads for a kernel that is called again and again, each time too briefly to wake one.

Helpers stay inside the kernel from one round to the next, and spin until there are tasks. One that
has been idle for a moment leaves, and is woken for the next round. Nobody waits for a task that has
not been taken, so a helper that the system does not run costs nothing.

The kernel takes `(board, thread, *arguments)`, and has this loop:

    task = next_task(board, thread, NO_TASK)
    while task != NO_TASK:
        ...
        task = next_task(board, thread, task)
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import start_helper, thread_count

NO_TASK = -1
# The board's lines: three counts, and then for each task the last round in which it was taken.
# The number of threads stands beside `_STOPPED`.
_ROUND, _FINISHED, _STOPPED, _TASKS = range(4)
LINE = 8  # int64 to a cache line
_SPINS = 200_000  # about a tenth of a millisecond
_WORTH_A_THREAD = 100_000  # multiply-adds


class Rounds:
    """Calls `function` for `tasks` tasks a round, on arguments that change only in place."""

    def __init__(self, function: Callable[..., None], tasks: int, *arguments: Any) -> None:
        self._function, self._arguments, self._tasks = function, arguments, tasks
        self._board = np.zeros((_TASKS + tasks, LINE), np.int64)
        self._threads, self._helping = min(thread_count(), tasks), set[int]()
        self._errors: list[Exception] = []
        self._board[_STOPPED, 1] = self._threads

    def run(self, cost: float) -> None:
        """One round of all tasks, which take about `cost` multiply-adds together."""
        board = self._board
        for thread in range(1, min(self._threads, int(cost / _WORTH_A_THREAD))):
            if thread not in self._helping:
                self._helping.add(thread)
                start_helper(thread, self._help)
        _begin(board)
        self._function(board, 0, *self._arguments)
        while not _await_tasks(board):
            if self._errors:
                raise self._errors[0]
            time.sleep(0)

    def _help(self, thread: int) -> None:
        try:
            self._function(self._board, thread, *self._arguments)
        except Exception as error:
            self._errors.append(error)
        finally:
            self._helping.discard(thread)

    def stop(self) -> None:
        self._board[_STOPPED, 0] = 1


def _atomic(operation: str | None) -> Any:
    """On the first number of a line of the board. It returns what was there."""

    def typed(typing: Any, board: Any, line: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            start = context.make_array(board)(context, builder, values[0]).data
            address = builder.gep(start, [builder.mul(values[1], ir.IntType(64)(LINE))])
            if operation is None:
                return builder.load_atomic(address, "acquire", 8)
            return builder.atomic_rmw(operation, address, values[2], "acq_rel")

        return types.int64(board, types.int64, types.int64), emit

    return intrinsic(typed)


atomic_read, atomic_add, atomic_max = _atomic(None), _atomic("add"), _atomic("max")


@kernel
def _begin(board: np.ndarray) -> None:
    atomic_add(board, _ROUND, 1)


@kernel
def _await_tasks(board: np.ndarray) -> bool:
    wanted, spins = board[_ROUND, 0] * (len(board) - _TASKS), 0
    while atomic_read(board, _FINISHED, 0) != wanted and spins < _SPINS:
        spins += 1
    return spins < _SPINS


@kernel
def next_task(board: np.ndarray, thread: int, finished: int) -> int:
    """Each thread starts in a share of its own, whose data may still be in its cache."""
    tasks = len(board) - _TASKS
    if finished != NO_TASK:
        atomic_add(board, _FINISHED, 1)
    while True:
        current, spins = atomic_read(board, _ROUND, 0), 0
        for step in range(tasks):
            task = (thread * tasks // board[_STOPPED, 1] + step) % tasks
            is_free = atomic_read(board, _TASKS + task, 0) < current
            if is_free and atomic_max(board, _TASKS + task, current) < current:
                return task
        while atomic_read(board, _ROUND, 0) == current:
            spins += 1
            if thread == 0 or spins > _SPINS or atomic_read(board, _STOPPED, 0):
                return NO_TASK
