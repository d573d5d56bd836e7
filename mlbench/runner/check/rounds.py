"""One round: a fresh process for each side, which gives one time for each case.

The sides take turns, and the others are paused while one is timed. A quick case is run several
times and its best time kept, because interference only ever adds time.
"""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from mlbench.experiment.planning.case import Key
from mlbench.results.record import CaseResult, Measurement
from mlbench.runner.check.sides import Side
from mlbench.runner.check.workspace import Workspace
from mlbench.runner.driver import Driver, Listener
from mlbench.runner.executors.launch import Launcher
from mlbench.runner.executors.limits import Limits
from mlbench.runner.executors.local import PROCESS_ENDED, LocalExecutor
from mlbench.runner.protocol import Reply

MOST_TURNS = 5
_TURNS_SECONDS = 0.25


@dataclass
class _SideListener(Listener):
    side: Side
    objections: dict[Key, str]
    must_stop: Callable[[], bool]

    def began(self, case: CaseResult) -> None:
        self.tick("")

    def tick(self, activity: str) -> None:
        if self.must_stop():
            raise KeyboardInterrupt

    def received(self, case: CaseResult, reply: Reply, host: str) -> None:
        if objection := self.side.objection(case, reply):
            self.objections[case.row_key] = objection


class Rounds:
    """Fills one of `results` for each side, oldest first. Its `objections` are why a case cannot
    be judged. When `time.monotonic` reaches `ends`, a round stops as it does at Ctrl-C."""

    def __init__(self, workspace: Workspace, sides: list[Side], ends: float = math.inf) -> None:
        self._workspace, self.sides = workspace, sides
        self._ends = ends
        self.results = [workspace.empty_result() for _ in sides]
        self.rows = [{case.key: case for case in result.rows} for result in self.results]
        self.objections: list[dict[Key, str]] = [{} for _ in sides]
        self.taken = 0

    def take(self, keys: list[Key], most_turns: int = MOST_TURNS) -> None:
        plan, servers = self._workspace.plan, self._workspace.servers
        launchers = [side.launcher(servers, plan.import_paths) for side in self.sides]
        with self.executors(launchers) as executors:
            self._warm_up(executors, [key for key in keys if self._turns(key, most_turns) > 1])
            for key in filter(self.can_run, keys):
                self._time(executors, key, most_turns)
        self.taken += 1

    def can_run(self, key: Key) -> bool:
        is_well = all(rows[key].status in ("ok", "partial") for rows in self.rows)
        return is_well and not any(key in objections for objections in self.objections)

    def _turns(self, key: Key, most: int) -> int:
        seconds = max(self._workspace.seconds.get(key, 0), 1e-6)
        return min(most, 1 + int(_TURNS_SECONDS / seconds))

    @contextlib.contextmanager
    def executors(self, launchers: list[Launcher]) -> Iterator[list[LocalExecutor]]:
        limits, scratch = Limits.of(self._workspace.plan.config), self._workspace.scratch
        with contextlib.ExitStack() as stack:
            yield [stack.enter_context(LocalExecutor(limits, scratch, one)) for one in launchers]

    def _warm_up(self, executors: list[LocalExecutor], keys: list[Key]) -> None:
        """All sides at once, since these times are thrown away."""

        def warm_up(at: int) -> None:
            for key in keys:
                case = self.run(executors[at], at, key)
                # Any lesser trouble may come of running beside another side.
                if case.status == "failed" and (case.reason or "").startswith(PROCESS_ENDED):
                    _enter_best(self.rows[at][key], [case])

        with ThreadPoolExecutor(len(executors)) as pool:
            try:
                list(pool.map(warm_up, range(len(executors))))
            except BaseException:
                self._ends = -math.inf
                raise

    def _time(self, executors: list[LocalExecutor], key: Key, most_turns: int) -> None:
        turns: list[list[CaseResult]] = [[] for _ in executors]
        while len(turns[0]) < self._turns(key, most_turns):
            order = range(len(executors))
            for at in order if (self.taken + len(turns[0])) % 2 else reversed(order):
                turns[at].append(self.run_alone(executors, at, key))
            latest = [side[-1] for side in turns]
            if not all(case.measured for case in latest):
                break
            self._workspace.seconds[key] = max(
                sum(case.fit_seconds) + sum(case.predict_seconds or []) for case in latest
            )
        for rows, side in zip(self.rows, turns):
            _enter_best(rows[key], side)

    def run_alone(self, executors: list[LocalExecutor], at: int, key: Key) -> CaseResult:
        for other in executors[:at] + executors[at + 1 :]:
            other.pause()
        return self.run(executors[at], at, key)

    def run(self, executor: LocalExecutor, at: int, key: Key) -> CaseResult:
        """One repeat of a case on one side, with all its folds and settings."""
        side, plan = self.sides[at], self._workspace.plan
        plan = replace(plan, import_paths=[str(side.moved(Path(one))) for one in plan.import_paths])
        folders = {name: side.scratch / one.name for name, one in self._workspace.folders.items()}
        listener = _SideListener(side, self.objections[at], lambda: time.monotonic() > self._ends)
        cases = [CaseResult(**case.model_dump()) for case in plan.cases if case.row_key == key]
        # A setup that is chosen by timing could differ between the sides.
        Driver(plan, folders, executor, listener, tunes=False).take_samples(cases, repeats=1)
        return cases[0]


def _enter_best(row: CaseResult, turns: list[CaseResult]) -> None:
    last = turns[-1]
    row.status, row.reason, row.traceback = last.status, last.reason, last.traceback
    for at, sample in enumerate(last.samples if last.measured else []):
        predicting = [turn.predict_seconds[at] for turn in turns if turn.predict_seconds]
        peaks = [turn.samples[at].peak_memory_bytes for turn in turns]
        sample.peak_memory_bytes = min((one for one in peaks if one is not None), default=None)
        best = Measurement(
            fit_seconds=min(turn.fit_seconds[at] for turn in turns),
            predict_seconds=min(predicting, default=None),
            sample=sample,
        )
        row.add(best)
