"""The verdicts, and their error rates under a fake clock."""

import numpy as np
import pytest
from scipy import stats

from mlbench.experiment.config.model import MAX_REPEATS
from mlbench.results.analysis.ratios import trimmed_ratio
from mlbench.results.analysis.timing import median_time
from mlbench.results.gate.change import (
    FALSE_ALARM_RATE,
    MIN_SAMPLES,
    Tolerance,
    Verdict,
    judge_change,
)
from mlbench.results.gate.comparison import compare_results
from mlbench.results.gate.rules import Rules
from tests.results.made_up import case, result

STEADY = (1.0, 1.01, 0.99)


def clock(rng, count, slowdown=1.0, noise=0.05):
    return list(slowdown * np.exp(rng.normal(0, noise, count)))


def verdict(old, new, **rules):
    return compare_results(result(old), result(new), Rules(**rules)).findings[0].verdict


def rate(wanted, sizes, slowdown, trials, noise=0.05, tests=1, paired=False):
    pairing = "paired" if paired else "shared"
    rng, risk = np.random.default_rng(sizes), FALSE_ALARM_RATE / tests
    sides = ([clock(rng, n, s, noise) for n, s in zip(sizes, (1, slowdown))] for _ in range(trials))
    return np.mean(
        [judge_change(*two, Tolerance(0.1), risk, pairing).verdict == wanted for two in sides]
    )


def test_a_doubt_that_is_only_about_a_gain_does_not_fail():
    old = result(case(fit=(1.0, 1.1, 0.9, 1.0)))
    for factor, code in (0.85, 0), (1.15, 3):
        new = result(case(fit=[factor * one for one in (1.0, 1.1, 0.9, 1.0)]))
        comparison = compare_results(old, new, Rules())
        assert (comparison.findings[0].verdict, comparison.exit_code()) == ("inconclusive", code)


def test_the_trimmed_ratio_is_scipys_and_ignores_a_spoilt_pair():
    shifts = [0.21, 0.19, 0.2, 0.9, 0.18, 0.22, 0.2, 0.23, 0.17, 0.21]
    ratio = trimmed_ratio(shifts)
    assert ratio.shift == pytest.approx(stats.trim_mean(shifts, 0.2))
    yuen = stats.ttest_ind(shifts, np.zeros(10), trim=0.2, equal_var=False)
    assert (ratio.shift / ratio.error, ratio.freedom) == pytest.approx((yuen.statistic, yuen.df))


def test_every_allowed_sample_size_catches_a_doubling_and_passes_no_change():
    for size in range(MIN_SAMPLES, MAX_REPEATS + 1):
        trials = max(1, 600 // size)
        assert rate(Verdict.SLOWER, (size, size), 2, trials) >= 0.99, size
        assert rate(Verdict.SLOWER, (size, size), 1, trials) <= 0.01, size


def test_at_every_allowed_sample_size_the_line_is_where_chance_crosses_it_once_in_a_hundred():
    """With no threshold to hide behind. SciPy's t test gives the chance, so nothing is drawn."""
    for size in range(MIN_SAMPLES, MAX_REPEATS + 1):
        logs = np.linspace(-0.5, 0.5, size)
        line = logs.std(ddof=1) * np.sqrt(2 / size) * stats.t.isf(0.01, 2 * size - 2)
        for shift in (0.99 * line, 1.01 * line):
            chance = stats.ttest_ind(logs + shift, logs, alternative="greater").pvalue
            change = judge_change(
                list(np.exp(logs)), list(np.exp(logs + shift)), Tolerance(0), 0.01
            )
            assert (change.verdict == Verdict.SLOWER) == (chance < 0.01) == (shift > line), size


@pytest.mark.parametrize("sizes", [(3, 3), (4, 4), (6, 6), (20, 20), (3, 10), (10, 3)])
@pytest.mark.parametrize("noise", [0.05, 0.5])
def test_false_alarms_stay_at_one_in_a_hundred_however_noisy(sizes, noise):
    assert rate(Verdict.SLOWER, sizes, 1, 3000, noise) <= 0.015


@pytest.mark.parametrize("size", [3, 4, 6, 10])
def test_a_real_slowdown_is_hardly_ever_called_unchanged(size):
    assert rate(Verdict.UNCHANGED, (size, size), 1.25, 1000, noise=0.1) <= 0.005


def test_at_three_repeats_a_doubling_stands_out_among_twenty_cases_and_nothing_else_does():
    rng, caught, alarms = np.random.default_rng(0), 0, 0

    def run(slowdown):
        slowdowns = [slowdown] + [1] * 19
        times = [(clock(rng, 3, one), clock(rng, 3, one)) for one in slowdowns]
        return result(*(case(str(at), fit=f, predict=p) for at, (f, p) in enumerate(times)))

    for _ in range(100):
        first, *rest = compare_results(run(1), run(2), Rules()).findings
        caught += first.verdict == Verdict.SLOWER
        alarms += any(one.verdict == Verdict.SLOWER for one in rest)
    assert caught >= 99
    assert alarms <= 2


@pytest.mark.parametrize("size", range(1, MIN_SAMPLES))
@pytest.mark.parametrize("slowdown", [1, 10])
def test_too_few_samples_are_inconclusive(size, slowdown):
    assert verdict(case(fit=STEADY), case(fit=[slowdown] * size)) == Verdict.INCONCLUSIVE


@pytest.mark.parametrize(
    ("factor", "wanted"), [(1, "unchanged"), (1.05, "unchanged"), (1.2, "slower"), (0.5, "faster")]
)
def test_an_effect_must_pass_the_threshold(factor, wanted):
    assert verdict(case(fit=STEADY), case(fit=[factor * one for one in STEADY])) == wanted


def test_a_long_fit_does_not_hide_a_slower_predict():
    old, new = (case(fit=STEADY, predict=[share * t for t in STEADY]) for share in (0.01, 0.02))
    assert verdict(old, new) == Verdict.SLOWER


@pytest.mark.parametrize(
    ("before", "after", "wanted"),
    [
        ({"error": 0.03}, {"error": 0.04}, "worse"),
        ({"error": 0.04}, {"error": 0.01}, "unchanged"),
        ({"objective": -100}, {"objective": -99}, "worse"),
        ({"objective": -100}, {"objective": -99.99}, "unchanged"),
        ({"objective": 1}, {}, "worse"),
        ({"work": {"distances": 1000}}, {"work": {"distances": 1050}}, "worse"),
        ({"work": {"distances": 1000}}, {"work": {"distances": 500}}, "unchanged"),
    ],
)
def test_answers_and_work_are_held_too(before, after, wanted):
    assert verdict(case(fit=STEADY, sample=before), case(fit=STEADY, sample=after)) == wanted


@pytest.mark.parametrize(
    ("metric", "good", "bad"),
    [
        ("balanced_error", {"balanced_error": 0.2}, {"balanced_error": 0.36}),
        ("auc_loss", {"auc": 0.96}, {"auc": 0.51}),
    ],
)
def test_a_metric_for_rare_classes_is_held_in_place_of_the_error(metric, good, bad):
    careful = case(fit=STEADY, metric=metric, sample=good | {"error": 0.2})
    careless = case(fit=STEADY, metric=metric, sample=bad | {"error": 0.04})
    assert verdict(careful, careless) == Verdict.WORSE
    assert verdict(careless, careful) == Verdict.UNCHANGED


def with_errors(errors):
    made = case(fit=STEADY)
    for sample, error in zip(made.samples, errors):
        sample.error = error
    return made


@pytest.mark.parametrize(("rise", "least", "most"), [(0, 0, 0.015), (0.4, 0.99, 1)])
def test_a_model_that_ignores_the_seed_is_worse_only_beyond_its_own_noise(rise, least, most):
    errors = np.random.default_rng(5).normal([[0.3], [0.3 + rise]], 0.04, (1500, 2, 3))
    share = np.mean([verdict(*map(with_errors, sides)) == Verdict.WORSE for sides in errors])
    assert least <= share <= most


def test_without_times_the_tolerances_allow_for_another_cpu():
    old, near, far = (case(sample={"work": {"distances": n}}) for n in (1000, 1050, 1200))
    assert verdict(old, near, ignore_times=True) == Verdict.UNCHANGED
    assert verdict(old, far, ignore_times=True) == Verdict.WORSE


@pytest.mark.parametrize("status", ["failed", "timeout", "memory", "skipped"])
def test_a_case_that_no_longer_runs_is_a_regression(status):
    assert verdict(case(fit=STEADY), case(status=status)) == Verdict.BROKEN


def test_a_case_that_has_vanished_is_a_regression():
    comparison = compare_results(result(case("a"), case("b")), result(case("a")), Rules())
    assert comparison.findings[1].reasons == ["it has vanished"]
    assert comparison.exit_code(allow_inconclusive=True) == 1


@pytest.mark.parametrize(
    ("part", "name", "value", "said"),
    [
        (lambda run: run.environment, "cpu", "other", "different hardware"),
        (lambda run: run.environment, "threads", 8, "different thread counts"),
        (lambda run: run.datasets[0], "sha256", "1", "different data"),
        (lambda run: run.cases[0], "params", {"C": 2}, "different params"),
        (lambda run: run.cases[0], "host", "node2", "different hosts"),
    ],
)
def test_unlike_runs_are_not_judged(part, name, value, said):
    old, new = result(case(fit=STEADY)), result(case(fit=(9, 9, 9)))
    setattr(part(new), name, value)
    comparison = compare_results(old, new, Rules())
    assert said in comparison.findings[0].reasons[0]
    assert (comparison.exit_code(), comparison.exit_code(allow_inconclusive=True)) == (3, 0)


@pytest.mark.parametrize("status", ["failed", "timeout", "memory", "budget"])
def test_an_old_side_that_could_not_run_is_not_forgiven_and_a_new_case_is(status):
    new = result(case("a", fit=STEADY), case("b", fit=STEADY))
    for old, code in (([case("b", status=status)], 3), ([], 0)):
        comparison = compare_results(result(case("a", fit=STEADY), *old), new, Rules())
        assert comparison.exit_code(allow_inconclusive=True) == code


def test_a_figure_lost_to_the_budget_is_not_forgiven():
    old, new = result(case(fit=STEADY)), result(case(status="budget"))
    assert compare_results(old, new, Rules()).exit_code(allow_inconclusive=True) == 3


@pytest.mark.parametrize(
    ("model", "features", "said"),
    [
        ("family 26", ["avx2"], "different hardware: family 25, then family 26"),
        ("family 25", ["avx2", "avx512f"], "only one CPU has avx512f"),
        ("family 25", ["avx2"], None),
        (None, None, None),
    ],
)
def test_hardware_is_told_by_model_and_features_where_both_runs_have_them(model, features, said):
    old, new = result(case(fit=STEADY)), result(case(fit=STEADY))
    old.environment.cpu_model, old.environment.cpu_features = "family 25", ["avx2"]
    new.environment.cpu_model, new.environment.cpu_features = model, features
    comparison = compare_results(old, new, Rules())
    assert comparison.exit_code() == (3 if said else 0)
    assert not said or said in comparison.findings[0].reasons[0]
    assert bool(comparison.notes) == (model is None)


def test_the_ratio_of_saved_runs_is_that_of_the_medians_in_their_tables():
    rng = np.random.default_rng(6)
    for _ in range(500):
        old, new = clock(rng, 5, noise=0.1), clock(rng, 5, rng.uniform(0.7, 1.4), 0.1)
        change = judge_change(old, new, Tolerance(0.1), FALSE_ALARM_RATE)
        assert change.ratio == pytest.approx(np.median(new) / np.median(old))
        assert change.interval[0] <= change.ratio <= change.interval[1]
        assert change.verdict != Verdict.SLOWER or change.ratio > 1.1
        assert change.verdict != Verdict.UNCHANGED or 1 / 1.1 < change.ratio < 1.1


@pytest.mark.parametrize("side", ["old", "new"])
@pytest.mark.parametrize(
    ("factor", "if_paired"), [(2, "slower"), (0.5, "faster"), (1, "unchanged")]
)
def test_busy_samples_decide_nothing_unless_they_are_paired(side, factor, if_paired):
    cases = {"old": case(fit=STEADY), "new": case(fit=[factor * one for one in STEADY])}
    for sample in cases[side].samples[1:]:
        sample.busy = True
    (finding,) = compare_results(*map(result, cases.values()), Rules()).findings
    assert finding.verdict == Verdict.INCONCLUSIVE
    advice = "so run it again when nothing else does"
    assert finding.reasons == [f"the machine was busy during the {side} run, {advice}"]
    assert verdict(*cases.values(), paired=True) == if_paired


@pytest.mark.parametrize(("quiet", "wanted"), [(STEADY, "unchanged"), (STEADY[:2], "inconclusive")])
def test_a_few_disturbed_repeats_are_left_out_as_in_the_table(quiet, wanted):
    old, new = case(fit=STEADY), case(fit=[9, *quiet])
    new.samples[0].busy = True
    (finding,) = compare_results(result(old), result(new), Rules()).findings
    assert finding.verdict == wanted
    assert finding.changes["fit"].ratio == pytest.approx(
        median_time(new, "fit") / median_time(old, "fit")
    )
    assert all("undisturbed" in reason for reason in finding.reasons)


def test_a_busy_machine_does_not_excuse_a_worse_answer():
    worse = case(fit=STEADY, sample={"error": 0.5, "busy": True})
    assert verdict(case(fit=STEADY), worse) == Verdict.WORSE
