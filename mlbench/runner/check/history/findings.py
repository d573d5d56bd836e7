"""A search's tracks as the record that is reported."""

import math
from typing import Any

import numpy as np

from mlbench.experiment.planning.case import Case, Key
from mlbench.results.gate.change import FALSE_ALARM_RATE, Change
from mlbench.results.gate.history import CommitRecord, History, OfCase, Shift, Skip, Step, Trend
from mlbench.results.gate.measures import PHASES, Measure, figures, judge_measure
from mlbench.results.gate.rules import Rules
from mlbench.runner.check.history.gaps import Gap
from mlbench.runner.check.history.tracks import Found, Track

# A commit's own figure drifts with the machine, so it weighs little beside a ratio taken in turn.
_WEIGHT_OF_OWN_FIGURE = 0.1


def gather(
    tracks: list[Track], cases: dict[Key, Case], commits: list[CommitRecord], rules: Rules
) -> History:
    history, timed = History(commits=commits), set[int]()
    for track in tracks:
        _Findings(history, track, cases[track.key], rules, len(tracks)).enter()
        timed.update(end for gap in _all_gaps(track) for end in (gap.old, gap.new))
    order = {commit.hash: at for at, commit in enumerate(commits)}
    for found in history.steps, history.unconfirmed, history.skipped:
        found.sort(key=lambda one: order[one.commit])
    history.timed_commits = len(timed)
    return history


def _all_gaps(track: Track) -> set[Gap]:
    return {*track.gaps, *filter(None, [track.whole])}


class _Findings:
    def __init__(
        self, history: History, track: Track, case: Case, rules: Rules, cases: int
    ) -> None:
        self._history, self._track, self._case = history, track, case
        self._rules, self._cases = rules, cases
        self._changes = {gap: gap.changes(rules) for gap in _all_gaps(track)}

    def enter(self) -> None:
        history, track, case = self._history, self._track, self._case
        history.unchanged += [OfCase(case=case)] * (len(track.versions) == 1)
        for at, reason in track.troubles.items():
            commit = history.commits[at]
            skip = Skip(case=case, commit=commit.hash, subject=commit.subject, reason=reason)
            history.skipped.append(skip)
        history.steps += self._steps(track.steps)
        history.unconfirmed += self._steps(track.doubts)
        drifts = track.drift(self._rules, self._cases)
        if len(track.versions) > 1 and not (self._overall() or track.pending):
            history.uncompared.append(OfCase(case=case))
        for measure, change in self._overall().items():
            rest = None
            if drift := drifts.get(measure):
                ratio, interval = drift.estimate.value, drift.estimate.interval
                rest = Shift(case=case, quantity=measure, ratio=ratio, interval=interval)
                history.drift += [rest] * drift.is_named
            fields = self._fields(measure, change)
            fields["levels"] = self._levels(measure)
            history.trends.append(
                Trend(**fields, unexplained=rest, least_step=track.least_steps.get(measure))
            )

    def _overall(self) -> dict[Measure, Change]:
        """With any measure that has a step, though it is too small to judge at the ends."""
        if not ((whole := self._track.whole) and whole.is_sound):
            return {}
        stepped = {measure for _, measure in self._track.steps} - self._changes[whole].keys()
        return self._changes[whole] | {
            measure: judge_measure(*whole.sides, measure, self._rules, FALSE_ALARM_RATE)
            for measure in sorted(stepped)
            if all(figures(side, measure, self._rules) for side in whole.sides)
        }

    def _fields(self, measure: Measure, change: Change) -> dict[str, Any]:
        taken = {name: getattr(change, name) for name in ("ratio", "interval", "old", "new")}
        return {"case": self._case, "quantity": measure, **taken}

    def _steps(self, found: Found) -> list[Step]:
        steps, commits = [], self._history.commits
        for (gap, measure), change in found.items():
            first, last = commits[self._track.within(gap.old, gap.new)[0]], commits[gap.new]
            among = None if first is last else (first.hash, last.hash)
            fields = self._fields(measure, change)
            steps.append(Step(**fields, commit=last.hash, subject=last.subject, range=among))
        return steps

    def _levels(self, measure: Measure) -> dict[str, float]:
        """Each timed commit's figure, such that their ratios best fit those that were measured."""
        own, ratios = dict[int, float](), []
        for gap, changes in self._changes.items():
            if gap.is_sound and all(figures(side, measure, self._rules) for side in gap.sides):
                change = changes.get(measure) or judge_measure(
                    *gap.sides, measure, self._rules, FALSE_ALARM_RATE
                )
                own |= {gap.old: change.old, gap.new: change.new}
                ratios.append((gap, change))
        timed = sorted(own)
        levels = np.array([own[at] for at in timed])
        if measure in PHASES:
            equations = [*_WEIGHT_OF_OWN_FIGURE * np.eye(len(timed))]
            values = [*_WEIGHT_OF_OWN_FIGURE * np.log(np.maximum(levels, 1e-9))]
            for gap, change in ratios:
                signs = np.equal(timed, gap.new).astype(float) - np.equal(timed, gap.old)
                equations.append(signs * math.sqrt(change.samples))
                values.append(change.estimate.shift * math.sqrt(change.samples))
            levels = np.exp(np.linalg.lstsq(np.array(equations), np.array(values))[0])
        return {self._history.commits[at].hash: float(one) for at, one in zip(timed, levels)}
