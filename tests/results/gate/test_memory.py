"""When a change in peak memory counts."""

import numpy as np
import pytest

from mlbench.results.gate.change import Verdict
from mlbench.results.gate.comparison import compare_results
from mlbench.results.gate.rules import Rules
from tests.results.made_up import case, result


def run(*megabytes):
    made = case(fit=[1.0] * len(megabytes))
    for sample, peak in zip(made.samples, megabytes):
        sample.peak_memory_bytes = None if peak is None else int(peak * 1e6)
    return result(made)


def verdict(old, new, **rules):
    return compare_results(run(*[old] * 3), run(*[new] * 3), Rules(**rules)).findings[0].verdict


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        (100, 150, Verdict.LARGER),
        (8, 12, Verdict.LARGER),
        (0, 50, Verdict.LARGER),
        (150, 100, Verdict.SMALLER),
        (100, 115, Verdict.UNCHANGED),
        (0.1, 2.5, Verdict.UNCHANGED),
        (2, 4.2, Verdict.UNCHANGED),
        (4.2, 2, Verdict.UNCHANGED),
        (None, 500, Verdict.UNCHANGED),
    ],
)
def test_a_change_must_pass_both_the_threshold_and_the_floor(old, new, wanted):
    assert verdict(old, new) == wanted


@pytest.mark.parametrize(
    "rules", [{"memory_threshold": 0.6}, {"memory_floor": 60e6}, {"ignore_times": True}]
)
def test_the_rules_can_allow_it(rules):
    assert verdict(100, 150, **rules) == Verdict.UNCHANGED


def test_peaks_on_other_thread_counts_are_not_compared():
    old, new = run(100, 100, 100), run(200, 200, 200)
    new.environment.threads = 4
    assert compare_results(old, new, Rules()).findings[0].verdict == Verdict.NOT_JUDGED


@pytest.mark.parametrize("megabytes", [0, 3, 10, 100])
def test_jumps_of_a_huge_page_raise_no_alarm(megabytes):
    rng = np.random.default_rng(megabytes)
    for _ in range(50):
        old, new = (run(*megabytes + 2.1 * rng.integers(2, size=5)) for _ in range(2))
        assert compare_results(old, new, Rules()).exit_code(allow_inconclusive=True) == 0
