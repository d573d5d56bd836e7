"""Keep a chore that grows with the run to a small share of the run's time."""

import time
from collections.abc import Callable

_REST = 10  # times as long as the chore took


class Throttle:
    """A chore of under `trifling` seconds is never put off. That is CPU time, so that a slow disk
    or a busy machine does not put off a small one."""

    def __init__(
        self,
        chore: Callable[[], None],
        trifling: float,
        clock: Callable[[], float] = time.monotonic,
        cpu_clock: Callable[[], float] = time.thread_time,
    ) -> None:
        self._chore, self._trifling, self._clock, self._cpu = chore, trifling, clock, cpu_clock
        self._due = clock()

    def run_if_due(self) -> None:
        if (started := self._clock()) < self._due:
            return
        used = self._cpu()
        self._chore()
        used, ended = self._cpu() - used, self._clock()
        self._due = ended + (_REST * (ended - started) if used > self._trifling else 0)
