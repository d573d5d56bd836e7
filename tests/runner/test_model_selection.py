"""Whole experiments, in this process, on labels that hold no signal: any skill is a leak."""

import gc
import sys

import numpy as np
import pytest
import yaml

from mlbench.data.dataset import Attribute, Dataset, Numbered
from mlbench.experiment.config.resolve import Overrides
from mlbench.experiment.planning.plan import make_plan
from mlbench.results.record import CaseResult
from mlbench.runner.child.sampler import Sampler
from mlbench.runner.protocol import Job
from mlbench.runner.schedule import Schedule
from mlbench.runner.staging import stage_dataset

SOLVERS = ["logistic.lbfgs", "logistic.dcd", "svm.linear", "svm.smo"]
CHANCE = pytest.approx(0.5, abs=0.13)


def noise():
    X = np.random.default_rng(0).normal(size=(120, 400))
    return Dataset(X, np.arange(120.0) % 2, Numbered(range(400)), Attribute("y")), None


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*algorithms, **experiment):
        config = {
            "data": {"generate": f"{__name__}:noise", "folds": 4},
            "libraries": "mlbench",
            "experiments": {"algorithms": list(algorithms), **experiment},
        }
        (tmp_path / "c.yaml").write_text(yaml.safe_dump(config))
        plan, sampler = make_plan(tmp_path / "c.yaml", Overrides()), Sampler(lambda message: None)
        stage_dataset(plan, "noise", tmp_path / "data")
        cases = [CaseResult(**case.model_dump()) for case in plan.cases]

        def execute(case, step):
            return sampler.sample(Job(case=case, data=tmp_path / "data", step=step))

        for _, reply in Schedule(cases, plan.config.repeats, execute).take_samples():
            assert reply.status != "failed", reply.traceback
        return [case for case in cases if case.setting is None]

    yield run
    gc.unfreeze()


@pytest.mark.parametrize("name", SOLVERS)
def test_warm_folds_report_cold_folds_error(run, name):
    cold, warm = run(name, {"name": name, "warm_start": True})
    assert cold.params == warm.params
    assert warm.error == pytest.approx(cold.error, abs=1e-9)
    assert warm.error == CHANCE
    [note] = warm.notes
    assert "a tighter tol" in note


def test_a_loose_tolerance_does_leak_and_is_marked(run):
    [warm] = run("logistic.lbfgs", warm_start=True, params={"tol": 0.1})
    assert warm.error < 0.2
    assert "may leak" in warm.notes[0]


def test_a_fold_that_hits_its_cap_is_redone_cold(run):
    name = "logistic.lbfgs"
    cold, warm = run(name, {"name": name, "warm_start": True}, params={"max_iter": 2})
    assert [one.mistakes for one in warm.samples[1:]] == [one.mistakes for one in cold.samples]
    assert "redone cold" in warm.notes[-1]


def test_a_search_reports_chance_and_a_walk_changes_nothing(run):
    grid = {"C": [0.1, 1, 10], "gamma": [0.001, 0.1]}
    cold, walked = run("svm.smo", {"name": "svm.smo", "warm_start": True}, grid=grid)
    assert cold.error == CHANCE
    assert walked.error == pytest.approx(cold.error, abs=0.02)


def test_nested_algorithms_report_chance_and_a_log_loss(run):
    members = ["knn.brute", {"name": "sklearn.naive_bayes:GaussianNB"}]
    stack, platt, margins = run(
        {"name": "stack.batch", "params": {"estimators": members}},
        {"name": "calibrate.platt", "params": {"estimator": "svm.linear"}},
        "svm.linear",
        metric="log_loss",
    )
    assert (stack.error, platt.error) == (CHANCE, CHANCE)
    assert platt.log_loss == pytest.approx(np.log(2), abs=0.1)
    assert (margins.status, "no probabilities" in margins.reason) == ("skipped", True)
