import pytest

from mlbench.results.analysis.speedup import speedup, speedups
from tests.results.made_up import case, result

CASES = [
    case("lloyd", "mlbench", [2], [1], algorithm="kmeans.lloyd"),
    case("lloyd", "sklearn", [8], [3], algorithm="kmeans.lloyd"),
    case("lloyd", "onedal", [4], [5], algorithm="kmeans.lloyd"),
    case("hamerly", "mlbench", [1], [1], algorithm="kmeans.hamerly"),
    case("elkan", "mlbench", [0.5], [1], algorithm="kmeans.elkan"),
    case("elkan", "sklearn", [3], [1], algorithm="kmeans.elkan"),
]


@pytest.mark.parametrize(
    ("at", "baseline", "against", "fit"),
    [
        (0, "sklearn", "sklearn", 4),
        (4, "sklearn", "sklearn", 6),
        (3, "sklearn", "sklearn elkan", 3),
        (4, "onedal", "onedal lloyd", 8),
        (0, None, "sklearn", 4),
        (0, "weka", "sklearn", 4),
        (4, "hamerly", "hamerly", 2),
        (0, "fastest", "onedal (fit), sklearn (predict)", 2),
        (4, "fastest", "sklearn", 6),
    ],
)
def test_a_speedup_names_what_it_is_against(at, baseline, against, fit):
    found = speedup(CASES[at], CASES, baseline, 600)
    assert (found.against, found.fit.value) == (against, pytest.approx(fit))


@pytest.mark.parametrize("baseline", [None, "sklearn", "onedal", "hamerly"])
def test_ours_is_held_against_every_peer_and_no_peer_against_another(baseline):
    made = result(*CASES, baseline=baseline)
    found = speedups(CASES[0], made)
    assert (found["sklearn"].fit.value, found["onedal"].fit.value) == (4, 2)
    assert not any(speedups(one, made) for one in CASES if one.library != "mlbench")


def test_the_baseline_is_not_compared_with_itself():
    assert speedup(CASES[1], CASES, "sklearn", 600) is None
    assert speedup(CASES[3], CASES, "hamerly", 600) is None


def test_without_peers_the_first_like_row_is_the_baseline():
    ours = [one for one in CASES if one.library == "mlbench"]
    assert speedup(ours[2], ours, "sklearn", 600).against == "lloyd"


def test_a_baseline_that_timed_out_gives_a_bound():
    cases = [case(fit=[2], predict=[1]), case(library="sklearn", status="timeout")]
    found = speedup(cases[0], cases, "sklearn", 600)
    assert (found.at_least, found.fit) == (200, None)


def test_a_row_with_no_like_row_has_no_speedup():
    cases = [case("knn.brute"), case("knn.brute", "sklearn"), case("svm.smo")]
    cases += [
        case("svm.smo", "sklearn", status="skipped"),
        case("k=9", algorithm="knn.brute", params={"n_neighbors": 9}),
    ]
    for baseline in (None, "sklearn", "fastest"):
        assert speedup(cases[2], cases, baseline, 600) is None
        assert speedup(cases[4], cases, baseline, 600) is None


def test_a_row_is_compared_with_the_one_that_the_config_names():
    cases = [
        case("svm.smo", fit=[4]),
        case("svm.smo", "sklearn", [8]),
        case("svm.sgd", against="svm.smo"),
    ]
    assert speedup(cases[2], cases, "sklearn", 600).fit.value == 8
    assert speedup(cases[2], cases[::2], "sklearn", 600).fit.value == 4


def test_a_search_is_not_compared_with_a_single_fit():
    cases = [case("svm.smo"), case("search", algorithm="svm.smo", grid={"C": [1, 2]})]
    assert speedup(cases[1], cases, None, 600) is speedup(cases[1], cases, "svm.smo", 600) is None


@pytest.mark.parametrize(("stopped_after", "bound"), [(30, 10), (0, None), (None, None)])
def test_a_peer_over_budget_gives_a_bound_if_it_was_timed(stopped_after, bound):
    stopped = case(library="sklearn", status="budget", stopped_after=stopped_after)
    cases = [case(fit=[2], predict=[1]), stopped]
    found = speedup(cases[0], cases, "sklearn", 600)
    assert (found and found.at_least) == bound


def test_disturbed_repeats_give_no_speedup():
    cases = [case(fit=[1, 1, 1]), case(library="sklearn", fit=[4, 50, 6])]
    cases[1].samples[1].busy = True
    assert speedup(cases[0], cases, None, 600).fit.value == 5
    cases[1].samples[0].busy = True
    found = speedup(cases[0], cases, None, 600)
    assert (found.withheld, found.fit, found.at_least) == ("busy", None, None)
