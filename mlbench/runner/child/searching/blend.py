"""A weighted mean of tuned models. It takes raw columns, and prepares them for each member."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from mlbench.data.dataset import Attribute
from mlbench.data.prepared import Part, PreparedData
from mlbench.experiment.planning.case import Case
from mlbench.experiment.prepare.preprocessor import Preprocessor
from mlbench.experiment.prepare.splits import subset
from mlbench.experiment.prepare.target_scale import TargetScale
from mlbench.experiment.search.calibration import Calibrated
from mlbench.experiment.search.tuned import Member
from mlbench.peers.library import Library, Problem
from mlbench.peers.ours import Mlbench
from mlbench.peers.registry import find_library
from mlbench.runner.child.split_cache import View, view_of
from mlbench.runner.child.trial import part_trial
from mlbench.runner.protocol import Job


class _Fitted(NamedTuple):
    """Members that get their rows alike, with their weights."""

    preprocessor: Preprocessor
    target_scale: TargetScale | None
    models: list[tuple[float, Any]]


@dataclass
class BlendOfQuantities:
    """`classes` has the dataset's number for each class of the rows that it will get."""

    job: Job
    attributes: Sequence[Attribute]
    classes: np.ndarray
    work_: dict[str, int] = field(default_factory=dict)

    def fit(self, X: Any, y: np.ndarray, sample_weight: Any = None, groups: Any = None) -> Self:
        assert self.job.step.tuned
        library, train = Mlbench(self.job.case.task), Part(X, y, sample_weight, groups)
        alike: dict[tuple[str, bool, int | None], list[tuple[int, Member]]] = {}
        for at, one in enumerate(self.job.step.tuned.members):
            key = one.scale, library.takes_raw_columns(one.algorithm), one.rows
            alike.setdefault(key, []).append((at, one))
        self._fitted: list[_Fitted] = []
        for (scale, raw, rows), members in alike.items():
            preprocessor = Preprocessor(self.attributes, scale, raw, fills_any_gap=True)
            some = train.take(subset(self.job.case.task_entry.strata(y), rows, self.job.seed))
            whole = PreparedData(train, None, self.attributes)
            view = view_of(some, None, whole, self.job.case, preprocessor)
            models = [(one.weight, self._fit_member(library, at, one, view)) for at, one in members]
            self._fitted.append(_Fitted(preprocessor, view.target_scale, models))
        self.work_ = {"fits": len(self.job.step.tuned.members)}
        return self

    def _fit_member(self, library: Library, place: int, member: Member, view: View) -> Any:
        case = self.job.case.model_copy(update={"algorithm": member.algorithm})
        # Like members differ more with seeds of their own.
        job = self.job.model_copy(update={"seed": self.job.seed + place})
        model = part_trial(library, job, case, member.params, view).fitted_model()
        return Calibrated(model, member.calibration, self.classes) if member.calibration else model

    def predict(self, X: Any) -> np.ndarray:
        return self._mean("predict", X)

    def _mean(self, method: str, X: Any) -> np.ndarray:
        total: Any = 0
        for preprocessor, target_scale, models in self._fitted:
            prepared = preprocessor.transform(X)
            for weight, model in models:
                said = np.asarray(getattr(model, method)(prepared), np.float64)
                total = total + weight * (target_scale.restore(said) if target_scale else said)
        return total


class BlendOfClasses(BlendOfQuantities):
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._mean("predict_proba", X)

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)


class _Blender(Mlbench):
    """Makes the blend that a job's step describes, where a `Trial` asks for its model."""

    def __init__(self, job: Job, attributes: Sequence[Attribute], classes: np.ndarray) -> None:
        super().__init__(job.case.task)
        kind = BlendOfClasses if job.case.task_entry.has_classes else BlendOfQuantities
        self._create = lambda: kind(job, attributes, classes)

    def create(self, algorithm: str, params: dict[str, Any], problem: Problem) -> Any:
        return self._create()


def takes_raw_columns(case: Case) -> bool:
    """A blend prepares them for each member, and guessing never looks at them."""
    if case.is_blend or case.is_yardstick:
        return True
    return find_library(case.library, case.task).takes_raw_columns(case.algorithm)


def library_for(job: Job, view: View) -> Library:
    """What makes the job's model for this view."""
    if job.case.is_blend:
        return _Blender(job, view.preprocessor.attributes, view.classes)
    return find_library(job.case.library, job.case.task)
