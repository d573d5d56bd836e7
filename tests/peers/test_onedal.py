from importlib import metadata

import pytest
from scipy import sparse
from sklearn import cluster, neighbors, svm

from mlbench.peers.library import Unsupported
from tests.peers.running import installed, problem_of, run

FELL_BACK = ("fell back to scikit-learn",)


def test_a_fallback_is_noted_on_its_own_case_only(digits, capfd):
    X, y = digits[:2]
    assert run("onedal", "knn.brute", {}, sparse.csr_array(X), y)[1].notes == FELL_BACK
    assert run("onedal", "knn.brute", {}, X, y)[1].notes == ()
    assert capfd.readouterr().err == ""


def test_scikit_learn_is_not_patched(digits):
    run("onedal", "svm.smo", {}, *digits[:2])
    model, _ = run("sklearn", "svm.smo", {}, *digits[:2])
    assert type(model).__module__.startswith("sklearn.svm")
    for estimator in svm.SVC, cluster.KMeans, neighbors.KNeighborsClassifier:
        assert estimator.__module__.startswith("sklearn.")


def test_a_release_whose_logistic_regression_would_crash_is_skipped_with_advice(
    digits, monkeypatch
):
    library = installed("onedal")
    monkeypatch.setattr(metadata, "version", lambda name: "2026.2.0")
    with pytest.raises(Unsupported, match=r"Upgrade scikit-learn-intelex to 2026\.4"):
        library.create("logistic.lbfgs", {}, problem_of(*digits[:2]))


def test_lbfgs_stops_at_the_same_gradient_as_scikit_learn(digits):
    params = {"alpha": 1e-3, "tol": 1e-3}
    _, plain = run("sklearn", "logistic.lbfgs", params, *digits[:2])
    _, accelerated = run("onedal", "logistic.lbfgs", params, *digits[:2])
    assert accelerated.notes == ()
    assert accelerated.work["iterations"] == pytest.approx(plain.work["iterations"], rel=0.3)
