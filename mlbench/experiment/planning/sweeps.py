"""An experiment at each of its datasets, sizes and thread counts."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from mlbench.experiment.config.document import Document, Place
from mlbench.experiment.config.model import Config, Data, Experiment
from mlbench.experiment.planning.case import Case
from mlbench.wording import counted


@dataclass(frozen=True)
class Point:
    """`is_listed` says that `data` is one of several that the experiment runs on."""

    data: Data
    is_listed: bool
    rows: int | None
    threads: int | None

    def mark(self, cases: list[Case]) -> None:
        """Make the cases an experiment of their own, so that they are compared only here."""
        for case in cases:
            case.rows, case.threads = self.rows, self.threads
            name_in_sweep(case, self.is_listed)


def name_in_sweep(case: Case, is_listed: bool) -> None:
    """Give it an experiment of its own for its dataset, if that `is_listed`, and for its sizes."""
    name, words = case.configured_experiment, [f"on {case.dataset}"] * is_listed
    words += [f"{case.rows:,} rows"] if case.rows else []
    words += [counted(case.threads, "thread")] if case.threads else []
    case.experiment, case.series = ", ".join([name, *words]), name if words else None


def data_of(experiment: Experiment, config: Config) -> list[Data]:
    data = experiment.data or config.data
    listed = [data] if data else config.datasets
    return [one for at, one in enumerate(listed) if one not in listed[:at]]


def points_of(experiment: Experiment, config: Config) -> Iterator[Point]:
    datasets = data_of(experiment, config)
    sizes, threads = sorted({*experiment.rows}), sorted({*experiment.threads})
    for data, rows, count in itertools.product(datasets, sizes or [0], threads or [0]):
        yield Point(data, len(datasets) > 1, rows or None, count or None)


def spread_lists(document: Document) -> None:
    """A list under `data` means `datasets`, and one under `threads` is every experiment's."""
    top = document.value
    if not isinstance(top, dict):
        return
    if isinstance(top.get("data"), list) and "datasets" not in top:
        top["datasets"] = top.pop("data")
        _copy_lines(document, "data", ("datasets",))
    if isinstance(top.get("threads"), list):
        counts, experiments = top.pop("threads"), top.get("experiments")
        for at, one in enumerate(experiments if isinstance(experiments, list) else [experiments]):
            if isinstance(one, dict) and "threads" not in one:
                one["threads"] = counts
                _copy_lines(document, "threads", ("experiments", at, "threads"))


def _copy_lines(document: Document, key: str, to: Place) -> None:
    lines = document.lines
    lines |= {(*to, *place[1:]): line for place, line in lines.items() if place[:1] == (key,)}
