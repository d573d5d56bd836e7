"""The result file. docs/results.md describes each field."""

import itertools
import statistics
from collections import Counter
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from mlbench.experiment.config.published import Published
from mlbench.experiment.planning.case import Case
from mlbench.experiment.search.tuned import Tuned
from mlbench.metrics.registry import METRIC_NAMES, METRICS, Metric

Status = Literal["ok", "partial", "timeout", "budget", "memory", "failed", "skipped"]
MOST_EXPLAINED_CLASSES, MOST_EXPLAINED_COLUMNS = 50, 300
NOT_STARTED = "it never started, as too little time was left; raise --budget to include it"


class Scored(BaseModel):
    """Scores by their metrics' names. In the file, each name is a key beside the other fields."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float | None] = Field(init=False)

    objective: float | None = None

    def model_post_init(self, context: Any) -> None:
        self.__pydantic_extra__ = dict.fromkeys(METRIC_NAMES) | self.__pydantic_extra__

    def score_by(self, metric: Metric) -> float | None:
        return getattr(self, metric.name)

    def loss_by(self, metric: Metric) -> float | None:
        return None if (score := self.score_by(metric)) is None else metric.loss(score)

    def set_score(self, metric: Metric, score: float | None) -> None:
        setattr(self, metric.name, score)


class Explanation(BaseModel):
    """`confusion` has the test rows' weight for each true class, and within it each predicted one.
    `importance` is the rise in loss when a column is shuffled among `shuffled_rows` of them."""

    confusion: list[list[float]] | None = None
    importance: dict[str, float] | None = None
    shuffled_rows: int | None = None


class Sample(Scored):
    """One fit and predict, apart from its times.

    `mistakes` is packed by `results.packing`, and so are `pairs`: the true and the predicted
    quantities of a few rows. `answer` is a hash of the clusters or neighbours.
    `jackknife` is the metric on a single test set, with each slice of it left out in turn.
    `busy` says that other programs disturbed its times. `chosen` is how a peer was found to run
    best, such as its threads or solver.
    """

    repeat: int = 0
    fold: int | None = None
    inner: int | None = None
    train_rows: int = 0
    test_rows: int | None = None
    setting: dict[str, Any] | None = None
    search_seconds: float | None = None
    tuned: Tuned | None = None
    explanation: Explanation | None = None
    cpu_seconds: float | None = None
    waiting_seconds: float | None = None
    busy: bool = False
    chosen: dict[str, str] | None = None
    jackknife: list[float] | None = None
    converged: bool | None = None
    work: dict[str, int] | None = None
    peak_memory_bytes: int | None = None
    baseline_memory_bytes: int | None = None
    mistakes: str | None = None
    pairs: str | None = None
    answer: str | None = None

    @property
    def resident_bytes(self) -> int:
        """What the memory limit applies to."""
        return (self.baseline_memory_bytes or 0) + (self.peak_memory_bytes or 0)


class Measurement(BaseModel):
    fit_seconds: float
    predict_seconds: float | None = None
    sample: Sample = Sample()
    notes: list[str] = []

    @property
    def seconds(self) -> float:
        return self.fit_seconds + (self.predict_seconds or 0)


class TracePoint(BaseModel):
    """A fit that was stopped after at most `max_iter` iterations."""

    max_iter: int
    seconds: float
    objective: float


class Regions(BaseModel):
    """What a model says on a square grid over 2-D data. `results.packing` packs the two maps."""

    classes: str
    confidence: str | None = None


class Scatter(BaseModel):
    """Some rows of 2-D data, and the edges of the grid: left, right, bottom, top."""

    extent: tuple[float, float, float, float]
    points: list[tuple[float, float, int]]


class CaseResult(Scored, Case):
    """`fit_seconds`, `predict_seconds` and `samples` run in step; the other figures sum them up.

    `stopped_after` is how long a sample that was stopped had been timed, or 0 on a busy machine.
    In merged results, `elsewhere` describes the hardware of a case that did not run on the first's.
    """

    identity: str | None = None
    host: str | None = None
    status: Status = "partial"
    reason: str | None = None
    traceback: str | None = None
    stopped_after: float | None = None
    fit_seconds: list[float] = Field(default_factory=list)
    predict_seconds: list[float] | None = None
    converged: bool | None = None
    peak_memory_bytes: int | None = None
    work: dict[str, int] | None = None
    samples: list[Sample] = Field(default_factory=list)
    trace: list[TracePoint] | None = None
    regions: Regions | None = None
    elsewhere: str = Field("", exclude=True)

    @property
    def has_run(self) -> bool:
        return self.status != "partial" or self.measured

    @property
    def measured(self) -> bool:
        """Whether it has times to show."""
        return self.status in ("ok", "partial") and len(self.samples) >= self.samples_a_repeat

    @property
    def whole_repeats(self) -> list[Sample]:
        """The samples, without those of a repeat that was cut short."""
        return self.samples[: len(self.samples) - len(self.samples) % self.samples_a_repeat]

    @property
    def repeats(self) -> list[list[Sample]]:
        """The same, a list for each repeat."""
        return [
            *map(list, itertools.batched(self.whole_repeats, self.samples_a_repeat, strict=True))
        ]

    @property
    def score(self) -> float | None:
        """The figure that its times bought. Lower is better."""
        return self.loss_by(self.metric_entry)

    @property
    def shown_score(self) -> float | None:
        """The same, as people quote it: an AUC is better when higher."""
        return self.score_by(self.metric_entry)

    def add(self, measurement: Measurement) -> None:
        self.fit_seconds.append(measurement.fit_seconds)
        if measurement.predict_seconds is not None:
            self.predict_seconds = [*(self.predict_seconds or []), measurement.predict_seconds]
        self.notes = list(dict.fromkeys(self.notes + measurement.notes))
        self.samples.append(measurement.sample)  # last, so that Ctrl-C leaves none without times
        if len(self.samples) % self.samples_a_repeat == 0:
            self._sum_up()

    def _sum_up(self) -> None:
        for metric in METRICS.values():
            self.set_score(metric, self._summary(metric.name, statistics.mean))
        self.converged = self._summary("converged", all)
        self.peak_memory_bytes = self._summary("peak_memory_bytes", max)
        work: Counter[str] = Counter()
        for sample in self.samples[: self.samples_a_repeat]:
            work.update(sample.work or {})
        self.work = dict(work) or None

    def _summary(self, figure: str, combine: Any) -> Any:
        values = [getattr(sample, figure) for sample in self.samples]
        known = [value for value in values if value is not None]
        return combine(known) if known else None


class DatasetRecord(BaseModel):
    name: str
    sha256: str
    train_rows: int
    test_rows: int | None
    held_out: bool = False
    folds: int | None = None
    columns: int
    nominal_columns: int | None = None
    classes: int | None
    labels: list[str] | None = None
    dtype: str
    sparse: bool = False
    weighted: bool = False
    scatter: Scatter | None = None
    notes: list[str] = []


class Commit(BaseModel):
    hash: str
    dirty: bool


class LibraryRecord(BaseModel):
    """What a library's worker saw: where mlbench came from, and its BLAS and OpenMP pools."""

    version: str
    code_path: str
    code_hash: str = ""
    thread_pools: list[dict[str, Any]]


class HostRecord(BaseModel):
    """Only Linux gives `cpu_model` and `cpu_features`. A Mac's name says its generation."""

    host: str
    platform: str
    cpu: str
    cpu_model: str | None = None
    cpu_features: list[str] | None = None
    cores: int
    memory_bytes: int


class Environment(HostRecord):
    threads: int
    python: str
    packages: dict[str, str]
    mlbench_commit: Commit | None = None
    project_commit: Commit | None = None
    libraries: dict[str, LibraryRecord] = {}


class Overheads(BaseModel):
    """Seconds that no case is charged for."""

    loading: float = 0
    preparing: float = 0
    warming_up: float = 0
    compiling: float = 0
    searching: float = 0

    def add(self, other: Overheads) -> None:
        for name, seconds in other:
            setattr(self, name, getattr(self, name) + seconds)


class ExperimentRecord(BaseModel, extra="allow"):
    name: str | None = None
    baseline: str | None = None
    data: dict[str, Any] | None = None


class ConfigRecord(BaseModel, extra="allow"):
    """The keys of a run's config that its readers use. The rest are kept as they were written, so
    that a change to what a config may hold leaves stored results readable."""

    name: str | None = None
    libraries: list[str]
    margin: float = Field(0.01, ge=0, le=1)
    repeats: int = Field(ge=1)
    timeout: float = Field(gt=0, allow_inf_nan=False)
    budget: float | None = Field(None, gt=0, allow_inf_nan=False)
    memory_limit: int | None = None
    seed: int
    published: str | None = None
    experiments: list[ExperimentRecord]

    @classmethod
    def of(cls, config: BaseModel) -> Self:
        return cls.model_validate(config.model_dump(mode="json"))


class Result(BaseModel):
    format: Literal[1] = 1
    started: str
    command: list[str] = []
    seconds: float = 0
    overhead_seconds: Overheads = Overheads()
    config: ConfigRecord
    environment: Environment
    datasets: list[DatasetRecord]
    published: Published | None = None
    cases: list[CaseResult]

    @property
    def rows(self) -> list[CaseResult]:
        """The cases that the table shows: all but the settings that a search tried."""
        return [case for case in self.cases if case.setting is None]
