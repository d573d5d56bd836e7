"""Profile the slower cases on both sides, in turns, and find the functions that changed most."""

import functools
import shutil
import statistics
import time
from dataclasses import replace
from pathlib import Path

from mlbench.experiment.planning.case import Key
from mlbench.results.gate.change import Verdict
from mlbench.results.gate.comparison import Comparison, FunctionTime
from mlbench.runner.check.profiling import profiled_worker
from mlbench.runner.check.profiling.call_graph import CallGraph, Function
from mlbench.runner.check.profiling.edits import CompiledFunctions
from mlbench.runner.check.rounds import Rounds
from mlbench.runner.check.sides import Side
from mlbench.runner.check.workspace import Workspace
from mlbench.runner.executors.launch import CODE_PATH, Launcher
from mlbench.runner.executors.local import LocalExecutor
from mlbench.runner.notices import notify
from mlbench.runner.provenance.code import is_installed

_MODULE = "mlbench_profiled_worker"
_LEAST_TURNS, _MOST_TURNS, _TURNS_SECONDS = 3, 25, 3
_MOST_LISTED = 8
# Of the largest change, the share below which a function's is noise.
_LEAST_SHARE = 0.02

_Profile = dict[Function, tuple[float, int]]


def add_profiles(comparison: Comparison, workspace: Workspace, sides: list[Side]) -> None:
    slower = [
        finding
        for finding in comparison.findings
        if any(change.verdict == Verdict.SLOWER for change in finding.changes.values())
    ]
    if not slower:
        comparison.notes.append("No case is slower, so none was profiled.")
        return
    profiler = _Profiler(workspace, sides)
    compiled = CompiledFunctions(*sides)
    for finding in slower:
        notify(f"Profiling {finding.case.title}")
        finding.profile = [
            replace(function, edited=compiled.edited_within(function.name))
            for function in _most_changed(*profiler.profiles(finding.case.key))
        ]
        if not finding.profile:
            comparison.notes.append(f"{finding.case.title} could not run under the profiler.")


class _Profiler:
    def __init__(self, workspace: Workspace, sides: list[Side]) -> None:
        self._workspace, self._sides = workspace, sides
        self._rounds = Rounds(workspace.on_one_thread(), sides)  # cProfile has one call stack
        self._folder = workspace.scratch / "profiler"
        self._folder.mkdir()
        shutil.copyfile(profiled_worker.__file__, self._folder / f"{_MODULE}.py")

    def profiles(self, key: Key) -> list[list[_Profile]]:
        """For each side, one a turn. There are none if the case fails."""
        taken: list[list[_Profile]] = [[] for _ in self._sides]
        with self._rounds.executors([*map(self._launcher, self._sides)]) as executors:
            if not self._turn(executors, key):  # which imports and compiles
                return taken
            ends = time.monotonic() + _TURNS_SECONDS
            for turn in range(_MOST_TURNS):
                if turn >= _LEAST_TURNS and time.monotonic() > ends:
                    break
                for profiles, profile in zip(taken, self._turn(executors, key)):
                    profiles.append(profile)
        return taken

    def _turn(self, executors: list[LocalExecutor], key: Key) -> list[_Profile]:
        found = []
        for at, side in enumerate(self._sides):
            _output(side).write_text("")
            if not self._rounds.run_alone(executors, at, key).measured:
                return []
            place_of = functools.cache(functools.partial(_place_of, side.tree))
            found.append(CallGraph(_output(side).read_text().splitlines(), place_of).own_times())
        return found

    def _launcher(self, side: Side) -> Launcher:
        plain = side.launcher({}, self._workspace.plan.import_paths)
        variables = {
            profiled_worker.OUTPUT_VARIABLE: str(_output(side)),
            "NUMBA_ENABLE_SYS_MONITORING": "1",  # or a kernel's time would be its caller's
        }
        search = [*plain.search, self._folder]
        return replace(plain, search=search, variables=plain.variables | variables, module=_MODULE)


def _output(side: Side) -> Path:
    return side.scratch / "profile.jsonl"


def _place_of(tree: Path, file: str) -> str | None:
    """The path of a file of the repository or of mlbench, unless it only takes the samples."""
    path = Path(file)
    if path.is_relative_to(CODE_PATH / "mlbench"):
        place = path.relative_to(tree if path.is_relative_to(tree) else CODE_PATH)
    elif path.is_relative_to(tree) and not is_installed(path.relative_to(tree)):
        place = path.relative_to(tree)
    else:
        return None
    return None if "mlbench/runner/" in place.as_posix() else place.as_posix()


def _most_changed(old: list[_Profile], new: list[_Profile]) -> list[FunctionTime]:
    """The function that lost the most time comes first."""
    functions = []
    for file, name in {function for profile in old + new for function in profile}:
        turns = [[one.get((file, name), (0.0, 0)) for one in side] for side in (old, new)]
        (was, had), (now, has) = map(statistics.median_low, turns)
        functions.append(FunctionTime(name, file, (was, now), (had, has)))
    functions.sort(key=lambda function: -abs(function.growth))
    listed = functions[:_MOST_LISTED]
    kept = [one for one in listed if abs(one.growth) >= _LEAST_SHARE * abs(listed[0].growth)]
    return sorted(kept, key=lambda function: -function.growth)
