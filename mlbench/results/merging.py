"""Several results as one, so that a study can gain an algorithm or a dataset later."""

from collections import defaultdict
from pathlib import Path

from mlbench.errors import InputError
from mlbench.experiment.planning.case import MEANS_ONLY
from mlbench.experiment.planning.sweeps import name_in_sweep
from mlbench.results.gate.differences import hardware_difference, settings_difference
from mlbench.results.record import CaseResult, DatasetRecord, Result
from mlbench.wording import counted


def merge(parts: list[tuple[Path, Result]]) -> Result:
    """The first part is changed and returned. A row that a later one ran again is replaced."""
    (first, merged), *later = parts
    homes = {dataset.name: first for dataset in merged.datasets}
    for path, part in later:
        if part.config.seed != merged.config.seed:
            seeds = f"its seed is {part.config.seed}, and that of {first} is {merged.config.seed}"
            advice = f"Run it again with --seed {merged.config.seed}."
            raise InputError(f"{seeds}, so their folds differ. {advice}", path)
        names = {one.name: _add_dataset(merged, one, homes, path) for one in part.datasets}
        elsewhere = _other_hardware(merged, part)
        for case in part.cases:
            case.dataset, case.elsewhere = names[case.dataset], elsewhere
        _check_metrics(merged, part, path)
        _add_cases(merged, part.cases, path.stem)
        _add_settings(merged, part)
    if later:
        _arrange(merged)
    return merged


def _add_dataset(merged: Result, dataset: DatasetRecord, homes: dict[str, Path], path: Path) -> str:
    """Returns its name in `merged`. Data is known by its content, whatever its file is called."""
    same = [one for one in merged.datasets if one.sha256 == dataset.sha256]
    if same:
        # One config may split the same rows in several ways.
        known = next((one for one in same if _split(one) == _split(dataset)), None)
        if known is None and homes[same[0].name] != path:
            splits = f"{_split(dataset)} here, and {_split(same[0])} in {homes[same[0].name]}"
            raise InputError(f"{dataset.name} has {splits}. Run it again in the same way.", path)
        if known:
            return known.name
    if dataset.name in homes:
        found = f"its {dataset.name} is not the data of that name in {homes[dataset.name]}"
        raise InputError(f"{found}. The rows, the columns in use or their type differ.", path)
    merged.datasets.append(dataset)
    homes[dataset.name] = path
    return dataset.name


def _split(dataset: DatasetRecord) -> str:
    if dataset.folds:
        return counted(dataset.folds, "fold")
    return "a held-out quarter" if dataset.held_out else "a test file"


def _check_metrics(merged: Result, part: Result, path: Path) -> None:
    """Rows can be ranked together only by one metric."""

    def metrics(result: Result, dataset: str) -> list[str]:
        cases = (case for case in result.rows if case.dataset == dataset)
        return [case.metric_entry.name for case in cases if case.task_entry.is_supervised]

    for dataset in merged.datasets:
        had, has = metrics(merged, dataset.name), metrics(part, dataset.name)
        if had and has and set(had).isdisjoint(has):
            found = f"{dataset.name} is scored by {has[0]} here, and by {had[0]} in an earlier file"
            raise InputError(f"{found}. Run it again with --metric {had[0]}.", path)


def _other_hardware(merged: Result, part: Result) -> str:
    ours, theirs = merged.environment, part.environment
    if not hardware_difference(ours, theirs) and ours.threads == theirs.threads:
        return ""
    cpu = ", ".join(filter(None, [theirs.cpu, theirs.cpu_model, counted(theirs.cores, "core")]))
    return f"{counted(theirs.threads, 'thread')} on {cpu}"


def _place(case: CaseResult) -> tuple[object, ...]:
    row = case.configured_experiment, case.setting_of or case.label
    return *row, case.dataset, case.rows, case.threads, case.library


def _add_cases(merged: Result, cases: list[CaseResult], source: str) -> None:
    """A row that has an earlier one's label but other settings takes its file's name too."""
    known = {_place(case)[:2]: case for case in merged.rows}
    known |= {(*_place(case)[:2], case.library): case for case in merged.rows}
    clashes = set()
    for case in (one for one in cases if one.setting is None):
        row = _place(case)[:2]
        twin = known.get((*row, case.library), known.get(row))
        if twin and set(settings_difference(twin, case)) - {"folds"}:
            clashes.add(row)
    first_group = 1 + max((case.group or 0 for case in merged.cases), default=0)
    for case in cases:
        case.group = None if case.group is None else first_group + case.group
        if (case.configured_experiment, case.against) in clashes:
            case.against = f"{case.against} ({source})"
        if _place(case)[:2] in clashes:
            case.label += f" ({source})"
            case.setting_of = case.setting_of and f"{case.setting_of} ({source})"
    measured = {_place(case) for case in merged.rows if case.measured}
    kept = measured - {_place(case) for case in cases if case.setting is None and case.measured}
    added = [case for case in cases if _place(case) not in kept]
    replaced = set(map(_place, added))
    merged.cases = [case for case in merged.cases if _place(case) not in replaced] + added


def _add_settings(merged: Result, part: Result) -> None:
    config, names = merged.config, {one.name for one in merged.config.experiments}
    config.experiments += [one for one in part.config.experiments if one.name not in names]
    config.libraries = list(dict.fromkeys(config.libraries + part.config.libraries))
    config.repeats, config.budget = max(config.repeats, part.config.repeats), None
    merged.environment.libraries = part.environment.libraries | merged.environment.libraries
    merged.overhead_seconds.add(part.overhead_seconds)
    merged.seconds, merged.command = merged.seconds + part.seconds, []


def _arrange(merged: Result) -> None:
    """Name, order and group the cases as one run would have."""
    datasets: dict[str, set[str]] = defaultdict(set)
    rows: dict[object, int] = {}
    groups: dict[object, int] = {}
    for case in merged.cases:
        datasets[case.configured_experiment].add(case.dataset)
        rows.setdefault(_place(case)[:2], len(rows))
        if case.group is not None and case.promise != "predictions":
            params = sorted(item for item in case.params.items() if item[0] not in MEANS_ONLY)
            prepared = case.scale, case.scales_target, case.class_weight
            problem = case.promise, *_place(case)[2:5], *prepared, repr(params)
            case.group = groups.setdefault(case.group, groups.setdefault(problem, case.group))
    experiments, order = list(datasets), [dataset.name for dataset in merged.datasets]
    for case in merged.cases:
        name_in_sweep(case, len(datasets[case.configured_experiment]) > 1)

    def position(case: CaseResult) -> tuple[int, ...]:
        sweep = order.index(case.dataset), case.rows or 0, case.threads or 0
        return experiments.index(case.configured_experiment), *sweep, rows[_place(case)[:2]]

    merged.cases.sort(key=position)
