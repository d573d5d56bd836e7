"""How long this process's threads have been ready to run, but without a core."""

import contextlib
import os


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
