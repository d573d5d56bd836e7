import numpy as np
import pytest
from scipy import stats

from mlbench.results import packing
from mlbench.results.analysis.accuracy import corrected_t_test, margin, mcnemar_test, tied_with_best
from mlbench.results.record import Measurement, Sample
from tests.results.made_up import case, result

ERRORS = np.array([0.10, 0.12, 0.09, 0.11, 0.13])


def folded(label, errors):
    made = case(label, fit=[], folds=len(errors))
    for fold, error in enumerate(errors):
        sample = Sample(fold=fold, error=error, train_rows=400, test_rows=100)
        made.add(Measurement(fit_seconds=1, sample=sample))
    return made


def wrong_on(label, rows):
    predicted = np.isin(np.arange(1000), rows).astype(int)
    packed = packing.pack_mistakes(predicted, np.zeros(1000))
    return case(label, sample={"error": predicted.mean(), "mistakes": packed})


def test_the_t_test_and_the_interval_allow_for_overlapping_folds():
    other = ERRORS + np.array([0.02, 0.01, 0.03, 0.0, 0.02])
    inflation = np.sqrt(1 + 5 * 100 / 400)
    plain = stats.ttest_rel(other, ERRORS).statistic
    found = corrected_t_test(folded("a", ERRORS), folded("b", other))
    assert found == pytest.approx(2 * stats.t.sf(plain / inflation, 4))
    expected = stats.t.ppf(0.975, 4) * stats.sem(ERRORS) * inflation
    assert margin(folded("a", ERRORS)) == pytest.approx(expected)


def test_mcnemars_test_counts_only_the_rows_that_differ():
    found = mcnemar_test(wrong_on("a", range(103)), wrong_on("b", range(3, 115)))
    assert found == pytest.approx(stats.binomtest(3, 15).pvalue)


@pytest.mark.parametrize(
    "cases",
    [
        [folded("best", ERRORS), folded("tie", ERRORS[::-1] + 0.001), folded("worse", ERRORS * 2)],
        [wrong_on("best", range(50)), wrong_on("tie", range(5, 58)), wrong_on("worse", range(70))],
    ],
)
def test_only_what_cannot_be_told_from_the_best_is_marked(cases):
    assert {key[1] for key in tied_with_best(result(*cases))} == {"best", "tie"}


def test_folds_that_were_cut_short_give_no_figure():
    cut = case(status="partial", fit=[1, 1], folds=3)
    assert (cut.measured, cut.error, margin(cut)) == (False, None, None)
