"""One model: made, fitted and used under the clock, then scored away from it."""

import math
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mlbench.algorithms.registry import find
from mlbench.algorithms.sharing import SharedWork, sharing
from mlbench.data.prepared import Part
from mlbench.experiment.planning.assembly import create_model
from mlbench.experiment.planning.case import Case
from mlbench.experiment.search.calibration import Calibrated
from mlbench.peers.construction import copy_threads, own_threads
from mlbench.peers.library import Library, Outcome, Problem, Unsupported
from mlbench.peers.pipelines import final_step, fit_keyword
from mlbench.results.record import Measurement, Sample
from mlbench.runner.child import balancing, scoring
from mlbench.runner.child.compilation import CompilerWatch
from mlbench.runner.child.peak_memory import PeakMemory
from mlbench.runner.child.predicted import Predicted
from mlbench.runner.child.split_cache import View
from mlbench.runner.child.threads import longest_wait_since, waits_by_thread
from mlbench.runner.child.tuning.setups import AS_GIVEN, Setup
from mlbench.runner.protocol import Job, Step, fold_state
from mlbench.tasks.task import Scorer, SupervisedTask
from mlbench.wording import counted


class Trial:
    """After `run`, `compiler_share` is the most of either time that went to numba's compiler,
    and `states` has the warm states that its step asks for. It fits from the state `start`."""

    def __init__(
        self,
        library: Library,
        job: Job,
        params: dict[str, Any],
        view: View,
        setup: Setup = AS_GIVEN,
        start: Any = None,
    ) -> None:
        self._library, self._job, self._params, self._view = library, job, params, view
        self._setup, self._problem = setup, setup.pose(view.problem(job))
        if view.task.has_classes and self._problem.classes < 2:
            raise Unsupported("a split left one class only in its training rows")
        self._model = self._new_model(self._problem)
        self._notes = [
            f"its {name}: {count} passes the run's limit of {counted(job.threads, 'thread')}"
            for name, count in own_threads(params).items()
            if count not in range(1, job.threads + 1)
        ]
        self._train = view.train
        self._class_factors: np.ndarray | None = None
        self._calibration = job.step.tuned.calibration if job.step.tuned else None
        if job.case.class_weight and not job.case.is_blend:
            self._balance_classes()
        self._fit_options = {}
        if self._train.weights is not None:
            if not (keyword := fit_keyword(self._model, "sample_weight")):
                raise Unsupported("it cannot use the rows' weights")
            self._fit_options[keyword] = self._train.weights
        if self._train.groups is not None and (keyword := fit_keyword(self._model, "groups")):
            self._fit_options[keyword] = self._train.groups
        self._method = "predict"
        if isinstance(view.task, SupervisedTask):
            self._method = view.task.prediction_method(self._predictor, job.case.metric_entry)
        self.compiler_share = 0.0
        self._predicted: Any = None
        self.scored: np.ndarray | None = None
        self._neighbours: np.ndarray | None = None
        self.states: dict[str, Any] = {}
        # If a fold lacks some classes, its own are numbered otherwise.
        self._start = None if view.lacks_classes and job.case.starts_from_all_rows else start

    def _balance_classes(self) -> None:
        method = balancing.choose_method(self._model, self._job.case.algorithm, self._params)
        if method == "weights":
            self._train = balancing.weighted(self._train)
        elif method == "decisions" and not self._job.case.races:  # whose calibration decides
            self._class_factors = balancing.class_factors(self._train)
        elif method == "resampling":
            self._train = balancing.resampled(self._train, self._job.seed)
            self._notes.append("balances the classes by resampling its rows")

    @property
    def _predictor(self) -> Any:
        if self._calibration:
            return Calibrated(self._model, self._calibration, self._view.classes)
        if self._class_factors is None:
            return self._model
        return balancing.BalancedDecisions(self._model, self._class_factors)

    @property
    def _clusters(self) -> Any:
        return getattr(final_step(self._model), "labels_", None)

    def _new_model(self, problem: Problem) -> Any:
        return create_model(self._library, self._job.case.algorithm, self._params, problem)

    def rehearse(self) -> None:
        """Call whatever `run` will call, so that it is imported and compiled."""
        with ExitStack() as limits:
            limits.enter_context(self._setup.limit_threads())
            self._fit()
            if self._job.case.warm_start:
                self._fit(start=self._model.warm_state(np.arange(self._problem.rows)))
            self._switch_threads(limits)
            self._predict()

    def fitted_model(self) -> Any:
        with self._setup.limit_threads():
            self._fit()
        return self._predictor

    def run(self, compiler: CompilerWatch, watch_memory: bool = True) -> Measurement:
        """Watching the memory first empties the heap, which a model then has to fill again."""
        with ExitStack() as limits:
            limits.enter_context(self._setup.limit_threads())
            limits.enter_context(sharing(self._shared_work()))
            return self._timed(compiler, limits, watch_memory)

    def _shared_work(self) -> SharedWork | None:
        case = self._job.case
        if case.setting is None or case.library != "mlbench":
            return None
        shares = find(case.algorithm).shares_work
        return self._view.shared_work.setdefault(case.row_key, {}) if shares else None

    def _switch_threads(self, limits: ExitStack) -> float:
        """Trade the fit's `limits` for predict's, if they differ. Returns the CPU time taken."""
        if not self._setup.predict_threads:
            return 0
        started, setup = time.process_time(), self._setup.for_predicting()
        limits.close()
        copy_threads(self._new_model(setup.pose(self._view.problem(self._job))), self._model)
        limits.enter_context(setup.limit_threads())
        return time.process_time() - started

    def _timed(self, compiler: CompilerWatch, limits: ExitStack, watch_memory: bool) -> Measurement:
        step, test = self._job.step, self._view.test
        memory = PeakMemory() if watch_memory else None
        waits, used = waits_by_thread(), time.process_time()
        before, started = compiler.seconds, time.perf_counter()
        self._fit_from(self._start)
        self._make_states()
        between, fitted = compiler.seconds, time.perf_counter()
        used += self._switch_threads(limits)
        switched = time.perf_counter()
        self._predict()
        predicting = time.perf_counter() - switched
        used, waited = time.process_time() - used, longest_wait_since(waits)
        phases = (between - before, fitted - started), (compiler.seconds - between, predicting)
        self.compiler_share = max(lost / max(spent, 1e-9) for lost, spent in phases)
        fitting = fitted - started
        if self._job.case.races:  # a race leaves no time to take the sample again
            fitting, predicting = (max(spent - lost, 1e-6) for lost, spent in phases)
        sample = Sample(
            **step.model_dump(include={"repeat", "fold", "inner"}),
            train_rows=self._problem.rows,
            test_rows=len(test.y) if test else None,
            cpu_seconds=used,
            waiting_seconds=waited,
            peak_memory_bytes=memory.above_baseline() if memory else None,
            baseline_memory_bytes=memory.baseline if memory else None,
        )
        # A supervised case's two lists of times stay in step, even where it has nothing to predict.
        unpredicted = 0.0 if self._view.task.is_supervised else None
        return Measurement(
            fit_seconds=fitting,
            predict_seconds=predicting if test else unpredicted,
            sample=sample,
            notes=self._notes,
        )

    def _fit(self, **options: Any) -> None:
        X = self._setup.lay_out(self._train.X)
        arguments = (X, self._train.y) if self._view.task.is_supervised else (X,)
        self._model.fit(*arguments, **self._fit_options, **options)

    def _fit_from(self, start: Any) -> None:
        if start is not None:
            self._fit(start=start)
            # Short of the optimum, a fold still remembers the held-out rows that its start saw.
            if getattr(self._model, "converged_", True) or not self._job.case.starts_from_all_rows:
                return
            self._notes.append("a warm fold hit its iteration cap, and was redone cold")
            self._model = self._new_model(self._problem)
        self._fit()

    def _make_states(self) -> None:
        if not (name := self._job.step.keep):
            return
        if not self._view.rows_of_folds:
            self.states[name] = self._model.warm_state()
        for fold, rows in enumerate(self._view.rows_of_folds):
            self.states[fold_state(name, fold)] = self._model.warm_state(rows)

    def _predict(self) -> None:
        if not (test := self._view.test):
            return
        X = self._setup.lay_out(test.X)
        if self._job.case.promise == "neighbours" and self._method == "predict":
            # All that `predict` does, in two steps, so that the neighbours can be checked.
            self._neighbours = self._model.kneighbors(X, return_distance=False)
            self._predicted = self._predictor.vote(self._neighbours)
        else:
            self._predicted = getattr(self._predictor, self._method)(X)

    def finish(self, measurement: Measurement) -> None:
        """Add to what `run` returned the error or objective that its time bought."""
        self._add_outcome(measurement)
        sample, task, test = measurement.sample, self._view.task, self._view.test
        answer = self._neighbours if task.is_supervised else self._clusters
        sample.answer = None if answer is None else scoring.fingerprint(answer)
        if not isinstance(task, SupervisedTask):
            return
        if test:
            self._score(sample, task, test)
        else:  # only a start for the folds, whose figures are the ones that count
            sample.objective = sample.converged = None

    def _score(self, sample: Sample, task: SupervisedTask, test: Part) -> None:
        case, metric = self._job.case, self._job.case.metric_entry
        predicted, scorer = self._read(self._predicted, test)
        self.scored = predicted
        scoring.enter_scores(sample, task, metric, predicted, scorer, test)
        if task.has_quantities and not (case.setting or sample.repeat):
            sample.pairs = scoring.some_pairs(test.y, predicted, case.folds or 1)
        is_a_count = metric.counts_rows and self._view.train.weights is None
        if not (is_a_count or case.folds or case.setting or sample.repeat):
            sample.jackknife = scoring.jackknife(task, metric, scorer, test)

    def _read(self, answers: Any, test: Part) -> tuple[np.ndarray, Scorer]:
        task, classes = self._view.task, self._view.classes
        assert isinstance(task, SupervisedTask)
        if scale := self._view.target_scale:
            answers = scale.restore(task.read_predictions(answers, classes, len(test.y)))
        metric = self._job.case.metric_entry
        return task.read_answers(answers, self._predictor, classes, test.y, metric)

    def answers(self, X: Any) -> np.ndarray:
        """What the metric needs of the fitted model, for other rows."""
        return np.asarray(getattr(self._predictor, self._method)(self._setup.lay_out(X)))

    def loss_of(self, answers: np.ndarray, test: Part) -> float:
        score = self._read(answers, test)[1](scoring.weights_of(test))
        return self._job.case.metric_entry.loss(score)

    def predictions(self, notes: list[str]) -> Predicted | None:
        """After `finish`: those that were scored, or the training rows' own if nothing is held
        out. What the score did not need must not fail the case, and only adds to `notes`."""
        task, test, train = self._view.task, self._view.test, self._view.train
        found = None
        try:
            if not isinstance(task, SupervisedTask):
                labels = self._clusters
                labels = self._answers_of("predict", train) if labels is None else labels
                assert train.rows is not None
                return Predicted(train.rows, np.asarray(labels, np.float64).reshape(len(train.y)))
            if test and test.rows is not None and self.scored is not None:
                found = Predicted(test.rows, self.scored, test.weights)
                answers_of = partial(self._answers_of, part=test)
                more = task.probabilities(
                    self._predictor, answers_of, self._view.classes, len(test.y)
                )
                found = replace(found, classes=more[0], probabilities=more[1]) if more else found
        except Exception as error:
            lost = "probabilities" if found else "predictions"
            notes.append(f"its {lost} could not be saved: {error!r:.200}")
        return found

    def _answers_of(self, method: str, part: Part) -> Any:
        if part is self._view.test and method == self._method:
            return self._predicted
        with self._setup.for_predicting().limit_threads():
            return getattr(self._predictor, method)(self._setup.lay_out(part.X))

    def outcome(self) -> Outcome:
        train, X = self._train, self._setup.lay_out(self._train.X)
        return self._library.outcome(
            self._job.case.algorithm, self._params, self._model, X, train.y, train.weights
        )

    def _add_outcome(self, measurement: Measurement) -> None:
        outcome, sample = self.outcome(), measurement.sample
        measurement.notes += outcome.notes
        sample.converged, sample.work = outcome.converged, outcome.work
        if outcome.objective is None or math.isfinite(outcome.objective):
            sample.objective = outcome.objective
        else:
            measurement.notes.append("its objective is not finite")
        if outcome.seconds:
            measurement.fit_seconds = outcome.seconds[0]
            measurement.predict_seconds = outcome.seconds[1] if self._view.test else None
        if outcome.peak_memory_bytes is not None:
            sample.peak_memory_bytes = outcome.peak_memory_bytes


def part_trial(library: Library, job: Job, case: Case, params: dict[str, Any], view: View) -> Trial:
    """For a model that is not scored as it is, and so need not give what the metric needs."""
    case = case.model_copy(update={"metric": view.task.default_metric})
    return Trial(library, job.model_copy(update={"case": case, "step": Step()}), params, view)
