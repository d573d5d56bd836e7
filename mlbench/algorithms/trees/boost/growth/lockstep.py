"""Threads that take many short steps together: none begins a step until all finish the last.

They spin between steps, which is quick only while each has a core. So the first thread gives up if
it spends most of its time waiting, and its caller then goes on alone.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import each
from mlbench.kernels.products import aligned_zeros
from mlbench.kernels.rounds import LINE, atomic_add, atomic_read

# Why a kernel returned. It pauses now and then, so that Ctrl-C is heard.
PAUSED, WAITING, FINISHED = range(3)
_LINES = 2  # of the board for each thread's count of steps, since CPUs fetch lines in pairs
_SPINS, _SPINS_SECONDS = 200_000, 1e-4
_PATIENCE_SECONDS, _MOST_WAITING_SHARE = 0.05, 0.6


def run_in_lockstep(function: Callable[..., int], tasks: Sequence[tuple[Any, ...]]) -> bool:
    """Call `function(board, thread, *tasks[thread])` again and again, each in a thread.

    Return whether all finished. The kernel calls `is_ready` and `end_step` round each step.
    """
    board, abandoned = aligned_zeros((_LINES * len(tasks), LINE), np.int64), list[int]()

    def run(thread: int) -> None:
        started, waited, state = time.perf_counter(), 0.0, PAUSED
        try:
            while state != FINISHED and not abandoned:
                state = function(board, thread, *tasks[thread])
                since = time.perf_counter() - _SPINS_SECONDS
                while state == WAITING and not abandoned:
                    time.sleep(0)
                    now = time.perf_counter()
                    patience = _PATIENCE_SECONDS + _MOST_WAITING_SHARE * (now - started)
                    if not thread and waited + now - since > patience:
                        return
                    if is_ready(board, thread):
                        state, waited = PAUSED, waited + now - since
        finally:
            if state != FINISHED:
                abandoned.append(thread)

    each(run, range(len(tasks)))
    return not abandoned


@helper
def steps_taken(board: np.ndarray, thread: int) -> int:
    return board[_LINES * thread, 0]


@kernel
def is_ready(board: np.ndarray, thread: int) -> bool:
    """Wait a moment for the others to finish as many steps as this thread has."""
    steps, spins = steps_taken(board, thread), 0
    for line in range(0, len(board), _LINES):
        while atomic_read(board, line, 0) < steps:
            spins += 1
            if spins > _SPINS:
                return False
    return True


@helper
def end_step(board: np.ndarray, thread: int) -> None:
    atomic_add(board, _LINES * thread, 1)
