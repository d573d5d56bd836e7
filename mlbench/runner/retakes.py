"""Take a disturbed sample again, unless the machine has shown that it stays busy."""

import time
from collections.abc import Callable

from mlbench.runner.executors.machine_load import WINDOW_SECONDS
from mlbench.runner.protocol import Reply

_MOST_RETAKES = 2
_LONGEST_RETAKEN_SECONDS = 60
# After so many undisturbed samples in a row, a busy machine is taken to be free again.
_QUIET_SAMPLES = 10


class Retakes:
    def __init__(self, sleep: Callable[[float], None] = time.sleep) -> None:
        self._sleep, self._quiet = sleep, _QUIET_SAMPLES

    def take(self, sample: Callable[[], Reply], has_time_for: Callable[[float], bool]) -> Reply:
        reply = sample()
        for _ in range(_MOST_RETAKES if self._quiet >= _QUIET_SAMPLES else 0):
            seconds = reply.measurement.seconds if reply.measurement else 0
            if not _is_disturbed(reply) or seconds > _LONGEST_RETAKEN_SECONDS:
                break
            if not has_time_for(seconds + WINDOW_SECONDS):
                break
            self._sleep(WINDOW_SECONDS)  # so that a passing burst is over, and out of the window
            if (again := sample()).measurement is None:
                break
            again.overheads.add(reply.overheads)
            again.overheads.warming_up += seconds + WINDOW_SECONDS
            reply = again
        self._quiet = 0 if _is_disturbed(reply) else self._quiet + 1
        return reply


def _is_disturbed(reply: Reply) -> bool:
    return reply.measurement is not None and reply.measurement.sample.busy
