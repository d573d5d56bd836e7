"""What the runner needs from a library, ours included, to time it on equal terms."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any


class Unsupported(Exception):
    """A library cannot run this case. The message is the reason shown beside the skipped row."""


@dataclass(frozen=True)
class Problem:
    """The training rows, as far as an adapter needs them to pose the same problem.

    `nominal` maps a column to its number of declared values, for algorithms that get raw columns.
    `solver` is one of the library's `solvers`, or None for the first.
    """

    rows: int
    columns: int
    classes: int
    total_weight: float
    sparse: bool = False
    weighted: bool = False
    nominal: tuple[tuple[int, int], ...] = ()
    threads: int = 1
    seed: int = 0
    solver: str | None = None


@dataclass(frozen=True)
class Outcome:
    """What a fitted model says about itself. None is "does not apply" or "does not say".

    `objective` is by mlbench's definition for the algorithm, so that libraries can be compared.
    `seconds` is (fit, predict) from a library that keeps its own clock, as Weka's driver does.
    """

    objective: float | None = None
    converged: bool | None = None
    work: dict[str, int] | None = None
    notes: tuple[str, ...] = ()
    seconds: tuple[float, float] | None = None
    peak_memory_bytes: int | None = None


class Library(ABC):
    """A column of the table. Importing an adapter must not import the library that it wraps.

    If it `is_tunable`, the runner looks for the threads, layout and solver that suit it best.
    Its `task` chooses between the models of an algorithm that does several.
    """

    name: str
    title: str
    is_tunable = True
    is_traceable = True  # its fits can be timed again with fewer iterations

    def __init__(self, task: str | None = None) -> None:
        self.task = task

    def missing(self) -> str | None:
        """The command that installs the library, if it is absent."""
        return None

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def offers(self, algorithm: str, params: dict[str, Any]) -> bool:
        """Whether there is a counterpart; if not, the table's cell is empty."""

    def takes_raw_columns(self, algorithm: str) -> bool:
        """Whether the counterpart takes nominal codes and NaN, unencoded and unimputed."""
        return False

    def solvers(self, algorithm: str, problem: Problem) -> tuple[str, ...]:
        """Its ways to the same answer, if it has several. The first is the algorithm's own."""
        return ()

    @abstractmethod
    def create(self, algorithm: str, params: dict[str, Any], problem: Problem) -> Any:
        """An unfitted scikit-learn-style estimator. `params` are in mlbench's names, and those
        left out mean mlbench's defaults. Raises `Unsupported`."""

    @abstractmethod
    def outcome(
        self, algorithm: str, params: dict[str, Any], model: Any, X: Any, y: Any, weights: Any
    ) -> Outcome:
        """Describe `model`, fitted on these rows and then used to predict. Not timed."""
