"""Held against Demšar, "Statistical comparisons of classifiers over multiple data sets", 2006."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mlbench.results.analysis.ranks import mean_ranks
from mlbench.results.analysis.study import compare_over_datasets, holm, studies
from tests.report.rendering import as_latex, as_markdown, as_text
from tests.results.made_up import case, result

# His Table 6: the AUC of four variants of C4.5 on 14 datasets. He ranks the two figures that
# round to .975 apart, so the higher has a digit more here.
AUC = np.array(
    [
        [0.763, 0.768, 0.771, 0.798],
        [0.599, 0.591, 0.590, 0.569],
        [0.954, 0.971, 0.968, 0.967],
        [0.628, 0.661, 0.654, 0.657],
        [0.882, 0.888, 0.886, 0.898],
        [0.936, 0.931, 0.916, 0.931],
        [0.661, 0.668, 0.609, 0.685],
        [0.583, 0.583, 0.563, 0.625],
        [0.775, 0.838, 0.866, 0.875],
        [1.000, 1.000, 1.000, 1.000],
        [0.940, 0.962, 0.965, 0.962],
        [0.619, 0.666, 0.614, 0.669],
        [0.972, 0.981, 0.9751, 0.975],
        [0.957, 0.978, 0.946, 0.970],
    ]
).T


def study_of(errors):
    """`errors` has shape (algorithms, datasets)."""
    return result(
        *(
            case(label, sample={"error": error}, dataset=f"d{at}", experiment=f"{at}", series="S")
            for at, column in enumerate(np.transpose(errors))
            for label, error in zip("abcdef", column)
        )
    )


def test_mean_ranks_are_the_published_ones():
    assert_allclose(mean_ranks(1 - AUC), [3.143, 2.000, 2.893, 1.964], atol=5e-4)


def test_friedmans_statistic_is_the_published_one_corrected_for_ties():
    # Three datasets have a tied pair, and one has four tied. A tie of t counts t³ - t.
    correction = 1 - (3 * 6 + 60) / (14 * 4 * (4**2 - 1))
    chi_squared, p_value = compare_over_datasets(1 - AUC).friedman
    assert chi_squared * correction == pytest.approx(9.28, abs=0.005)
    assert p_value < 0.05


def test_wilcoxons_statistic_is_the_published_one():
    tests = compare_over_datasets(1 - AUC[:2])
    assert (tests.pairs[0, 1].statistic, tests.differ(1, 0)) == (12, True)


def test_holm_gives_the_published_verdicts():
    # Each variant against plain C4.5: he rejects the first two at 5%, and keeps the third.
    assert_allclose(holm(np.array([0.019, 0.607, 0.016])), [0.048, 0.607, 0.048])


@pytest.mark.parametrize(("datasets", "can_tell"), [(6, False), (7, True)])
def test_too_few_datasets_are_said_to_be(datasets, can_tell):
    made = study_of(np.outer([1, 2, 3], np.arange(1, datasets + 1)) / 100)
    [study] = studies(made)
    assert study.tests.differ(0, 1) == can_tell
    assert study.alike_runs() == ([] if can_tell else [range(3)])
    for text in (as_text(made, 200), as_markdown(made), as_latex(made)):
        assert ("too few" in text) != can_tell


def test_equal_algorithms_do_not_differ():
    tests = compare_over_datasets(np.full((3, 20), 0.1))
    assert (tests.friedman, tests.differ(0, 1)) == ((0, 1), False)


def test_every_format_leads_with_the_matrix():
    made = study_of(1 - AUC)
    for text in (as_text(made), as_markdown(made), as_latex(made)):
        assert text.index("Mean rank") < text.index("predict")
