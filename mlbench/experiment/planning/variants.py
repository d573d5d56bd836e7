"""An experiment's algorithms as the table's rows, each with its checked parameters and a label."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from mlbench.algorithms.registry import ALGORITHMS, BLEND
from mlbench.experiment.config.document import Document, Place
from mlbench.experiment.config.model import MAX_CASES, Entry, Experiment
from mlbench.experiment.planning.nesting import Given, check_algorithm, check_parameter
from mlbench.experiment.planning.parameters import (
    REQUIRED,
    Interface,
    unknown_parameter,
)
from mlbench.experiment.search import warm_starts
from mlbench.experiment.search.grids import describe_setting, describe_value, settings_of
from mlbench.tasks.registry import DEFAULT_TASK
from mlbench.wording import suggestion


@dataclass
class Variant:
    """`own_params` are for our implementation alone, and a peer keeps its own defaults."""

    interface: Interface
    label: str | None
    place: Place
    params: dict[str, Any] = field(default_factory=dict)
    own_params: dict[str, Any] = field(default_factory=dict)
    grid: dict[str, list[Any]] = field(default_factory=dict)
    warm_start: bool = False
    against: str | None = None
    tune: bool = False
    scale: str = "none"

    @property
    def names(self) -> tuple[str, str]:
        return self.interface.name, self.label or ""

    @property
    def is_blend(self) -> bool:
        return self.tune and self.interface.name == BLEND

    @property
    def settings(self) -> dict[str, Any]:
        return self.interface.defaults | self.own_params | self.params | self.grid


def check_variants(
    experiment: Experiment, has_folds: bool, document: Document, place: Place
) -> list[Variant]:
    """The experiment's own parameters and grid go to those of its algorithms that take them."""
    variants, shared = [], _first_setting(experiment, place)
    task = experiment.task or DEFAULT_TASK
    for at, entry in enumerate(experiment.algorithms):
        here = (*place, "algorithms", at)
        interface = check_algorithm(
            entry.name, task, _first_setting(entry, here), shared, document, here
        )
        if interface.task.is_supervised and interface.task.name != task:
            found = f"{entry.name} is a {interface.task.model_noun}, and the task here is {task}"
            advice = f"Choose another algorithm, or add `task: {interface.task.name}`."
            raise document.error((*here, "name"), f"{found}. {advice}")
        variants.append(Variant(interface, entry.label, here))
    interfaces = [variant.interface for variant in variants]
    for section in ("params", "grid"):
        for key in getattr(experiment, section):
            if not any(interface.takes(key) for interface in interfaces):
                raise document.error((*place, section, key), unknown_parameter(key, interfaces))
    for variant, entry in zip(variants, experiment.algorithms):
        inherited = {
            key
            for key in [*experiment.params, *experiment.grid]
            if variant.interface.takes(key) and key not in entry.params | entry.grid
        }
        _take(variant, experiment, inherited, document, place)
        _take(variant, entry, {*entry.params, *entry.grid}, document, variant.place)
        variant.warm_start = experiment.warm_start if entry.warm_start is None else entry.warm_start
        variant.against, variant.tune = entry.against, entry.tune
        variant.scale = entry.scale or experiment.scale
        if variant.tune and (objection := _why_not_tuned(variant, experiment)):
            raise document.error((*variant.place, "tune"), objection)
        _check_whole(variant, has_folds, document)
    _tighten_tolerances(variants)
    rows = [row for variant in variants for row in _rows_of(variant)]
    for blend in (row for row in rows if row.is_blend):
        blend.label, blend.scale = blend.label or "Blend", "none"  # each member has its own scale
    _label(rows, document)
    _check_against(rows, document)
    return rows


def _first_setting(source: Experiment | Entry, place: Place) -> Given:
    given: Given = {key: (one, (*place, "params", key)) for key, one in source.params.items()}
    return given | {key: (one[0], (*place, "grid", key, 0)) for key, one in source.grid.items()}


def _take(
    variant: Variant, source: Experiment | Entry, keys: set[str], document: Document, place: Place
) -> None:
    def checked(key: str, value: Any, *inner: str | int) -> Any:
        task = variant.interface.task.name
        return check_parameter(variant.interface, task, key, value, document, (*place, *inner))

    for key in filter(keys.__contains__, source.params):
        variant.params[key] = checked(key, source.params[key], "params", key)
    for key in filter(keys.__contains__, source.grid):
        if key in source.params:
            raise document.error((*place, "grid", key), f"{key!r} is in `params` too. Keep one.")
        values = [checked(key, one, "grid", key, at) for at, one in enumerate(source.grid[key])]
        if len(set(map(describe_value, values))) < len(values):
            message = f"the grid lists a value of {key!r} twice, or two without a `label`."
            raise document.error((*place, "grid", key), message)
        variant.grid[key] = values


def _check_whole(variant: Variant, has_folds: bool, document: Document) -> None:
    interface = variant.interface
    for key, value in variant.settings.items():
        if value is REQUIRED:
            raise document.error(variant.place, f"{interface.name} needs the parameter {key!r}.")
    if math.prod(map(len, variant.grid.values())) > MAX_CASES:
        raise document.error(variant.place, f"its grid has more than {MAX_CASES:,} settings.")
    objection = warm_starts.objection(interface, variant.params, variant.grid, has_folds)
    if variant.warm_start and objection:
        raise document.error(variant.place, objection)


def _why_not_tuned(variant: Variant, experiment: Experiment) -> str | None:
    name = variant.interface.name
    if variant.grid or variant.warm_start:
        other = "grid" if variant.grid else "warm_start"
        return f"`tune` chooses its own settings, so it does not go with `{other}`. Keep one."
    if variant.is_blend and variant.params:
        return f"with `tune`, {name} chooses its own members, and takes no `params`."
    if variant.is_blend and not any(one.tune and one.name != name for one in experiment.algorithms):
        return f"with `tune`, {name} blends the other tuned rows of its experiment. Add some."
    if not (variant.is_blend or (name in ALGORITHMS and ALGORITHMS[name].space)):
        return f"mlbench has no settings to try for {name}. Give it a `grid` in place of `tune`."
    return None


def _tighten_tolerances(variants: list[Variant]) -> None:
    """Warm folds stop where they cannot leak, and the cold rows beside them stop there too."""
    folded = [variant for variant in variants if not variant.grid]
    warm = {variant.interface.name for variant in folded if variant.warm_start}
    for variant in folded:
        if variant.interface.name in warm and (tol := warm_starts.leak_free_tol(variant.interface)):
            variant.own_params["tol"] = tol


def _rows_of(variant: Variant) -> list[Variant]:
    """Without a target nothing can choose among settings, so each is a row."""
    if variant.interface.task.is_supervised or not variant.grid:
        return [variant]
    return [
        replace(
            variant,
            params=variant.params | setting,
            grid={},
            label=variant.label and f"{variant.label} {describe_setting(setting)}",
        )
        for setting in settings_of(variant.grid)
    ]


def _label(variants: list[Variant], document: Document) -> None:
    """Name each row by its algorithm, and by whatever tells it from others of that algorithm."""
    names = dict.fromkeys(variant.interface.name for variant in variants)
    classes = Counter(name.rpartition(":")[2] for name in names)
    for name in names:
        same = [one for one in variants if one.interface.name == name and one.label is None]
        short = name.rpartition(":")[2]
        for one, words in zip(same, _distinguishing_words(same)):
            one.label = " ".join([short if classes[short] == 1 else name, *words])
    seen = set()
    for variant in variants:
        if variant.label in seen:
            message = f"{variant.label!r} is in this experiment twice. Give one another `label`."
            raise document.error(variant.place, message)
        seen.add(variant.label)


def _check_against(variants: list[Variant], document: Document) -> None:
    by_label = {variant.label or "": variant for variant in variants}
    for variant in variants:
        if variant.against is None:
            continue
        other, place = by_label.get(variant.against), (*variant.place, "against")
        if other is None or other is variant:
            advice = suggestion(variant.against, by_label.keys() - {variant.label or ""})
            message = f"{variant.against!r} is not the label of another row here. {advice}"
            raise document.error(place, message)
        if (other.interface.task, bool(other.grid)) != (variant.interface.task, bool(variant.grid)):
            message = (
                "`against` needs two rows of a kind: both searches or both single fits, "
                "and both for the same task."
            )
            raise document.error(place, message)


def _distinguishing_words(same: list[Variant]) -> list[list[str]]:
    """A word speaks for itself, as in `svm.smo full`; a number needs its name."""
    words: list[list[str]] = [[] for _ in same]
    for key in dict.fromkeys(key for one in same for key in one.params | one.grid):
        values = [one.settings.get(key) for one in same]
        if len(set(map(repr, values))) > 1:
            for listed, value in zip(words, values):
                is_word = isinstance(value, str | dict)
                listed.append(describe_value(value) if is_word else describe_setting({key: value}))
    if len({one.warm_start for one in same}) > 1:
        for listed, one in zip(words, same):
            listed.append("warm" if one.warm_start else "cold")
    for listed, one in zip(words, same):
        listed += [f"scale={one.scale}"] * (len({other.scale for other in same}) > 1)
        listed += ["tuned"] * (one.tune and not all(other.tune for other in same))
    return words
