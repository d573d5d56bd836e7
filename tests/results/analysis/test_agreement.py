import numpy as np
import pytest

from mlbench.results import packing
from mlbench.results.analysis.agreement import check_agreement
from tests.results.made_up import case


def predicting(*classes):
    return {"mistakes": packing.pack_mistakes(np.array(classes), np.zeros(len(classes)))}


def pair(promise, first, second):
    return [case(n, promise=promise, group=0, sample=s) for n, s in [("a", first), ("b", second)]]


@pytest.mark.parametrize(
    ("promise", "first", "second", "difference"),
    [
        ("clusters", {"answer": "x"}, {"answer": "x"}, None),
        ("neighbours", {"answer": "x"}, {"answer": "y"}, "found different neighbours"),
        ("dual optimum", {"objective": -1000}, {"objective": -1000.9}, None),
        ("dual optimum", {"objective": 1000}, {"objective": 1002}, "objectives of 1000 and 1002"),
        ("dual optimum", {"objective": 1}, {}, "finite objective"),
        ("predictions", predicting(0, 1), predicting(0, 1), None),
        ("predictions", predicting(0, 1), predicting(0, 2), "on 1 of the test rows"),
        ("predictions", {"objective": 1}, {"objective": 2}, "objectives of 1 and 2"),
    ],
)
def test_each_promise_is_checked(promise, first, second, difference):
    [found] = check_agreement(pair(promise, first, second))
    assert found.difference is None if difference is None else difference in found.difference


def test_a_capped_solver_is_not_held_to_the_optimum():
    capped = {"objective": 2, "converged": False}
    assert check_agreement(pair("dual optimum", {"objective": 1}, capped)) == []


@pytest.mark.parametrize(
    ("params", "agree"), [({}, True), ({"tol": 1e-6}, False), ({"tol": 1e-6, "alpha": 0}, True)]
)
def test_softmax_solvers_agree_within_the_gap_that_they_prove(params, agree):
    cases = [
        case(name, params=params, promise="softmax optimum", sample={"objective": objective})
        for name, objective in (("logistic.lbfgs", 1.01), ("logistic.newton", 1))
    ]
    assert (check_agreement(cases)[0].difference is None) == agree
