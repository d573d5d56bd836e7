"""Find the steps in a history, by timing few of its commits.

The first commit is timed against the last. A stretch that has changed is halved, by timing its
ends and its middle in turn, until it is one commit long. A stretch that seems unchanged is still
scanned in parts, since two steps can cancel. Halving needs only a few rounds, and each suspect
that it ends on is then timed afresh under `check`'s test, so that no luck of the search counts.
"""

import bisect
import functools
import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from mlbench.experiment.planning.case import Key
from mlbench.results.gate.change import Change
from mlbench.results.gate.measures import Measure
from mlbench.results.gate.rules import Rules
from mlbench.runner.check.history.gaps import Gap, Timing
from mlbench.runner.check.history.screening import MOST_ROUNDS, Screen
from mlbench.runner.check.history.tracks import Stretch, Track
from mlbench.runner.check.rounds import MOST_TURNS
from mlbench.runner.check.sequential_test import LOOKS, SURE_ROUNDS, in_rounds, looks

_LEAST_ROUNDS = 2
# The drift is worked out from the ends, which also give the first estimate of the noise.
_ROUNDS_OF_THE_ENDS = 6
_ROUNDS_TO_DISMISS = 9
# One commit only shows that it runs, and three are only screened. Two give figures to report.
_TURNS_BY_COMMITS = {1: 1, 2: MOST_TURNS, 3: 3}

Commits = tuple[int, ...]


class Bisection:
    """`tracks` are sound at every moment, so that a search may be stopped."""

    def __init__(
        self, versions: dict[Key, list[int]], start: Callable[[Commits], Timing], rules: Rules
    ) -> None:
        self.tracks = {key: Track(key, commits) for key, commits in versions.items()}
        # A drift adds up the noise of several ratios, so no spoilt round may count in any.
        self.rules = replace(in_rounds(rules), trimmed=True)
        self._start, self._screen = start, Screen(self.rules)
        self._probed = set[int]()

    def run(self) -> None:
        self._time_ends()
        while plans := {one: self._next(one) for t in self.tracks.values() for one in t.pending}:
            commits = plans[max(plans, key=lambda stretch: stretch.size)]
            due = [stretch for stretch in plans if plans[stretch] == commits]
            if len(commits) == 1:
                self._split(commits[0], due)
            elif len(commits) == 2 and (suspects := [one for one in due if one.gap]):
                self._confirm(commits, suspects)
            else:
                self._examine(commits, due, _LEAST_ROUNDS)
        self._settle_drift()

    def give_up(self) -> None:
        """For a search that was stopped: each change that it was following stays in doubt."""
        for track in self.tracks.values():
            for stretch in track.pending:
                self._leave_in_doubt(stretch)

    def _leave_in_doubt(self, stretch: Stretch) -> None:
        if (gap := stretch.gap) and gap.rounds >= _LEAST_ROUNDS:
            changes = gap.changes(self.rules)
            moved = (one for one in self._screen.moved(gap) if changes[one].is_past_limit)
            self.tracks[gap.key].doubts |= {(gap, measure): changes[measure] for measure in moved}

    def _next(self, stretch: Stretch) -> Commits:
        track = self.tracks[stretch.key]
        if (middle := track.middle(stretch)) is None:
            return stretch.old, stretch.new
        is_long = len(track.within(stretch.old, stretch.new)) > 2 * track.scan_width
        return (middle,) if is_long and not stretch.gap else (stretch.old, middle, stretch.new)

    def _runs(self, track: Track, commit: int) -> bool:
        if commit not in self._probed and commit not in track.troubles:
            keys = [
                key for key, one in self.tracks.items() if commit in one.versions and one.pending
            ]
            self._take(self._start((commit,)), (commit,), keys)
            self._probed.add(commit)
        return commit not in track.troubles

    def _take(self, timing: Timing, commits: Commits, keys: list[Key]) -> list[Key]:
        """One round. Returns the cases that every commit ran."""
        timing.take(keys, _TURNS_BY_COMMITS[len(commits)])
        troubled = set()
        for key, (at, commit) in itertools.product(keys, enumerate(commits)):
            if trouble := timing.trouble(at, key):
                self.tracks[key].troubles[commit] = trouble
                troubled.add(key)
        return [key for key in keys if key not in troubled]

    def _time_ends(self) -> None:
        """Until they have been timed, a case's whole history is pending."""
        waiting = [track for track in self.tracks.values() if len(track.versions) > 1]
        for track in waiting:
            track.pending = [Stretch(track.key, track.versions[0], track.versions[-1])]
        while waiting := [track for track in waiting if track.pending and not track.whole]:
            by_ends = defaultdict[Commits, list[Stretch]](list)
            for track in waiting:
                by_ends[track.pending[0].old, track.pending[0].new] += track.pending
            for ends, stretches in by_ends.items():
                self._examine(ends, stretches, _ROUNDS_OF_THE_ENDS, are_ends=True)
            for track in (track for track in waiting if not track.whole):
                first = self._first_to_run(track, track.versions)
                later = [] if first is None else track.within(first, track.versions[-1])
                last = self._first_to_run(track, later[::-1]) if later else None
                track.pending = (
                    [] if first is None or last is None else [Stretch(track.key, first, last)]
                )

    def _first_to_run(self, track: Track, commits: list[int]) -> int | None:
        """In ever longer strides and then by halving, as a class may be newer than most commits."""
        failed, at = -1, 0
        while not self._runs(track, commits[at]):
            if at == len(commits) - 1:
                return None
            failed, at = at, min(2 * at + 1, at + track.scan_width, len(commits) - 1)
        runs = functools.partial(self._runs, track)
        return commits[bisect.bisect_left(commits, True, failed + 1, at, key=runs)]

    def _split(self, middle: int, stretches: list[Stretch]) -> None:
        """Halves that are too long to pass over need not be timed, as their parts will be."""
        for one in stretches:
            if self._runs(track := self.tracks[one.key], middle):
                halves = Stretch(one.key, one.old, middle), Stretch(one.key, middle, one.new)
                track.pending = [*halves, *(other for other in track.pending if other is not one)]

    def _examine(
        self, commits: Commits, stretches: list[Stretch], rounds: int, are_ends: bool = False
    ) -> None:
        timing, pairs = self._start(commits), [*enumerate(itertools.pairwise(commits))]
        gaps = {s.key: [Gap(s.key, *ends, timing, at) for at, ends in pairs] for s in stretches}
        keys = list(gaps)
        for taken in range(1, MOST_ROUNDS + 1):
            keys = self._take(timing, commits, keys)
            for one in (one for one in stretches if are_ends and one.key in keys):
                self.tracks[one.key].whole = one.gap = gaps[one.key][0]
            if taken >= rounds:
                keys = [key for key in keys if not self._are_screened(gaps[key])]
            if not keys:
                break
        for stretch in stretches:
            self._enter(stretch, gaps[stretch.key], are_ends)
            for gap in gaps[stretch.key]:
                self._screen.learn(gap)

    def _are_screened(self, gaps: list[Gap]) -> bool:
        """A half that seems still need not be proved so if it is to be scanned in any case, or if
        the change that was looked for is in the other."""
        screen = self._screen
        is_found = any(map(screen.moved, gaps))
        return all(
            screen.moved(gap)
            or screen.is_still(gap)
            or (screen.seems_still(gap) and (is_found or self._is_wide(gap)))
            for gap in gaps
        )

    def _is_wide(self, gap: Gap) -> bool:
        track = self.tracks[gap.key]
        is_long = len(track.within(gap.old, gap.new)) > track.scan_width
        return is_long and track.middle(Stretch(gap.key, gap.old, gap.new)) is not None

    def _enter(self, stretch: Stretch, gaps: list[Gap], are_ends: bool) -> None:
        track = self.tracks[stretch.key]
        if not all(gap.is_sound for gap in gaps):
            if are_ends:
                track.whole = stretch.gap = None
            elif not track.troubles.keys().isdisjoint([stretch.old, stretch.new]):
                self._drop(stretch)
            return  # or else it gets another middle
        parts = []
        for gap in gaps:
            if size := max(self._screen.suspects(gap).values(), default=0):
                parts.append(Stretch(gap.key, gap.old, gap.new, gap, size))
            elif self._is_wide(gap):
                parts.append(Stretch(gap.key, gap.old, gap.new))
        track.gaps += gaps
        for measure, reading in self._screen.readings(gaps[0]).items():
            track.least_steps[measure] = math.exp(reading.step)
        track.pending = [*parts, *(other for other in track.pending if other is not stretch)]

    def _drop(self, stretch: Stretch) -> None:
        """One of its ends ran before, and now does not."""
        self._leave_in_doubt(stretch)
        self.tracks[stretch.key].pending.remove(stretch)

    def _confirm(self, commits: Commits, stretches: list[Stretch]) -> None:
        timing = self._start(commits)
        gaps = {one.key: Gap(one.key, one.old, one.new, timing) for one in stretches}
        keys = list(gaps)

        def changes(key: Key) -> dict[Measure, Change]:
            return gaps[key].changes(self.rules, len(self.tracks))

        def take_round() -> None:
            keys[:] = self._take(timing, commits, keys) if keys else []

        for taken in looks(take_round, self.rules.patience):
            for key in list(keys):
                # Every measure, or a step in a noisy one would be left to pass for drift.
                found = changes(key).values()
                if all(_is_no_step(one) or (one.has_moved and taken > LOOKS[0]) for one in found):
                    keys.remove(key)
            if not keys:
                break
        for stretch in stretches:
            track, gap = self.tracks[stretch.key], gaps[stretch.key]
            if not gap.is_sound:
                self._drop(stretch)
                continue
            for measure, change in changes(gap.key).items():
                if change.has_moved and gap.rounds > LOOKS[0]:
                    track.steps[gap, measure] = change
                elif _is_likely(change):
                    track.doubts[gap, measure] = change
            track.gaps.append(gap)
            self._screen.learn(gap)
            track.pending.remove(stretch)

    def _settle_drift(self) -> None:
        """A drift that noise leaves in doubt gets more rounds, for its least sampled part."""
        while True:
            due = defaultdict[tuple[Timing, Commits], set[Key]](set)
            for track in self.tracks.values():
                track.refresh(self.rules)
                for drift in track.drift(self.rules, len(self.tracks)).values():
                    gap = min(drift.parts, key=lambda part: part.rounds)
                    if not drift.is_settled and gap.is_sound and gap.rounds < SURE_ROUNDS:
                        due[gap.timing, (gap.old, gap.new)].add(gap.key)
            if not due:
                return
            for (timing, commits), keys in due.items():
                self._take(timing, commits, sorted(keys))


def _is_no_step(change: Change) -> bool:
    """Unlike `check`, it need not rule a step out, since one this small still counts as drift."""
    doubt = (change.estimate.error or 0) if change.samples < _ROUNDS_TO_DISMISS else 0
    size = max(abs(change.estimate.shift), abs(statistics.median(change.shifts)))
    return size + doubt < math.log(change.limit)


def _is_likely(change: Change) -> bool:
    return change.is_past_limit and not change.estimate.is_unclear
