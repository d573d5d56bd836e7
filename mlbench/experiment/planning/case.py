"""One cell of the table: an algorithm, in one library, with its parameters and its data."""

from typing import Any, Literal

from pydantic import BaseModel

from mlbench.algorithms.registry import BLEND
from mlbench.metrics.registry import BY_LOSS_NAME, Metric
from mlbench.tasks.registry import find_task
from mlbench.tasks.task import Task

OWN_LIBRARIES = ("mlbench", "import")
# These parameters change how an answer is reached, and never the answer.
MEANS_ONLY = {"cache", "cache_size", "n_jobs"}
# A case's experiment, label and library.
Key = tuple[str, str, str]


class Case(BaseModel):
    """`experiment`, `label` and `library` identify it.

    Cases with the same `group` must give the same answer, in the sense that `promise` names.
    `against` is the label of the row that its speed-up is against, if the config names one.
    A search is a case with a `grid`, and one more case for each `setting` of it. Those name the
    first in `setting_of`, and are scored on `search_folds` folds of the training rows.
    A case that has `tune` is raced against its experiment's other such cases, on `search_folds`
    folds too. If it is `tuned_in` another library, it only fits the setting that won there.
    An experiment that runs on several datasets, sizes or thread counts becomes one for each, and
    `series` keeps the name that they share. `rows` and `threads` are set only by such a sweep.
    """

    dataset: str
    experiment: str
    label: str
    algorithm: str
    library: str
    params: dict[str, Any]
    task: str = "classify"
    scale: str = "none"
    scales_target: bool = False
    metric: str = "error"
    class_weight: Literal["balanced"] | None = None
    against: str | None = None
    promise: str | None = None
    group: int | None = None
    folds: int | None = None
    warm_start: bool = False
    grid: dict[str, list[Any]] | None = None
    setting: dict[str, Any] | None = None
    setting_of: str | None = None
    search_folds: int | None = None
    tune: bool = False
    tuned_in: str | None = None
    series: str | None = None
    rows: int | None = None
    threads: int | None = None
    notes: list[str] = []

    @property
    def key(self) -> Key:
        return self.experiment, self.label, self.library

    @property
    def row_key(self) -> Key:
        """The key of its row in the table, which for a setting is its search's."""
        return self.experiment, self.setting_of or self.label, self.library

    @property
    def task_entry(self) -> Task:
        return find_task(self.task)

    @property
    def metric_entry(self) -> Metric:
        return BY_LOSS_NAME[self.metric]

    @property
    def is_yardstick(self) -> bool:
        yardstick = self.task_entry.yardstick
        return yardstick is not None and yardstick.algorithm == self.algorithm

    @property
    def races(self) -> bool:
        return self.tune and self.tuned_in is None

    @property
    def is_blend(self) -> bool:
        return self.tune and self.algorithm == BLEND

    @property
    def configured_experiment(self) -> str:
        """The name that its experiment has in the config."""
        return self.series or self.experiment

    @property
    def title(self) -> str:
        return self.label if self.library == "import" else f"{self.label} ({self.library})"

    @property
    def starts_from_all_rows(self) -> bool:
        """Whether each repeat first fits all the rows. A warm setting starts from another."""
        return self.warm_start and self.setting is None

    @property
    def samples_a_repeat(self) -> int:
        inner = 1 if self.tune else self.search_folds or 1
        return (self.folds or 1) * inner + self.starts_from_all_rows
