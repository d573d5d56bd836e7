"""What sets two runs apart, so that the figures of one cannot stand for the other's."""

from mlbench.results.record import CaseResult, Environment, Result

# Between the CPUs of a cluster whose hosts differ.
CPU_SEPARATOR = " / "
_SETTINGS = (
    *("algorithm", "params", "task", "scale", "scales_target", "metric", "class_weight"),
    *("folds", "warm_start", "grid", "tune"),
)


def hardware_difference(old: Environment, new: Environment, may_grow: bool = False) -> str | None:
    """A model or features that either run did not record are not held against it.

    With `may_grow`, a cluster may have gained other kinds of host.
    """

    def differ(before: str, after: str) -> bool:
        had, has = (set(text.split(CPU_SEPARATOR)) for text in (before, after))
        return not had <= has if may_grow else had != has

    if old.cores != new.cores or differ(old.cpu, new.cpu):
        return f"{old.cores} × {old.cpu}, then {new.cores} × {new.cpu}"
    if old.cpu_model and new.cpu_model and old.cpu_model != new.cpu_model:
        return (
            f"{old.cpu_model}, then {new.cpu_model}"
            if differ(old.cpu_model, new.cpu_model)
            else None
        )
    if old.cpu_features is None or new.cpu_features is None:
        return None
    unshared = sorted({*old.cpu_features} ^ {*new.cpu_features})
    return f"only one CPU has {', '.join(unshared)}" if unshared else None


def problem_difference(
    old: Result, before: CaseResult, new: Result, after: CaseResult
) -> str | None:
    data = [
        [one.sha256 for one in result.datasets if one.name == case.dataset]
        for result, case in ((old, before), (new, after))
    ]
    if data[0] != data[1]:
        return "it ran on different data"
    if old.config.seed != new.config.seed:
        return "it ran with a different seed"
    changed = settings_difference(before, after)
    return f"it ran with different {' and '.join(changed)}" if changed else None


def settings_difference(before: CaseResult, after: CaseResult) -> list[str]:
    return [name for name in _SETTINGS if getattr(before, name) != getattr(after, name)]


def thread_difference(
    old: Result, before: CaseResult, new: Result, after: CaseResult
) -> str | None:
    had, has = before.threads or old.environment.threads, after.threads or new.environment.threads
    return f"different thread counts: {had}, then {has}" if had != has else None
