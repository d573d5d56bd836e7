"""The order of samples. Repeats and folds are interleaved, so drift falls on every case alike."""

import itertools
import statistics
from collections.abc import Callable, Iterable, Iterator

from mlbench.experiment.search.grids import walk_of
from mlbench.metrics.registry import Metric
from mlbench.results.analysis.timing import DISTURBED_SHARE
from mlbench.results.record import CaseResult, Measurement
from mlbench.runner.protocol import Reply, Step, fold_state
from mlbench.runner.resuming import settings_by_row, wanted_samples

Execute = Callable[[CaseResult, Step], Reply]
Order = tuple[CaseResult, Step]
ExecuteAll = Callable[[list[Order]], Iterable[Reply]]


def samples_left(cases: list[CaseResult], repeats: int) -> int:
    return sum(repeats * case.samples_a_repeat - len(case.samples) for case in _waiting(cases))


def turns_by_value(cases: list[CaseResult]) -> list[list[CaseResult]]:
    """The rows in three turns: the yardstick, the first case of each algorithm, and their twins."""
    turns: list[list[CaseResult]] = [[], [], []]
    seen = set()
    for case in cases:
        if case.setting is None:
            is_twin = case.key[:2] in seen
            seen.update([] if case.status == "skipped" else [case.key[:2]])
            turns[0 if case.is_yardstick else 1 + is_twin].append(case)
    return turns


class Schedule:
    """A case is `partial` for as long as it wants samples. `may_repeat` can end it sooner.

    Samples that a case already has are not taken again. `execute_all` gets those that may run at
    the same time: one fold of every setting of a cold search. With `by_value`, the first repeat
    takes the most useful rows first, in case time runs out.
    """

    def __init__(
        self,
        cases: list[CaseResult],
        repeats: int,
        execute: Execute,
        may_repeat: Callable[[CaseResult], bool] = lambda case: True,
        execute_all: ExecuteAll | None = None,
        by_value: bool = False,
    ) -> None:
        self._by_value = by_value
        self._execute_all = execute_all or (lambda orders: itertools.starmap(execute, orders))
        self._may_repeat = may_repeat
        self._cases, self._repeats, self._execute = cases, repeats, execute
        self._numbers = {case.key: number for number, case in enumerate(cases)}
        self._settings = settings_by_row(cases)

    def samples_left(self) -> int:
        return samples_left(self._cases, self._repeats)

    def take_samples(self) -> Iterator[Reply]:
        """Yields each reply once it is entered in its case."""
        rows = [case for case in self._cases if case.setting is None]
        for repeat in range(self._repeats):
            for turn in turns_by_value(rows) if self._by_value and repeat == 0 else [rows]:
                for _, experiment in itertools.groupby(turn, lambda case: case.experiment):
                    yield from self._repeat(list(experiment), repeat)

    def _repeat(self, cases: list[CaseResult], repeat: int) -> Iterator[Reply]:
        cases = [case for case in cases if len(case.samples) < (repeat + 1) * case.samples_a_repeat]
        for case in _waiting(cases):
            if len(case.samples) % case.samples_a_repeat:
                continue  # this repeat was begun by an earlier run
            if repeat and not self._may_repeat(case):
                for ended in _waiting([case, *self._settings[case.key]]):
                    ended.status = "ok"
            elif case.starts_from_all_rows:
                yield self._take(case, Step(repeat=repeat, keep=self._state(case)))
        for number in range(max(case.folds or 1 for case in cases) if cases else 0):
            for case in _waiting(cases):
                place = repeat * case.samples_a_repeat + case.starts_from_all_rows + number
                if number >= (case.folds or 1) or place < len(case.samples):
                    continue
                step = Step(repeat=repeat, fold=number if case.folds else None)
                if case.grid:
                    yield from self._search(case, step)
                    continue
                if case.starts_from_all_rows:
                    step.start = fold_state(self._state(case), number)
                yield self._take(case, step)

    def _state(self, case: CaseResult) -> str:
        return f"state-{self._numbers[case.key]}"

    def _take(self, case: CaseResult, step: Step) -> Reply:
        reply = self._execute(case, step)
        self._enter(case, reply)
        return reply

    def _search(self, case: CaseResult, step: Step) -> Iterator[Reply]:
        """Score every setting on folds of the training rows, then fit and test the best."""
        settings = self._settings[case.key]
        taken: dict[str, list[Measurement]] = {setting.label: [] for setting in settings}
        for inner in range(settings[0].search_folds or 0):
            inner_step, waiting = step.model_copy(update={"inner": inner}), _waiting(settings)
            if settings[0].warm_start:
                replies: Iterable[Reply] = self._walk(waiting, inner_step)
            else:
                replies = self._execute_all([(setting, inner_step) for setting in waiting])
            for setting, reply in zip(waiting, replies):
                self._enter(setting, reply)
                if reply.measurement:
                    reply.measurement.sample.mistakes = None  # of no use, and a search has many
                    taken[setting.label].append(reply.measurement)
                yield reply
        yield self._conclude(case, step, settings, taken)

    def _walk(self, settings: list[CaseResult], step: Step) -> Iterator[Reply]:
        """Each warm setting starts from the last one that differs only in its penalty."""
        walks: dict[str, str] = {}
        for setting in settings:
            walk = walk_of(setting.setting or {})
            states = {"start": walks.get(walk), "keep": self._state(setting)}
            reply = self._execute(setting, step.model_copy(update=states))
            if reply.measurement:
                walks[walk] = self._state(setting)
            yield reply

    def _conclude(
        self,
        case: CaseResult,
        step: Step,
        settings: list[CaseResult],
        taken: dict[str, list[Measurement]],
    ) -> Reply:
        scored = [one for one in settings if len(taken[one.label]) == one.search_folds]
        lost = [one for one in settings if len(taken[one.label]) != one.search_folds]
        if not scored:
            reply = Reply(status=lost[0].status, reason=lost[0].reason)
            reply.stopped_after = lost[0].stopped_after
        else:
            best = min(scored, key=lambda one: _mean_score(taken[one.label], case.metric_entry))
            reply = self._execute(case, step.model_copy(update={"setting": best.setting}))
        if found := reply.measurement:
            cost = sum(one.seconds for listed in taken.values() for one in listed)
            found.fit_seconds += cost
            disturbed = found.sample.busy * (found.seconds - cost) + sum(
                one.seconds for listed in taken.values() for one in listed if one.sample.busy
            )
            found.sample.busy = disturbed > DISTURBED_SHARE * found.seconds
            found.sample.search_seconds, found.sample.setting = cost, best.setting
            found.notes += [f"some settings were dropped: {one.reason}" for one in lost]
        self._enter(case, reply)
        if case.status != "partial":
            for setting in _waiting(settings):
                setting.status = "ok" if setting.measured else "skipped"
        return reply

    def _enter(self, case: CaseResult, reply: Reply) -> None:
        if reply.status == "budget" and case.measured:
            case.status = "ok"  # its earlier repeats stand
            return
        if reply.measurement is None:
            case.status, case.reason, case.traceback = reply.status, reply.reason, reply.traceback
            case.stopped_after = reply.stopped_after
            return
        case.add(reply.measurement)
        if len(case.samples) == wanted_samples(case, self._repeats):
            case.status = "ok"


def _waiting(cases: list[CaseResult]) -> list[CaseResult]:
    return [case for case in cases if case.status == "partial"]


def _mean_score(measurements: list[Measurement], metric: Metric) -> float:
    return statistics.mean(one.sample.loss_by(metric) or 0 for one in measurements)
