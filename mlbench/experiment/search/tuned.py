"""What tuning finds out. docs/results.md describes each field."""

from typing import Any

from pydantic import BaseModel, Field


class Calibration(BaseModel):
    """Probabilities are softmax(slope · evidence + biases), where the evidence is a model's margins
    or the log of its probabilities plus `resolution`. The prediction is the class whose probability
    is highest once it is multiplied by its factor. Classes have the dataset's numbers."""

    resolution: float
    slope: float = 1
    biases: list[float]
    factors: list[float] | None = None


class Attempt(BaseModel):
    """A setting on the inner folds, each fitted on a subset of so many `rows`, or on all.

    `score` is by the run's metric, and `loss` is what choices go by. Times are those of one fold.
    """

    setting: dict[str, Any]
    rows: int | None = None
    score: float | None = None
    loss: float
    fit_seconds: float = 0
    predict_seconds: float = 0
    calibration: Calibration | None = None


class Member(BaseModel):
    """One model of a blend: the tuned row with this `label`, at these `params`."""

    label: str
    algorithm: str
    params: dict[str, Any]
    scale: str = "none"
    rows: int | None = None
    calibration: Calibration | None = None
    weight: float = 1


class Tuned(BaseModel):
    """How a sample's model was chosen, on its training rows alone. It is fitted on a subset of so
    many `rows`, or on all. The row with the lowest `loss` is the one to use. A blend of one
    model has none."""

    loss: float | None = None
    rows: int | None = None
    calibration: Calibration | None = None
    members: list[Member] = Field(default_factory=list)
    attempts: list[Attempt] = Field(default_factory=list)
    is_cut_short: bool = False
