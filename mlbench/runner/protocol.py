"""What a worker is asked, and what it answers: one JSON object a line."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from mlbench.algorithms.spaces import Shape
from mlbench.experiment.planning.case import Case
from mlbench.experiment.search.entrant import Sizes
from mlbench.experiment.search.tuned import Attempt, Member, Tuned
from mlbench.results.record import (
    LibraryRecord,
    Measurement,
    Overheads,
    Regions,
    Status,
    TracePoint,
)

Stage = Literal["starting", "preparing", "warming up", "searching", "timing", "scoring"]


class SearchOrder(BaseModel):
    """Score these settings on the inner folds, each fitted on a subset of `rows` or on all. With
    none, the worker only describes the folds."""

    settings: list[dict[str, Any]] = []
    rows: int | None = None
    seconds: float | None = None


class Offer(BaseModel):
    """A possible member of a blend, the subset that it was `tried_on`, and its likely time."""

    member: Member
    tried_on: int | None
    seconds: float


class BlendOrder(BaseModel):
    """Choose a blend whose members take `seconds` together."""

    offers: list[Offer]
    seconds: float | None = None


class Step(BaseModel):
    """Which of a case's samples. `setting` is the one that won its search.

    `start` names the warm state to begin from, and `keep` the one to leave. A fit on all rows
    leaves one for each fold, named by `fold_state`. States are files in the job's `data`.
    With `diagnostic` it is no sample: the worker draws a trace or a map, or only compiles the
    case's kernels, and nothing is timed. Nor is a `search`, which is one step of a race. `tuned` is
    that race's outcome, and its winner gets `explanation_seconds` after its sample.
    """

    repeat: int = 0
    fold: int | None = None
    inner: int | None = None
    setting: dict[str, Any] | None = None
    start: str | None = None
    keep: str | None = None
    diagnostic: Literal["trace", "regions", "compile"] | None = None
    search: BlendOrder | SearchOrder | None = None
    tuned: Tuned | None = None
    explanation_seconds: float | None = None


def fold_state(name: str, fold: int) -> str:
    return f"{name}-fold-{fold}"


class Job(BaseModel):
    """One sample. `data` is a folder written by `PreparedData.save`, and private to the run.

    `allowance` is its share of the run's budget: wall seconds for warming up and timing.
    `time_left` is what remains of the budget, for all its stages. `choice` is that of the last
    reply for its row, which a worker that has since ended may have made. If it `tunes`, the case
    is timed at its best: in its quickest setup, and with its caches warm. If it
    `keeps_predictions`, they come back in the reply.
    """

    case: Case
    data: Path
    step: Step = Step()
    seed: int = 0
    threads: int = 1
    import_paths: list[str] = []
    allowance: float | None = None
    time_left: float | None = None
    choice: dict[str, Any] | None = None
    tunes: bool = False
    keeps_predictions: bool = False


class Reply(BaseModel):
    """`uncached_seconds` went on compiling kernels that were not in the cache.

    A case's first reply has `library`, in `imported` the place of each top-level module, and in
    `choice` the setup that it runs in. `predictions` is a packed `Predicted`. A search's order
    is answered with `shape` and `sizes`, with `attempts`, or with the `tuned` blend.
    """

    status: Status = "ok"
    reason: str | None = None
    traceback: str | None = None
    measurement: Measurement | None = None
    overheads: Overheads = Overheads()
    library: LibraryRecord | None = None
    imported: dict[str, str] = {}
    choice: dict[str, Any] | None = None
    trace: list[TracePoint] | None = None
    regions: Regions | None = None
    predictions: str | None = None
    shape: Shape | None = None
    sizes: Sizes | None = None
    attempts: list[Attempt] = []
    tuned: Tuned | None = None
    uncached_seconds: float = 0
    stopped_after: float | None = None


class Message(BaseModel):
    """A stage has begun, numba has started or stopped compiling, or the job is done.

    `uncached` says that this spell of compiling is more than loading from the cache.
    """

    stage: Stage | None = None
    compiling: bool | None = None
    uncached: bool = False
    reply: Reply | None = None
