"""Rare classes, and classes that a split lacks."""

import pytest

from mlbench.experiment.config.model import Data
from mlbench.experiment.planning.case import Case
from mlbench.experiment.prepare.sources import load_prepared
from mlbench.peers.registry import find_library
from mlbench.runner.protocol import Job
from mlbench.tasks.registry import find_task

MODELS = "tests.runner.models"


@pytest.fixture
def score(tmp_path, sample):
    def score(algorithm, library="import", params=None, lone=False, **keys):
        if not (folder := tmp_path / "rows").exists():
            data = Data(generate=f"{MODELS}:rare_class", params={"lone": lone})
            load_prepared(data, 0, find_task("classify"))[0].save(folder)
        names = {"dataset": "d", "experiment": "e", "label": algorithm, "params": params or {}}
        reply = sample(
            Job(case=Case(algorithm=algorithm, library=library, **names, **keys), data=folder)
        )
        assert reply.measurement, reply.traceback or reply.reason
        return reply.measurement.sample

    return score


@pytest.mark.parametrize(
    ("algorithm", "library", "keys"),
    [
        *(("logistic.lbfgs", library, {}) for library in ("mlbench", "sklearn")),
        *(("svm.smo", library, {}) for library in ("mlbench", "sklearn", "onedal")),
        *(
            ("forest.random", one, {"params": {"min_samples_leaf": 5}})
            for one in ("mlbench", "sklearn")
        ),
        *(("knn.brute", one, {"params": {"n_neighbors": 25}}) for one in ("sklearn", "faiss")),
        ("knn.brute", "mlbench", {"params": {"n_neighbors": 25}, "promise": "neighbours"}),
        ("svm.sgd", "mlbench", {"params": {"alpha": 0.01}}),
        ("calibrate.platt", "mlbench", {}),
        (f"{MODELS}:Strict", "import", {}),
        ("sklearn.svm:LinearSVC", "import", {}),
    ],
)
def test_balancing_finds_the_rare_class_in_every_library(score, algorithm, library, keys):
    if find_library(library).missing():
        pytest.skip(f"{library} is not installed")
    plain, balanced = (
        score(algorithm, library, class_weight=weight, **keys).balanced_error
        for weight in (None, "balanced")
    )
    assert balanced < min(plain - 0.05, 0.25)


def test_a_model_with_class_weights_of_its_own_is_not_weighted_twice(score):
    own = "sklearn.linear_model:LogisticRegression", "import", {"class_weight": "balanced"}
    assert score(*own, class_weight="balanced").mistakes == score(*own).mistakes


@pytest.mark.parametrize("metric", ["error", "log_loss", "auc_loss"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_classes_reach_a_model_from_0_and_are_scored_as_the_datasets(score, metric, class_weight):
    found = score(f"{MODELS}:Strict", lone=True, metric=metric, class_weight=class_weight)
    assert found.error < (0.25 if class_weight else 0.06)


def test_a_pipeline_is_balanced_once_by_its_last_step(score):
    ready = "tests.runner.pipelines:ready", "import"
    own = score(*ready, {"model__class_weight": "balanced"}, class_weight="balanced")
    assert own.mistakes == score(*ready, class_weight="balanced").mistakes != score(*ready).mistakes
