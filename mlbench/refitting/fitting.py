"""Fit a row of a result on all the labelled rows, just as the run fitted it on some of them."""

import os
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from mlbench.data.opening import Place
from mlbench.data.prepared import PreparedData
from mlbench.errors import InputError
from mlbench.experiment.planning.case import Case
from mlbench.experiment.planning.plan import allow_imports
from mlbench.experiment.prepare.preprocessor import Preprocessor
from mlbench.experiment.prepare.splits import subset
from mlbench.experiment.search.grids import describe_setting
from mlbench.peers.imported import import_source
from mlbench.peers.library import Unsupported
from mlbench.peers.registry import find_library
from mlbench.refitting.choice import choose_case, tuning_of
from mlbench.refitting.columns import Columns
from mlbench.refitting.model import RefittedModel
from mlbench.refitting.training_data import find_data, labelled_rows
from mlbench.results import storage
from mlbench.results.analysis.answer import usual_sample
from mlbench.results.record import CaseResult, Result
from mlbench.runner.child.searching.blend import library_for, takes_raw_columns
from mlbench.runner.child.split_cache import View, view_of
from mlbench.runner.child.trial import Trial
from mlbench.runner.child.tuning.setups import Setup
from mlbench.runner.protocol import Job, Step
from mlbench.tasks.task import SupervisedTask


def refit(
    result: Place, row: str | None = None, *, data: Place | None = None, test: Place | None = None
) -> RefittedModel:
    """The recommended row of a result file, or the one that `row` names, fitted on all the
    labelled rows. `data` and `test` say where the run's files are, if they have moved.

    Raises `InputError`, also if those files have changed.
    """
    return Recipe(Path(result), row, data, test).fit()


class Recipe:
    """Everything is read and checked, and nothing is fitted yet."""

    def __init__(
        self, path: Path, row: str | None, train: Place | None, test: Place | None
    ) -> None:
        self._result = result = storage.load(path)
        try:
            case, self.title = choose_case(result, row)
        except InputError as error:
            raise InputError(str(error), path) from None
        self._case = case
        if command := find_library(case.library).missing():
            raise InputError(f"{self.title} needs a library that is not installed: {command}", path)
        self._step = Step(setting=usual_sample(case).setting, tuned=tuning_of(case))
        if self._step.setting:
            self.title += f" ({describe_setting(self._step.setting)})"
        allow_imports(_import_paths(result))
        if case.library == "import":
            try:
                import_source(case.algorithm)
            except InputError as error:
                advice = "Work in the folder of the run, or set PYTHONPATH."
                raise InputError(f"{error}. {advice}", path) from error
        moved = (None if place is None else Path(place) for place in (train, test))
        data, self._prepared = find_data(result, case, *moved)
        self.files = tuple(filter(None, [data.train, data.test]))
        self.columns = Columns.of(self._prepared)

    def fit(self) -> RefittedModel:
        case, prepared, task = self._case, self._prepared, self._case.task_entry
        assert isinstance(task, SupervisedTask)
        raw, train = takes_raw_columns(case), labelled_rows(prepared)
        if self._step.tuned and self._step.tuned.rows:
            seed = self._result.config.seed
            train = train.take(subset(task.strata(train.y), self._step.tuned.rows, seed))
        preprocessor = Preprocessor(prepared.attributes, case.scale, raw, fills_any_gap=True)
        view = view_of(train, None, prepared, case, preprocessor)
        params, setup = case.params | (self._step.setting or {}), _setup_of(case)
        try:
            estimator = self._fitted(case, params, view, setup)
        except Unsupported as error:
            raise InputError(f"{self.title} cannot be fitted on these rows: {error}.") from None
        return RefittedModel(
            title=self.title,
            training_rows=len(view.train.y),
            estimator=estimator,
            probabilities_from=self._with_probabilities(estimator, params, view, setup),
            classes_=_labels(prepared, task, view),
            columns=self.columns,
            preprocessor=preprocessor,
            setup=setup,
            task=task,
            target_scale=view.target_scale,
        )

    def _fitted(self, case: Case, params: dict[str, Any], view: View, setup: Setup) -> Any:
        seed, threads = self._result.config.seed, joblib.cpu_count()
        job = Job(case=case, data=Path(), step=self._step, seed=seed, threads=threads)
        return Trial(library_for(job, view), job, params, view, setup).fitted_model()

    def _with_probabilities(
        self, estimator: Any, params: dict[str, Any], view: View, setup: Setup
    ) -> Any:
        case = self._case
        if hasattr(estimator, "predict_proba"):
            return estimator
        if case.library != "mlbench" or not hasattr(estimator, "decision_function"):
            return None
        platt = case.model_copy(update={"algorithm": "calibrate.platt"})
        try:
            return self._fitted(
                platt, {"estimator": {"name": case.algorithm, "params": params}}, view, setup
            )
        except Unsupported:  # it takes no weights
            return None


def _import_paths(result: Result) -> list[str]:
    """As in the run: the config's folder, if it is where the command said, and the current one."""
    configs = [Path(word) for word in result.command if word.lower().endswith((".yaml", ".yml"))]
    return [*(str(one.resolve().parent) for one in configs if os.path.isfile(one)), str(Path.cwd())]


def _setup_of(case: CaseResult) -> Setup:
    """The layout and solver that it was scored with."""
    chosen = case.samples[0].chosen or {}
    if chosen.get("rows") == "dense":
        return Setup(layout="dense", solver=chosen.get("solver"))
    layout: Any = "as given" if case.library == "mlbench" else "csr_matrix"
    return Setup(layout=layout, solver=chosen.get("solver"))


def _labels(prepared: PreparedData, task: SupervisedTask, view: View) -> np.ndarray | None:
    assert prepared.origin
    if (labels := task.labels(prepared.origin.target, prepared.origin.ys)) is None:
        return None
    is_whole = labels.dtype.kind == "f" and np.all((labels % 1 == 0) & (np.abs(labels) < 2**53))
    return (labels.astype(np.int64) if is_whole else labels)[view.classes]
