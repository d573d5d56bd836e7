"""Threads for kernels.

Kernels release the GIL, so plain Python threads run them side by side. Unlike `prange`, that adds
nothing to compile time, is safe to nest and to fork, and leaves no thread spinning beside a peer's.
The thread count is `NUMBA_NUM_THREADS`, which defaults to the cores that the process may use.

Results must not depend on the thread count: write to disjoint places, or sum over fixed blocks.
"""

import contextlib
import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from queue import SimpleQueue
from typing import Any

import numba
from threadpoolctl import ThreadpoolController

# Waking a thread takes tens of microseconds: about this many multiply-adds or bytes read.
_WORTH_A_THREAD = 2_000_000
_local = threading.local()


def thread_count() -> int:
    """How many threads a call made here may use; 1 inside another parallel call."""
    return getattr(_local, "limit", None) or numba.config.NUMBA_NUM_THREADS


@contextlib.contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Set the thread count for calls made from this thread."""
    previous = getattr(_local, "limit", None)
    _local.limit = count
    try:
        yield
    finally:
        _local.limit = previous


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def serial_blas() -> Any:
    """A context for small LAPACK and BLAS calls. Their threads would go on spinning beside ours
    after the call, and would make its rounding depend on their number."""
    return _blas().limit(limits=1)


@functools.cache
def _jobs(process_id: int, helper: int) -> SimpleQueue[Callable[[], None]]:
    """A helper thread's queue. Each process has its own, because threads do not survive a fork."""
    jobs = SimpleQueue[Callable[[], None]]()

    def serve() -> None:
        _local.limit = 1
        while True:
            jobs.get()()

    threading.Thread(target=serve, name="mlbench", daemon=True).start()
    return jobs


def start_helper(thread: int, function: Callable[[int], None]) -> None:
    """Have helper number `thread` call `function(thread)` when it is free. It must not raise."""
    _jobs(os.getpid(), thread).put(functools.partial(function, thread))


def each[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[function(item) for item in items]`, with each thread taking the next item when free.

    Nobody waits for a helper that is slow to wake: it finds nothing left to take.
    """
    threads = min(thread_count(), len(items))
    if threads <= 1:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    pending, errors = iter(range(len(items))), list[BaseException]()
    working = [threading.Lock() for _ in range(threads)]

    def drain(thread: int) -> None:
        with working[thread]:
            try:
                for position in pending:
                    results[position] = function(items[position])
            except BaseException as error:  # Ctrl-C too
                errors.append(error)
                deque(pending, 0)  # leave the other threads nothing to take

    for helper in range(1, threads):
        start_helper(helper, drain)
    with using_threads(1):
        drain(0)
    for lock in working[1:]:
        with lock:
            pass
    if errors:
        raise errors[0]
    return results


def over_range[Result](
    function: Callable[..., Result],
    count: int,
    *arguments: Any,
    cost: float,
    block: int | None = None,
) -> list[Result]:
    """Call `function(*arguments, start, stop)` on blocks that cover `range(count)`, in threads.

    `cost` is roughly the multiply-adds or bytes that one item takes: small jobs stay on this
    thread. Give `block` when the results depend on where the blocks end, as sums of floats do.
    """
    threads = max(1, min(thread_count(), int(count * cost / _WORTH_A_THREAD)))
    if threads == 1 and block is None and count:
        return [function(*arguments, 0, count)]
    if block is None:
        # Long jobs get several blocks a thread, so that a slow core holds nobody up.
        shares = max(1, min(8, int(count * cost / (20 * threads * _WORTH_A_THREAD))))
        block = max(1, -(-count // (threads * shares)))
    with using_threads(threads):
        return each(
            lambda start: function(*arguments, start, min(start + block, count)),
            range(0, count, block),
        )
