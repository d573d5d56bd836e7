"""Whether other programs disturbed a sample.

A wait for a core does not show that: a library that starts more threads than there are cores waits
for itself, and that is its own time. So the cores' time that was neither idle nor ours counts too.
"""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import psutil

from mlbench.results.record import Measurement

# The kernel counts in ticks of 10 ms, so a short sample is judged with the time before it.
WINDOW_SECONDS = 0.3
_NOTICEABLE_CORES = 0.3
_NOTICEABLE_WAIT, _LEAST_WAIT_SECONDS = 0.15, 2e-4
# With less than this share of a core for each thread, every sample is slowed.
_LEAST_SHARE_FREE = 0.4


@dataclass(frozen=True)
class Reading:
    """Seconds so far: on the clock, that the usable cores were idle, and that this run used."""

    wall: float
    idle: float
    own: float


def usable_cores() -> list[int]:
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):
        return process.cpu_affinity()
    return list(range(psutil.cpu_count() or 1))


def read_load(cores: list[int], workers_seconds: float) -> Reading:
    each = psutil.cpu_times(percpu=True)
    # A container may number its cores afresh.
    usable = [each[core] for core in cores] if max(cores) < len(each) else each[: len(cores)]
    idle = sum(one.idle + getattr(one, "iowait", 0) for one in usable)
    return Reading(time.monotonic(), idle, time.process_time() + workers_seconds)


class LoadMonitor:
    def __init__(self, cores: int, read: Callable[[], Reading]) -> None:
        self._cores, self._read = cores, read
        self._readings = deque([read()])
        self._started = self._readings[0].wall

    def start(self) -> None:
        """A sample is about to be timed."""
        self._readings.append(self._read())
        self._started = self._readings[-1].wall

    def is_disturbed(self, threads: int, measurement: Measurement | None) -> bool:
        """For the sample that has just ended, or without a `measurement`, been stopped."""
        others = self._cores_used_by_others()
        if others < _NOTICEABLE_CORES:
            return False
        free = (self._cores - others) / min(threads, self._cores)
        waited = measurement.sample.waiting_seconds if measurement else None
        if measurement is None or waited is None:
            return free < 1 - _NOTICEABLE_WAIT
        has_waited = waited > max(_NOTICEABLE_WAIT * measurement.seconds, _LEAST_WAIT_SECONDS)
        return has_waited or free < _LEAST_SHARE_FREE

    def _cores_used_by_others(self) -> float:
        now, readings = self._read(), self._readings
        readings.append(now)
        while readings[1].wall <= min(self._started, now.wall - WINDOW_SECONDS):
            readings.popleft()
        then = readings[0]
        elapsed = now.wall - then.wall
        used = self._cores * elapsed - (now.idle - then.idle) - (now.own - then.own)
        return used / max(elapsed, WINDOW_SECONDS)
