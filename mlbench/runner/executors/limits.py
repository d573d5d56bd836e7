"""The limits on a sample, which the parent enforces from outside."""

import math
from dataclasses import dataclass
from typing import Self

from mlbench.experiment.config.model import Config
from mlbench.runner.protocol import Message, Stage

# For what is not the case's own time: starting, loading, scoring, and each spell of compiling.
PATIENCE_SECONDS = 1800
# A warm-up also pays for what happens once, such as lazy imports or starting Java.
_MIN_WARM_UP_SECONDS = 30
_MIN_WARM_UP_SECONDS_IMPORTED = 3
FIRST_COMPILATION = "compiling for the first time"


@dataclass(frozen=True)
class Limits:
    threads: int
    timeout: float
    memory_bytes: int

    @classmethod
    def of(cls, config: Config) -> Self:
        return cls(config.threads or 1, config.timeout, config.memory_limit or 0)


class Deadline:
    """When the stage that a worker is in must end. The clock stops while numba compiles.

    `allowance` bounds the case's own stages together, and `time_left` all the stages.
    """

    def __init__(
        self,
        timeout: float,
        library: str,
        now: float,
        allowance: float | None = None,
        time_left: float | None = None,
    ) -> None:
        self._allowance = math.inf if allowance is None else allowance
        self._budget_ends = math.inf if time_left is None else now + time_left
        self._noted, self._timed = now, 0.0
        self.has_begun = False
        self._is_uncached = False
        self.uncached_seconds = 0.0
        floor = _MIN_WARM_UP_SECONDS_IMPORTED if library == "import" else _MIN_WARM_UP_SECONDS
        self._allowed = dict.fromkeys(("warming up", "searching"), max(timeout, floor))
        self._allowed["timing"] = timeout
        self._patience = max(timeout, PATIENCE_SECONDS)
        self.stage: Stage = "starting"
        self._ends = now + self._patience
        self._compiling_since: float | None = None

    @property
    def compiling(self) -> bool:
        return self._compiling_since is not None

    @property
    def is_cases_own_time(self) -> bool:
        return self.stage in self._allowed and not self.compiling

    @property
    def activity(self) -> str:
        if self._is_uncached:
            return FIRST_COMPILATION
        return "compiling" if self.compiling else self.stage

    def is_over_budget(self, now: float) -> bool:
        return not self.compiling and self._budget_left(now) <= 0

    def timed_seconds(self, now: float) -> float:
        """How long the sample has been under the clock."""
        return self._timed + self._own_seconds(now) if self.stage == "timing" else 0

    def note(self, message: Message, now: float) -> None:
        self._allowance -= self._own_seconds(now)
        self._timed, self._noted = 0 if message.stage else self.timed_seconds(now), now
        if message.stage:
            self.stage = message.stage
            self.has_begun |= message.stage in self._allowed
            self._ends = now + self._allowed.get(message.stage, self._patience)
        elif message.uncached:
            self._is_uncached = True
        elif message.compiling:
            self._compiling_since = now
        elif self._compiling_since is not None:
            spell = now - self._compiling_since
            self._ends += spell
            if self._is_uncached:
                self._budget_ends += spell
                self.uncached_seconds += spell
            self._compiling_since, self._is_uncached = None, False

    def remaining(self, now: float) -> float:
        if self._compiling_since is not None:
            return self._compiling_since + self._patience - now
        return min(self._ends - now, self._budget_left(now))

    def _own_seconds(self, now: float) -> float:
        """Since the last message."""
        return now - self._noted if self.is_cases_own_time else 0

    def _budget_left(self, now: float) -> float:
        allowed = self._allowance - self._own_seconds(now) if self.is_cases_own_time else math.inf
        return min(allowed, self._budget_ends - now)
