"""Time the working tree against a commit until each case is decided."""

from collections.abc import Iterator
from pathlib import Path

from mlbench.errors import InputError
from mlbench.experiment.planning.case import Key
from mlbench.results.gate.change import Verdict
from mlbench.results.gate.comparison import Comparison, Finding
from mlbench.results.gate.rules import Rules
from mlbench.runner.check.new_cases import find_new_cases
from mlbench.runner.check.profiling.profiles import add_profiles
from mlbench.runner.check.rounds import Rounds
from mlbench.runner.check.sequential_test import sample_until_decided
from mlbench.runner.check.sides import Side
from mlbench.runner.check.workspace import Workspace
from mlbench.runner.notices import notify
from mlbench.runner.provenance import repository


class Check:
    def __init__(self, workspace: Workspace, config: Path, commit: str, ref: str) -> None:
        name = commit[:10] if commit.startswith(ref) else f"{ref} ({commit:.10})"
        self._workspace, self._config = workspace, config
        self._old, self._new = workspace.copy_out(commit, name), workspace.working_tree()
        if self._old.lacks_worker:
            raise InputError(f"{name} has no worker that can be run. Choose a later commit.")

    def run(self, rules: Rules, profiles: bool) -> Comparison:
        sides = [self._old, self._new]
        rounds = Rounds(self._workspace, sides)
        old, new = rounds.results

        def take_round(keys: list[Key]) -> None:
            if keys := [key for key in keys if rounds.can_run(key)]:
                notify(f"Round {rounds.taken + 1}: {len(keys)} of {len(new.rows)} cases undecided")
                rounds.take(keys)

        comparison = sample_until_decided(old, new, rules, take_round)
        new_cases = self._new_cases()
        for finding in comparison.findings:
            if finding.case.status != "failed":
                key = finding.case.key
                objection = next((one[key] for one in rounds.objections if key in one), None)
                self._set_aside_if_unfair(finding, objection, key in new_cases)
        if profiles:
            add_profiles(comparison, self._workspace, sides)
        comparison.notes += self._notes(comparison.findings)
        return comparison

    def _new_cases(self) -> set[Key]:
        # A config that git does not track has no history to tell a new case by.
        if not repository.is_tracked(self._workspace.root, self._config):
            return set()
        return find_new_cases(self._workspace.plan, self._old.moved(self._config))

    def _set_aside_if_unfair(self, finding: Finding, objection: str | None, is_new: bool) -> None:
        places = sorted(self._workspace.shortfalls(self._old, finding.case))
        causes = [_lack(self._old, place) for place in places]
        if is_new and not causes and (objection or finding.is_blind):
            finding.reasons, finding.is_blind = ["it is new"], False
        elif objection or causes:
            finding.reasons, finding.is_blind = causes or [objection or ""], True
        else:
            return
        finding.verdict, finding.changes, finding.samples = Verdict.NOT_JUDGED, {}, 0

    def _notes(self, findings: list[Finding]) -> Iterator[str]:
        old, said = self._old, {reason for finding in findings for reason in finding.reasons}
        for place in old.missing:
            if (lack := _lack(old, place)) not in said:
                yield f"Note that {lack}."
        yield f"Old: {old.describe()}."
        yield f"New: {self._new.describe()}."
        if used := [str(one) for one in old.lent if any(map(one.is_relative_to, old.places))]:
            yield f"Git ignores these, so both sides had the working tree's: {', '.join(used)}."
        yield from self._workspace.notes
        if any(finding.case.status == "failed" for finding in findings):
            for name in repository.empty_submodules(old.root):
                yield f"The submodule {name} is empty; `git submodule update --init` fills it."
        if not old.moved(self._config).exists():
            yield f"{old.name} lacks {self._config}. Both sides ran the working tree's."


def _lack(old: Side, place: Path) -> str:
    return f"the old side {old.describe_lack(place)}"
