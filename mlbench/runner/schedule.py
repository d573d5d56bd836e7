"""The order of samples. Repeats and folds are interleaved, so drift falls on every case alike."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from mlbench.experiment.planning.case import Key
from mlbench.experiment.search.grids import GridSearch, describe_setting
from mlbench.experiment.search.search import Candidate, Setting
from mlbench.results.analysis.timing import DISTURBED_SHARE
from mlbench.results.record import CaseResult, Measurement
from mlbench.runner.protocol import Reply, Step, fold_state
from mlbench.runner.racing.holding import Execute, Standings
from mlbench.runner.racing.samples import after_race, as_tuned_before

SLOW_SECONDS = 60

Order = tuple[CaseResult, Step]
Starmap = Callable[[Execute, list[Order]], Iterable[Reply]]
Entered = tuple[CaseResult, Reply]
# From an experiment's tuned rows, a split, and how many splits are left, counting that one.
HoldRace = Callable[[list[CaseResult], Step, int], Standings]


def wanted_samples(case: CaseResult, repeats: int) -> int:
    """A slow case is not repeated. A setting is needed for as long as its search is."""
    first = sum(case.fit_seconds[:1]) + sum((case.predict_seconds or [])[:1])
    return (1 if first > SLOW_SECONDS and case.setting is None else repeats) * case.samples_a_repeat


def samples_left(cases: list[CaseResult], repeats: int) -> int:
    return sum(repeats * case.samples_a_repeat - len(case.samples) for case in _waiting(cases))


def settings_by_row(cases: list[CaseResult]) -> dict[Key, list[CaseResult]]:
    """The settings of each search, by its row's key. Any other row has none."""
    settings = defaultdict(list)
    for case in cases:
        if case.setting_of is not None:
            settings[case.row_key].append(case)
    return settings


def turns_by_value(cases: list[CaseResult]) -> list[list[CaseResult]]:
    """The rows in three turns: the yardstick, the first case of each algorithm, and their twins."""
    turns: list[list[CaseResult]] = [[], [], []]
    seen = set()
    for case in cases:
        if case.setting is None:
            is_twin = bool(case.tuned_in) if case.tune else case.key[:2] in seen
            seen.update([] if case.status == "skipped" else [case.key[:2]])
            turns[0 if case.is_yardstick else 1 + is_twin].append(case)
    return turns


class Schedule:
    """A case is `partial` for as long as it wants samples. `may_repeat` can end it sooner.

    Samples that a case already has are not taken again. `starmap` gets those that may run at the
    same time. With `by_value`, the first repeat takes the most useful rows first, in case time
    runs out. `race` is needed only for tuned rows.
    """

    def __init__(
        self,
        cases: list[CaseResult],
        repeats: int,
        execute: Execute,
        may_repeat: Callable[[CaseResult], bool] = lambda case: True,
        starmap: Starmap = itertools.starmap,
        by_value: bool = False,
        race: HoldRace | None = None,
    ) -> None:
        self._race = race
        self._cases, self._repeats, self._execute = cases, repeats, execute
        self._may_repeat, self._starmap, self._by_value = may_repeat, starmap, by_value
        self._states = {case.key: f"state-{number}" for number, case in enumerate(cases)}
        self._settings = settings_by_row(cases)

    def take_samples(self) -> Iterator[Entered]:
        """Yields each reply once it is entered in its case."""
        rows = [case for case in self._cases if case.setting is None]
        for repeat in range(self._repeats):
            for turn in turns_by_value(rows) if self._by_value and repeat == 0 else [rows]:
                for _, experiment in itertools.groupby(turn, lambda case: case.experiment):
                    yield from self._repeat(list(experiment), repeat)

    def _repeat(self, cases: list[CaseResult], repeat: int) -> Iterator[Entered]:
        cases = [case for case in cases if len(case.samples) < (repeat + 1) * case.samples_a_repeat]
        for case in _waiting(cases):
            if len(case.samples) % case.samples_a_repeat:
                continue  # this repeat was begun by an earlier run
            if repeat and not self._may_repeat(case):
                for ended in _waiting([case, *self._settings[case.key]]):
                    ended.status = "ok"
            elif case.starts_from_all_rows:
                step = Step(repeat=repeat, keep=self._states[case.key])
                yield self._enter(case, self._execute(case, step))
        for number in range(max(case.folds or 1 for case in cases) if cases else 0):
            due = [case for case in _waiting(cases) if _is_due(case, repeat, number)]
            racing = [case for case in due if case.races and (case.folds or not case.samples)]
            if racing:
                yield from self._tune(racing, _step(racing[0], repeat, number))
            raced = {case.key for case in racing}
            others = (case for case in due if case.key not in raced)
            for case in sorted(others, key=lambda case: bool(case.tuned_in)):
                step = _step(case, repeat, number)
                if case.grid:
                    yield from self._search(case, step)
                elif case.tune:
                    yield self._enter(case, as_tuned_before(case, step, self._cases, self._execute))
                else:
                    if case.starts_from_all_rows:
                        step.start = fold_state(self._states[case.key], number)
                    yield self._enter(case, self._execute(case, step))

    def _tune(self, due: list[CaseResult], step: Step) -> Iterator[Entered]:
        """A row that has its sample from an earlier run still races, since the blend and the
        winner depend on it."""
        assert self._race
        rivals = (one for one in self._cases if one.races and one.experiment == due[0].experiment)
        rows = [one for one in rivals if one.status in ("ok", "partial")]
        found = self._race(rows, step, (due[0].folds or 1) - (step.fold or 0))
        return itertools.starmap(self._enter, after_race(due, found, self._execute))

    def _search(self, row: CaseResult, step: Step) -> Iterator[Entered]:
        """Score settings on folds of the training rows, then fit and test the best."""
        cases = self._settings[row.key]
        named = {describe_setting(case.setting or {}): case for case in cases}
        settings = [case.setting or {} for case in _waiting(cases)]
        search = GridSearch(settings, cases[0].search_folds or 0, cases[0].warm_start)
        dropped = {case.key for case in cases if case.status != "partial"}

        def order(candidate: Candidate) -> Order:
            case = named[describe_setting(candidate.setting)]
            inner = step.model_copy(update={"inner": candidate.fold})
            inner.keep = self._states[case.key] if case.warm_start else None
            if candidate.start:
                inner.start = self._states[named[describe_setting(candidate.start)].key]
            return case, inner

        tried: list[Measurement] = []
        while candidates := search.ask():
            orders = list(map(order, candidates))
            replies = self._starmap(self._execute, orders)
            for candidate, (case, _), reply in zip(candidates, orders, replies):
                if found := reply.measurement:
                    found.sample.mistakes = None  # of no use, and a search has many
                    tried.append(found)
                else:
                    dropped.add(case.key)
                search.tell(candidate, found.sample.loss_by(row.metric_entry) if found else None)
                yield self._enter(case, reply)
        lost = [case for case in cases if case.key in dropped]
        entered = self._enter(row, self._refit(row, step, search.best(), tried, lost))
        for case in _waiting(cases) if row.status != "partial" else ():
            case.status = "ok" if case.measured else "skipped"
        yield entered

    def _refit(
        self,
        row: CaseResult,
        step: Step,
        best: Setting | None,
        tried: list[Measurement],
        lost: list[CaseResult],
    ) -> Reply:
        """The best setting on all the training rows, charged with the time of the search."""
        if best is None:
            return Reply(**lost[0].model_dump(include={"status", "reason", "stopped_after"}))
        reply = self._execute(row, step.model_copy(update={"setting": best}))
        if found := reply.measurement:
            disturbed = sum(one.seconds for one in [found, *tried] if one.sample.busy)
            cost = sum(one.seconds for one in tried)
            found.fit_seconds += cost
            found.sample.busy = disturbed > DISTURBED_SHARE * found.seconds
            found.sample.search_seconds, found.sample.setting = cost, best
            found.notes += [f"some settings were dropped: {one.reason}" for one in lost]
        return reply

    def _enter(self, case: CaseResult, reply: Reply) -> Entered:
        if reply.measurement:
            case.add(reply.measurement)
            if len(case.samples) == wanted_samples(case, self._repeats):
                case.status = "ok"
        elif reply.status == "budget" and case.measured:
            case.status = "ok"  # its earlier repeats stand
        else:
            case.status, case.reason, case.traceback = reply.status, reply.reason, reply.traceback
            case.stopped_after = reply.stopped_after
        return case, reply


def _is_due(case: CaseResult, repeat: int, fold: int) -> bool:
    place = repeat * case.samples_a_repeat + case.starts_from_all_rows + fold
    return fold < (case.folds or 1) and place >= len(case.samples)


def _step(case: CaseResult, repeat: int, fold: int) -> Step:
    return Step(repeat=repeat, fold=fold if case.folds else None)


def _waiting(cases: list[CaseResult]) -> list[CaseResult]:
    return [case for case in cases if case.status == "partial"]
