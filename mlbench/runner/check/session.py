"""The cases of a plan that run the repository's code, timed on both sides until decided."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mlbench.errors import InputError
from mlbench.experiment.planning.case import Case, Key
from mlbench.experiment.planning.plan import Plan
from mlbench.results.gate.change import Verdict
from mlbench.results.gate.comparison import Comparison, Finding
from mlbench.runner.check.rounds import PairedRounds
from mlbench.runner.check.sequential_test import sample_until_decided
from mlbench.runner.check.sides import WORKER, Side, find_homes, modules_of
from mlbench.runner.check.untracked_files import link_untracked
from mlbench.runner.executors.launch import ForkServer
from mlbench.runner.notices import notify
from mlbench.runner.provenance.code import find_sources, modules_named
from mlbench.runner.provenance.environment import empty_result
from mlbench.runner.provenance.named_files import NamedFiles
from mlbench.runner.staging import stage_datasets


class CheckSession:
    def __init__(self, plan: Plan, root: Path, scratch: Path, old_name: str) -> None:
        named = {"mlbench"}.union(*map(modules_of, plan.cases))
        self._homes = find_homes(root, named, plan.import_paths)
        cases = [case for case in plan.cases if modules_of(case) & self._homes.keys()]
        if not cases:
            advice = 'Name a class of yours in the config, as in "my_package.models:MySvm".'
            raise InputError(f"no case runs code from the repository at {root}. {advice}")
        used = {case.dataset: plan.datasets[case.dataset] for case in cases}
        self._plan, self._scratch = replace(plan, cases=cases, datasets=used), scratch
        self._left_out = len(plan.cases) - len(cases)
        self.old = Side(old_name, scratch / "commit", root, self._homes, scratch / "old")
        self.new = Side("the working tree", root, root, self._homes, scratch / "new")

    def lacks_worker(self) -> bool:
        home = self._homes.get("mlbench")
        return home is not None and not (self.old.tree / home / WORKER).is_file()

    def run(
        self,
        threshold: float,
        servers: dict[int, ForkServer],
        missing: dict[Path, str],
        new_cases: set[Key],
    ) -> Comparison:
        """`missing` is what the old side's copy lacks of its commit, and why."""
        plan, files = self._plan, NamedFiles(self._plan.import_paths)
        lent = link_untracked(self.old.root, self.old.tree, set().union(*map(files.of, plan.cases)))
        # A server may have imported the very code under test, if this is NumPy's repository.
        servers = {n: one for n, one in servers.items() if not one.has_imported(self._homes)}
        folders, datasets = stage_datasets(plan, self._scratch)
        new = empty_result(plan, datasets)
        old = new.model_copy(deep=True)
        rounds = PairedRounds(plan, [self.old, self.new], [old, new], folders, servers)

        def take_round(keys: list[Key]) -> None:
            if keys := [key for key in keys if rounds.can_run(key)]:
                notify(f"Round {rounds.taken + 1}: {len(keys)} of {len(new.rows)} cases undecided")
                rounds.take(keys)

        comparison = sample_until_decided(old, new, threshold, take_round)
        lacks = {
            place: f"the old side lacks {place.relative_to(self.old.root)}: {why}"
            for place, why in missing.items()
        }
        for finding in comparison.findings:
            case = finding.case
            if case.status == "failed":
                continue
            causes = [lacks[place] for place in sorted(lacks.keys() & _places_used(case, files))]
            objection = rounds.objections.get(case.key)
            if case.key in new_cases and not causes and (objection or finding.is_blind):
                _set_aside(finding, ["it is new"], is_blind=False)
            elif objection or causes:
                _set_aside(finding, causes or [objection or ""], is_blind=True)
        said = {reason for finding in comparison.findings for reason in finding.reasons}
        comparison.notes += [f"Note that {one}." for one in lacks.values() if one not in said]
        comparison.notes += self._notes(lent)
        return comparison

    def _notes(self, lent: list[Path]) -> Iterator[str]:
        yield f"Old: {self.old.describe()}."
        yield f"New: {self.new.describe()}."
        if used := [str(one) for one in lent if any(map(one.is_relative_to, self.old.places))]:
            yield f"Git ignores these, so both sides had the working tree's: {', '.join(used)}."
        if self._left_out:
            yield f"Cases left out, as they run no code of this repository: {self._left_out}."


def _places_used(case: Case, files: NamedFiles) -> set[Path]:
    """Its sources and the files that it names, with the folders that hold them."""
    used = [*files.of(case), *find_sources(modules_named(case)).own.values()]
    return {place for file in map(Path.resolve, used) for place in (file, *file.parents)}


def _set_aside(finding: Finding, reasons: list[str], is_blind: bool) -> None:
    finding.verdict, finding.reasons, finding.is_blind = Verdict.NOT_JUDGED, reasons, is_blind
    finding.changes, finding.samples = {}, 0
