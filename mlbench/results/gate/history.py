"""What `mlbench history` found. Its JSON is this record, which docs/history.md describes."""

from typing import Literal

from pydantic import BaseModel, Field, computed_field

from mlbench.experiment.planning.case import Case
from mlbench.results.gate.measures import Measure


class CommitRecord(BaseModel):
    hash: str
    subject: str


class OfCase(BaseModel):
    case: Case = Field(exclude=True)

    @computed_field
    def experiment(self) -> str:
        return self.case.experiment

    @computed_field
    def label(self) -> str:
        return self.case.label

    @computed_field
    def library(self) -> str:
        return self.case.library


class OfMeasure(OfCase):
    quantity: Measure = Field(exclude=True)

    @computed_field
    def measure(self) -> Literal["time", "memory", "score"]:
        return "time" if self.quantity in ("fit", "predict") else self.quantity

    @computed_field
    def phase(self) -> Literal["fit", "predict"] | None:
        return self.quantity if self.quantity in ("fit", "predict") else None


class Shift(OfMeasure):
    """New over old. Every measure is a cost, so that a ratio above 1 is a change for the worse."""

    ratio: float
    interval: tuple[float, float] | None


class Step(Shift):
    """`commit` is the first that is known to have it. If an earlier one may have brought it,
    `range` is the earliest of those, and `commit`."""

    commit: str
    subject: str
    range: tuple[str, str] | None
    old: float
    new: float


class Trend(Shift):
    """From the first commit that runs to the last. `levels` are by the hash of each timed commit.

    `unexplained` is what is left of `ratio` without the steps, once the search has ended.
    `least_step` is the ratio from which the search could see a step, given the noise.
    """

    old: float
    new: float
    unexplained: Shift | None = Field(exclude=True)
    least_step: float | None
    levels: dict[str, float]


class Skip(OfCase):
    commit: str
    subject: str
    reason: str


class History(BaseModel):
    """`commits` run from the oldest. `unconfirmed` changes were seen, but not pinned on a commit.

    `unchanged` cases have the same code throughout, and `uncompared` ones ran on fewer than two
    commits. It is `complete` unless it was stopped early.
    """

    steps: list[Step] = []
    drift: list[Shift] = []
    unconfirmed: list[Step] = []
    skipped: list[Skip] = []
    unchanged: list[OfCase] = []
    uncompared: list[OfCase] = []
    trends: list[Trend] = []
    complete: bool = True
    was_interrupted: bool = Field(default=False, exclude=True)
    notes: list[str] = []
    commits: list[CommitRecord]
    timed_commits: int = 0

    @property
    def is_blind(self) -> bool:
        """Whether there was code to compare, and none of it ran."""
        return not self.trends and (bool(self.uncompared) or not self.complete)
