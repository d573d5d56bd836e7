"""A worker's part in a race: score settings on the inner folds, and blend the best.

What each setting said about the scored rows is kept in a file, so it outlives the worker.
"""

import contextlib
import time
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mlbench.algorithms.registry import find, space_of
from mlbench.algorithms.sharing import SharedWork, sharing
from mlbench.algorithms.spaces import Shape
from mlbench.experiment.planning.case import Key
from mlbench.experiment.prepare.splits import spread_rows
from mlbench.experiment.search.blending import blend_weights
from mlbench.experiment.search.calibration import evidence_of
from mlbench.experiment.search.tuned import Attempt, Tuned
from mlbench.kernels.parallel import each, serial_blas, thread_count
from mlbench.peers.library import Library
from mlbench.runner.child.searching.inner_folds import InnerFolds
from mlbench.runner.child.split_cache import Divided, View
from mlbench.runner.child.stages import Stages
from mlbench.runner.child.trial import part_trial
from mlbench.runner.protocol import BlendOrder, Job, Reply, SearchOrder
from mlbench.runner.provenance.code import digest_of

_RESOLUTION_OF_A_BLEND = 1e-9
_FEW_ROWS = 40
_BLEND_HANDICAP = 0.002  # it is more trouble than one model


class Searcher:
    def __init__(self, stages: Stages) -> None:
        self._stages = stages
        self._key: Any = None
        self._warm: set[Key] = set()
        self._folds: InnerFolds | None = None

    def forget(self) -> None:
        self._key = self._folds = None

    def carry_out(self, library: Library, job: Job, divided: Divided) -> Reply:
        case, order = job.case, job.step.search
        with self._stages.enter("preparing", "preparing"):
            if self._key != (key := (job.data, case.experiment, divided.split)):
                self.forget()
                self._folds, self._key = InnerFolds(divided, case), key
        assert self._folds
        with warnings.catch_warnings(action="ignore"):
            if isinstance(order, SearchOrder):
                return self._try(library, job, order, self._folds)
            assert order
            with self._stages.enter("searching", "searching"), serial_blas():
                return Reply(tuned=_blend(job, order, self._folds))

    def _try(self, library: Library, job: Job, order: SearchOrder, folds: InnerFolds) -> Reply:
        case, raw = job.case, library.takes_raw_columns(job.case.algorithm)
        with self._stages.enter("preparing", "preparing"):
            if not order.settings:
                view, shape = folds.first_look(case, raw)
                self._warm_up(library, job, view, shape)
                return Reply(shape=shape, sizes=folds.sizes)
            views = folds.views(case, raw, order.rows)
        is_ours = case.library == "mlbench"
        can_share = is_ours and find(case.algorithm).shares_work
        works = folds.shared_work(case, order.rows) if can_share else [None] * len(views)
        # Whole folds keep threads busier than the parts of one fit do.
        together = thread_count() if is_ours and len(views) >= thread_count() else 1
        attempts, errors = list[Attempt](), []
        for setting in order.settings:
            with self._stages.enter("searching", "searching"):
                try:
                    found = self._attempt(library, job, setting, folds, views, works, together)
                except ValueError as error:  # such as more neighbours than there are rows
                    errors.append(error)
                    continue
            for first in attempts[:1] if can_share else ():  # it did the work for the others
                found.fit_seconds = max(found.fit_seconds, first.fit_seconds)
                found.predict_seconds = max(found.predict_seconds, first.predict_seconds)
            attempts.append(found)
        if not attempts:
            raise errors[0]
        return Reply(attempts=attempts)

    def _warm_up(self, library: Library, job: Job, view: View, shape: Shape) -> None:
        """Load the kernels before the race's clock starts. What fails here fails again there."""
        if job.case.key not in self._warm:
            self._warm.add(job.case.key)
            params = space_of(job.case.algorithm).batches(shape)[0][-1] | job.case.params
            params |= {"max_iter": 2} if find(job.case.algorithm).traced else {}
            few = view.train.take(spread_rows(view.task.strata(view.train.y), _FEW_ROWS))
            with contextlib.suppress(Exception):
                tiny = replace(view, train=few, test=few)
                part_trial(library, job, job.case, params, tiny).rehearse()

    def _attempt(
        self,
        library: Library,
        job: Job,
        setting: dict[str, Any],
        folds: InnerFolds,
        views: list[View],
        works: list[SharedWork] | list[None],
        together: int,
    ) -> Attempt:
        assert isinstance(job.step.search, SearchOrder)
        case, judge, rows = job.case, folds.judge, job.step.search.rows
        resolution, compiler = space_of(case.algorithm).resolution, self._stages.compiler

        def on_fold(at: int) -> tuple[np.ndarray, float, float]:
            trial = part_trial(library, job, case, case.params | setting, views[at])
            with sharing(works[at]):
                started = time.perf_counter() - compiler.seconds
                model = trial.fitted_model()
                fitted = time.perf_counter() - compiler.seconds
                said = _said(model, views[at], judge.classes, resolution)
            return said, fitted - started, time.perf_counter() - compiler.seconds - fitted

        places = range(len(views))
        said, *times = zip(*(each(on_fold, places) if together > 1 else map(on_fold, places)))
        with serial_blas():
            found = judge.judge(np.hstack(said), resolution)
        if not np.isfinite(found.loss):
            raise ValueError("its predictions are not finite")
        kept = found.opinions.astype(np.float32) if judge.classes else found.opinions
        np.save(_file(job, case.label, case.params | setting, rows), kept)
        fit, predict = (max(sum(seconds), 1e-6) / len(views) / together for seconds in times)
        return Attempt(
            setting=setting,
            rows=rows,
            score=found.score,
            loss=found.loss,
            fit_seconds=fit,
            predict_seconds=predict,
            calibration=found.calibration,
        )


def _said(model: Any, view: View, classes: int, resolution: float) -> np.ndarray:
    """About the view's test rows, in the dataset's classes or unit."""
    assert view.test
    if not classes:
        found = view.task.read_predictions(
            model.predict(view.test.X), view.classes, len(view.test.y)
        )
        return (view.target_scale.restore(found) if view.target_scale else found)[None]
    own = evidence_of(model, view.test.X, resolution)
    # A class that the model never saw is as unlikely as the least likely that it knows.
    evidence = np.tile(own.min(axis=0), (classes, 1))
    evidence[view.classes] = own
    return evidence


def _file(job: Job, label: str, params: dict[str, Any], rows: int | None) -> Path:
    return job.data / f"opinions-{digest_of([job.case.experiment, label, params, rows])}.npy"


def _blend(job: Job, order: BlendOrder, folds: InnerFolds) -> Tuned:
    judge, offers = folds.judge, order.offers
    files = [_file(job, one.member.label, one.member.params, one.tried_on) for one in offers]
    said = np.array([judge.of_truth(np.load(file)) for file in files])
    costs = np.array([one.seconds for one in offers])
    weights = blend_weights(said, judge.smooth_losses, costs, order.seconds or np.inf)
    chosen = [at for at in np.argsort(-weights, kind="stable") if weights[at]]
    mean = sum(weights[at] * np.load(files[at]).astype(np.float64) for at in chosen)
    evidence = np.log(mean + _RESOLUTION_OF_A_BLEND) if judge.classes else np.asarray(mean)
    found = judge.judge(evidence, _RESOLUTION_OF_A_BLEND)
    handicap = _BLEND_HANDICAP + (len(chosen) - 1) * judge.optimism(found.opinions)
    return Tuned(
        loss=found.loss * (1 + handicap) if chosen[1:] else None,
        calibration=found.calibration,
        members=[offers[at].member.model_copy(update={"weight": weights[at]}) for at in chosen],
    )
