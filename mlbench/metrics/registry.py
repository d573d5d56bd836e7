"""Every metric, by name. Entries hold import paths, so that `--help` can list them quickly."""

import math
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from mlbench.errors import InputError
from mlbench.wording import suggestion

Method = Literal["predict", "probabilities", "ranking"]


def four_decimals(value: float) -> str:
    return f"{value:.4f}".removeprefix("0")


def four_digits(value: float) -> str:
    if 999.95 <= value < 1e7:
        return f"{value:,.0f}"
    if value == 0 or 1e-3 <= value < 1000:
        return f"{value:#.4g}".removeprefix("0") if value else "0"
    return f"{value:.3e}".replace("e+0", "e").replace("e-0", "e-").replace("e+", "e")


def _share_explained(value: float) -> str:
    return "-" * (value < 0) + (four_decimals if value > -1 else four_digits)(abs(value))


def six_digits(value: float) -> str:
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e9 else f"{value:.6g}"


@dataclass(frozen=True)
class Metric:
    """`function` is called as scikit-learn's are: `(truth, answers, sample_weight=, **options)`.

    `method` says what the answers are: the model's predictions, a column of probabilities for each
    class, or the rows' ranks for one class against the rest. Those are averaged over the classes.
    """

    name: str
    title: str
    task: str
    function: str | None  # None if the model reports the figure itself
    options: dict[str, Any] = field(default_factory=dict)
    method: Method = "predict"
    higher_is_better: bool = False  # then its best is 1
    is_share: bool = True  # from 0 to 1, so that one row more or less moves it by about 1 / rows
    least: float = 0.0
    is_relative: bool = False  # it has the data's unit, so a margin is a share of it
    # The share of itself by which it may worsen unremarked: on one machine, and between two.
    tolerance: tuple[float, float] = (0.02, 0.05)
    format: Callable[[float], str] = four_decimals
    short_title: str = ""
    aliases: tuple[str, ...] = ()
    is_always_scored: bool = False
    counts_rows: bool = False  # it is the share of rows that are wrong
    needs_variety: bool = False  # every set of test rows must hold two targets that differ
    rarer_of_two: bool = False  # of two classes, only the rarer is ranked
    balances_classes: bool = False  # it brings `class_weight: balanced` with it
    judged_with: tuple[str, ...] = ()  # metrics that must not worsen either

    @property
    def loss_title(self) -> str:
        return f"1 − {self.title}" if self.higher_is_better else self.title

    @property
    def loss_name(self) -> str:
        """A case's `metric`, which always names a figure to minimise."""
        return f"{self.name}_loss" if self.higher_is_better else self.name

    @property
    def bounds(self) -> tuple[float, float]:
        return self.least, 1 if self.is_share or self.higher_is_better else math.inf

    @property
    def heading(self) -> str:
        return self.short_title or self.title

    def loss(self, score: float) -> float:
        return 1 - score if self.higher_is_better else score

    def compute(self, truth: Any, answers: Any, weights: Any) -> float:
        function = pkgutil.resolve_name(self.function or "")
        return float(function(truth, answers, sample_weight=weights, **self.options))


_OURS, _SKLEARN = "mlbench.metrics.functions", "sklearn.metrics"
_in_own_unit = partial(
    Metric,
    task="regress",
    is_share=False,
    is_relative=True,
    format=four_digits,
    is_always_scored=True,
)
_ALL = [
    # The Hamming loss is the share of rows that are wrong, without the rounding of 1 − accuracy.
    Metric(
        "error",
        "error",
        "classify",
        f"{_SKLEARN}:hamming_loss",
        is_always_scored=True,
        counts_rows=True,
    ),
    Metric(
        "balanced_error",
        "balanced error",
        "classify",
        f"{_OURS}:balanced_error",
        short_title="bal.err",
        aliases=("balanced",),
        is_always_scored=True,
        needs_variety=True,
        balances_classes=True,
    ),
    Metric(
        "auc",
        "AUC",
        "classify",
        f"{_OURS}:area_under_roc",
        method="ranking",
        higher_is_better=True,
        aliases=("roc_auc",),
        needs_variety=True,
    ),
    Metric(
        "log_loss",
        "log-loss",
        "classify",
        f"{_OURS}:log_loss",
        method="probabilities",
        is_share=False,
        aliases=("logloss",),
        judged_with=("error",),
    ),
    Metric(
        "macro_f1",
        "macro F1",
        "classify",
        f"{_SKLEARN}:f1_score",
        {"average": "macro", "zero_division": math.nan},
        higher_is_better=True,
        aliases=("f1_macro",),
        needs_variety=True,
    ),
    Metric(
        "average_precision",
        "average precision",
        "classify",
        f"{_SKLEARN}:average_precision_score",
        method="ranking",
        higher_is_better=True,
        short_title="avg.prec",
        needs_variety=True,
        rarer_of_two=True,
    ),
    _in_own_unit("rmse", "RMSE", function=f"{_SKLEARN}:root_mean_squared_error"),
    _in_own_unit("mae", "MAE", function=f"{_SKLEARN}:mean_absolute_error"),
    Metric(
        "r2",
        "R²",
        "regress",
        f"{_OURS}:r_squared",
        higher_is_better=True,
        is_share=False,
        least=-math.inf,
        format=_share_explained,
        aliases=("r²", "r^2", "r_squared"),
        is_always_scored=True,
        needs_variety=True,
    ),
    Metric(
        "objective",
        "objective",
        "cluster",
        None,
        is_share=False,
        least=-math.inf,
        is_relative=True,
        tolerance=(0.001, 0.01),
        format=six_digits,
    ),
]

METRICS = {metric.name: metric for metric in _ALL}
BY_LOSS_NAME = {metric.loss_name: metric for metric in _ALL}
# Those that are computed from predictions, and that a config can ask for.
METRIC_NAMES = tuple(metric.name for metric in _ALL if metric.function)


def metrics_of(task: str) -> list[str]:
    return [name for name in METRIC_NAMES if METRICS[name].task == task]


def spell_metric(name: Any) -> Any:
    """`log-loss`, `AUC` and `balanced error` are as good as the names themselves."""
    if not isinstance(name, str):
        return name
    name = name.lower().replace("-", "_").replace(" ", "_")
    return next((metric.name for metric in _ALL if name in metric.aliases), name)


def find_metric(name: str) -> Metric:
    if spell_metric(name) not in METRIC_NAMES:
        raise InputError(f"{name!r} is not a metric. {suggestion(name, METRIC_NAMES)}")
    return METRICS[spell_metric(name)]
