"""The config's keys and their ranges. docs/config.md describes each."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, ByteSize, Field, model_validator

from mlbench.experiment.config.section import (
    Name,
    OneOrMore,
    Positive,
    Section,
    Whole,
    one_of,
    refusal,
)
from mlbench.metrics.registry import METRIC_NAMES, spell_metric
from mlbench.tasks.registry import DEFAULT_TASK, TASK_NAMES, find_task

FASTEST = "fastest"  # the baseline that is whichever peer is fastest
NO_BASELINE = "none"
MAX_CASES = 10_000
MAX_FOLDS = 1000
MAX_THREADS = 1024
MAX_REPEATS = 1000
MAX_SEED = 2**31 - 1
_MIN_MEMORY_LIMIT = 10**8


Scale = Literal["none", "minmax", "standard"]
Copies = Literal["together", "allow"]
MetricName = Annotated[str, one_of(METRIC_NAMES), BeforeValidator(spell_metric)]
# The tasks whose target a config can vouch for.
TaskName = Annotated[str, one_of(name for name in TASK_NAMES if find_task(name).is_supervised)]
Threads = Annotated[Whole, Field(ge=1, le=MAX_THREADS)]
Sizes = Annotated[list[Annotated[Whole, Field(ge=2)]], OneOrMore]
Folds = Annotated[Whole, Field(ge=2, le=MAX_FOLDS)]
Grid = dict[str, Annotated[list[Any], OneOrMore, Field(min_length=1)]]


class Data(Section):
    shorthand = "train"
    misplaced: ClassVar[dict[str, str]] = {"rows": "It goes at the top, or in an experiment."}

    name: Name | None = None
    train: Path | None = None
    test: Path | None = None
    folds: Folds | None = None
    generate: Name | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    format: Name | None = None
    target: Name | None = None
    ignore: Annotated[list[Name], OneOrMore] = Field(default_factory=list)
    keep: Annotated[list[Name], OneOrMore] = Field(default_factory=list)
    missing: Annotated[list[str], OneOrMore] | None = None
    group: Name | None = None
    copies: Copies = "together"
    dtype: Literal["float32", "float64"] = "float64"

    @property
    def title(self) -> str:
        return (
            self.train.name if self.train else (self.name or self.generate or "").rpartition(":")[2]
        )

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        sources = [key for key in ("name", "train", "generate") if getattr(self, key)]
        if len(sources) != 1:
            message = "`data` takes exactly one of `train` (a file), `name` and `generate`."
            raise refusal(sources[-1] if sources else None, message)
        for key in ("test", "format", "target", "ignore", "missing", "group"):
            if getattr(self, key) and not self.train:
                raise refusal(key, f"`{key}` goes with `train`, not with `{sources[0]}`.")
        for name in set(self.keep) & set(self.ignore):
            raise refusal("keep", f"{name!r} is both kept and ignored. Take it out of `ignore`.")
        if self.test and self.folds:
            raise refusal("folds", "errors come from `test` or from `folds`. Keep one.")
        if self.params and not self.generate:
            raise refusal("params", "here `params` goes with `generate`. Move it to an experiment.")
        return self


class Entry(Section):
    """An algorithm in an experiment: a row of the table."""

    shorthand = "name"

    name: Name
    label: Name | None = None
    against: Name | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    grid: Grid = Field(default_factory=dict)
    tune: bool = False
    scale: Scale | None = None
    warm_start: bool | None = None


class Experiment(Section):
    misplaced: ClassVar[dict[str, str]] = {"folds": "It goes under `data`."}

    name: Name | None = None
    algorithms: Annotated[list[Entry], OneOrMore, Field(min_length=1)]
    params: dict[str, Any] = Field(default_factory=dict)
    grid: Grid = Field(default_factory=dict)
    search_folds: Folds = 3
    warm_start: bool = False
    task: TaskName | None = None
    scale: Scale = "none"
    scale_target: bool | None = None
    metric: MetricName | None = None
    class_weight: Literal["balanced", "none"] | None = None
    data: Data | None = None
    libraries: Annotated[list[Name], OneOrMore] = Field(default_factory=list)
    baseline: Name | None = None
    agree: bool = False
    rows: Sizes = Field(default_factory=list)
    threads: Annotated[list[Threads], OneOrMore] = Field(default_factory=list)


class Config(Section):
    misplaced: ClassVar[dict[str, str]] = {
        **dict.fromkeys(Data.model_fields, "It goes under `data`."),
        **dict.fromkeys(Experiment.model_fields, "It goes in an experiment."),
    }

    name: Name | None = None
    data: Data | None = None
    datasets: Annotated[list[Data], OneOrMore] = Field(default_factory=list)
    rows: Sizes = Field(default_factory=list)
    libraries: Annotated[list[Name], OneOrMore] = Field(["mlbench", "sklearn"], min_length=1)
    baseline: Name | None = None
    task: TaskName | None = None
    metric: MetricName = find_task(DEFAULT_TASK).default_metric
    margin: Annotated[float, Field(ge=0, le=1)] = 0.01
    published: Path | None = None
    threads: Threads | None = None
    repeats: Annotated[Whole, Field(ge=1, le=MAX_REPEATS)] = 3
    timeout: Positive = 600
    budget: Positive | None = None
    trace: bool | None = None
    memory_limit: ByteSize | None = None
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)] = 0
    experiments: Annotated[list[Experiment], OneOrMore, Field(min_length=1)]

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.data and self.datasets:
            raise refusal("datasets", "`data` and `datasets` are both given. Keep one.")
        if not (self.data or self.datasets or all(one.data for one in self.experiments)):
            raise refusal(None, "'data' is missing. Add `data: {train: FILE}`.")
        if self.memory_limit is not None and self.memory_limit < _MIN_MEMORY_LIMIT:
            message = "'memory_limit' should be at least 100 MB. Give its unit, as in `6 GB`."
            raise refusal("memory_limit", message)
        return self
