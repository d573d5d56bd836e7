import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from mlbench.peers.registry import find_library
from mlbench.peers.weka import jvm
from mlbench.peers.weka.estimators import WekaClassifier
from tests.peers.running import installed, run

J48 = ["weka.classifiers.trees.J48"]


@pytest.fixture(autouse=True)
def _needs_weka():
    installed("weka")


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_j48_gets_nominal_codes_missing_values_and_weights(layout):
    X, y, weights = np.array([[0.0], [1], [2]] * 4), np.array([0, 1, 0] * 4), [1, 6, 1] * 4
    model, _ = run("weka", "tree.c45", {}, layout(X), y, np.array(weights), nominal=((0, 4),))
    # Code 3 is declared but unseen, and code 9 not even declared: both go by the weights.
    shares = model.predict_proba(layout(np.array([[0], [1], [2], [np.nan], [3], [9]])))
    assert_allclose(shares[:, 1], [0, 1, 0, 0.75, 0.75, 0.75])


def test_j48_prunes_unless_told_not_to():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 3, (300, 5)).astype(float), rng.random(300) < 0.25
    params = {"categorical_features": list(range(5))}
    pruned, unpruned = (
        run("weka", "tree.c45", params | {"prune": prune}, X, y)[0] for prune in (True, False)
    )
    assert unpruned.score(X, y) > pruned.score(X, y)


def test_logistic_on_standardised_columns_solves_our_two_class_problem(digits):
    X, y = digits[0][:, [19, 20, 21, 28, 36]], digits[1] % 2
    X = np.column_stack([np.ones(len(X)), (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)])
    _, weka = run("weka", "logistic.lbfgs", {"alpha": 0.05}, X, y)
    _, sklearn = run("sklearn", "logistic.lbfgs", {"alpha": 0.05}, X, y)
    assert weka.objective == pytest.approx(sklearn.objective, rel=1e-5)
    assert weka.converged is True


@pytest.mark.parametrize("cache", ["full", "none"])
def test_smo_cache_modes_agree(cache, digits):
    _, rows = run("weka", "svm.smo", {}, *digits[:2])
    _, other = run("weka", "svm.smo", {"cache": cache}, *digits[:2])
    assert other.objective == pytest.approx(rows.objective)


def test_kmeans_labels_are_the_nearest_centres_and_times_come_from_java(digits):
    model, outcome = run("weka", "kmeans.lloyd", {"n_clusters": 4}, *digits[:2])
    assert min(outcome.seconds) > 0
    squared = ((digits[0][:, None] - model.cluster_centers_) ** 2).sum(axis=2)
    assert_array_equal(model.labels_, squared.argmin(axis=1))
    assert outcome.objective == pytest.approx(squared.min(axis=1).sum())


def test_a_failure_names_its_cause_and_spoils_no_other_model(digits):
    X, y = digits[:2]
    model = WekaClassifier(J48).fit(X, y)
    with pytest.raises(RuntimeError, match="Confidence"):
        WekaClassifier([*J48, "-C", "7"]).fit(X, y)
    assert model.score(X, y) > 0.9


def test_a_new_jvm_replaces_one_that_died(digits):
    X, y = digits[:2]
    model = WekaClassifier(J48).fit(X, y)
    jvm.shared().process.kill()
    with pytest.raises(RuntimeError, match="ended"):
        model.predict(X)
    assert WekaClassifier(J48).fit(X, y).score(X, y) > 0.9


@pytest.mark.skipif(sys.platform != "linux", reason="finds the working thread by its name")
def test_the_jvm_dies_with_its_parent_in_the_middle_of_a_fit():
    script = """
from mlbench.peers.weka import jvm
java = jvm.shared()
endless = ["weka.classifiers.functions.MultilayerPerceptron", "-N", "2000000000"]
java._send(["fit", "model", "dense", *endless], 4, [[0, 2], [1, 1], [0, 0], [1, 1]])
print(java.process.pid, flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        java = psutil.Process(int(parent.stdout.readline()))
        while not any(map(is_weka_thread, java.threads())):
            time.sleep(0.05)
        parent.kill()
    for _ in range(600):
        try:
            if java.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.05)
    java.kill()
    pytest.fail("the JVM outlived its parent")


def is_weka_thread(thread):
    try:
        return psutil.Process(thread.id).name() == "weka"
    except psutil.NoSuchProcess:
        return False


def test_a_wrong_jar_is_reported_as_missing(monkeypatch, tmp_path):
    monkeypatch.setenv("WEKA_JAR", str(tmp_path / "weka.jar"))
    assert "WEKA_JAR" in find_library("weka").missing()
