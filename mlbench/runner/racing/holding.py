"""Hold a race among an experiment's tuned rows, on the training rows of one split."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from mlbench.algorithms.registry import space_of
from mlbench.experiment.planning.case import Key
from mlbench.experiment.search.entrant import Entrant
from mlbench.experiment.search.race import Finish, Heat, Race
from mlbench.experiment.search.tuned import Member, Tuned
from mlbench.results.record import NOT_STARTED, CaseResult
from mlbench.runner.protocol import BlendOrder, Offer, Reply, SearchOrder, Step

_MOST_OFFERS = 24
_QUICK_SECONDS, _SAFE_SHARE = 0.1, 0.75
_SHARE_TO_ENTER, _SECONDS_TO_RACE = 0.4, 1.2
# Stopping a heat ends its worker, and the next must load the kernels again.
_RESTART_SECONDS = 1.5
_NO_MEMBERS = "it needs tuned rows of mlbench's to blend, and enough rows to tune them on"


Execute = Callable[[CaseResult, Step], Reply]


class RaceClock(Protocol):
    def remaining(self) -> float | None: ...
    def share_of(self, rows: list[CaseResult]) -> float: ...


@dataclass
class Standings:
    """For each row: the step that takes its sample, or the reply that ended it. `seconds` is what
    its search took. Those in `quick` take next to no time. `same_as` maps a blend of one model to
    the row that fits that model anyway."""

    steps: dict[Key, Step] = field(default_factory=dict)
    failures: dict[Key, Reply] = field(default_factory=dict)
    seconds: dict[Key, float] = field(default_factory=dict)
    quick: set[Key] = field(default_factory=set)
    same_as: dict[Key, Key] = field(default_factory=dict)

    def urgency(self, key: Key) -> tuple[bool, bool, float]:
        """The order of samples, so that the worst rows are lost if time runs out. A blend follows
        the best single model, which can stand in for it."""
        singles = [
            self.loss_of(one) for one, step in self.steps.items() if step.setting is not None
        ]
        after_the_best = math.nextafter(min(singles, default=0), math.inf)
        is_blend = key in self.steps and self.steps[key].setting is None
        loss = max(self.loss_of(key), after_the_best) if is_blend else self.loss_of(key)
        return key in self.same_as, key not in self.quick, loss

    def loss_of(self, key: Key) -> float:
        tuned = self.steps[key].tuned if key in self.steps else None
        return (tuned and tuned.loss) or math.inf


def _latest_loss(row: CaseResult) -> float:
    return next((one.tuned.loss or 0 for one in reversed(row.samples) if one.tuned), 0)


class Racing:
    """`splits` is how many races still have to share the rows' part of the budget."""

    def __init__(
        self,
        rows: list[CaseResult],
        step: Step,
        splits: int,
        execute: Execute,
        clock: RaceClock,
    ) -> None:
        # If time is short, those that have done worst in earlier folds are left out.
        ranked = sorted(rows, key=_latest_loss)
        self._rows = {row.label: row for row in ranked if not row.is_blend}
        self._blends = [row for row in rows if row.is_blend]
        self._step, self._execute, self._clock = step, execute, clock
        self._found = Standings()
        # Seconds a row, by subset. Only the first family to need some rows prepares them.
        self._preparing: dict[int, float] = defaultdict(float)
        entrants = self._entrants()
        seconds = clock.share_of(rows) / splits
        self._unspent = self._remaining() - seconds if math.isfinite(seconds) else 0
        self._race = Race(entrants, seconds, bool(self._blends))

    def standings(self) -> Standings:
        race, found = self._race, self._found
        while heat := race.ask(self._left()):
            self._hold(heat)
        finishes = race.finishes(
            self._left() - race.explanation_seconds if race.is_timed else math.inf
        )
        for one in (one for one in race.entrants if one.attempts):
            (best, rows, seconds), key = finishes[one.label], self._rows[one.label].key
            tried = [attempt.model_copy(update={"calibration": None}) for attempt in one.attempts]
            tuned = Tuned(loss=best.loss, rows=rows, calibration=best.calibration, attempts=tried)
            found.steps[key] = self._step.model_copy(
                update={"setting": best.setting, "tuned": tuned}
            )
            found.seconds[key] = one.spent
            found.quick |= {key} if seconds <= _QUICK_SECONDS else set()
        for one in (one for one in race.entrants if not one.batches):
            found.failures[self._rows[one.label].key] = Reply(status="budget", reason=NOT_STARTED)
        for row in self._blends:
            self._blend(row, finishes)
        for step in found.steps.values():
            assert step.tuned
            step.tuned.is_cut_short = race.is_cut_short
        if found.steps:
            winner = min(found.steps, key=found.loss_of)
            # Under cross-validation, the blend becomes the answer if the folds disagree.
            blends = {row.key for row in self._blends if row.folds} & found.steps.keys()
            for key in {winner, *(found.same_as.get(blend, blend) for blend in blends)}:
                found.steps[key].explanation_seconds = min(race.explanation_seconds, 1e6)
        return found

    def _remaining(self) -> float:
        return math.inf if (left := self._clock.remaining()) is None else left

    def _left(self) -> float:
        return self._remaining() - self._unspent

    def _order(self, row: CaseResult, order: SearchOrder | BlendOrder) -> Reply:
        return self._execute(row, self._step.model_copy(update={"search": order}))

    def _entrants(self) -> list[Entrant]:
        """Loading a family's kernels takes time too, so a very short budget admits only some."""
        entrants, least_left = list[Entrant](), self._remaining() * (1 - _SHARE_TO_ENTER)
        for row in self._rows.values():
            if entrants and self._remaining() < min(least_left, _SECONDS_TO_RACE):
                self._found.failures[row.key] = Reply(status="budget", reason=NOT_STARTED)
            elif one := self._entrant(row):
                entrants.append(one)
        return entrants

    def _entrant(self, row: CaseResult) -> Entrant | None:
        """With too few rows to tune on, it gets the last setting of its first batch."""
        reply = self._order(row, SearchOrder())
        if not (reply.shape and reply.sizes):
            self._found.failures[row.key] = reply
            return None
        one = Entrant(row.label, space_of(row.algorithm), reply.shape, reply.sizes, row.params)
        if one.sizes.folds:
            return one
        untuned = {"setting": one.listed()[-1], "tuned": Tuned()}
        self._found.steps[row.key] = self._step.model_copy(update=untuned)
        return None

    def _hold(self, heat: Heat) -> None:
        one, row = heat.entrant, self._rows[heat.entrant.label]
        rows = one.sizes.rungs[heat.rung]
        order = SearchOrder(
            settings=heat.batch,
            rows=None if rows == one.sizes.inner else rows,
            seconds=heat.seconds + _RESTART_SECONDS if math.isfinite(heat.seconds) else None,
        )
        before = self._remaining()
        reply = self._order(row, order)
        seconds = reply.overheads.searching
        if reply.status != "ok":
            self._race.is_cut_short |= reply.status == "budget"
            seconds = before - self._remaining() if math.isfinite(before) else seconds
            if not one.attempts:
                self._found.failures[row.key] = reply
        elif heat.rung > one.rung or not one.attempts:
            prepared = one.sizes.folds * (rows + one.sizes.scored)
            one.preparing_a_row = max(reply.overheads.preparing / prepared, self._preparing[rows])
            self._preparing[rows] = one.preparing_a_row
        self._race.tell(heat, reply.attempts, seconds)

    def _blend(self, row: CaseResult, finishes: dict[str, Finish]) -> None:
        """Each family's best is on offer, and then the best of the rest."""
        race, ranked = self._race, []
        for one in race.entrants:
            case = self._rows[one.label]
            has_offers = one.attempts and case.library == "mlbench"
            for at, (attempt, rows, seconds) in enumerate(
                race.offers(one, finishes[one.label]) if has_offers else ()
            ):
                member = Member(
                    **case.model_dump(include={"label", "algorithm", "scale"}),
                    params=case.params | attempt.setting,
                    rows=rows,
                    calibration=attempt.calibration,
                )
                offer = Offer(member=member, tried_on=attempt.rows, seconds=seconds)
                ranked.append(((at > 0, attempt.loss), offer))
        if not ranked:
            self._found.failures[row.key] = Reply(status="skipped", reason=_NO_MEMBERS)
            return
        offers = [offer for _, offer in sorted(ranked, key=lambda pair: pair[0])[:_MOST_OFFERS]]
        spare = self._left() - sum(finish.seconds for finish in finishes.values())
        most = max(min(race.blend_seconds, _SAFE_SHARE * spare), 1e-9) if race.is_timed else None
        order = BlendOrder(offers=offers, seconds=most)
        if (reply := self._order(row, order)).tuned:
            self._found.steps[row.key] = self._step.model_copy(update={"tuned": reply.tuned})
            self._found.seconds[row.key] = reply.overheads.searching
            first, *others = reply.tuned.members
            alone = self._rows[first.label]
            is_its_best = first.params == alone.params | (
                self._found.steps[alone.key].setting or {}
            )
            if is_its_best and not others:
                self._found.same_as[row.key] = alone.key
        else:
            self._found.failures[row.key] = reply
