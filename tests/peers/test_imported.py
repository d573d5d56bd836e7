import pytest

from mlbench.peers.imported import Imported
from mlbench.peers.library import Problem
from tests.runner import pipelines

PROBLEM = Problem(10, 2, 2, 10.0, threads=3, seed=7)


def create(name, **params):
    return Imported().create(f"{pipelines.__name__}:{name}", params, PROBLEM)


@pytest.mark.parametrize(
    ("name", "params"),
    [("Scaled", {"C": 5}), ("make", {"C": 5})]
    + [(name, {"model__C": 5}) for name in ("Scaled", "make", "ready")],
)
def test_a_rows_parameters_reach_the_step(name, params):
    assert create(name, **params)[-1].C == 5


def test_nothing_is_carried_from_one_sample_to_the_next():
    create("forest", model__max_depth=1).fit([[0, 0], [1, 1]], [0, 1])
    for model in (create("forest")[-1], pipelines.forest[-1]):
        assert model.max_depth is None
        assert not hasattr(model, "estimators_")


def test_seeds_and_threads_reach_nested_estimators():
    model = create("forest")
    assert [step.random_state for _, step in model.steps] == [99, 8, 7]
    assert model[-1].n_jobs == 3


def test_a_rows_own_seed_and_threads_win():
    last = create("forest", model__random_state=1, model__n_jobs=8)[-1]
    assert (last.random_state, last.n_jobs) == (1, 8)


def test_threads_are_not_multiplied_by_nesting():
    model = create("bagged")
    assert (model.n_jobs, model.estimator.n_jobs) == (3, 1)
