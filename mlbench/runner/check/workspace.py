"""What all the sides of a check or a history share: the cases, their data and a fork server."""

import copy
import functools
from dataclasses import replace
from pathlib import Path
from typing import Self

from mlbench.errors import InputError
from mlbench.experiment.planning.case import Case, Key
from mlbench.experiment.planning.plan import Plan
from mlbench.results.record import Result
from mlbench.runner.check.sides import Side, find_homes, modules_of
from mlbench.runner.check.untracked_files import link_untracked
from mlbench.runner.executors.launch import ForkServer
from mlbench.runner.provenance import repository
from mlbench.runner.provenance.code import find_sources, modules_named
from mlbench.runner.provenance.environment import empty_result
from mlbench.runner.provenance.named_files import NamedFiles
from mlbench.runner.staging import stage_datasets


class Workspace:
    """`plan` keeps the cases that run code of the repository at `root`.

    `seconds` is how long each case took when it was last run, on its slowest side.
    """

    def __init__(
        self, plan: Plan, root: Path, scratch: Path, servers: dict[int, ForkServer]
    ) -> None:
        named = {"mlbench"}.union(*map(modules_of, plan.cases))
        self.homes = find_homes(root, named, plan.import_paths)
        cases = [case for case in plan.cases if modules_of(case) & self.homes.keys()]
        if not cases:
            advice = 'Name a class of yours in the config, as in "my_package.models:MySvm".'
            raise InputError(f"no case runs code from the repository at {root}. {advice}")
        used = {case.dataset: plan.datasets[case.dataset] for case in cases}
        self.plan = replace(plan, cases=cases, datasets=used)
        self.root, self.scratch = root, scratch
        self.seconds: dict[Key, float] = {}
        self._left_out = len(plan.cases) - len(cases)
        self._files, self._servers = NamedFiles(plan.import_paths), servers
        self.folders, datasets = stage_datasets(self.plan, scratch)
        self._empty = empty_result(self.plan, datasets)

    @functools.cached_property
    def servers(self) -> dict[int, ForkServer]:
        if "mlbench" not in self.homes:
            for server in self._servers.values():
                server.import_worker()
        # A server may have imported the very code under test, if this is NumPy's repository.
        return {n: one for n, one in self._servers.items() if not one.has_imported(self.homes)}

    @property
    def notes(self) -> list[str]:
        said = f"Cases left out, as they run no code of this repository: {self._left_out}."
        return [said] if self._left_out else []

    def on_one_thread(self) -> Self:
        serial, plan = copy.copy(self), self.plan
        cases = [case.model_copy(update={"threads": None}) for case in plan.cases]
        config = plan.config.model_copy(update={"threads": 1})
        serial.plan = replace(plan, config=config, cases=cases)
        return serial

    def empty_result(self) -> Result:
        return self._empty.model_copy(deep=True)

    def working_tree(self) -> Side:
        scratch = self.scratch / "working"
        return self._with_data(Side("the working tree", self.root, self.root, self.homes, scratch))

    def copy_out(self, commit: str, name: str) -> Side:
        (scratch := self.scratch / commit).mkdir()
        side = Side(name, scratch / "tree", self.root, self.homes, scratch)
        side.missing = repository.export(self.root, commit, side.tree)
        side.lent = link_untracked(self.root, side.tree, self._named_files)
        return self._with_data(side)

    def shortfalls(self, side: Side, case: Case) -> set[Path]:
        """Those of the places missing from the side's copy that the case needs."""
        if not side.missing:
            return set()
        used = [*self._files.of(case), *find_sources(modules_named(case)).own.values()]
        places = {place for file in map(Path.resolve, used) for place in (file, *file.parents)}
        return side.missing.keys() & places

    @functools.cached_property
    def _named_files(self) -> set[Path]:
        return set().union(*map(self._files.of, self.plan.cases))

    def _with_data(self, side: Side) -> Side:
        for folder in self.folders.values():
            side.receive_data(folder)
        return side
