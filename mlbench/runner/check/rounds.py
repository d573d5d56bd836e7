"""One round of a check: a fresh process for each side, which gives one time for each case.

The two take turns, and each is paused while the other is timed. A quick case is run several
times and its best time kept, because interference only ever adds time.
"""

import contextlib
import itertools
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from mlbench.experiment.planning.case import Key
from mlbench.experiment.planning.plan import Plan
from mlbench.results.record import CaseResult, Measurement, Result
from mlbench.runner.check.sides import Side
from mlbench.runner.driver import Driver, Listener
from mlbench.runner.executors.launch import ForkServer
from mlbench.runner.executors.limits import Limits
from mlbench.runner.executors.local import PROCESS_ENDED, LocalExecutor
from mlbench.runner.protocol import Reply

_MOST_TURNS = 5
_TURNS_SECONDS = 0.25


@dataclass
class _SideListener(Listener):
    side: Side
    objections: dict[Key, str]
    stopping: threading.Event

    def began(self, case: CaseResult) -> None:
        self.tick("")

    def tick(self, activity: str) -> None:
        if self.stopping.is_set():
            raise KeyboardInterrupt

    def received(self, case: CaseResult, reply: Reply, host: str) -> None:
        if objection := self.side.objection(case, reply):
            self.objections[case.row_key] = objection


class PairedRounds:
    """Fills `results`, the old and the new. `objections` are why a case cannot be judged."""

    def __init__(
        self,
        plan: Plan,
        sides: list[Side],
        results: list[Result],
        folders: dict[str, Path],
        servers: dict[int, ForkServer],
    ) -> None:
        self._plan, self._sides, self._folders, self._servers = plan, sides, folders, servers
        self._rows = [{case.key: case for case in result.rows} for result in results]
        self._seconds: dict[Key, float] = {}
        self._stopping = threading.Event()
        self.objections: dict[Key, str] = {}
        self.taken = 0
        for side, folder in itertools.product(sides, folders.values()):
            side.receive_data(folder)

    def take(self, keys: list[Key]) -> None:
        with self._executors() as executors:
            self._warm_up(executors, [key for key in keys if self._turns(key) > 1])
            for key in filter(self.can_run, keys):
                self._time(executors, key)
        self.taken += 1

    def can_run(self, key: Key) -> bool:
        is_well = all(rows[key].status in ("ok", "partial") for rows in self._rows)
        return is_well and key not in self.objections

    def _turns(self, key: Key) -> int:
        return min(_MOST_TURNS, 1 + int(_TURNS_SECONDS / max(self._seconds.get(key, 0), 1e-6)))

    @contextlib.contextmanager
    def _executors(self) -> Iterator[list[LocalExecutor]]:
        limits, scratch = Limits.of(self._plan.config), self._sides[0].scratch.parent
        launchers = (one.launcher(self._servers, self._plan.import_paths) for one in self._sides)
        with contextlib.ExitStack() as stack:
            yield [stack.enter_context(LocalExecutor(limits, scratch, one)) for one in launchers]

    def _warm_up(self, executors: list[LocalExecutor], keys: list[Key]) -> None:
        """Both sides at once, since these times are thrown away."""

        def warm_up(at: int) -> None:
            for key in keys:
                case = self._run(executors[at], at, key)
                # Any lesser trouble may come of running beside the other side.
                if case.status == "failed" and (case.reason or "").startswith(PROCESS_ENDED):
                    _enter_best(self._rows[at][key], [case])

        with ThreadPoolExecutor(len(executors)) as pool:
            try:
                list(pool.map(warm_up, range(len(executors))))
            except BaseException:
                self._stopping.set()
                raise

    def _time(self, executors: list[LocalExecutor], key: Key) -> None:
        turns: list[list[CaseResult]] = [[], []]
        while len(turns[0]) < self._turns(key):
            for at in (0, 1) if (self.taken + len(turns[0])) % 2 else (1, 0):
                executors[1 - at].pause()
                turns[at].append(self._run(executors[at], at, key))
            latest = [side[-1] for side in turns]
            if not all(case.measured for case in latest):
                break
            self._seconds[key] = max(
                sum(case.fit_seconds) + sum(case.predict_seconds or []) for case in latest
            )
        for rows, side in zip(self._rows, turns):
            _enter_best(rows[key], side)

    def _run(self, executor: LocalExecutor, at: int, key: Key) -> CaseResult:
        """One repeat of a case, with all its folds and settings."""
        side, plan = self._sides[at], self._plan
        plan = replace(plan, import_paths=[str(side.moved(Path(one))) for one in plan.import_paths])
        folders = {name: side.scratch / folder.name for name, folder in self._folders.items()}
        listener = _SideListener(side, self.objections, self._stopping)
        cases = [CaseResult(**case.model_dump()) for case in plan.cases if case.row_key == key]
        # A setup that is chosen by timing could differ between the two sides.
        Driver(plan, folders, executor, listener, tunes=False).take_samples(cases, repeats=1)
        return cases[0]


def _enter_best(row: CaseResult, turns: list[CaseResult]) -> None:
    last = turns[-1]
    row.status, row.reason, row.traceback = last.status, last.reason, last.traceback
    for at, sample in enumerate(last.samples if last.measured else []):
        predicting = [turn.predict_seconds[at] for turn in turns if turn.predict_seconds]
        best = Measurement(
            fit_seconds=min(turn.fit_seconds[at] for turn in turns),
            predict_seconds=min(predicting, default=None),
            sample=sample,
        )
        row.add(best)
