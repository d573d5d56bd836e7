"""The worker's side, run in this process."""

import numpy as np
import pytest

from mlbench.experiment.config.model import Data
from mlbench.experiment.planning.case import Case
from mlbench.experiment.prepare.sources import load_prepared
from mlbench.runner.child.models import params_for
from mlbench.runner.child.split_cache import SplitCache
from mlbench.runner.protocol import Job
from mlbench.tasks.registry import find_task
from tests.runner.models import ROWS

MODELS = "tests.runner.models"


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(algorithm=f"{MODELS}:Sign", weighted=False, task="classify", **params):
        if not (folder := tmp_path / str(weighted)).exists():
            data = Data(generate=f"{MODELS}:two_classes", params={"weighted": weighted})
            load_prepared(data, 0, find_task("classify"))[0].save(folder)
        names = {"dataset": "d", "experiment": "e", "label": f"{algorithm} {params}"}
        case = Case(algorithm=algorithm, library="import", params=params, task=task, **names)
        return Job(case=case, data=folder)

    return make


def test_a_sample_during_which_numba_compiled_is_taken_again(job, sample, tmp_path):
    reply = sample(job(act="compile_late"))
    assert (tmp_path / "attempts").read_text() == "xx"
    assert reply.overheads.compiling > 0
    sample(job(act="compile_late"))
    assert (tmp_path / "attempts").read_text() == "xxx"


def test_a_model_that_writes_to_its_input_spoils_no_other(job, sample):
    assert sample(job(act="scribble")).measurement.notes == ["changed the rows that it was given"]
    found = sample(job("sklearn.naive_bayes:GaussianNB")).measurement
    assert found.sample.error < 0.1


def test_weights_reach_a_model_or_it_is_skipped(job, sample):
    assert sample(job(f"{MODELS}:Weighted", True)).measurement.sample.objective == 2 * ROWS
    reply = sample(job(weighted=True))
    assert (reply.status, reply.reason) == ("skipped", "it cannot use the rows' weights")


def test_a_convergence_warning_marks_the_case(job, sample):
    assert sample(job(act="warn")).measurement.sample.converged is False


def test_every_kmeans_gets_the_same_start(job):
    starts = []
    for algorithm in ("kmeans.elkan", "sklearn.cluster:KMeans"):
        asked = job(algorithm, task="cluster", n_clusters=3)
        starts.append(params_for(asked, SplitCache().view(asked, raw=False))["init"])
    assert starts[0].shape == (3, 2)
    assert np.array_equal(*starts)


def test_rows_are_prepared_once_for_the_cases_that_share_them(job):
    splits = SplitCache()
    assert splits.view(job(), raw=False) is splits.view(job(column=1), raw=False)
