"""What a worker draws away from the timed samples: a solver's trace, or a model's regions."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.data.prepared import Part, PreparedData
from mlbench.experiment.planning.parameters import signature_of
from mlbench.experiment.prepare.splits import spread_rows
from mlbench.peers.library import Library
from mlbench.results import packing
from mlbench.results.record import Regions, Scatter, TracePoint
from mlbench.runner.child.compilation import CompilerWatch
from mlbench.runner.child.models import params_for
from mlbench.runner.child.searching.blend import library_for, takes_raw_columns
from mlbench.runner.child.split_cache import SplitCache, View
from mlbench.runner.child.trial import Trial
from mlbench.runner.child.tuning.setups import Setup
from mlbench.runner.protocol import Job, Reply
from mlbench.tasks.task import Task

_SCATTERED_ROWS = 200
_MARGIN = 0.05


def diagnose(job: Job, setup: Setup, splits: SplitCache, compiler: CompilerWatch) -> Reply:
    raw = takes_raw_columns(job.case)
    if job.step.diagnostic == "trace":
        view = splits.view(job, raw)
        return Reply(trace=_trace(library_for(job, view), job, setup, view, compiler))
    view = splits.view_of_plane(job, raw, _plane)
    model = Trial(library_for(job, view), job, params_for(job, view), view, setup).fitted_model()
    assert view.test
    return Reply(regions=_regions(model, setup.lay_out(view.test.X), view))


def _trace(
    library: Library, job: Job, setup: Setup, view: View, compiler: CompilerWatch
) -> list[TracePoint]:
    """Fit afresh with 1, 2, 4... iterations. That needs no hook, so it treats libraries alike."""
    params, view = params_for(job, view), replace(view, test=None)
    cap = (signature_of(job.case.algorithm, job.case.task).defaults | params)["max_iter"]
    if not isinstance(cap, int):  # the model finds its own number
        trial = Trial(library, job, params, view, setup)
        trial.fitted_model()
        cap = (trial.outcome().work or {})["iterations"]
    points: list[TracePoint] = []
    for max_iter in [*(2**power for power in range((cap - 1).bit_length())), cap]:
        trial = Trial(library, job, params | {"max_iter": max_iter}, view, setup)
        seconds = trial.run(compiler).fit_seconds
        outcome = trial.outcome()
        if outcome.objective is None or not np.isfinite(outcome.objective):
            continue
        if points and points[-1].objective == outcome.objective:
            break
        points.append(TracePoint(max_iter=max_iter, seconds=seconds, objective=outcome.objective))
        if outcome.converged:
            break
    return points


def scatter_of(prepared: PreparedData, task: Task) -> Scatter | None:
    """None unless the data has exactly two columns, both numeric, and can be mapped in colours."""
    if task.has_quantities or prepared.train.X.shape[1] != 2 or prepared.nominal:
        return None
    X = prepared.train.X.toarray() if sparse.issparse(prepared.train.X) else prepared.train.X
    whole = Part(X, prepared.train.y).take(np.flatnonzero(~np.isnan(X).any(axis=1)))
    if not len(whole.y):
        return None
    low, high = whole.X.min(axis=0).astype(float), whole.X.max(axis=0).astype(float)
    margin = np.where(high > low, _MARGIN * (high - low), 1)
    (left, bottom), (right, top) = low - margin, high + margin
    if not np.isfinite([left, right, bottom, top]).all():
        return None
    shown = whole.take(spread_rows(task.strata(whole.y), _SCATTERED_ROWS))
    points = [(x, y, label) for (x, y), label in zip(shown.X.tolist(), shown.y.tolist())]
    return Scatter(extent=(left, right, bottom, top), points=points)


def _plane(prepared: PreparedData, task: Task) -> Part:
    """The middle of each cell of the grid, as rows of the data's own type."""
    scatter, like = scatter_of(prepared, task), prepared.train.X
    assert scatter
    left, right, bottom, top = scatter.extent
    steps = (np.arange(packing.MAP_SIDE) + 0.5) / packing.MAP_SIDE
    xs, ys = np.meshgrid(left + steps * (right - left), bottom + steps * (top - bottom))
    X = np.column_stack([xs.ravel(), ys.ravel()]).astype(like.dtype)
    return Part(sparse.csr_array(X) if sparse.issparse(like) else X, np.zeros(len(X), np.intp))


def _regions(model: Any, X: Any, view: View) -> Regions:
    predicted = view.task.read_predictions(model.predict(X), view.classes, X.shape[0])
    found = Regions(classes=packing.pack_map(predicted))
    if hasattr(model, "predict_proba"):
        highest = np.asarray(model.predict_proba(X)).max(axis=1)
        found.confidence = packing.pack_map(np.rint(highest * packing.CERTAIN))
    return found
