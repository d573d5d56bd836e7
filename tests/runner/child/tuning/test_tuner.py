"""Peers at their best, with models that record how they were run and advance a fake clock."""

import sys
import threading
import time

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_info, threadpool_limits

from mlbench.data.dataset import Numbered
from mlbench.data.prepared import Part, PreparedData
from mlbench.experiment.planning.case import Case
from mlbench.runner.child import sampler, stages
from mlbench.runner.executors.limits import Limits
from mlbench.runner.executors.local import LocalExecutor
from mlbench.runner.executors.process import WorkerProcess
from mlbench.runner.protocol import Job

ROWS = 1200


class Recorder:
    """A fit takes `slow` seconds for every thousand rows if `slow_if` holds, and else 0.1."""

    now, fits = 0.0, ()

    def __init__(self, slow_if=None, slow=0.25, takes=None, n_jobs=None, unused=0):
        self.slow_if, self.slow, self.takes, self.n_jobs = slow_if, slow, takes, n_jobs

    def fit(self, X, y):
        self.predict(X)
        blas = max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
        facts = {"blas": blas > 1, "jobs": self.n_jobs > 1, "sparse": sparse.issparse(X)}
        facts["dense"] = not facts["sparse"]
        Recorder.fits += (facts | {"shape": X.shape, "threads": max(blas, self.n_jobs)},)
        Recorder.now += len(y) / 1000 * (self.slow if facts.get(self.slow_if) else 0.1)
        return self

    def predict(self, X):
        if self.takes and type(X).__name__ != self.takes:
            raise TypeError(f"only {self.takes}")
        return np.zeros(X.shape[0], int)


class Pooled(BaseEstimator):
    """More jobs halve its fit, and cost its predict a fixed time."""

    def __init__(self, n_jobs=None):
        self.n_jobs = n_jobs

    def fit(self, X, y):
        Recorder.now += len(y) / 1000 / self.n_jobs
        return self

    def predict(self, X):
        Recorder.now += 0.01 if self.n_jobs == 1 else 0.1
        return np.zeros(len(X), int)


class Frozen(Pooled):
    def set_params(self, **params):
        raise ValueError("it is fitted")


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.setattr(Recorder, "fits", ())
    monkeypatch.setattr(time, "perf_counter", lambda: Recorder.now)

    def make(algorithm=f"{__name__}:Recorder", library="import", X=None, threads=2, **params):
        X = np.random.default_rng(0).normal(size=(ROWS, 3)) if X is None else X
        if not (folder := tmp_path / "data").exists():
            y = np.arange(X.shape[0]) % 2
            PreparedData(Part(X, y), Part(X[:50], y[:50]), Numbered(range(X.shape[1]))).save(folder)
        names = {"dataset": "d", "experiment": "e", "label": str(params)}
        case = Case(algorithm=algorithm, library=library, params=params, **names)
        return Job(case=case, data=folder, threads=threads, tunes=True)

    with threadpool_limits(2):
        yield make


def sparse_rows(columns=20, rows=ROWS):
    """One value a row."""
    places = np.arange(rows, dtype=np.int32)
    return sparse.csr_array((1.0 + places, (places, places % columns)), (rows, columns))


@pytest.mark.parametrize(
    ("slow_if", "threads"), [(None, "2"), ("blas", "2 (BLAS on one)"), ("jobs", "1")]
)
def test_the_quickest_threads_are_used_and_recorded(slow_if, threads, job, sample):
    reply = sample(job(slow_if=slow_if))
    assert reply.measurement.sample.chosen == {"threads": threads, "tried on": "all rows"}
    assert reply.measurement.fit_seconds == pytest.approx(0.12)
    assert reply.overheads.warming_up > 0.12
    assert max(fit["threads"] for fit in Recorder.fits) == 2
    assert {pool["num_threads"] for pool in threadpool_info()} == {2}


@pytest.mark.parametrize(
    ("name", "threads", "predict"), [("Pooled", "2, predict 1", 0.01), ("Frozen", "2", 0.1)]
)
def test_predict_has_threads_of_its_own_if_the_model_allows(name, threads, predict, job, sample):
    found = sample(job(f"{__name__}:{name}")).measurement
    assert found.sample.chosen["threads"] == threads
    assert (found.fit_seconds, found.predict_seconds) == pytest.approx((0.6, predict))


@pytest.mark.parametrize(("n_jobs", "is_marked"), [(2, False), (8, True), (-1, True)])
def test_threads_that_params_set_are_shown_and_marked_past_the_limit(
    n_jobs, is_marked, job, sample
):
    found = sample(job(n_jobs=n_jobs)).measurement
    assert found.sample.chosen["threads"].endswith(f"its own n_jobs: {n_jobs}")
    assert any("limit of 2 threads" in note for note in found.notes) == is_marked


def test_a_choice_outlives_the_worker_that_made_it(job, tmp_path, monkeypatch):
    asked, submit = [], WorkerProcess.submit
    monkeypatch.setattr(WorkerProcess, "submit", lambda *two: (asked.append(two[1]), submit(*two)))
    bayes = "sklearn.naive_bayes:GaussianNB"
    with LocalExecutor(Limits(2, 600, 2**40), tmp_path) as executor:
        jobs = job(bayes), job(bayes, priors="bad"), job(bayes)
        first, broken, again = (executor.execute(one, lambda activity: None) for one in jobs)
    assert (broken.status, again.status) == ("failed", "ok")
    assert [one.choice for one in asked] == [None, None, first.choice]
    assert again.measurement.sample.chosen == first.measurement.sample.chosen


@pytest.mark.parametrize(("slow_if", "rows"), [("sparse", "dense"), ("dense", "sparse")])
def test_narrow_sparse_rows_get_the_quicker_layout(slow_if, rows, job, sample):
    reply = sample(job(X=sparse_rows(), threads=1, slow_if=slow_if))
    assert reply.measurement.sample.chosen["rows"] == rows
    assert Recorder.fits[-1][rows]


def test_making_rows_dense_is_timed(job, sample, monkeypatch):
    def toarray(X):
        Recorder.now += 1
        return np.zeros(X.shape)

    asked = job(X=sparse_rows(), threads=1, takes="ndarray")
    monkeypatch.setattr(sparse.csr_array, "toarray", toarray)
    found = sample(asked).measurement
    assert (found.fit_seconds, found.predict_seconds) == pytest.approx((1.12, 1))


@pytest.mark.parametrize(
    ("library", "algorithm"),
    [("import", "sklearn.naive_bayes:GaussianNB"), ("sklearn", "knn.ball_tree")],
)
def test_a_dense_only_model_runs_on_narrow_sparse_rows(library, algorithm, job, sample):
    reply = sample(job(algorithm, library, sparse_rows(), threads=1))
    assert reply.measurement.sample.chosen["rows"] == "dense"


@pytest.mark.parametrize("shape", [(900, 10_000), (3000, 300)])
def test_a_dense_only_model_is_skipped_where_an_array_is_out_of_proportion(shape, job, sample):
    reply = sample(job(X=sparse_rows(*shape), takes="ndarray"))
    assert (reply.status, "needs dense rows" in reply.reason) == ("skipped", True)
    assert max(np.prod(fit["shape"]) for fit in Recorder.fits) < 10_000


def test_wide_rows_are_never_tried_dense(job, sample):
    assert sample(job(X=sparse_rows(5000), slow_if="sparse")).status == "ok"
    assert not any(fit["dense"] for fit in Recorder.fits)


def test_a_class_that_knows_only_csr_matrix_gets_one(job, sample):
    assert sample(job(X=sparse_rows(5000), takes="csr_matrix")).status == "ok"


def test_a_model_that_takes_no_layout_fails_with_its_own_message(job, sample):
    assert sample(job(X=sparse_rows(5000), takes="list")).reason == "TypeError: only list"


def test_a_search_and_its_folds_share_one_choice(job, sample):
    jobs = [job(slow_if="blas", unused=number) for number in range(3)]
    for setting in jobs[:2]:
        setting.case.setting_of = jobs[2].case.label
    first = sample(jobs[0])
    chosen, Recorder.fits = first.measurement.sample.chosen, ()
    jobs = [one.model_copy(update={"choice": first.choice}) for one in jobs]
    assert all(sample(one).measurement.sample.chosen == chosen for one in jobs)
    assert [fit["shape"][0] == ROWS for fit in Recorder.fits] == [True, False, True, False, True]
    assert not any(fit["blas"] for fit in Recorder.fits)


def test_trying_takes_a_small_share_of_the_allowance(job, sample):
    asked = job(slow_if="dense", slow=2).model_copy(update={"allowance": 10})
    assert sample(asked).overheads.warming_up < 0.6 + 2


def test_nothing_is_tried_on_one_thread_or_for_our_own(job, sample):
    assert sample(job(threads=1)).measurement.sample.chosen is None
    assert len(Recorder.fits) == 2
    ours = job("calibrate.platt", "mlbench", estimator={"name": "svm.linear", "params": {}})
    assert sample(ours).measurement.sample.chosen is None


def test_a_quick_sample_gives_its_memory_and_then_its_times(job, sample, monkeypatch):
    def fit(model, X, y):
        Recorder.fits += (len(y),)
        is_cold = Recorder.fits.count(ROWS) == 1
        Recorder.now += 0.004 if is_cold else 0.002
        model.ballast = np.ones(10**7 * is_cold)

    monkeypatch.setattr(Pooled, "fit", fit)
    found = sample(job(f"{__name__}:Pooled", threads=1)).measurement
    assert found.fit_seconds == pytest.approx(0.002)
    assert sys.platform != "linux" or found.sample.peak_memory_bytes > 7e7


def test_a_quick_model_never_meets_rows_that_it_has_spoilt(job, sample, monkeypatch):
    def fit(model, X, y):
        Recorder.fits += (X.any(),)
        X[:] = 0

    monkeypatch.setattr(Pooled, "fit", fit)
    found = sample(job(f"{__name__}:Pooled", threads=1)).measurement
    assert all(Recorder.fits)
    assert found.notes == ["changed the rows that it was given"]


def test_a_sample_waits_for_the_last_ones_threads(job, sample, monkeypatch):
    monkeypatch.setattr(sampler, "await_idle_pools", lambda: waits.append(len(Recorder.fits)))
    waits = []
    sample(job(threads=1))
    assert waits == [1]  # after the rehearsal


def test_a_job_that_does_not_tune_tries_nothing(job, sample):
    untuned = job(slow_if="blas").model_copy(update={"tunes": False})
    assert sample(untuned).measurement.sample.chosen is None
    assert len(Recorder.fits) == 2


def test_a_long_try_renews_its_time_limit_for_as_long_as_was_forecast(monkeypatch):
    monkeypatch.setattr(stages, "_RENEWAL_SECONDS", 2**-10)
    messages, arrived = [], threading.Semaphore(0)

    def send(message):
        messages.append(message.stage)
        arrived.release()

    with stages.Stages(send, stages.CompilerWatch(print)).warm_up_for(3 * 2**-10):
        assert all(arrived.acquire(timeout=30) for _ in range(4))
    assert messages == ["warming up"] * 4
