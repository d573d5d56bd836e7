"""How a worker takes a sample: prepare, warm up, time, and score."""

import functools
import gc
import traceback
import warnings
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_info

import mlbench
from mlbench.experiment.planning.plan import allow_imports
from mlbench.peers.library import Library, Unsupported
from mlbench.peers.registry import find_library
from mlbench.results.record import LibraryRecord, Measurement, Overheads
from mlbench.runner.child.compilation import CompilerWatch
from mlbench.runner.child.diagnostics import diagnose
from mlbench.runner.child.models import params_for
from mlbench.runner.child.searching.blend import library_for, takes_raw_columns
from mlbench.runner.child.searching.explanation import explain
from mlbench.runner.child.searching.searcher import Searcher
from mlbench.runner.child.split_cache import SplitCache, View
from mlbench.runner.child.stages import Stages
from mlbench.runner.child.threads import await_idle_pools
from mlbench.runner.child.trial import Trial
from mlbench.runner.child.tuning.setups import Setup
from mlbench.runner.child.tuning.tuner import Choice, Tuner
from mlbench.runner.child.warm_states import WarmStates
from mlbench.runner.protocol import Job, Message, Reply
from mlbench.runner.provenance.code import code_hash, imported_places, mlbench_hash, modules_named

_MAX_ATTEMPTS = 3
# Loading a compiled kernel takes milliseconds, which is no reason to redo a sample of minutes.
_NEGLIGIBLE_SHARE = 0.005
# Cold caches and an emptied heap cost a millisecond or two, which is much of a quicker sample.
_QUICK_SECONDS = 0.05


def preload() -> None:
    """For a fork server, so that its workers need neither import nor hash mlbench."""
    mlbench_hash()


class Sampler:
    def __init__(self, send: Callable[[Message], None]) -> None:
        self._send = send
        self._split_cache = SplitCache()
        self._choices: dict[tuple[str, ...], Choice] = {}
        self._code_hash = functools.cache(code_hash)
        self.compiler = CompilerWatch(
            lambda busy: send(Message(compiling=busy)), lambda: send(Message(uncached=True))
        )
        self._stages = Stages(send, self.compiler)
        self._states = WarmStates()
        self._searcher = Searcher(self._stages)

    def sample(self, job: Job) -> Reply:
        self._stages.overheads, compiling = Overheads(), self.compiler.seconds
        try:
            reply = self._sample(job)
        except Unsupported as error:
            reply = Reply(status="skipped", reason=str(error))
        except MemoryError as error:
            reply = Reply(status="memory", reason=str(error) or "it ran out of memory")
        except (Exception, SystemExit) as error:
            reason = f"{type(error).__name__}: {' '.join(str(error).split()):.300}"
            reason, trace = (
                text.encode(errors="backslashreplace").decode()  # JSON takes no lone surrogate
                for text in (reason, traceback.format_exc())
            )
            reply = Reply(status="failed", reason=reason, traceback=trace)
        if self._split_cache.discard_if_changed() and reply.measurement:
            reply.measurement.notes.append("changed the rows that it was given")
        self._stages.overheads.compiling = self.compiler.seconds - compiling
        reply.overheads = self._stages.overheads
        return reply

    def _sample(self, job: Job) -> Reply:
        allow_imports(job.import_paths)
        library = find_library(job.case.library, job.case.task)
        if job.step.search:
            with self._stages.enter("preparing", "preparing"):
                divided = self._split_cache.divided(job)
            return self._searcher.carry_out(library, job, divided)
        self._searcher.forget()
        is_new = job.case.key not in self._choices
        if job.step.diagnostic == "compile":
            library, view, params = self._prepare(job)
            Tuner(library, job, params, view, self._stages).compile()
            return Reply()
        if is_new:
            self._choices[job.case.key] = self._warm_up(job)
        choice = self._choices[job.case.key]
        if job.step.diagnostic:
            self._send(Message(stage="timing"))  # it has a sample's limits
            return diagnose(job, choice.setup, self._split_cache, self.compiler)
        reply = self._measure(job, choice.setup)
        assert reply.measurement
        reply.measurement.sample.chosen = choice.description or None
        if is_new:
            reply.library = _describe(library, self._code_hash(modules_named(job.case)))
            reply.imported, reply.choice = imported_places(), asdict(choice)
        return reply

    def _prepare(self, job: Job) -> tuple[Library, View, dict[str, Any]]:
        view = self._split_cache.view(job, takes_raw_columns(job.case))
        return library_for(job, view), view, params_for(job, view)

    def _warm_up(self, job: Job) -> Choice:
        if job.case.races and job.case.library == "mlbench":
            return Choice()  # its search has warmed it up
        began = self._stages.clock()
        with self._stages.enter("preparing", "preparing"):
            library, view, params = self._prepare(job)
        tuner = Tuner(library, job, params, view, self._stages)
        shared = job.choice and Choice(Setup(**job.choice["setup"]), job.choice["description"])
        choice = tuner.rehearse(shared or Choice())
        # What imports and compilation left behind need not be searched before every sample.
        gc.collect()
        gc.freeze()
        if not shared:
            left = None if job.allowance is None else job.allowance - (self._stages.clock() - began)
            choice = tuner.tune(choice, left)
            self._split_cache.discard_if_changed()
        return choice

    def _measure(self, job: Job, setup: Setup) -> Reply:
        start = self._states.take(job)
        for _ in range(_MAX_ATTEMPTS - 1):
            if reply := self._attempt(job, setup, start, is_last=False):
                return reply
            self._split_cache.discard_if_changed()
        reply = self._attempt(job, setup, start, is_last=True)
        assert reply
        return reply

    def _attempt(self, job: Job, setup: Setup, start: Any, is_last: bool) -> Reply | None:
        """None if numba compiled under the clock, so that the sample must be taken again."""
        with self._stages.enter("preparing", "preparing"):
            library, view, params = self._prepare(job)
            trial = Trial(library, job, params, view, setup, start)
        # One of a search's many fits follows another like it, and is not worth the wait.
        at_its_best = job.tunes and job.case.setting is None
        if at_its_best:
            with self._stages.enter("preparing", "warming_up"):
                await_idle_pools()
        compiled, compiling = self.compiler.compiled, self.compiler.seconds
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            self._send(Message(stage="timing"))
            measurement = trial.run(self.compiler)
            is_quick = at_its_best and measurement.seconds < _QUICK_SECONDS
            if is_quick and not self._split_cache.has_changed():
                trial = Trial(library, job, params, view, setup, start)
                measurement = self._time_again(trial, measurement)
        was_slowed = self.compiler.compiled > compiled or trial.compiler_share > _NEGLIGIBLE_SHARE
        if was_slowed and not job.case.races:
            if not is_last:
                compiling = self.compiler.seconds - compiling
                self._stages.overheads.warming_up += max(0, measurement.seconds - compiling)
                return None
            measurement.notes.append("compiles on every call, so its times include that")
        with self._stages.enter("scoring", "preparing"):
            trial.finish(measurement)
            self._states.keep(job, trial.states)
            found = trial.predictions(measurement.notes) if job.keeps_predictions else None
            predictions = found.pack() if found else None
            if seconds := job.step.explanation_seconds:
                pace = (measurement.predict_seconds or 0) / (measurement.sample.test_rows or 1)
                measurement.sample.explanation = explain(trial, view, job.seed, seconds, pace)
        warned = any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
        if warned and measurement.sample.converged is None and job.case.library == "import":
            measurement.sample.converged = False
        return Reply(measurement=measurement, predictions=predictions)

    def _time_again(self, trial: Trial, first: Measurement) -> Measurement:
        """The `first` run gives the peak memory, and leaves the caches and the heap warm."""
        self._stages.overheads.warming_up += first.seconds
        self._send(Message(stage="timing"))
        second = trial.run(self.compiler, watch_memory=False)
        second.sample.peak_memory_bytes = first.sample.peak_memory_bytes
        second.sample.baseline_memory_bytes = first.sample.baseline_memory_bytes
        return second


def _describe(library: Library, digest: str) -> LibraryRecord:
    pools = [
        {key: value for key, value in pool.items() if key != "filepath"}
        for pool in threadpool_info()
    ]
    code_path = str(Path(mlbench.__file__).parent)
    return LibraryRecord(
        version=library.version(), code_path=code_path, code_hash=digest, thread_pools=pools
    )
