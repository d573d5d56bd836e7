import subprocess
import sys

import numpy as np
import pytest

from mlbench.algorithms.registry import ALGORITHMS, create
from mlbench.errors import InputError
from mlbench.peers.library import Unsupported
from mlbench.peers.registry import LIBRARY_NAMES, find_library
from tests.peers.running import installed, problem_of, run


@pytest.mark.parametrize(
    ("typed", "advice"),
    [("sklaern", "'sklearn'"), ("scikit-learn", "'sklearn'"), ("Weka", "'weka'"), ("r", "onedal")],
)
def test_an_unknown_library_gets_advice(typed, advice):
    with pytest.raises(InputError, match=advice):
        find_library(typed)


def test_listing_counterparts_imports_no_library():
    script = """
import sys
from mlbench.peers.registry import LIBRARY_NAMES, find_library
for library in map(find_library, LIBRARY_NAMES):
    library.missing(), library.offers("knn.brute", {})
print({"sklearn", "sklearnex", "faiss", "numba"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize("name", LIBRARY_NAMES)
def test_a_library_has_its_name_and_a_version(name):
    assert installed(name).name == name
    assert installed(name).version()[0].isdigit()


def test_cells_without_a_counterpart_are_empty():
    sklearn = find_library("sklearn")
    assert {name for name in ALGORITHMS if not sklearn.offers(name, {})} >= {
        *("kmeans.hamerly", "svm.sgd", "knn.filtered"),
        *("knn.cover_tree", "knn.vp_tree", "knn.ball_cover"),
    }
    assert sklearn.offers("svm.smo", {"cache": "full"})
    assert not sklearn.offers("svm.smo", {"cache": "none"})
    assert find_library("weka").offers("svm.smo", {"cache": "none"})


def test_a_parameter_that_a_peer_cannot_honour_skips_the_case(digits):
    problem, weka = problem_of(*digits[:2]), find_library("weka")
    weka.create("forest.random", {"min_samples_leaf": 1}, problem)
    with pytest.raises(Unsupported, match="min_samples_leaf"):
        weka.create("forest.random", {"min_samples_leaf": 5}, problem)


@pytest.mark.parametrize(
    ("name", "algorithm"),
    [
        ("mlbench", "forest.random"),
        ("sklearn", "forest.random"),
        ("import", "sklearn.ensemble:ExtraTreesClassifier"),
    ],
)
def test_the_runs_seed_is_used_unless_the_case_gives_one(name, algorithm, digits):
    library, problem = find_library(name), problem_of(*digits[:2], seed=7, threads=3)
    model = library.create(algorithm, {}, problem)
    assert (model.random_state, getattr(model, "n_jobs", 3)) == (7, 3)
    assert library.create(algorithm, {"random_state": 1}, problem).random_state == 1


def test_our_tree_is_told_of_nominal_columns(digits):
    problem = problem_of(*digits[:2], nominal=((2, 5),))
    assert find_library("mlbench").create("tree.c45", {}, problem).categorical_features == {2: 5}


@pytest.mark.parametrize(
    ("algorithm", "params", "rounds"),
    [
        ("svm.rks", {}, True),
        ("svm.linear", {}, False),
        ("calibrate.platt", {"estimator": create("svm.rks")}, True),
        ("calibrate.platt", {}, False),
        ("stack.average", {"estimators": [(name, create("svm.rks")) for name in "ab"]}, True),
    ],
)
def test_rounded_features_are_noted_wherever_they_are_used(algorithm, params, rounds):
    X, y = np.random.default_rng(0).normal(size=(30, 3)), np.arange(30) % 2
    _, outcome = run("mlbench", algorithm, params, X, y)
    assert outcome.notes == ("rounds its random features to bytes",) * rounds


class Majority:
    """A user's class that inherits nothing."""

    def fit(self, X, y):
        self.label = np.bincount(y).argmax()
        self.objective_, self.work_ = "a loss's name", {"passes": np.int64(1)}

    def predict(self, X):
        return np.full(len(X), self.label)


def test_a_plain_class_runs_by_import_path(digits):
    _, outcome = run("import", f"{__name__}:Majority", {}, *digits[:2])
    assert outcome.objective is None
    assert outcome.work == {"passes": 1}
    assert type(outcome.work["passes"]) is int


@pytest.mark.parametrize(
    "path", ["no_such_package:Model", "json:Nothing", "json:__name__", "a b:c"]
)
def test_a_bad_import_path_is_named(path, digits):
    with pytest.raises(InputError, match=path):
        find_library("import").create(path, {}, problem_of(*digits[:2]))
