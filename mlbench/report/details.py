"""The figures that are one flag away: memory, objective, work, peers' setups, grids' settings."""

from dataclasses import dataclass

from mlbench.experiment.search.grids import describe_setting
from mlbench.report import figures
from mlbench.results.analysis.timing import median_time
from mlbench.results.record import CaseResult, Result


@dataclass(frozen=True)
class Listing:
    """A line a case. `aligns` has a `<` or `>` for each heading."""

    headings: list[str]
    aligns: str
    lines: list[tuple[CaseResult, list[str]]]


def listings(result: Result) -> list[Listing]:
    costs = [(case, _costs(case)) for case in result.rows if case.measured]
    tried = [(case, _trial(case)) for case in result.cases if case.setting and case.has_run]
    every = [
        Listing(["library", "memory", "objective", "work"], "<>><", costs),
        _setups(result),
        Listing(["library", "time", "validation", "setting"], "<>><", tried),
    ]
    return [listing for listing in every if listing.lines]


def _costs(case: CaseResult) -> list[str]:
    counts = (case.work or {}).items()
    return [
        case.library,
        "" if case.peak_memory_bytes is None else figures.size(case.peak_memory_bytes),
        "" if case.objective is None else figures.objective(case.objective),
        ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counts),
    ]


def _setups(result: Result) -> Listing:
    """A worker that had to be restarted chooses afresh, so a case may have several lines."""
    found = [
        (case, dict(items))
        for case in result.rows
        for items in dict.fromkeys(tuple(one.chosen.items()) for one in case.samples if one.chosen)
    ]
    fullest_first = sorted((chosen for _, chosen in found), key=len, reverse=True)
    names = list(dict.fromkeys(name for chosen in fullest_first for name in chosen))
    lines = [
        (case, [case.library, *(chosen.get(name, "") for name in names)]) for case, chosen in found
    ]
    return Listing(["library", *names], "<" * (1 + len(names)), lines)


def _trial(case: CaseResult) -> list[str]:
    setting = ", ".join(describe_setting({key: one}) for key, one in (case.setting or {}).items())
    if not case.measured:
        return [case.library, "", case.status, setting]
    seconds = figures.duration(median_time(case, "total") or 0)
    return [case.library, seconds, figures.score(case), setting]
