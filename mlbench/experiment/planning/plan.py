"""A config, checked in full and expanded into the cases that will run."""

import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from mlbench.data.prepared import PreparedData
from mlbench.errors import InputError
from mlbench.experiment.config.document import Document, read_document
from mlbench.experiment.config.model import (
    FASTEST,
    MAX_CASES,
    NO_BASELINE,
    Config,
    Data,
    Experiment,
)
from mlbench.experiment.config.published import Published, read_published
from mlbench.experiment.config.resolve import Overrides, resolve_config
from mlbench.experiment.planning.case import OWN_LIBRARIES, Case
from mlbench.experiment.planning.expansion import Promises, cases_of, libraries_for
from mlbench.experiment.planning.selection import check_patterns, is_picked
from mlbench.experiment.planning.sweeps import Point, data_of, points_of
from mlbench.experiment.planning.variants import Variant, check_variants
from mlbench.peers.registry import LIBRARY_NAMES, find_library
from mlbench.tasks.registry import DEFAULT_TASK
from mlbench.wording import suggestion


@dataclass
class Plan:
    """`absent` maps each library that is not installed to the command that installs it.
    `tasks` has each supervised dataset's task, or None where the config left it to the default.
    A budget counts from `started`. `loaded` holds datasets that planning had to read, with their
    notes, until they are staged."""

    config: Config
    import_paths: list[str]
    datasets: dict[str, Data] = field(default_factory=dict)
    tasks: dict[str, str | None] = field(default_factory=dict)
    cases: list[Case] = field(default_factory=list)
    absent: dict[str, str] = field(default_factory=dict)
    published: Published | None = None
    loaded: dict[str, tuple[PreparedData, list[str]]] = field(default_factory=dict)
    started: float = field(default_factory=time.monotonic)


def make_plan(path: Path, overrides: Overrides) -> Plan:
    return plan_document(read_document(path), overrides)


def plan_document(document: Document, overrides: Overrides) -> Plan:
    path = document.path
    import_paths = list(dict.fromkeys([str(path.resolve().parent), str(Path.cwd())]))
    for folder in import_paths:
        if folder != folder.encode(errors="replace").decode():
            raise InputError("a result cannot hold a name that is not UTF-8. Rename it.", folder)
    allow_imports(import_paths)
    config = resolve_config(document, overrides)
    variants = [
        check_variants(
            experiment,
            all(data.folds for data in data_of(experiment, config)),
            document,
            ("experiments", at),
        )
        for at, experiment in enumerate(config.experiments)
    ]
    _check_baselines(config, variants, document, overrides.baseline)
    everything = [variant for listed in variants for variant in listed]
    check_patterns(overrides.only, [name for variant in everything for name in variant.names])

    plan = Plan(config, import_paths)
    plan.published = read_published(config.published) if config.published else None
    promises = Promises(everything)
    for experiment, listed in zip(config.experiments, variants):
        chosen = [one for one in listed if is_picked(one.names, overrides.only)]
        for point, variant in ((p, v) for p in points_of(experiment, config) for v in chosen):
            _add_cases(plan, experiment, point, variant, promises)
            if len(plan.cases) > MAX_CASES:
                raise InputError(f"it expands to more than {MAX_CASES:,} cases.", path)
    _name_members(plan.cases)
    if not plan.cases:
        raise InputError("none of these libraries offers these algorithms. See `mlbench list`.")
    for name in dict.fromkeys(case.library for case in plan.cases):
        if command := find_library(name).missing():
            plan.absent[name] = command
    return plan


def _name_members(cases: list[Case]) -> None:
    """A blend depends on the rows that it may draw on, so they are its parameters."""
    for blend in (case for case in cases if case.is_blend):
        others = (one for one in cases if one.experiment == blend.experiment and not one.is_blend)
        members = [one for one in others if one.races and one.library == blend.library]
        if not members:
            raise InputError(f"{blend.label} needs other tuned rows, and --only leaves it none.")
        fields = {"label", "algorithm", "params", "scale"}
        blend.params = {"among": [one.model_dump(include=fields) for one in members]}


def allow_imports(folders: list[str]) -> None:
    """Let import paths name modules in `folders`. They go last, and so hide no installed one."""
    sys.path += [folder for folder in folders if folder not in sys.path]


def _check_baselines(
    config: Config, variants: list[list[Variant]], document: Document, override: str | None
) -> None:
    def problem(baseline: str | None, among: list[Variant]) -> str | None:
        known = [*LIBRARY_NAMES, FASTEST, NO_BASELINE, *(n for one in among for n in one.names)]
        if baseline is None or baseline in known:
            return None
        advice = suggestion(baseline, known)
        return f"the baseline {baseline!r} is no library, and no algorithm listed here. {advice}"

    everything = [variant for listed in variants for variant in listed]
    if message := problem(config.baseline, everything):
        raise document.error(("baseline",), message)
    for at, experiment in enumerate(config.experiments):
        if message := problem(experiment.baseline, variants[at]):
            raise document.error(("experiments", at, "baseline"), message)
    if message := problem(override, everything):
        raise InputError(message)
    config.baseline = override or config.baseline
    for experiment in config.experiments:
        experiment.baseline = override or experiment.baseline or config.baseline


def _add_cases(
    plan: Plan, experiment: Experiment, point: Point, variant: Variant, promises: Promises
) -> None:
    data = point.data
    libraries = libraries_for(variant, experiment.libraries)
    for library in libraries:
        dataset = _dataset_name(plan, data, experiment, variant)
        cases = cases_of(variant, experiment, library, dataset, data.folds)
        point.mark(cases)
        if variant.tune:
            _share_search(plan, cases[0], libraries)
        if library in OWN_LIBRARIES:
            promises.bind(cases[0], experiment, variant)
        plan.cases += cases


def _share_search(plan: Plan, case: Case, libraries: list[str]) -> None:
    """One library searches, and all fit the setting that won, so that their times compare."""
    searching = min(
        libraries, key=lambda one: (one != "mlbench", bool(find_library(one).missing()))
    )
    if case.library != searching:
        case.tuned_in = searching
        case.notes = [f"fits the setting that won in {searching}, without calibrating it"]


def _dataset_name(plan: Plan, data: Data, experiment: Experiment, variant: Variant) -> str:
    """The name of `data` in the plan, where it is added if new. Each task reads its target in its
    own way, and so has its own copy."""
    name, copies, task = data.title, 1, variant.interface.task

    def is_for_another_task() -> bool:
        had = plan.tasks.get(name, task.name) or DEFAULT_TASK
        return task.is_supervised and had != task.name

    while plan.datasets.setdefault(name, data) != data or is_for_another_task():
        copies += 1
        name = f"{data.title} ({copies})"
    if task.is_supervised:
        plan.tasks[name] = plan.tasks.get(name) or experiment.task
    return name
