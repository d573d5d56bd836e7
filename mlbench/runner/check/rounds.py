"""One round of a check: a fresh process for each side, which gives one time for each case.

The two take turns, and each is paused while the other is timed. A quick case is run several
times and its best time kept, because interference only ever adds time.
"""

import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mlbench.experiment.planning.plan import Plan
from mlbench.results.record import CaseResult, Measurement, Result
from mlbench.runner.check.sequential_test import Key
from mlbench.runner.check.sides import Side
from mlbench.runner.executors.launch import ForkServer
from mlbench.runner.executors.limits import Limits
from mlbench.runner.executors.local import PROCESS_ENDED, LocalExecutor
from mlbench.runner.protocol import Job, Reply, Step
from mlbench.runner.schedule import Schedule

_MOST_TURNS = 5
_TURNS_SECONDS = 0.25


class Rounds:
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
        for side in sides:  # each side leaves its own warm states beside the data
            for folder in folders.values():
                (side.scratch / folder.name).mkdir(parents=True)
                for file in folder.iterdir():
                    (side.scratch / folder.name / file.name).symlink_to(file)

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
        config = self._plan.config
        assert config.threads
        assert config.memory_limit
        limits = Limits(config.timeout, config.memory_limit)
        with contextlib.ExitStack() as stack:
            launchers = (
                one.launcher(self._servers, self._plan.import_paths) for one in self._sides
            )
            scratch = self._sides[0].scratch.parent
            yield [
                stack.enter_context(LocalExecutor(config.threads, limits, scratch, launcher))
                for launcher in launchers
            ]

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
        side, config = self._sides[at], self._plan.config

        def execute(case: CaseResult, step: Step) -> Reply:
            job = Job(
                case=case,
                data=side.scratch / self._folders[case.dataset].name,
                step=step,
                seed=config.seed,
                threads=case.threads or config.threads or 1,
                import_paths=[str(side.moved(Path(one))) for one in self._plan.import_paths],
            )
            self._tick("")
            reply = executor.execute(job, self._tick)
            if objection := side.objection(case, reply):
                self.objections[key] = objection
            return reply

        cases = [
            CaseResult(**case.model_dump()) for case in self._plan.cases if case.row_key == key
        ]
        for _ in Schedule(cases, 1, execute).take_samples():
            pass
        return next(case for case in cases if case.key == key)

    def _tick(self, activity: str) -> None:
        if self._stopping.is_set():
            raise KeyboardInterrupt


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
