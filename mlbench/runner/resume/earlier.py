"""Find the result to resume, take over what still holds, and keep the rest in a copy."""

from collections import defaultdict
from pathlib import Path

from mlbench.experiment.planning.case import Key
from mlbench.results import storage
from mlbench.results.record import Result
from mlbench.runner.notices import notify
from mlbench.runner.resume.carry_over import carry_over
from mlbench.runner.resume.unselected import Unselected

_MOST_NAMES = 5


def find_earlier(result: Result, others: Unselected | None) -> tuple[Path | None, Result | None]:
    """Configs may share a name, so it is the file with the most of this config's cases."""
    best: tuple[Path | None, Result | None] = None, None
    most = 0
    for path, saved in storage.saved_runs(result.config.name):
        whole = others.added_to(result, saved) if others else result
        identities = {case.identity for case in whole.rows if case.identity}
        if (shared := sum(case.identity in identities for case in saved.rows)) > most:
            best, most = (path, saved), shared
        if not others and most == len(result.rows):
            break
    return best


def resume(
    earlier: Result, path: Path, result: Result, hosts: list[str], others: Unselected | None
) -> Result:
    """Fills `result`, and returns what is to be saved: it and the unselected cases that hold."""
    whole = others.added_to(result, earlier) if others else result
    unselected = {case.key for case in whole.cases} - {case.key for case in result.cases}
    losses = carry_over(earlier, whole, hosts, unselected)
    if others:
        restored = {case.key: case for case in whole.cases}
        result.cases[:] = [restored[case.key] for case in result.cases]
        used = {case.dataset for case in whole.cases}
        whole.datasets = [dataset for dataset in whole.datasets if dataset.name in used]
    kept, found = (sum(len(case.samples) for case in one.cases) for one in (whole, earlier))
    notify(f"Resuming {path}: {kept:,} of its {found:,} samples still hold.")
    if losses:
        _explain(losses, earlier)
        keep_a_copy(earlier, path)
    return whole


def is_unfinished(result: Result) -> bool:
    """Whether it was stopped with some work done, and some still to do."""
    cases = result.rows
    return any(one.status == "partial" for one in cases) and any(one.samples for one in cases)


def keep_a_copy(earlier: Result, path: Path) -> None:
    copy = storage.save_beside(earlier, path.parent, f"{path.stem}-earlier")
    notify(f"The whole earlier result is kept as {copy}.")


def _explain(losses: dict[Key, str], earlier: Result) -> None:
    names = defaultdict(list)
    for case in earlier.rows:
        if case.key in losses:
            names[losses[case.key]].append(f"{case.title} in {case.experiment}")
    for reason, listed in names.items():
        more = f" and {len(listed) - _MOST_NAMES:,} more" if len(listed) > _MOST_NAMES else ""
        notify(f"Dropped samples of {'; '.join(listed[:_MOST_NAMES])}{more}: {reason}.")
