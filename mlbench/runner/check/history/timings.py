"""Time a few commits in turn, in copies that are made when they are needed."""

import shutil

from mlbench.errors import InputError
from mlbench.experiment.planning.case import Key
from mlbench.results.gate.comparison import TROUBLES
from mlbench.results.gate.history import CommitRecord
from mlbench.results.record import CaseResult
from mlbench.runner.check.rounds import Rounds
from mlbench.runner.check.sides import Side
from mlbench.runner.check.workspace import Workspace
from mlbench.runner.notices import notify
from mlbench.wording import counted

# A copy can be as large as the repository.
_MOST_COPIES = 12


class Copies:
    """The commits that were timed last, each in a folder of its own."""

    def __init__(self, workspace: Workspace, commits: list[CommitRecord]) -> None:
        self._workspace, self._commits = workspace, commits
        self._sides: dict[int, Side] = {}

    def side(self, at: int) -> Side:
        commit = self._commits[at].hash
        side = self._sides.pop(at, None) or self._workspace.copy_out(commit, commit[:10])
        self._sides[at] = side
        if len(self._sides) > _MOST_COPIES:
            shutil.rmtree(self._sides.pop(next(iter(self._sides))).scratch)
        return side


class CommitTiming:
    """The `Timing` of real commits, which are given by their places in the history."""

    def __init__(
        self, workspace: Workspace, copies: Copies, ends: float, places: tuple[int, ...]
    ) -> None:
        self._workspace, self._copies, self._places = workspace, copies, places
        self._rounds = Rounds(workspace, [*map(copies.side, places)], ends)
        self._cases = {case.key: case for case in workspace.plan.cases}

    @property
    def rows(self) -> list[dict[Key, CaseResult]]:
        return self._rounds.rows

    def take(self, keys: list[Key], most_turns: int) -> None:
        rounds = self._rounds
        rounds.sides = [*map(self._copies.side, self._places)]
        if not rounds.taken:
            names = ", ".join(side.name for side in rounds.sides)
            notify(f"Running {counted(len(keys), 'case')} on {names}")
        for side, objections in zip(rounds.sides, rounds.objections):
            for key in keys:
                if side.lacks_worker:
                    objections[key] = "it has no worker that can be run"
                for place in self._workspace.shortfalls(side, self._cases[key]):
                    objections[key] = f"it {side.describe_lack(place)}"
        if keys := [*filter(rounds.can_run, keys)]:
            rounds.take(keys, most_turns)

    def trouble(self, at: int, key: Key) -> str | None:
        case = self.rows[at][key]
        if case.status in ("ok", "partial"):
            return self._rounds.objections[at].get(key)
        reason = (case.reason or "").replace(f"{self._rounds.sides[at].tree}/", "")
        if reason.startswith(
            prefix := f"{InputError.__name__}: "
        ):  # as for a class not yet written
            return reason.removeprefix(prefix)
        return f"it {TROUBLES.get(case.status, 'is skipped')}: {reason}"
