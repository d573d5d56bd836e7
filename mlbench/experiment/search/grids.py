"""Try every setting of a grid, in an order that an exact solver can walk along."""

import itertools
import statistics
from collections.abc import Iterator
from typing import Any

from mlbench.experiment.search.search import Candidate, Search, Setting

# From the strongest penalty to the weakest, where each solution is a good start for the next.
WALKED = {"C": 1, "alpha": -1}


class GridSearch(Search):
    """Each fold in turn, for every setting that has not failed. The lowest mean loss wins.

    If it `is_warm`, each setting starts from the last one that differs only in its penalty.
    """

    def __init__(self, settings: list[Setting], folds: int, is_warm: bool) -> None:
        self._settings = {describe_setting(setting): setting for setting in settings}
        self._losses: dict[str, list[float]] = {name: [] for name in self._settings}
        self._batches = self._walk(folds) if is_warm else map(self._whole_fold, range(folds))

    def ask(self) -> list[Candidate]:
        return next(self._batches, [])

    def tell(self, candidate: Candidate, loss: float | None) -> None:
        name = describe_setting(candidate.setting)
        if loss is None:
            del self._losses[name]
        else:
            self._losses[name].append(loss)

    def best(self) -> Setting | None:
        names = sorted(self._losses, key=lambda name: statistics.mean(self._losses[name]))
        return self._settings[names[0]] if names else None

    def _whole_fold(self, fold: int) -> list[Candidate]:
        """The most neighbours come first, so that their search serves the rest."""
        settings = [self._settings[name] for name in self._losses]
        settings.sort(key=lambda setting: -setting.get("n_neighbors", 0))
        return [Candidate(setting, fold) for setting in settings]

    def _walk(self, folds: int) -> Iterator[list[Candidate]]:
        for fold in range(folds):
            last: dict[str, Setting] = {}
            for name in list(self._losses):
                setting = self._settings[name]
                walk = repr({key: value for key, value in setting.items() if key not in WALKED})
                yield [Candidate(setting, fold, last.get(walk))]
                if name in self._losses:
                    last[walk] = setting


def settings_of(grid: dict[str, list[Any]]) -> list[Setting]:
    axes = {key: values for key, values in grid.items() if key not in WALKED}
    for key in filter(grid.__contains__, WALKED):
        is_numeric = all(isinstance(value, int | float) for value in grid[key])
        axes[key] = sorted(grid[key], reverse=WALKED[key] < 0) if is_numeric else grid[key]
    settings = [dict(zip(axes, values)) for values in itertools.product(*axes.values())]
    return [{key: setting[key] for key in grid} for setting in settings]


def describe_value(value: Any) -> str:
    """A nested algorithm goes by its name."""
    if isinstance(value, dict) and "name" in value:
        return value.get("label") or value["name"]
    if isinstance(value, list):
        return "+".join(map(describe_value, value))
    return str(value)


def describe_setting(setting: Setting) -> str:
    return " ".join(f"{key}={describe_value(value)}" for key, value in setting.items())
