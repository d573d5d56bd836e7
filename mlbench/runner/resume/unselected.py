"""Resuming part of a config: the cases that --only or --libraries leave out stay in the result."""

import functools
import itertools
from collections.abc import Callable
from pathlib import Path

from mlbench.experiment.planning.plan import Plan
from mlbench.results.record import CaseResult, ConfigRecord, DatasetRecord, Result
from mlbench.runner.provenance.identity import Identities
from mlbench.runner.staging import stage_dataset

# Plans every algorithm of the config, in these libraries.
PlanAll = Callable[[tuple[str, ...]], Plan]


class Unselected:
    def __init__(self, plan: Plan, plan_all: PlanAll, scratch: Path) -> None:
        self._plan, self._plan_all, self._scratch = plan, functools.cache(plan_all), scratch
        self._datasets = dict(plan.datasets)
        self._staged: dict[str, DatasetRecord] = {}

    def added_to(self, result: Result, earlier: Result) -> Result:
        """`result` with the other rows of the config that `earlier` has, empty but identified."""
        libraries = [*earlier.config.libraries, *result.config.libraries]
        whole = self._plan_all(tuple(dict.fromkeys(libraries)))
        selected = {case.key: case for case in result.cases}
        had = {case.key for case in earlier.rows}
        wide = result.model_copy(update={"cases": [], "datasets": list(result.datasets)})
        wide.config = ConfigRecord.of(whole.config)
        wide.config.published = result.config.published
        identities = Identities(wide, whole.import_paths)
        for planned in whole.cases:
            if case := selected.pop(planned.key, None):
                case.group = planned.group  # groups are numbered within a plan
                wide.cases.append(case)
            elif planned.row_key in had:
                wide.cases.append(case := CaseResult(**planned.model_dump()))
                case.dataset = self._add_dataset(wide, whole, planned.dataset)
                case.identity = None if case.library in whole.absent else identities.of(case)
        wide.cases += selected.values()
        return wide

    def _add_dataset(self, wide: Result, whole: Plan, name: str) -> str:
        """Returns its name in the result, since two plans may give one name to different data."""
        data = whole.datasets[name]
        known = (own for own, one in self._datasets.items() if one == data)
        others = (f"{name} ({copy})" for copy in itertools.count(2))
        free = (one for one in itertools.chain([name], others) if one not in self._datasets)
        own = next(itertools.chain(known, free))
        self._datasets[own] = data
        if own not in self._plan.datasets and own not in self._staged:
            folder = self._scratch / f"unselected-{len(self._staged)}"
            self._staged[own] = stage_dataset(whole, name, folder).model_copy(update={"name": own})
        if own in self._staged and self._staged[own] not in wide.datasets:
            wide.datasets.append(self._staged[own])
        return own
