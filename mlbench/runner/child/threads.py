"""This process's threads: how long they have lacked a core, and whether they are at rest."""

import contextlib
import os
import time

_NAP_SECONDS = 0.005
_MOST_NAPS = 40


def waits_by_thread() -> dict[str, float]:
    """Seconds so far. Empty where the kernel does not say, which is everywhere but Linux."""
    waits = {}
    with contextlib.suppress(OSError):
        for thread in os.listdir("/proc/self/task"):
            path = f"/proc/self/task/{thread}/schedstat"
            with contextlib.suppress(OSError), open(path, "rb", buffering=0) as file:
                waits[thread] = int(file.read().split()[1]) / 1e9
    return waits


def longest_wait_since(before: dict[str, float]) -> float | None:
    """Threads that work together finish with the one that waited longest."""
    now = waits_by_thread()
    return max((max(0.0, now[one] - before.get(one, 0)) for one in now), default=None)


def await_idle_pools() -> None:
    """Threads spin for a while after their work, which would be charged to whatever runs next."""
    for _ in range(_MOST_NAPS):
        used = time.process_time()
        time.sleep(_NAP_SECONDS)
        if time.process_time() - used < _NAP_SECONDS / 10:
            return
