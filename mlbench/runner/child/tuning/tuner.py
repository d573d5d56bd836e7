"""A case's warm-up: rehearse it on a few rows, then find the setup in which it runs best."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mlbench.data.prepared import Part
from mlbench.peers.construction import own_threads
from mlbench.peers.library import Library, Unsupported
from mlbench.runner.child.split_cache import View, fewest_rows
from mlbench.runner.child.stages import Stages
from mlbench.runner.child.threads import await_idle_pools
from mlbench.runner.child.trial import Trial
from mlbench.runner.child.tuning.racing import Race, Timing
from mlbench.runner.child.tuning.setups import AS_GIVEN, Setup, candidates, may_be_dense
from mlbench.runner.protocol import Job, Step

_ROWS_TO_COMPILE_ON = 2000
_MOST_SECONDS = 20
_MOST_SHARE_OF_ALLOWANCE = 0.2
_PROBED_COLUMNS = 32
_DENSE, _MATRIX = Setup(layout="dense"), Setup(layout="csr_matrix")


@dataclass(frozen=True)
class Choice:
    """`description` is for `Sample.chosen`, and is empty if there was nothing to choose."""

    setup: Setup = AS_GIVEN
    description: dict[str, str] = field(default_factory=dict)


class Tuner:
    def __init__(
        self, library: Library, job: Job, params: dict[str, Any], view: View, stages: Stages
    ) -> None:
        self._library, self._params, self._view, self._stages = library, params, view, stages
        self._job = job.model_copy(update={"step": Step()})  # no try reads or leaves a warm state
        self._problem = view.problem(job)
        self._rehearsal_seconds: float | None = None
        self._last_tried = AS_GIVEN

    def rehearse(self, choice: Choice) -> Choice:
        """`choice`, or another layout for a model that turns out not to take its sparse rows."""
        few = self._few_rows()
        has_layouts = self._library.is_tunable and self._problem.sparse
        if self._works(choice.setup, few) or not has_layouts:
            return choice
        is_narrow = may_be_dense(self._view)
        for setup in [_MATRIX, _DENSE] if is_narrow else [_MATRIX]:
            if self._works(setup, few):
                return Choice(setup, self._describe(setup))
        if not is_narrow and self._needs_dense_rows(_narrowed(few)):
            raise Unsupported("it needs dense rows, and these are too wide to be made dense")
        # Whatever fails on a few rows may work on all; if not, the real sample will say so.
        return choice

    def compile(self) -> None:
        """Fit a few rows, and then enough to reach the kernels that only larger problems use."""
        for view in (self._few_rows(), self._view.shrunk(_ROWS_TO_COMPILE_ON)):
            self._works(AS_GIVEN, view)

    def tune(self, first: Choice, allowance: float | None) -> Choice:
        """The quickest setup that a share of `allowance` can find. Call `rehearse` first."""
        is_wanted = self._library.is_tunable and self._job.tunes
        if not is_wanted or self._rehearsal_seconds is None:
            return first
        problem, algorithm = self._problem, self._job.case.algorithm
        setups = candidates(self._library, algorithm, problem, self._view, first.setup)
        if len(setups) < 2:
            return first
        seconds = float(_MOST_SECONDS)
        if allowance is not None:
            seconds = min(seconds, _MOST_SHARE_OF_ALLOWANCE * allowance)
        race = Race(self._time, self._stages.clock, seconds)
        won = race.winner(setups, fewest_rows(self._params), problem.rows, self._rehearsal_seconds)
        setup, rows = (won.setup, won.rows) if won else (setups[0], 0)
        # Not every model lets its threads be changed once it is fitted.
        if won and won.by_phase != setup and self._works(won.by_phase, self._few_rows()):
            setup = won.by_phase
        with self._stages.enter("warming up", "warming_up"):
            await_idle_pools()  # a search's first setting does not wait for itself
        basis = {0: "nothing: too slow to try others", problem.rows: "all rows"}.get(
            rows, f"{rows:,} rows"
        )
        return Choice(setup, self._describe(setup) | {"tried on": basis})

    def _few_rows(self) -> View:
        return self._view.miniature(self._params)

    def _describe(self, setup: Setup) -> dict[str, str]:
        description = setup.describe(self._problem)
        for name, count in own_threads(self._params).items():
            description["threads"] += f", and its own {name}: {count}"
        return description

    def _needs_dense_rows(self, view: View) -> bool:
        return self._works(_DENSE, view) and not self._works(AS_GIVEN, view)

    def _works(self, setup: Setup, view: View) -> bool:
        self._rehearsal_seconds = None
        try:
            with self._stages.enter("preparing", "preparing"):
                trial = Trial(self._library, self._job, self._params, view, setup)
            with self._stages.enter("warming up", "warming_up"):
                started = self._stages.clock()
                trial.rehearse()
                self._rehearsal_seconds = self._stages.clock() - started
        except Exception:
            return False
        return True

    def _time(self, setup: Setup, rows: int, forecast: float) -> Timing | None:
        # A slow rival must not get the case timed out, though a model that hangs still should.
        with self._stages.warm_up_for(2 * forecast), warnings.catch_warnings(action="ignore"):
            if setup != self._last_tried:
                await_idle_pools()
            self._last_tried = setup
            try:
                view = self._view.shrunk(rows)
                trial = Trial(self._library, self._job, self._params, view, setup)
                compiler, compiling = self._stages.compiler, self._stages.compiler.seconds
                found = trial.run(compiler, watch_memory=False)
                seconds = found.seconds - (compiler.seconds - compiling)
                objective = trial.outcome().objective if setup.solver else None
                return Timing(seconds, objective, found.predict_seconds or 0)
            except Exception:
                return None


def _narrowed(view: View) -> View:
    """With only the fullest columns, so that it is safe to make dense."""
    X = view.train.X
    fullest = np.sort(np.argsort(-np.bincount(X.indices, minlength=X.shape[1]))[:_PROBED_COLUMNS])

    def narrow(part: Part) -> Part:
        return replace(part, X=part.X[:, fullest])

    return replace(view, train=narrow(view.train), test=view.test and narrow(view.test))
