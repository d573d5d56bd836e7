from pathlib import Path

import pytest

from mlbench.errors import InputError
from mlbench.results.merging import merge
from tests.report.rendering import as_text
from tests.results.made_up import case, result


def merged(first, second):
    return merge([(Path("first.json"), first), (Path("second.json"), second)])


def test_a_library_can_be_added_later():
    both = merged(result(case(fit=[1])), result(case(library="sklearn", fit=[4])))
    assert "4.0×" in as_text(both)


@pytest.mark.parametrize("fact", [{"cpu": "Other"}, {"threads": 8}])
def test_times_from_other_hardware_are_not_compared(fact):
    second = result(case(library="sklearn", fit=[4]))
    second.environment = second.environment.model_copy(update=fact)
    text = as_text(merged(result(case(fit=[1])), second), 200)
    assert ("×" in text, "not compared" in text, "4.00s" in text) == (False, True, True)


@pytest.mark.parametrize(
    ("change", "said"),
    [({"folds": 5}, "toy has 5 folds here"), ({"sha256": "1"}, "its toy is not the data")],
)
def test_other_folds_and_other_rows_are_refused_by_name(change, said):
    second = result(case("other"))
    second.datasets[0] = second.datasets[0].model_copy(update=change)
    with pytest.raises(InputError, match=f"second.json.*{said}.*first.json"):
        merged(result(case()), second)


def test_another_seed_is_refused():
    with pytest.raises(InputError, match="--seed 0"):
        merged(result(case()), result(case("other"), seed=1))


def test_another_metric_is_refused():
    with pytest.raises(InputError, match="--metric error"):
        merged(result(case()), result(case("other", metric="balanced_error")))


def test_a_row_that_ran_again_is_replaced_unless_it_failed():
    assert [one.fit_seconds for one in merged(result(case()), result(case(fit=[7]))).rows] == [[7]]
    assert merged(result(case()), result(case(status="failed"))).rows[0].measured


def test_one_label_with_other_settings_makes_two_rows():
    both = merged(result(case(params={"n_neighbors": 1})), result(case(params={"n_neighbors": 9})))
    assert [one.label for one in both.rows] == ["knn.brute", "knn.brute (second)"]
