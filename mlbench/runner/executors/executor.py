"""What the driver needs of wherever its samples run."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable

from mlbench.experiment.planning.case import Case
from mlbench.runner.protocol import Job, Reply
from mlbench.runner.schedule import Execute, Order

# Is told what the worker is doing, twice a second. It may raise, to stop the sample.
Tick = Callable[[str], None]


class Executor(ABC):
    @abstractmethod
    def execute(self, job: Job, tick: Tick) -> Reply: ...

    @abstractmethod
    def host_of(self, case: Case) -> str: ...

    def starmap(self, execute: Execute, orders: list[Order]) -> Iterable[Reply]:
        """Replies in the same order. One with several hosts may work on them side by side."""
        return itertools.starmap(execute, orders)
