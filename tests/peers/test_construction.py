import pytest

from mlbench.peers.construction import construct
from mlbench.peers.library import Problem

PROBLEM = Problem(10, 2, 2, 10.0, threads=3, seed=7)


class LikeCatBoost:
    def __init__(self, random_seed=None, thread_count=None, random_state=None):
        assert random_seed is None or random_state is None
        self.seed = random_state if random_seed is None else random_seed
        self.threads = thread_count


class TakesAnything:
    def __init__(self, **options):
        self.options = options


@pytest.mark.parametrize(
    ("params", "expected"),
    [({}, (7, 3)), ({"random_seed": 0, "thread_count": 1}, (0, 1)), ({"random_state": 2}, (2, 3))],
)
def test_catboosts_names_are_filled_unless_the_user_gave_one(params, expected):
    model = construct(LikeCatBoost, params, PROBLEM)
    assert (model.seed, model.threads) == expected


@pytest.mark.parametrize(
    ("params", "expected"), [({}, (7, 3)), ({"seed": 1, "nthread": 1}, (None, None))]
)
def test_xgboost_gets_them_through_its_kwargs(params, expected):
    model = construct(pytest.importorskip("xgboost").XGBClassifier, params, PROBLEM)
    assert (model.random_state, model.n_jobs) == expected
    assert params.items() <= model.get_params().items()


def test_kwargs_alone_are_no_sign_that_a_class_takes_them():
    assert construct(TakesAnything, {"a": 1}, PROBLEM).options == {"a": 1}
