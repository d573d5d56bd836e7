"""A search proposes settings and is told their losses. It runs nothing, and sees no test row."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

Setting = dict[str, Any]


@dataclass(frozen=True)
class Candidate:
    """A setting to fit, and the fold of the training rows to score it on.

    `start` is a setting already fitted on that fold, whose solution it may start from.
    """

    setting: Setting
    fold: int
    start: Setting | None = None


class Search(ABC):
    @abstractmethod
    def ask(self) -> list[Candidate]:
        """Candidates that may run at the same time, or none once the search is over."""

    @abstractmethod
    def tell(self, candidate: Candidate, loss: float | None) -> None:
        """None says that it could not be scored."""

    @abstractmethod
    def best(self) -> Setting | None:
        """None if no setting was scored in full."""
