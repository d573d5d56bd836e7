"""For each family of algorithms, the settings that are worth trying, and how to refine the best.

The lists aim at variety more than at the one best setting, since unlike models blend well.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Setting = dict[str, Any]
# Settings that share their work, and so are tried together.
Batch = list[Setting]

_FEW_ROWS = 2000


class Shape(NamedTuple):
    """Of the training rows. `gamma` is what "scale" stands for. A quantity has no `classes`."""

    rows: int
    classes: int
    gamma: float
    mean_weight: float


class Axis(NamedTuple):
    """A parameter is refined by this `factor`, up and down. Whole bounds keep it whole."""

    factor: float
    least: float
    most: float

    def around(self, value: float) -> list[float]:
        moved = (min(max(value * by, self.least), self.most) for by in self._factors)
        return [round(one) if isinstance(self.least, int) else rounded(one) for one in moved]

    @property
    def _factors(self) -> tuple[float, float]:
        return self.factor, 1 / self.factor


@dataclass(frozen=True)
class Space:
    """`batches` come in the order of their promise, and the very first setting is the safest.

    Time to fit and to predict goes as the training rows to the powers in `growth`. A new setting
    may be `spread` times slower than those so far. Probabilities under `resolution` say nothing
    more. If it `needs_all_rows`, what is best on a subset is a poor guide.
    """

    title: str
    batches: Callable[[Shape], list[Batch]]
    axes: dict[str, Axis] = field(default_factory=dict)
    growth: tuple[float, float] = (1.1, 0.1)
    spread: float = 1.5
    resolution: float = 1e-9
    needs_all_rows: bool = False
    not_for_peers: tuple[str, ...] = ()


def rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _penalties(shape: Shape) -> list[Batch]:
    return [
        [{"alpha": rounded(times / shape.rows)} for times in batch]
        for batch in ([1], [10, 100], [0.1])
    ]


def _ridge_penalties(shape: Shape) -> list[Batch]:
    return [[{"alpha": rounded(times / shape.rows)} for times in (1, 0.01, 10, 100, 1000)]]


def _net_penalties(shape: Shape) -> list[Batch]:
    first = 0.5 / shape.rows**0.5
    return [
        [{"alpha": rounded(times * first), "l1_ratio": 0.5} for times in batch]
        for batch in ([1], [4, 0.25], [0.05])
    ]


def _costs(shape: Shape) -> list[Batch]:
    return [
        [{"C": rounded(C / shape.mean_weight)} for C in batch] for batch in ([1], [0.1, 0.01], [10])
    ]


def _kernels(shape: Shape) -> list[Batch]:
    usual = 1 if shape.rows <= _FEW_ROWS else 4
    pairs = (1, [usual]), (0.25, [2, 16]), (4, [2]), (1, [4 * usual]), (0.06, [16]), (16, [2])
    return [
        [{"C": rounded(C / shape.mean_weight), "gamma": rounded(by * shape.gamma)} for C in costs]
        for by, costs in pairs
    ]


def _neighbours(shape: Shape) -> list[Batch]:
    """The most come first, and their search serves the rest."""
    counts = [count for count in (40, 25, 15, 9, 5, 3, 1) if count <= max(1, shape.rows // 4)]
    return [[{"n_neighbors": count} for count in counts]]


def _prunings(shape: Shape) -> list[Batch]:
    pairs = (2, 0.25), (10, 0.25), (2, 0.05), (40, 0.25)
    return [[{"min_samples_leaf": rows, "confidence": level}] for rows, level in pairs]


def _leaves(shape: Shape) -> list[Batch]:
    usual = min(max(shape.rows // 25, 1), 20)
    return [[{"min_samples_leaf": rows}] for rows in (usual, 1 + usual // 4, 4 * usual)]


def _forests(*settings: tuple[Any, int]) -> Callable[[Shape], list[Batch]]:
    """From pairs of the columns that a node tries, and the rows in a leaf."""

    def batches(shape: Shape) -> list[Batch]:
        # A quantity gains from trying more columns.
        ordered = settings if shape.classes else (settings[1], settings[0], *settings[2:])
        return [[{"max_features": share, "min_samples_leaf": rows}] for share, rows in ordered]

    return batches


_BOOSTER_KEYS = (
    *("max_leaf_nodes", "learning_rate", "max_features", "random_thresholds"),
    *("min_samples_leaf", "l2_regularization"),
)
_DEEP, _SHALLOW = (128, 0.07, 0.6, 16, 2, 1.0), (6, 0.07, 0.6, 0, 4, 1.0)
_OTHER_BOOSTERS = (
    (31, 0.05, 0.3, 0, 10, 1.0),
    (100, 0.07, 1.0, 3, 3, 3.0),
    (31, 0.04, 0.8, 16, 4, 10.0),
    (16, 0.06, 0.4, 64, 4, 10.0),
    (16, 0.1, 0.8, 2, 4, 10.0),
    (50, 0.05, 1.0, 0, 30, 0.1),
)


def _boosters(shape: Shape) -> list[Batch]:
    sizes = (_SHALLOW, _DEEP) if shape.rows <= _FEW_ROWS else (_DEEP, _SHALLOW)
    return [[{}], *([dict(zip(_BOOSTER_KEYS, one))] for one in (*sizes, *_OTHER_BOOSTERS))]


_PENALTY, _COST = {"alpha": Axis(3, 1e-9, 1e3)}, {"C": Axis(3, 1e-12, 1e12)}
_KERNEL = {"gamma": Axis(2, 1e-300, 1e300)} | _COST
_LEAF = {"min_samples_leaf": Axis(2, 1, 200)}

LOGISTIC = Space("Logistic regression", _penalties, _PENALTY, spread=3)
RIDGE = Space("Ridge regression", _ridge_penalties, _PENALTY)
ELASTIC_NET = Space("Elastic net", _net_penalties, _PENALTY, spread=3)
LINEAR_SVM = Space("Linear SVM", _costs, _COST, spread=4)
KERNEL_SVM = Space("RBF SVM", _kernels, _KERNEL, growth=(2, 0.9), spread=3)
RANDOM_FEATURES = Space("Random-feature SVM", _kernels, _KERNEL, spread=3)
NEIGHBOURS = Space("Nearest neighbours", _neighbours, growth=(1.1, 0.9), resolution=0.02)
C45 = Space("C4.5 tree", _prunings, resolution=0.01)
CART = Space("CART tree", _leaves, _LEAF, resolution=0.01)
RANDOM_FOREST = Space(
    "Random forest", _forests(("sqrt", 1), (0.5, 1), (0.3, 5)), _LEAF, spread=3, resolution=0.003
)
EXTRA_TREES = Space(
    "Extra trees",
    _forests(("sqrt", 1), (0.5, 1), (1.0, 1), (0.7, 4)),
    _LEAF,
    spread=3,
    resolution=0.003,
)
BOOSTING = Space(
    "Gradient boosting",
    _boosters,
    {
        "max_leaf_nodes": Axis(2, 3, 512),
        "max_features": Axis(1.6, 0.1, 1.0),
        "l2_regularization": Axis(8, 0.1, 100.0),
        "min_samples_leaf": Axis(4, 1, 200),
    },
    growth=(1, 0.2),
    spread=3,
    needs_all_rows=True,
    not_for_peers=("random_thresholds",),
)
